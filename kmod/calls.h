/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The open calls of probed functions. The trigger's lock protects them. */
#ifndef HTMTAP_CALLS_H
#define HTMTAP_CALLS_H

#include <linux/atomic.h>
#include <linux/limits.h>
#include <linux/types.h>

#define HTMTAP_MAX_CALLS 512
#define HTMTAP_ANY_WINDOW U32_MAX

/* Where a call runs. It is the same at the entry and at the return, also on another thread. */
struct htmtap_frame {
	pid_t tgid;
	unsigned long stack; /* a goroutine, or a task in the kernel; else 0 */
	unsigned long sp;    /* with a goroutine, relative to the top of its stack */
	unsigned long link;  /* the return address */
};

struct htmtap_call {
	struct htmtap_frame frame;
	const void *probe; /* only compared */
	atomic_t *waiters; /* of the probe after its call instruction, or NULL; it counts there */
	u64 hit_ns;
	u64 entered_ns;
	pid_t tid;
	u32 window;   /* the one that holds its beginning, or 0 */
	bool counted; /* in struct htmtap_triggers */
};

struct htmtap_calls {
	unsigned int count;
	struct htmtap_call all[HTMTAP_MAX_CALLS];
};

enum htmtap_direction {
	HTMTAP_OUTWARDS, /* at the same or a higher stack pointer */
	HTMTAP_INWARDS,
};

/* The table has room. The call is the current task's. */
void htmtap_calls_add(struct htmtap_calls *calls, const struct htmtap_call *call);
void htmtap_calls_remove(struct htmtap_calls *calls, struct htmtap_call *call);
unsigned int htmtap_calls_counted(const struct htmtap_calls *calls);

/* These return NULL if there is none. */

/* The link does not count. */
struct htmtap_call *htmtap_calls_find(struct htmtap_calls *calls, const struct htmtap_frame *frame);
/* Of the calls that may be on the same stack as @frame, which is the current task's */
struct htmtap_call *htmtap_calls_nearest(struct htmtap_calls *calls,
					 const struct htmtap_frame *frame,
					 enum htmtap_direction direction);
struct htmtap_call *htmtap_calls_oldest(struct htmtap_calls *calls, u32 window);

#endif
