/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Streaming decoder for POWER10 core traces.
 *
 *	htmtap_decoder_init(); htmtap_decoder_feed()...; htmtap_decoder_finish();
 *
 * The input may be split at any byte. Whole, ordinary records take htmtap_decode_run(); all else
 * goes word by word through htmtap_decode_word(), which gives the same result.
 */
#ifndef HTMTAP_DECODE_H
#define HTMTAP_DECODE_H

#include "abi.h"
#include "decode_run.h"

/* So many zero words inside a record are no part of it: the hardware stopped writing there. */
#define HTMTAP_ZEROS_CUT 16
/* So many POWER8 records before the first POWER10 one are no accident. */
#define HTMTAP_POWER8_PROOF 2

enum htmtap_expect {
	HTMTAP_EXPECT_HEAD,
	HTMTAP_EXPECT_WALK,
	HTMTAP_EXPECT_LINE_EA,
	HTMTAP_EXPECT_LINE_PAGE,
	/* From here on, an instruction is open. */
	HTMTAP_EXPECT_STATE,
	HTMTAP_EXPECT_PREFIX,
	HTMTAP_EXPECT_EA,
	HTMTAP_EXPECT_PAGE,
};

struct htmtap_decoder {
	/* Called in stream order with the builder's emit(), and returns like it. */
	int (*notify)(void *context, const struct htmtap_notice *notice);

	/* For the caller to read */
	__u64 offset; /* of the next word */
	__u64 markers;
	__u64 side_drops;
	__u32 skipped; /* bytes of records whose beginning the dump does not hold */
	bool cut;      /* the dump ended inside a record */
	bool started;  /* a start stamp came before any record, so the buffer did not wrap */
	bool complete; /* feeding stopped behind a complete stamp */
	bool framed;   /* some record has opened */

	/* The open record */
	enum htmtap_expect expect;
	__u64 head;
	__u64 head_offset;
	__u64 state;
	__u64 ea;
	__u32 parts; /* accesses or walk words so far */
	bool odd;    /* it, or the one just closed, has a word that is not plain */

	__u64 zeros;		       /* zero words put off until something follows */
	struct htmtap_notice garbage;  /* the run of words that are no records */
	struct htmtap_notice deferred; /* a gap that was stamped inside the open record */
	__u32 excused;		       /* words that may be the rest of a record never seen */
	__u32 power8;
	bool cycles_lost;
	__u8 partial[8];
	__u32 partial_size;

	struct htmtap_builder builder;
};

static inline void htmtap_decoder_init(struct htmtap_decoder *dec,
				       int (*emit)(void *, struct htmtap_record *, __u32),
				       int (*notify)(void *, const struct htmtap_notice *),
				       void *context)
{
	__builtin_memset(dec, 0, sizeof(*dec));
	dec->builder.emit = emit;
	dec->builder.context = context;
	dec->builder.out = dec->builder.room;
	dec->notify = notify;
	dec->excused = HTMTAP_WALK_WORDS;
}

/* Reports @notice, if there is one, and clears it. No record is open. */
static inline void htmtap_decode_report(struct htmtap_decoder *dec, struct htmtap_notice *notice)
{
	struct htmtap_builder *b = &dec->builder;

	if (!notice->kind)
		return;
	htmtap_builder_break(b);
	if (notice->kind != HTMTAP_GAP_PAUSED)
		htmtap_builder_forget(b);
	notice->seq = b->seq;
	if (!b->status)
		b->status = dec->notify(b->context, notice);
	*notice = (struct htmtap_notice){};
}

static inline void htmtap_decode_notice(struct htmtap_decoder *dec, enum htmtap_notice_kind kind)
{
	struct htmtap_notice notice = { .kind = kind, .offset = dec->offset };

	htmtap_decode_report(dec, &notice);
}

static inline struct htmtap_record *htmtap_decode_open_record(struct htmtap_decoder *dec)
{
	return &dec->builder.out[dec->builder.count];
}

/* Ends the open record, whole or not. */
static inline void htmtap_decode_close(struct htmtap_decoder *dec)
{
	struct htmtap_record *rec = htmtap_decode_open_record(dec);

	if (dec->expect >= HTMTAP_EXPECT_STATE) {
		if (htmtap_head_prefixed(dec->head) && dec->expect <= HTMTAP_EXPECT_PREFIX) {
			/* A suffix alone reads as some other instruction. */
			rec->insn = 0;
			rec->flags &= ~HTMTAP_HAS_INSN;
		}
		htmtap_builder_close(&dec->builder, rec, dec->head, dec->state);
	}
	dec->expect = HTMTAP_EXPECT_HEAD;
	htmtap_decode_report(dec, &dec->deferred);
}

/* Odd words followed by damage were damaged too, so take back what they said. */
static inline void htmtap_decode_distrust(struct htmtap_decoder *dec, struct htmtap_record *rec)
{
	if (!dec->odd || rec->type != HTMTAP_INSN)
		return;
	if (!htmtap_state_plain(dec->state))
		rec->mode = HTMTAP_MODE_UNKNOWN;
	if (rec->insn >> 32) {
		rec->insn = 0;
		rec->flags &= ~HTMTAP_HAS_INSN;
	}
	rec->addr.known = 0;
	rec->addr2.known = 0;
}

/* Garbage follows the last instruction. If all about it is wrong, it was garbage too. */
static inline void htmtap_decode_retract(struct htmtap_decoder *dec)
{
	struct htmtap_builder *b = &dec->builder;
	struct htmtap_record *rec = &b->out[b->count - 1];

	htmtap_decode_distrust(dec, rec);
	if (!rec->mode && !rec->ip.known) {
		b->count--;
		b->seq--;
		dec->garbage.offset = dec->head_offset;
	}
}

static inline void htmtap_decode_garbage(struct htmtap_decoder *dec, __u64 word)
{
	struct htmtap_builder *b = &dec->builder;

	if (!dec->framed && htmtap_word_tag(word) == HTMTAP_TAG_POWER8 &&
	    ++dec->power8 == HTMTAP_POWER8_PROOF)
		htmtap_decode_notice(dec, HTMTAP_DAMAGE_POWER8);
	if (!dec->garbage.count) {
		dec->garbage.offset = dec->offset;
		if (b->count && htmtap_word_opens(dec->head, HTMTAP_WORD_INSN))
			htmtap_decode_retract(dec);
	}
	dec->garbage.count = dec->offset + 8 - dec->garbage.offset;
	if (dec->excused)
		dec->excused--;
	else
		dec->garbage.kind = HTMTAP_DAMAGE_WORDS;
}

static inline void htmtap_decode_garbage_end(struct htmtap_decoder *dec)
{
	if (!dec->garbage.kind)
		dec->skipped += dec->garbage.count;
	htmtap_decode_report(dec, &dec->garbage);
	dec->garbage.count = 0;
}

static inline void htmtap_decode_head(struct htmtap_decoder *dec, __u64 head)
{
	htmtap_decode_garbage_end(dec);
	dec->framed = true;
	dec->excused = 0;
	dec->head = head;
	dec->head_offset = dec->offset;
	dec->state = 0;
	dec->parts = 0;
	dec->odd = false;

	if (htmtap_word_opens(head, HTMTAP_WORD_WALK)) {
		dec->expect = HTMTAP_EXPECT_WALK;
	} else if (htmtap_word_opens(head, HTMTAP_WORD_LINE)) {
		dec->expect = HTMTAP_EXPECT_LINE_EA;
	} else {
		htmtap_builder_open(&dec->builder, head);
		dec->expect = HTMTAP_EXPECT_STATE;
	}
}

/* The open record breaks off. That is damage, unless a stamp has announced it. */
static inline void htmtap_decode_cut(struct htmtap_decoder *dec, enum htmtap_notice_kind kind)
{
	if (dec->expect >= HTMTAP_EXPECT_STATE)
		htmtap_decode_distrust(dec, htmtap_decode_open_record(dec));
	if (!dec->deferred.kind)
		dec->deferred = (struct htmtap_notice){ .kind = kind, .offset = dec->offset };
	htmtap_decode_close(dec);
	htmtap_builder_forget(&dec->builder);
}

static inline void htmtap_decode_state(struct htmtap_decoder *dec, __u64 word)
{
	struct htmtap_record *rec = htmtap_decode_open_record(dec);

	if (dec->expect == HTMTAP_EXPECT_STATE) {
		dec->state = word;
		dec->odd = !htmtap_state_plain(word);
		rec->mode = htmtap_state_mode(word);
	} else {
		dec->odd |= htmtap_bits(word, 0, 5) != 1;
		rec->insn |= htmtap_bits(word, 0, 31) << 32;
	}
	if (dec->expect == HTMTAP_EXPECT_STATE && htmtap_head_prefixed(dec->head)) {
		dec->expect = HTMTAP_EXPECT_PREFIX;
		return;
	}
	dec->expect = HTMTAP_EXPECT_EA;
	if (htmtap_head_data(dec->head) == HTMTAP_DATA_NONE)
		htmtap_decode_close(dec);
}

static inline void htmtap_decode_page(struct htmtap_decoder *dec, __u64 word)
{
	struct htmtap_record *rec = htmtap_decode_open_record(dec);
	enum htmtap_data data = htmtap_head_data(dec->head);

	dec->odd |= !htmtap_page_plain(word);
	if (dec->expect == HTMTAP_EXPECT_LINE_PAGE)
		htmtap_builder_line(&dec->builder, dec->ea, word);
	else if (data != HTMTAP_DATA_SEGMENT)
		htmtap_builder_access(dec->parts ? &rec->addr2 : &rec->addr, dec->ea, word);

	if (dec->expect == HTMTAP_EXPECT_PAGE && data == HTMTAP_DATA_TWO && !dec->parts++)
		dec->expect = HTMTAP_EXPECT_EA;
	else
		htmtap_decode_close(dec);
}

/*
 * An effective address can look like a head. It was one if @word, which should be a page, is
 * what follows a head: a machine state, or an address that has bits where no page word does.
 */
static inline bool htmtap_decode_ea_was_head(const struct htmtap_decoder *dec, __u64 word)
{
	if (dec->expect != HTMTAP_EXPECT_PAGE && dec->expect != HTMTAP_EXPECT_LINE_PAGE)
		return false;
	if (htmtap_word_opens(dec->ea, HTMTAP_WORD_INSN))
		return word && htmtap_state_plain(word);
	return htmtap_word_kind(dec->ea) && !htmtap_page_plain(word);
}

/* Whether a word that looks like a head can be something else here. */
static inline bool htmtap_decode_wants_address(const struct htmtap_decoder *dec)
{
	return dec->expect == HTMTAP_EXPECT_EA || dec->expect == HTMTAP_EXPECT_LINE_EA ||
	       (dec->expect == HTMTAP_EXPECT_PAGE &&
		htmtap_head_data(dec->head) == HTMTAP_DATA_SEGMENT);
}

/* The next word of the open record, if there is one. */
static inline void htmtap_decode_body(struct htmtap_decoder *dec, __u64 word)
{
	switch (dec->expect) {
	case HTMTAP_EXPECT_HEAD:
		break;
	case HTMTAP_EXPECT_WALK:
		if (htmtap_walk_ends(word))
			htmtap_decode_close(dec);
		else if (++dec->parts == HTMTAP_WALK_WORDS)
			htmtap_decode_cut(dec, HTMTAP_DAMAGE_CUT);
		break;
	case HTMTAP_EXPECT_LINE_EA:
	case HTMTAP_EXPECT_EA:
		dec->ea = word;
		dec->expect++;
		break;
	case HTMTAP_EXPECT_LINE_PAGE:
	case HTMTAP_EXPECT_PAGE:
		htmtap_decode_page(dec, word);
		break;
	case HTMTAP_EXPECT_STATE:
	case HTMTAP_EXPECT_PREFIX:
		htmtap_decode_state(dec, word);
		break;
	}
}

/* Something follows the zeros, so a few were part of the open record, or padding. */
static inline void htmtap_decode_zeros(struct htmtap_decoder *dec)
{
	if (dec->zeros < HTMTAP_ZEROS_CUT) {
		while (dec->zeros--)
			htmtap_decode_body(dec, 0);
	} else if (dec->expect != HTMTAP_EXPECT_HEAD) {
		htmtap_decode_cut(dec, HTMTAP_GAP_SEAM);
		dec->excused = HTMTAP_WALK_WORDS;
	}
	dec->zeros = 0;
}

/* A gap is reported between records. Of two in one record, drops add up, and a pause yields. */
static inline void htmtap_decode_gap(struct htmtap_decoder *dec, enum htmtap_notice_kind kind,
				     __u64 count)
{
	if (!dec->deferred.kind || dec->deferred.kind == HTMTAP_GAP_PAUSED) {
		dec->deferred.kind = kind;
		dec->deferred.offset = dec->offset;
	}
	dec->deferred.count += count;
	if (dec->expect == HTMTAP_EXPECT_HEAD) {
		htmtap_decode_garbage_end(dec);
		htmtap_decode_close(dec);
	}
}

/* False if no such stamp is known. */
static inline bool htmtap_decode_stamp(struct htmtap_decoder *dec, __u64 word)
{
	struct htmtap_builder *b = &dec->builder;

	switch (htmtap_stamp_kind(word)) {
	case HTMTAP_STAMP_START:
		dec->started |= !dec->framed;
		return true;
	case HTMTAP_STAMP_SYNC:
		return true;
	case HTMTAP_STAMP_COMPLETE:
		dec->complete = true;
		return true;
	case HTMTAP_STAMP_PAUSE:
		htmtap_decode_gap(dec, HTMTAP_GAP_PAUSED, 0);
		return true;
	case HTMTAP_STAMP_DROPPED:
		htmtap_decode_gap(dec, HTMTAP_GAP_DROPPED, htmtap_bits(word, 28, 35));
		return true;
	case HTMTAP_STAMP_FULL:
		htmtap_decode_gap(dec, HTMTAP_GAP_FULL, 0);
		return true;
	case HTMTAP_STAMP_MARKER:
		dec->markers++;
		dec->side_drops += htmtap_bits(word, 63, 63);
		return true;
	case HTMTAP_STAMP_MARKER_DROPPED:
	case HTMTAP_STAMP_RESPONSE_DROPPED:
	case HTMTAP_STAMP_TRIGGER_DROPPED:
		dec->side_drops++;
		return true;
	case HTMTAP_STAMP_CYCLES:
		b->cycles += htmtap_bits(word, 36, 63);
		b->cycles_flag = dec->cycles_lost ? 0 : HTMTAP_HAS_CYCLES;
		return true;
	case HTMTAP_STAMP_OVERFLOW:
		dec->cycles_lost = true;
		b->cycles_flag = 0;
		return true;
	}
	return false;
}

static inline void htmtap_decode_nonzero(struct htmtap_decoder *dec, __u64 word)
{
	bool between = dec->expect == HTMTAP_EXPECT_HEAD, is_head = htmtap_word_kind(word);

	if (htmtap_is_stamp(word) && !(between && is_head) && htmtap_decode_stamp(dec, word))
		return;
	if (htmtap_decode_ea_was_head(dec, word)) {
		htmtap_decode_cut(dec, HTMTAP_DAMAGE_CUT);
		htmtap_decode_head(dec, dec->ea);
	}
	if (is_head && !htmtap_decode_wants_address(dec)) {
		if (!between)
			htmtap_decode_cut(dec, HTMTAP_DAMAGE_CUT);
		htmtap_decode_head(dec, word);
	} else if (between) {
		htmtap_decode_garbage(dec, word);
	} else {
		htmtap_decode_body(dec, word);
	}
}

static inline void htmtap_decode_word(struct htmtap_decoder *dec, __u64 word)
{
	if (word) {
		htmtap_decode_zeros(dec);
		htmtap_decode_nonzero(dec, word);
	} else {
		dec->zeros++;
	}
	dec->offset += 8;
}

/* Between records, with an instruction behind that had an address and an ordinary state. */
static inline bool htmtap_decode_may_run(const struct htmtap_decoder *dec)
{
	const struct htmtap_builder *b = &dec->builder;

	return dec->expect == HTMTAP_EXPECT_HEAD && !dec->garbage.count && !dec->zeros &&
	       !dec->odd && !dec->complete && !b->status && b->flow != HTMTAP_FLOW_NONE &&
	       b->line.known && b->state && htmtap_state_plain(b->state);
}

/*
 * Returns how many bytes it used. That is fewer than @size only if dec->complete or
 * dec->builder.status is set.
 */
static inline size_t htmtap_decoder_feed(struct htmtap_decoder *dec, const __u8 *in, size_t size)
{
	size_t done = 0;

	while (done < size && !dec->complete && !dec->builder.status) {
		if (dec->partial_size || size - done < 8) {
			dec->partial[dec->partial_size++] = in[done++];
			dec->partial_size %= 8;
			if (!dec->partial_size)
				htmtap_decode_word(dec, htmtap_be64(dec->partial));
			continue;
		}
		htmtap_decode_word(dec, htmtap_be64(in + done));
		done += 8;
		if (htmtap_decode_may_run(dec)) {
			size_t run = htmtap_decode_run(&dec->builder, in + done, size - done);

			dec->offset += run;
			done += run;
		}
	}
	return done;
}

/* The dump has ended, after any word. Hands on what is left. */
static inline int htmtap_decoder_finish(struct htmtap_decoder *dec)
{
	if (dec->expect == HTMTAP_EXPECT_PAGE && !htmtap_word_kind(dec->ea) &&
	    htmtap_head_data(dec->head) != HTMTAP_DATA_SEGMENT) {
		struct htmtap_record *rec = htmtap_decode_open_record(dec);

		*(dec->parts ? &rec->addr2 : &rec->addr) =
			(struct htmtap_address){ .ea = dec->ea, .known = HTMTAP_HAS_EA };
	}
	dec->cut = dec->expect != HTMTAP_EXPECT_HEAD || dec->partial_size;
	htmtap_decode_close(dec);
	if (!dec->framed && dec->garbage.count)
		dec->garbage.kind = HTMTAP_DAMAGE_WORDS;
	htmtap_decode_garbage_end(dec);
	htmtap_builder_break(&dec->builder);
	return dec->builder.status;
}

/* After htmtap_decoder_finish(): what the decoder has to say about the dump as a whole. */
static inline void htmtap_decoder_describe(const struct htmtap_decoder *dec,
					   struct htmtap_window *window)
{
	window->bytes = dec->offset + dec->partial_size - (dec->complete ? 0 : 8 * dec->zeros);
	window->markers = dec->markers;
	window->side_drops = dec->side_drops;
	window->skipped = dec->skipped;
	window->cut = dec->cut;
}

/* After htmtap_decoder_finish(): goes on behind a complete stamp, with what came before it. */
static inline void htmtap_decoder_resume(struct htmtap_decoder *dec)
{
	htmtap_decode_notice(dec, HTMTAP_GAP_SEAM);
	dec->complete = false;
	dec->excused = HTMTAP_WALK_WORDS;
}

#endif
