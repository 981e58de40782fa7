/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader's copy of the sites and runs of one of the module's workers. It only grows and never
 * moves, so one thread may add to it while another reads what it was told of before.
 */
#ifndef DEVICE_MIRROR_H
#define DEVICE_MIRROR_H

#include "settings.h"
#include "stream/worker.h"

struct mirror {
	struct dictionary dictionary;
	uint32_t dump; /* for its user: the last in which it was used */
	struct htmtap_site *sites;
	uint32_t *members;
	uint32_t *run_ends; /* in members[] */
	uint32_t member_count;
	uint32_t run_count;
};

/*
 * Takes @entry if it has sites or runs. Where their numbers start again, it drops the reference in
 * *@mirror, which may be NULL, and puts a new mirror there.
 */
bool mirror_take(struct mirror **mirror, const struct htmtap_entry *entry);
struct mirror *mirror_ref(struct mirror *mirror);
/* @mirror may be NULL. */
void mirror_unref(void *mirror);

/* The batch of @packed, which has visits. Its columns stay where they are. */
struct traced mirror_unpack(struct mirror *mirror, const struct htmtap_packed *packed);

#endif
