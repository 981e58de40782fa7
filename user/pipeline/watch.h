/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One --var. A process shows where it has the variable when it runs code of the file that defines
 * it. From then on any of its accesses counts by address, also from a library or the kernel.
 */
#ifndef PIPELINE_WATCH_H
#define PIPELINE_WATCH_H

#include "stream/digest.h"
#include "symbols/symbols.h"

struct watch;

/* One for each of @texts, which may be NULL */
GPtrArray *watches_new(struct symbols *symbols, const char **texts);
/* Leaves the accesses selected that overlap any of the variables. It learns from all of them. */
void watches_select(const GPtrArray *watches, struct batch *batch);
/* Forgets where the processes have it. */
void watch_unbind(struct watch *watch);
/* Tells the user if nothing was found, or perhaps not all. True if nothing. */
bool watch_tell(const struct watch *watch);

/* These learn what watches_select() would have from records that are not read. */
void watch_pass_file(struct watch *watch, const struct digest_file *file);
void watch_pass_name(struct watch *watch, const char *sym);

/* Takes each digest of the stream in order, and then says which of its places may have a hit. */
void watch_see_digest(struct watch *watch, const struct digest *digest);
bool watch_may_hit(struct watch *watch, const struct digest_place *place);

#endif
