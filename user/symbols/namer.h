/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names one worker's sites and data addresses. */
#ifndef SYMBOLS_NAMER_H
#define SYMBOLS_NAMER_H

#include "symbols/symbols.h"

struct namer;

struct namer *namer_new(struct symbols *symbols);
void namer_free(struct namer *namer);

/* Goes on at @epoch of the pages. False if names that it gave before may no longer hold. */
bool namer_advance(struct namer *namer, uint64_t epoch);
/* Likewise, in @task, which may be NULL. */
bool namer_enter_task(struct namer *namer, const struct task *task);

/*
 * Fills in those of its @names that are needed and still NULL. False if the site shows that its
 * page has changed hands: names given before no longer hold, and this site is to be named again
 * too.
 */
bool namer_name_site(struct namer *namer, struct run_table *table, struct site *site,
		     struct code_names *names);

/* A site with this basis serves only its own namer. */
#define BASIS_PRIVATE UINT64_MAX

/* Namers can take each other's sites only while this is the same. It is never 0. */
uint64_t namer_generation(const struct namer *namer);
/* Whether it would give the same names to @site, which has a basis. Then they count as its own. */
bool namer_adopts(struct namer *namer, const struct site *site);

/* Whether the next can find any */
bool namer_has_variables(const struct namer *namer);
/* Fills them in in batch->data, for the selected records. It needs @room for their list. */
void namer_name_variables(struct namer *namer, const struct batch *batch, struct record_ref *room);
/* Likewise the owners and nodes, if they are needed. The batch's runs agree in RUN_USER. */
void namer_name_owners(struct namer *namer, const struct batch *batch);
/* The same for one access */
void namer_name_owner(struct namer *namer, const struct htmtap_address *at, bool by_user,
		      struct data_names *names);

#endif
