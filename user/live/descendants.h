/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes below htmtap. COMMAND stays in htmtap's process group, to share its terminal, so
 * its children can only be found by their parents. htmtap adopts those whose parents have died.
 */
#ifndef LIVE_DESCENDANTS_H
#define LIVE_DESCENDANTS_H

#include <glib.h>
#include <sys/types.h>

struct descendants {
	/* htmtap's own processes, and children that it began with, as from <(...) */
	GHashTable *spared;
};

/* Call this before COMMAND starts. */
void descendants_init(struct descendants *descendants);
void descendants_spare(struct descendants *descendants, pid_t pid);
void descendants_destroy(struct descendants *descendants);

/* Collects the adopted processes that have exited. For the main thread, which adopts them. */
void descendants_reap(void);

/* Sends SIGTERM to all but the spared, and soon SIGKILL. Returns how many outlived even that. */
unsigned int descendants_terminate(const struct descendants *descendants);

#endif
