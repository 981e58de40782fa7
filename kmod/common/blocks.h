/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The decoder's memory of which words gave which run, chained as a binary translator's blocks are.
 *
 * A block has the heads of instructions that once ran in a row, in one line and state. The trace is
 * compared with them, and may leave the block after any. A link leads from that place to the next
 * block, and holds if the trace goes on as that block begins. The link says if a run has ended, and
 * which: only one way leads to a block from its run's start, so the place stands for all words
 * since.
 */
#ifndef HTMTAP_BLOCKS_H
#define HTMTAP_BLOCKS_H

#include "decoder.h"

#define PAGE_WORD_SPARE 23 /* the bits that htmtap_page_plain() tests */
#define LINE_RECORD_BYTES 24
/* The words that open a block: an address record, a head, its state, and a prefix */
#define LINK_BYTES (LINE_RECORD_BYTES + 24)

/* How a block begins */
struct htmtap_opening {
	__u64 line_ea;
	__u64 line_phys;
	__u64 state; /* with the prefix in the lower half */
	__u64 head;
};

struct htmtap_link {
	__u32 to; /* the block's offset, or 0 */
	__u32 run : 26;
	__u32 length : 6; /* of that, or 0 if no run ends here */
};

struct htmtap_block {
	__u64 line_ea;
	__u64 line_phys;
	__u64 state;	   /* as in its opening */
	__u16 bytes;	   /* of all its records */
	__u8 prefix_bytes; /* only the first instruction can have one */
	__u8 count;
	__u32 before; /* instructions of its run */
	struct htmtap_block_insn {
		__u64 head;
		struct htmtap_link link; /* the last that was taken behind it */
	} insns[];
};

/* Where the trace leaves a block */
struct htmtap_block_exit {
	const struct htmtap_block *first; /* the run's */
	const __u8 *first_head;
	const struct htmtap_block *block;
	__u32 matched;	  /* of that one's heads */
	const __u8 *next; /* the head that follows those */
	const __u8 *end;  /* of the input */
};

/* Whether the record at @in is an instruction that a block can have, but for its data address */
bool htmtap_insn_ordinary(const struct htmtap_decoder *dec, const __u8 *in);
/* The block that begins a run with such a one, in the decoder's line. Older ones may be gone. */
struct htmtap_block *htmtap_block_enter(struct htmtap_decoder *dec, const __u8 *in,
					const __u8 *end);
/*
 * The link to a block with @opening, which is made if it is new. It leads to none if the run is for
 * the word-by-word decoder, or if the cache is full.
 */
struct htmtap_link htmtap_link_find(struct htmtap_decoder *dec, struct htmtap_opening opening,
				    const struct htmtap_block_exit *exit);

static inline struct htmtap_address htmtap_block_line(const struct htmtap_block *block)
{
	return (struct htmtap_address){ block->line_ea, block->line_phys, .known = HTMTAP_TRACED };
}

HTMTAP_INLINE bool htmtap_block_opens(const struct htmtap_block *block,
				      const struct htmtap_opening *opening)
{
	return !((block->line_ea ^ opening->line_ea) | (block->line_phys ^ opening->line_phys) |
		 (block->state ^ opening->state) | (block->insns->head ^ opening->head));
}

/* That of all its instructions */
HTMTAP_INLINE __u64 htmtap_block_state(const struct htmtap_block *block)
{
	return block->state >> 32 << 32;
}

/*
 * An address and its page that need none of the word-by-word care. The page's word is plain and not
 * 0, and lies below every stamp.
 */
HTMTAP_INLINE bool htmtap_pair_ordinary(__u64 ea, __u64 page_word)
{
	__u64 page = page_word >> PAGE_WORD_SPARE | page_word << (64 - PAGE_WORD_SPARE);

	return page - 1 < ((__u64)HTMTAP_TAG_STAMP << (44 - PAGE_WORD_SPARE)) - 1 &&
	       !htmtap_is_stamp(ea) && htmtap_word_tag(ea) != HTMTAP_TAG_POWER10;
}

/* Sets the head and the state from the record at @in. False if those cannot be told apart. */
HTMTAP_INLINE bool htmtap_opening_read_head(struct htmtap_opening *opening, const __u8 *in)
{
	__u64 prefix;

	opening->head = htmtap_be64(in);
	opening->state = htmtap_be64(in + 8);
	if (htmtap_likely(!htmtap_head_prefixed(opening->head)))
		return true;
	prefix = htmtap_be64(in + 16);
	if ((__u32)(opening->state | prefix))
		return false;
	opening->state |= prefix >> 32;
	return true;
}

#endif
