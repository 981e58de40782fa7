/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_SCHEDULE_H
#define HTMTAP_SCHEDULE_H

#include "htmtap.h"

/* A target's first pieces are done one after the other, so a small window takes one worker. */
#define HTMTAP_SOLO_PIECES 3

/* How far a target's pieces have come. They are numbered from 0. */
struct htmtap_queue {
	u64 taken;
	u64 joined;
	unsigned int open; /* pieces that workers have */
	bool reading;	   /* one of them is in the hypervisor's hands */
	bool exhausted;	   /* no more are to be taken */
};

/* Which worker has which piece of a DUMP request. The dump's lock protects it. */
struct htmtap_schedule {
	unsigned int target_count;
	unsigned int workers; /* at most */
	struct htmtap_queue queues[HTMTAP_MAX_TARGETS];
	struct htmtap_assignment {
		struct htmtap_queue *queue; /* NULL if the worker has no piece */
		u64 number;
	} assignments[HTMTAP_MAX_WORKERS];
};

void htmtap_schedule_init(struct htmtap_schedule *schedule, unsigned int targets,
			  unsigned int workers);
/* The target whose next piece may be taken now, or -1 */
int htmtap_schedule_next(const struct htmtap_schedule *schedule);
/* Gives that piece to @worker, which is then reading it. Returns its number. */
u64 htmtap_schedule_take(struct htmtap_schedule *schedule, unsigned int worker,
			 unsigned int target);
/* The worker is done with its piece, if it had one. */
void htmtap_schedule_release(struct htmtap_schedule *schedule, unsigned int worker);

#endif
