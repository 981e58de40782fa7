/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A POWER10 core trace is a row of big-endian 64-bit words. Bit 0 is the most significant.
 * docs/hardware.md says where this knowledge comes from.
 *
 * A record opens with a head, which has a kind and the tag 0xabcdf:
 *
 *			0                 31 32 33 34 35 36     55 56    61 62 63
 *	instruction	| instruction word  | R| P|  2  | 0xabcdf | offset | data |
 *			| HV PR IR DR EE ... LE SF                                |  machine state
 *			| prefix            |                                     |  if P
 *			| effective address                                       |  for each
 *			| physical page number, bits 0 to 40  |                   |  access
 *
 *	address		|                         |  3  | 0xabcdf |               |
 *			| effective address of the 128-byte line that runs next   |
 *			| physical page number, bits 0 to 39  |                   |
 *
 *	walk		| side, partition, process|  1  | 0xabcdf |               |
 *			| R X G H level E | address                               |  until E is set
 *
 * R marks a recoded branch. The offset is within the line, in instructions. A stamp is one word,
 *and can stand between any two:
 *
 *			0       19 20    23 24  25  26  27 28     35 36          63
 *	stamp		| 0xaceff | kind   |                                      |
 *	time stamp	| 0xaceff | 1, what| response, trigger, full | dropped | cycles |
 */
#ifndef HTMTAP_TRACE_FORMAT_H
#define HTMTAP_TRACE_FORMAT_H

#include "record.h"

#define HTMTAP_TAG_POWER10 0xabcdf
#define HTMTAP_TAG_POWER8 0xabcde
#define HTMTAP_TAG_STAMP 0xaceff

/* The last place for the start stamp of a buffer that did not wrap, whatever comes before it */
#define HTMTAP_START_OFFSET 8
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
	/* Every kind from here on is a time stamp, and has the flags below. */
	HTMTAP_STAMP_TIME = 8,
	HTMTAP_STAMP_MARKER_DROPPED = 9,
	HTMTAP_STAMP_DROPPED = 10,
	HTMTAP_STAMP_OVERFLOW = 11,
};

#define HTMTAP_TIME_RESPONSE_DROPPED 8
#define HTMTAP_TIME_TRIGGER_DROPPED 4
#define HTMTAP_TIME_FULL 2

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

/* lhau r7,-8(r15) begins like a stamp too, so ask htmtap_word_kind() first. */
HTMTAP_INLINE bool htmtap_is_stamp(__u64 word)
{
	return htmtap_bits(word, 0, 19) == HTMTAP_TAG_STAMP;
}

HTMTAP_INLINE __u32 htmtap_stamp_kind(__u64 word)
{
	return htmtap_bits(word, 20, 23);
}

/* 0 for a stamp that is no time stamp */
HTMTAP_INLINE __u32 htmtap_time_flags(__u64 word)
{
	return htmtap_stamp_kind(word) >= HTMTAP_STAMP_TIME ? htmtap_bits(word, 24, 27) : 0;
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

HTMTAP_INLINE bool htmtap_state_hv(__u64 state)
{
	return htmtap_bits(state, 0, 0);
}

/* Whether instruction addresses are translated */
HTMTAP_INLINE bool htmtap_state_ir(__u64 state)
{
	return htmtap_bits(state, 2, 2);
}

HTMTAP_INLINE bool htmtap_state_64bit(__u64 state)
{
	return htmtap_bits(state, 9, 9);
}

/* On a machine with partitions */
HTMTAP_INLINE enum htmtap_mode htmtap_state_mode(__u64 state)
{
	if (htmtap_bits(state, 1, 1))
		return HTMTAP_MODE_USER;
	return htmtap_state_hv(state) ? HTMTAP_MODE_HYPERVISOR : HTMTAP_MODE_KERNEL;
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

/* Each word of a walk but the last belongs to the guest's tree, the host's, or both. */
HTMTAP_INLINE bool htmtap_walk_goes_on(__u64 word)
{
	return htmtap_bits(word, 2, 3) && !htmtap_walk_ends(word);
}

#endif
