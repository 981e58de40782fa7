/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The decoder of POWER10 core traces. The module and the reader both have this code.
 *
 *	htmtap_decoder_init(); htmtap_decoder_feed()...; htmtap_decoder_finish();
 *
 * The input may be split at any byte. The decoder allocates nothing, and holds no pointer between
 * calls: a copy of it goes on just as well, and each call may have another output.
 */
#ifndef HTMTAP_DECODE_H
#define HTMTAP_DECODE_H

#include "abi.h"
#include "run_table.h"

/* One call takes so many bytes whole. Of more, it takes what is sure to fit one batch. */
#define HTMTAP_FEED_BYTES 16384

struct htmtap_decoder;

/* Embed it. Before each call, the table must fit a batch. */
struct htmtap_output {
	struct htmtap_table *table;
	/* Room for HTMTAP_VISITS and HTMTAP_ADDRESSES. Each call starts at the front. */
	struct htmtap_visit *visits;
	struct htmtap_address *addresses;
	__u64 *cycles;

	/* These come in stream order. The first result that is not 0 stays in `status`. */
	int (*emit)(struct htmtap_output *out, const struct htmtap_visits *visits);
	int (*notify)(struct htmtap_output *out, const struct htmtap_notice *notice);
	int (*context)(struct htmtap_output *out, const struct htmtap_context *context);
	int status;

	/* How much of the room the last call used */
	__u32 visit_count;
	__u32 address_count;
};

/* Whose code runs in hypervisor state */
enum htmtap_machine {
	HTMTAP_MACHINE_PARTITIONED, /* a hypervisor's */
	HTMTAP_MACHINE_UNKNOWN,	    /* the same, until the trace shows which machine it is from */
	HTMTAP_MACHINE_BARE_METAL,  /* Linux's own, so its mode is the kernel's */
	HTMTAP_MACHINE_KVM_HOST, /* it was bare metal until a guest ran, and is now partitioned */
};

/* What the decoder has seen of a dump so far */
struct htmtap_progress {
	__u64 offset; /* of the next word */
	__u64 seq;    /* of the next instruction */
	__u64 cycles;
	__u64 markers;
	__u64 side_drops;
	__u64 stalls;
	__u64 guest_offset; /* of the record that made it HTMTAP_MACHINE_KVM_HOST */
	enum htmtap_machine machine;
	bool started;  /* a start stamp came before any record, so the buffer did not wrap */
	bool complete; /* feeding has stopped behind a complete stamp, or at `mark_end` */
	bool marked;   /* it has seen one of the window's context marks */
	enum htmtap_end mark_end; /* HTMTAP_END_MARK, HTMTAP_END_STALE, or none */
};

size_t htmtap_decoder_size(void);
void htmtap_decoder_init(struct htmtap_decoder *dec);
/* Before feeding: has it look for the context marks of this window. */
void htmtap_decoder_set_nonce(struct htmtap_decoder *dec, const struct htmtap_nonce *nonce);
/* Before feeding, for a dump that no hypervisor has handed out. */
void htmtap_decoder_set_machine(struct htmtap_decoder *dec, enum htmtap_machine machine);
const struct htmtap_progress *htmtap_decoder_progress(const struct htmtap_decoder *dec);

/* Returns how many bytes it used. It stops early at a complete stamp, and at a status. */
size_t htmtap_decoder_feed(struct htmtap_decoder *dec, struct htmtap_output *out, const __u8 *in,
			   size_t size);
/* Like feeding @count zero words, between two words. */
void htmtap_decoder_zeros(struct htmtap_decoder *dec, __u64 count);

/* The dump has ended, after any word. Hands on what is left. */
void htmtap_decoder_finish(struct htmtap_decoder *dec, struct htmtap_output *out);

/* These follow htmtap_decoder_finish(). */

/* Sets what the decoder knows of the dump as a whole. */
void htmtap_decoder_describe(const struct htmtap_decoder *dec, struct htmtap_window *window);
/* NULL if no walk had a logical address */
const struct htmtap_walk_pairs *htmtap_decoder_pairs(const struct htmtap_decoder *dec);
/* Goes on at @offset behind a complete stamp, which was the seam of a wrapped buffer. */
void htmtap_decoder_resume(struct htmtap_decoder *dec, struct htmtap_output *out, __u64 offset);
/* Goes on at @offset behind bytes that are lost. The caller has reported them. */
void htmtap_decoder_restart(struct htmtap_decoder *dec, __u64 offset);

/*
 * Decoding a dump in pieces, at the same time
 *
 * A piece's decoder guesses its state, and settles in on the first records. It is then copied, and
 * fed the rest. Later the dump's own decoder is fed the piece up to that copy. If the two agree,
 * what the piece's decoder made is right, but for the difference in seq and cycles.
 */

/*
 * Prepares @dec for the piece at @offset, with a guess from any @earlier state of the dump's
 * decoder. Returns how many of the @size bytes it took to settle in, or 0 if they were too few.
 */
size_t htmtap_decoder_settle_in(struct htmtap_decoder *dec, const struct htmtap_decoder *earlier,
				__u64 offset, const __u8 *in, size_t size);
/* If @dec agrees with @first, the copy, it goes on as @last and returns true. */
bool htmtap_decoder_join(struct htmtap_decoder *dec, const struct htmtap_decoder *first,
			 const struct htmtap_decoder *last);

/* Like feeding whole words, but with no output. */
void htmtap_decoder_skim(struct htmtap_decoder *dec, const __u8 *in, size_t size);

#endif
