/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out where to begin reading a buffer that may have wrapped. One that did looks like this:
 *
 *	0						  seam			       size
 *	| newer records | stop mark | tail | complete stamp | older records                 |
 *
 * The tail is what the core ran between the stop mark and the stop call. Any of these can straddle
 * the buffer's end, and a trace may have no stamps, or no marks.
 *
 *	htmtap_seam_init(); htmtap_seam_feed()...; htmtap_seam_plan()...
 */
#ifndef HTMTAP_SEAM_H
#define HTMTAP_SEAM_H

#include "raw_scan.h"

#define HTMTAP_SEAM_ZONES 1024
/* A dump begins at least so far before what is asked for. */
#define HTMTAP_SEAM_MARGIN (256 << 10)
/* Room for an interrupt between a function's entry and its trigger's mark */
#define HTMTAP_SEAM_PROBE_ROOM (1 << 20)

/* A place where a dump can begin. A mark's seq is the offset of its end, or 0 if there is none. */
struct htmtap_place {
	__u64 offset;
	struct htmtap_context before; /* none if records were dropped since */
	struct htmtap_context after;
	bool known;
	bool addressed; /* an address record stands here */
	bool dropped;	/* records, between here and `after` */
};

struct htmtap_seam {
	__u64 offset; /* where the next bytes to feed are */
	bool done;

	struct htmtap_raw_scan scan;
	__u64 size; /* of the buffer, or the most that it can be */
	__u64 since_ns;
	unsigned int zone_shift;
	bool lapped;	/* the search has come round to the buffer's first bytes again */
	bool unwrapped; /* for sure */
	__u64 end;	/* of such a trace */

	struct htmtap_context last, first, oldest, newest, stop;
	struct htmtap_context since; /* the oldest from since_ns on */
	bool dropped_first;	     /* records, before `first` */
	struct htmtap_place stamp;   /* behind the first complete stamp */
	__u64 stamp_end;
	bool in_cut_mark; /* no mark has begun since that stamp */
	struct htmtap_place behind_oldest;
	unsigned int waiting; /* the first zone that has no `after` yet */
	struct htmtap_place zones[HTMTAP_SEAM_ZONES];
};

/* What to read: `length` bytes from part.offset on, going round at `size` */
struct htmtap_plan {
	struct htmtap_part part; /* all zeros to read the buffer as one that cannot wrap */
	__u64 length;
	__u64 size;
	bool has_task;
	struct htmtap_context task; /* of the first records, as a START without a time */
};

/* @seam is all zeros. @since_ns is 0, or the time of the first context mark that is wanted. */
void htmtap_seam_init(struct htmtap_seam *seam, const struct htmtap_nonce *nonce, __u64 size,
		      __u64 since_ns, bool can_wrap);
/* Takes whole words from seam->offset on. It may move that offset anywhere. */
void htmtap_seam_feed(struct htmtap_seam *seam, const __u8 *in, size_t size);
/* There is nothing at seam->offset: only zeros, or with @of_buffer no more buffer. */
void htmtap_seam_end(struct htmtap_seam *seam, bool of_buffer);

/* @last_bytes is 0, or how much of the trace's end is wanted. */
struct htmtap_plan htmtap_seam_plan(const struct htmtap_seam *seam, __u64 last_bytes);

#endif
