/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_PIECE_H
#define HTMTAP_PIECE_H

#include "records.h"

/* The dump of one target. Its first piece sets it up. */
struct htmtap_target_dump {
	struct htmtap_buffer buffer; /* for the piece that reads; the plan then stays as it is */

	/* For the piece whose turn it is */
	struct htmtap_trace trace;   /* of a decoded dump */
	struct htmtap_raw_scan scan; /* of a raw one */
	struct htmtap_window window;
	bool begun; /* it has a BEGIN event */
	int error;  /* which has ended it */
	struct htmtap_failure failure;
};

/* What a worker does its pieces with */
struct htmtap_piece_context {
	struct htmtap_capture *capture;
	struct htmtap_hcall_context hv;
	struct htmtap_emitter emitter;
	struct htmtap_records *records; /* NULL for a raw capture */

	/* The piece at hand. The worker sets the first two. */
	struct htmtap_target_dump *target;
	struct htmtap_piece piece;
	struct htmtap_chunk chunk;
	int error; /* of reading it. That only counts if the dump has not ended before. */
};

/* In a window's first piece: emits what comes before the targets. */
void htmtap_piece_announce(struct htmtap_piece_context *context);

/* The stages of each piece. Guessing may be left out. */

/* One at a time for a target, in order. @last_bytes is as in struct htmtap_dump_end. */
void htmtap_piece_read(struct htmtap_piece_context *context, u64 last_bytes);
void htmtap_piece_guess(struct htmtap_piece_context *context);
/* Likewise one at a time. Returns true if the target's dump ends with this piece. */
bool htmtap_piece_join(struct htmtap_piece_context *context);
void htmtap_piece_emit(struct htmtap_piece_context *context);

/* In its turn, after the join: which CPU the target's marks name, or else nr_cpu_ids */
unsigned int htmtap_piece_traced_cpu(const struct htmtap_piece_context *context);

#endif
