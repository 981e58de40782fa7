/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_CAPTURE_H
#define HTMTAP_CAPTURE_H

#include <linux/poll.h>

#include "context.h"
#include "emitter.h"
#include "map_watch.h"
#include "reservation.h"

enum htmtap_phase {
	HTMTAP_IDLE,
	HTMTAP_RUNNING,
	HTMTAP_STOPPED, /* configured, and not running */
};

struct htmtap_capture {
	struct htmtap_hcall_context hv;
	struct htmtap_outlet outlet;
	struct htmtap_claim claim;
	struct htmtap_reservation reservation;

	enum htmtap_phase phase; /* of the window; after a failure, IDLE */
	enum htmtap_phase target_phases[HTMTAP_MAX_TARGETS];
	u64 buffer_sizes[HTMTAP_MAX_TARGETS];
	struct htmtap_window window;
	struct htmtap_marker marker;
	/* If not 0, DUMP begins shortly before the first context mark from this time on. */
	u64 since_ns;
	/* Each is set once, with a release that pairs with the acquires of the lockless readers. */
	struct htmtap_probes *probes;	/* by the AIM request */
	struct htmtap_freezer *freezer; /* by the ATTACH request */

	struct htmtap_snapshot snapshots[2]; /* before and after; known if they made the map */
	struct htmtap_map_watch watch;
	struct htmtap_map map;
	bool map_is_new; /* BPF does not have it yet */

	unsigned int interrupted; /* the STOP or DUMP request that a signal suspended, or 0 */
	struct htmtap_dump *dump; /* from the first DUMP request on */
	bool window_dumped;	  /* a pass over this window has begun */
	bool dumping;		  /* the request that began the last pass is not done */
	u32 dumped_windows;	  /* before this one */
};

/* @capture is all zeros. */
int htmtap_capture_init(struct htmtap_capture *capture);
/* Its window has ended. */
void htmtap_capture_destroy(struct htmtap_capture *capture);

/* Gives up the current window, if any, and deconfigures its targets. */
void htmtap_capture_end_window(struct htmtap_capture *capture);

/*
 * Call this before each request. Repeating an interrupted STOP or DUMP resumes it, and any other
 * request ends its window.
 */
void htmtap_capture_prepare(struct htmtap_capture *capture, unsigned int request);

/* htmtap_owner_find(), with what the capture knows of its own probes. It needs no lock. */
void htmtap_capture_find_page(struct htmtap_capture *capture, struct htmtap_page *page,
			      u64 logical);

/* Readable when the trigger's phase has changed, or the workload is frozen. It needs no lock. */
__poll_t htmtap_capture_poll(struct htmtap_capture *capture, struct file *file, poll_table *table);

/* The requests of abi.h. Unless it was interrupted, one that fails deconfigures every target. */
int htmtap_capture_claim(struct htmtap_capture *capture, struct htmtap_claim *claim);
int htmtap_capture_attach(struct htmtap_capture *capture, const struct htmtap_workload *workload);
int htmtap_capture_arm(struct htmtap_capture *capture);
int htmtap_capture_start(struct htmtap_capture *capture);
int htmtap_capture_stop(struct htmtap_capture *capture);
int htmtap_capture_dump(struct htmtap_capture *capture);
int htmtap_capture_dump_end(struct htmtap_capture *capture, const struct htmtap_dump_end *end);

#endif
