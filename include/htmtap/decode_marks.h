/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads back the values that htmtap_mark() spells in load addresses.
 *
 * An interrupt, a signal handler or another thread can run between two loads, and make marks of
 * its own. So several marks can be open, each known by the address of its next load and its stack
 * page. The checksum catches a thread that left the core in one mark and came back in another.
 */
#ifndef HTMTAP_DECODE_MARKS_H
#define HTMTAP_DECODE_MARKS_H

#include "record.h"

#define HTMTAP_MARK_FIRST_LOAD 0x898b9000U /* lbz r12,-28672(r11) */
#define HTMTAP_MARK_NEXT_LOAD 0x880b9000U  /* lbz r0,-28672(r11) */
#define HTMTAP_MARK_PIECES 6		   /* and then the checksum */
#define HTMTAP_MARKS_OPEN 32

struct htmtap_open_mark {
	__u64 next_ip;
	__u64 stack_page;
	__u64 payload;
	__u32 pieces;
};

struct htmtap_marks {
	struct htmtap_open_mark open[HTMTAP_MARKS_OPEN]; /* oldest first */
	__u32 count;
};

HTMTAP_INLINE bool htmtap_is_mark_load(__u64 insn)
{
	return insn == HTMTAP_MARK_FIRST_LOAD || insn == HTMTAP_MARK_NEXT_LOAD;
}

static inline __u32 htmtap_mark_checksum(__u64 payload)
{
	return (__u32)((payload + (payload >> 32)) * 19787 * 19787) >> 20;
}

static inline void htmtap_marks_close(struct htmtap_marks *marks, __u32 index)
{
	for (marks->count--; index < marks->count; index++)
		marks->open[index] = marks->open[index + 1];
}

static inline void htmtap_mark_add(struct htmtap_open_mark *mark, const struct htmtap_record *load)
{
	__u32 half = mark->pieces / 3, third = mark->pieces % 3;

	mark->payload |= (load->addr.ea & (third == 2 ? 0xff : 0xfff)) << (32 * half + 12 * third);
	mark->pieces++;
	mark->next_ip = load->ip.ea + 8;
}

/* Takes one of a mark's loads. True if that was its last, and then *@payload is the value. */
static inline bool htmtap_marks_feed(struct htmtap_marks *marks, const struct htmtap_record *load,
				     __u64 *payload)
{
	__u64 stack_page = load->addr.ea >> 12;

	if (!(load->ip.known & load->addr.known & HTMTAP_HAS_EA))
		return false;
	if (load->insn == HTMTAP_MARK_FIRST_LOAD) {
		if (marks->count == HTMTAP_MARKS_OPEN)
			htmtap_marks_close(marks, 0);
		marks->open[marks->count] = (struct htmtap_open_mark){ .stack_page = stack_page };
		htmtap_mark_add(&marks->open[marks->count++], load);
		return false;
	}
	for (__u32 i = marks->count; i--;) {
		struct htmtap_open_mark *mark = &marks->open[i];

		if (mark->next_ip != load->ip.ea || mark->stack_page != stack_page)
			continue;
		if (mark->pieces < HTMTAP_MARK_PIECES) {
			htmtap_mark_add(mark, load);
			return false;
		}
		*payload = mark->payload;
		htmtap_marks_close(marks, i);
		return htmtap_mark_checksum(*payload) == (load->addr.ea & 0xfff);
	}
	return false;
}

#endif
