/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of a POWER10 core trace. docs/hardware.md says where this knowledge comes from. */
#ifndef HTMTAP_TRACE_FORMAT_H
#define HTMTAP_TRACE_FORMAT_H

#include "record.h"

#define HTMTAP_TAG_POWER10 0xabcdf
#define HTMTAP_TAG_POWER8 0xabcde
#define HTMTAP_TAG_STAMP 0xaceff

#define HTMTAP_WALK_WORDS 38
#define HTMTAP_PAGE_MASK 0xfffULL
#define HTMTAP_LINE_MASK 0x7fULL

enum htmtap_word_kind {
	HTMTAP_WORD_NONE,
	HTMTAP_WORD_WALK,
	HTMTAP_WORD_INSN,
	HTMTAP_WORD_LINE,
};

/* What follows an instruction's machine state and prefix */
enum htmtap_data {
	HTMTAP_DATA_NONE,
	HTMTAP_DATA_ONE,
	HTMTAP_DATA_TWO,
	HTMTAP_DATA_SEGMENT,
};

enum htmtap_stamp {
	HTMTAP_STAMP_START = 0,
	HTMTAP_STAMP_COMPLETE = 1,
	HTMTAP_STAMP_PAUSE = 2,
	HTMTAP_STAMP_MARKER = 3,
	HTMTAP_STAMP_SYNC = 4,
	HTMTAP_STAMP_CYCLES = 0x80,
	HTMTAP_STAMP_FULL = 0x82,
	HTMTAP_STAMP_TRIGGER_DROPPED = 0x84,
	HTMTAP_STAMP_RESPONSE_DROPPED = 0x88,
	HTMTAP_STAMP_MARKER_DROPPED = 0x90,
	HTMTAP_STAMP_DROPPED = 0xa0,
	HTMTAP_STAMP_OVERFLOW = 0xb0,
};

HTMTAP_INLINE __u32 htmtap_word_tag(__u64 word)
{
	return htmtap_bits(word, 36, 55);
}

/* The kind of record that @word opens. */
HTMTAP_INLINE enum htmtap_word_kind htmtap_word_kind(__u64 word)
{
	return htmtap_word_tag(word) == HTMTAP_TAG_POWER10 ? htmtap_bits(word, 34, 35)
							   : HTMTAP_WORD_NONE;
}

HTMTAP_INLINE bool htmtap_word_opens(__u64 word, enum htmtap_word_kind kind)
{
	return htmtap_bits(word, 34, 55) == (kind << 20 | HTMTAP_TAG_POWER10);
}

/* Opens an instruction that has no prefix, and at most one access. */
HTMTAP_INLINE bool htmtap_opens_simple(__u64 word)
{
	return (word & 0x7fffff02) == (HTMTAP_WORD_INSN << 28 | HTMTAP_TAG_POWER10 << 8);
}

/* lhau r7,-8(r15) begins like a stamp too, so ask htmtap_word_kind() first. */
HTMTAP_INLINE bool htmtap_is_stamp(__u64 word)
{
	return htmtap_bits(word, 0, 19) == HTMTAP_TAG_STAMP;
}

HTMTAP_INLINE __u32 htmtap_stamp_kind(__u64 word)
{
	return htmtap_bits(word, 20, 20) ? htmtap_bits(word, 20, 27) : htmtap_bits(word, 20, 23);
}

HTMTAP_INLINE bool htmtap_head_recoded(__u64 head)
{
	return htmtap_bits(head, 32, 32);
}

HTMTAP_INLINE bool htmtap_head_prefixed(__u64 head)
{
	return htmtap_bits(head, 33, 33);
}

HTMTAP_INLINE __u64 htmtap_head_offset(__u64 head)
{
	return htmtap_bits(head, 56, 61) * 4;
}

HTMTAP_INLINE enum htmtap_data htmtap_head_data(__u64 head)
{
	return htmtap_bits(head, 62, 63);
}

HTMTAP_INLINE enum htmtap_mode htmtap_state_mode(__u64 state)
{
	if (htmtap_bits(state, 1, 1))
		return HTMTAP_MODE_USER;
	return htmtap_bits(state, 0, 0) ? HTMTAP_MODE_HYPERVISOR : HTMTAP_MODE_KERNEL;
}

HTMTAP_INLINE __u64 htmtap_code_phys(__u64 page_word, __u64 ea)
{
	return htmtap_bits(page_word, 0, 39) << 12 | (ea & HTMTAP_PAGE_MASK);
}

HTMTAP_INLINE __u64 htmtap_data_phys(__u64 page_word, __u64 ea)
{
	return htmtap_bits(page_word, 0, 40) << 12 | (ea & HTMTAP_PAGE_MASK);
}

/* "Plain" words have nothing in the bits without a known meaning, as in every known dump. */
HTMTAP_INLINE bool htmtap_state_plain(__u64 state)
{
	return !htmtap_bits(state, 10, 63);
}

HTMTAP_INLINE bool htmtap_page_plain(__u64 page_word)
{
	return !htmtap_bits(page_word, 41, 63);
}

HTMTAP_INLINE bool htmtap_walk_ends(__u64 word)
{
	return htmtap_bits(word, 7, 7);
}

#endif
