/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The decoder's fast path: whole, ordinary records in an unchanging machine state, which is nearly
 * all of a trace. It keeps the builder's state in registers, and stops before anything else.
 */
#ifndef HTMTAP_DECODE_RUN_H
#define HTMTAP_DECODE_RUN_H

#include "decode_records.h"

#define HTMTAP_RUN_LOOKAHEAD 32
#define HTMTAP_NO_IP 1 /* no instruction is at an odd address */

/* An address and its page that need none of the word-by-word care. */
HTMTAP_INLINE bool htmtap_pair_ordinary(__u64 ea, __u64 page_word)
{
	return page_word && htmtap_page_plain(page_word) && !htmtap_is_stamp(page_word) &&
	       !htmtap_is_stamp(ea) && htmtap_word_tag(ea) != HTMTAP_TAG_POWER10;
}

/* Returns how many bytes it used. It leaves the batch's last place to htmtap_builder_close(). */
static inline size_t htmtap_decode_run(struct htmtap_builder *b, const __u8 *in, size_t size)
{
	struct htmtap_record *rec = &b->out[b->count], *const full = &b->out[HTMTAP_BATCH - 1];
	const __u8 mode = htmtap_state_mode(b->state);
	const __u16 flags = HTMTAP_HAS_INSN | b->cycles_flag;
	__u64 next_ip = b->flow == HTMTAP_FLOW_NEXT ? b->next_ip : HTMTAP_NO_IP;
	const __u8 *at = in, *last;
	const __u64 state = b->state;
	__u64 seq = b->seq, line_ea = b->line.ea, line_phys = b->line.phys;

	if (size < HTMTAP_RUN_LOOKAHEAD)
		return 0;
	for (last = in + size - HTMTAP_RUN_LOOKAHEAD; at <= last && rec < full;) {
		__u64 head = htmtap_be64(at), second = htmtap_be64(at + 8), ip;

		if (!htmtap_opens_simple(head)) {
			if (!htmtap_word_opens(head, HTMTAP_WORD_LINE) ||
			    !htmtap_pair_ordinary(second, htmtap_be64(at + 16)))
				break;
			htmtap_builder_line(b, second, htmtap_be64(at + 16));
			line_ea = b->line.ea;
			line_phys = b->line.phys;
			at += 24;
			continue;
		}
		if (htmtap_unlikely(second != state))
			break;
		if (htmtap_head_data(head) & HTMTAP_DATA_ONE) {
			__u64 ea = htmtap_be64(at + 16), page_word = htmtap_be64(at + 24);

			if (htmtap_unlikely(!htmtap_pair_ordinary(ea, page_word) ||
					    htmtap_is_mark_load(head >> 32)))
				break;
			htmtap_builder_access(&rec->addr, ea, page_word);
			at += 32;
		} else {
			rec->addr.known = 0;
			at += 16;
		}

		ip = line_ea | htmtap_head_offset(head);
		rec->type = HTMTAP_INSN;
		rec->mode = mode;
		rec->flags = flags;
		rec->seq = seq++;
		rec->cycles = b->cycles;
		rec->insn = head >> 32;
		rec->ip.ea = ip;
		rec->ip.phys = line_phys | htmtap_head_offset(head);
		rec->ip.known = HTMTAP_HAS_EA | HTMTAP_HAS_PHYS;
		rec->addr2.known = 0;
		if (ip != next_ip) {
			htmtap_builder_link(rec, b->flow, true);
			b->flow = HTMTAP_FLOW_NEXT;
		}
		next_ip = ip + 4;
		if (htmtap_head_recoded(head) || htmtap_may_branch(head >> 32)) {
			b->flow = htmtap_builder_flow(rec, head);
			if (b->flow != HTMTAP_FLOW_NEXT)
				next_ip = HTMTAP_NO_IP;
		}
		rec++;
	}
	b->next_ip = next_ip;
	b->count += seq - b->seq;
	b->seq = seq;
	return at - in;
}

#endif
