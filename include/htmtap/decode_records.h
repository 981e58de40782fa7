/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The upper layer of the core trace decoder: builds records from the parts of an instruction,
 * settles what needs its neighbours, and hands on batches. decode.h finds those parts.
 */
#ifndef HTMTAP_DECODE_RECORDS_H
#define HTMTAP_DECODE_RECORDS_H

#include "decode_branch.h"
#include "decode_marks.h"
#include "trace_format.h"

struct htmtap_builder {
	/*
	 * May change the records, or keep them by moving `out` behind them. Anything but 0 becomes
	 * the status, and decoding stops.
	 */
	int (*emit)(void *context, struct htmtap_record *records, __u32 count);
	void *context;
	int status;

	struct htmtap_address line; /* of the instructions to come */
	__u64 seq;
	__u64 cycles;
	__u16 cycles_flag;

	/* About the last instruction. It stays in out[] until the next one has come. */
	enum htmtap_flow flow;
	__u64 next_ip;
	__u64 state;

	struct htmtap_marks marks;
	__u32 count;
	struct htmtap_record *out; /* `room`, or as much of the caller's, with `reserved` zeroed */
	struct htmtap_record room[HTMTAP_BATCH + 1];
};

static inline void htmtap_builder_emit(struct htmtap_builder *b, __u32 count)
{
	int status = count ? b->emit(b->context, b->out, count) : 0;

	if (!b->status)
		b->status = status;
}

/* Hands on every record. Whatever comes next did not follow them. */
static inline void htmtap_builder_break(struct htmtap_builder *b)
{
	htmtap_builder_emit(b, b->count);
	b->count = 0;
	b->flow = HTMTAP_FLOW_NONE;
}

/* After a drop or damage, nothing from before holds. */
static inline void htmtap_builder_forget(struct htmtap_builder *b)
{
	b->line.known = 0;
	b->marks.count = 0;
}

HTMTAP_INLINE void htmtap_builder_line(struct htmtap_builder *b, __u64 ea, __u64 page_word)
{
	b->line.ea = ea & ~HTMTAP_LINE_MASK;
	b->line.phys = htmtap_code_phys(page_word, b->line.ea);
	b->line.known = HTMTAP_HAS_EA | HTMTAP_HAS_PHYS;
}

/* Begins the record of the instruction that @head opens. */
HTMTAP_INLINE struct htmtap_record *htmtap_builder_open(struct htmtap_builder *b, __u64 head)
{
	struct htmtap_record *rec = &b->out[b->count];

	rec->type = HTMTAP_INSN;
	rec->mode = HTMTAP_MODE_UNKNOWN;
	rec->flags = HTMTAP_HAS_INSN | b->cycles_flag;
	rec->seq = b->seq++;
	rec->cycles = b->cycles;
	rec->insn = head >> 32;
	rec->ip.ea = b->line.ea | htmtap_head_offset(head);
	rec->ip.phys = b->line.phys | htmtap_head_offset(head);
	rec->ip.known = b->line.known;
	rec->addr.known = 0;
	rec->addr2.known = 0;
	return rec;
}

HTMTAP_INLINE void htmtap_builder_access(struct htmtap_address *at, __u64 ea, __u64 page_word)
{
	at->ea = ea;
	at->phys = htmtap_data_phys(page_word, ea);
	at->known = HTMTAP_HAS_EA | HTMTAP_HAS_PHYS;
}

HTMTAP_INLINE enum htmtap_flow htmtap_builder_flow(struct htmtap_record *rec, __u64 head)
{
	__u32 word = head >> 32;

	if (htmtap_head_prefixed(head))
		return HTMTAP_FLOW_NEXT;
	if (htmtap_head_recoded(head)) {
		if (htmtap_unlikely(htmtap_is_isel(word)))
			return HTMTAP_FLOW_ISEL;
		rec->insn = htmtap_branch_restore(word, rec->ip.ea);
		if (htmtap_unlikely(!rec->ip.known) && !htmtap_recoded_absolute(word) &&
		    htmtap_recoded_form(word) <= HTMTAP_FORM_BC)
			rec->flags &= ~HTMTAP_HAS_INSN;
	}
	return htmtap_may_branch(rec->insn) ? htmtap_branch_begin(rec) : HTMTAP_FLOW_NEXT;
}

static inline void htmtap_builder_mark(struct htmtap_builder *b, const struct htmtap_record *load)
{
	struct htmtap_record *mark = &b->out[b->count];
	__u64 payload;

	if (!htmtap_marks_feed(&b->marks, load, &payload))
		return;
	*mark = (struct htmtap_record){
		.type = HTMTAP_MARK,
		.mode = load->mode,
		.flags = load->flags & HTMTAP_HAS_CYCLES,
		.seq = load->seq,
		.cycles = load->cycles,
		.payload = payload,
		.ip = load->ip,
	};
	b->count++;
}

/* Hands on all but the last record, which may be a branch that waits for its target. */
static inline void htmtap_builder_spill(struct htmtap_builder *b)
{
	const struct htmtap_record *last = &b->out[b->count - 1];

	htmtap_builder_emit(b, b->count - 1);
	b->out[0] = *last;
	b->count = 1;
}

/*
 * Between two feeds: hands on what it can, and goes on in @out with the rest and the open record.
 */
static inline void htmtap_builder_move(struct htmtap_builder *b, struct htmtap_record *out)
{
	const struct htmtap_record *open = &b->out[b->count];

	if (b->count) {
		htmtap_builder_spill(b);
		out[0] = b->out[0];
	}
	out[b->count] = *open;
	b->out = out;
}

/* @rec follows a branch, or is not where the last instruction led. That one had @flow. */
HTMTAP_INLINE void htmtap_builder_link(struct htmtap_record *rec, enum htmtap_flow flow,
				       bool same_state)
{
	if (flow == HTMTAP_FLOW_NEXT || !htmtap_branch_settle(rec - 1, flow, rec, same_state))
		rec->flags |= HTMTAP_DIVERTED;
}

/* Ends @rec, which was opened with @head and ran in machine state @state. */
HTMTAP_INLINE void htmtap_builder_close(struct htmtap_builder *b, struct htmtap_record *rec,
					__u64 head, __u64 state)
{
	if (b->flow != HTMTAP_FLOW_NONE &&
	    (b->flow != HTMTAP_FLOW_NEXT || rec->ip.ea != b->next_ip))
		htmtap_builder_link(rec, b->flow,
				    rec->mode && !htmtap_bits(state ^ b->state, 0, 9));
	b->flow = htmtap_builder_flow(rec, head);
	if (htmtap_unlikely(!rec->ip.known))
		b->flow = HTMTAP_FLOW_NONE;
	b->next_ip = rec->ip.ea + (htmtap_head_prefixed(head) ? 8 : 4);
	b->state = state;
	b->count++;

	if (htmtap_unlikely(htmtap_is_mark_load(rec->insn)))
		htmtap_builder_mark(b, rec);
	if (htmtap_unlikely(b->count >= HTMTAP_BATCH))
		htmtap_builder_spill(b);
}

#endif
