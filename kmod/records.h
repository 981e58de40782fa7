/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_RECORDS_H
#define HTMTAP_RECORDS_H

#include <linux/mutex.h>

#include "buffer.h"

#include <htmtap/decode.h>

/* One target's dump, as far as its pieces have joined. Only the piece whose turn it is uses it. */
struct htmtap_trace {
	unsigned int target;
	struct htmtap_decoder *decoder;
	struct htmtap_context task; /* the last mark */
	bool has_task;		    /* no gap has followed that */
	bool said_full;		    /* a stamp said that the buffer was full */

	/* But any piece may start from this copy of the decoder. */
	struct mutex guess_lock;
	struct htmtap_decoder *guess;
};

/* @trace is all zeros. Destroy it after a failure too. */
int htmtap_trace_init(struct htmtap_trace *trace, unsigned int target);
void htmtap_trace_destroy(struct htmtap_trace *trace);
/* @task is that of the first records, or NULL. */
void htmtap_trace_begin(struct htmtap_trace *trace, const struct htmtap_nonce *nonce,
			const struct htmtap_context *task);

/*
 * Decodes one worker's pieces. Errors stay with its emitter. For each piece:
 *
 *	[htmtap_records_guess();] htmtap_records_join(); htmtap_records_flush();
 */
struct htmtap_records;

struct htmtap_records *htmtap_records_new(struct htmtap_capture *capture,
					  struct htmtap_emitter *emitter);
void htmtap_records_free(struct htmtap_records *records);
/* Before the worker's first piece of each DUMP request */
void htmtap_records_begin_dump(struct htmtap_records *records, u32 map_generation);

/* Decodes @chunk from a guessed state, before its turn. */
void htmtap_records_guess(struct htmtap_records *records, struct htmtap_trace *trace,
			  const struct htmtap_chunk *chunk);
/* Before each piece, since the last may not have come to its join */
void htmtap_records_drop_guess(struct htmtap_records *records);
/* Checks the guess, and decodes what that has left. Returns how the dump has ended, if it has. */
enum htmtap_end htmtap_records_join(struct htmtap_records *records, struct htmtap_trace *trace,
				    const struct htmtap_chunk *chunk);
/* Emits what has been joined. */
void htmtap_records_flush(struct htmtap_records *records);
/* The dump has ended. Completes @window, and emits all that the decoder has left to tell. */
void htmtap_records_finish(struct htmtap_records *records, struct htmtap_window *window);

#endif
