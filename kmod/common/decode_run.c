// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes whole runs of ordinary records, and stops before anything else. The result is the same as
 * word by word, but words that have come before are only compared: see blocks.h.
 */
#include "blocks.h"

/* The data addresses of so many accesses are taken at once, in a loop that has no surprises. */
#define GROUP_ACCESSES 96

/* Between two runs */
struct place {
	const __u8 *at; /* a head */
	struct htmtap_block *block;
	struct htmtap_visit *visit;
	__u32 seq;
	__u32 data;
};

/* Reads what follows a block at *@in, and moves that to the head. False if it is not ordinary. */
HTMTAP_INLINE bool opening_read(struct htmtap_opening *opening, const __u8 **in)
{
	if (htmtap_word_opens(htmtap_be64(*in), HTMTAP_WORD_LINE)) {
		__u64 ea = htmtap_be64(*in + 8), page_word = htmtap_be64(*in + 16);
		struct htmtap_address line = htmtap_line_address(ea, page_word);

		if (htmtap_unlikely(!htmtap_pair_ordinary(ea, page_word)))
			return false;
		opening->line_ea = line.ea;
		opening->line_phys = line.phys;
		*in += LINE_RECORD_BYTES;
	}
	return htmtap_opening_read_head(opening, *in);
}

/*
 * Adds the visits from @done on, as long as their runs are ordinary but for the data addresses.
 * Those are listed in @accesses, each as the head that it lies 16 bytes behind.
 */
static __attribute__((__noinline__)) struct place
group_match(struct htmtap_decoder *dec, struct place done, const __u8 *end, const __u8 **accesses)
{
	struct htmtap_block *block = done.block;
	__u64 *const words = dec->out->table->cache.words;
	const __u32 first_data = done.data;
	const __u8 *in = done.at;
	size_t count = 0;

	while (end - in >= block->bytes + LINK_BYTES) {
		struct htmtap_block_insn *insn = block->insns, *last = insn + block->count;
		struct htmtap_opening next = { block->line_ea, block->line_phys };
		const __u64 state = htmtap_block_state(block);
		struct htmtap_link link;

		in += block->prefix_bytes;
		do {
			size_t has_data = insn++->head & HTMTAP_DATA_ONE;

			accesses[count] = in;
			count += has_data;
			in += 16 + 16 * has_data;
		} while (insn < last && htmtap_be64(in) == insn->head &&
			 htmtap_be64(in + 8) == state);
		if (!opening_read(&next, &in))
			break;
		link = insn[-1].link;
		if (htmtap_unlikely(!link.to ||
				    !htmtap_block_opens((void *)(words + link.to), &next))) {
			struct htmtap_block_exit exit = { done.block,	       done.at, block,
							  insn - block->insns, in,	end };

			link = insn[-1].link = htmtap_link_find(dec, next, &exit);
			if (!link.to)
				break;
		}
		block = (void *)(words + link.to);
		if (!link.length)
			continue;
		*done.visit = (struct htmtap_visit){ link.run, done.seq, done.data };
		done = (struct place){ in, block, done.visit + 1, done.seq + link.length,
				       first_data + count };
		if (count >= GROUP_ACCESSES)
			break;
	}
	return done;
}

/* Returns how many of the @count are ordinary, and set. */
static __u32 group_take_addresses(struct htmtap_address *addresses, const __u8 *const *accesses,
				  __u32 count)
{
	for (__u32 i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.*): group_match() has listed @count */
		__u64 ea = htmtap_be64(accesses[i] + 16), page_word = htmtap_be64(accesses[i] + 24);
		struct htmtap_address *at = &addresses[i];

		if (htmtap_unlikely(!htmtap_pair_ordinary(ea, page_word)))
			return i;
		/* gcc builds a whole struct on the stack, and then waits to read it back. */
		at->ea = ea;
		at->phys = htmtap_data_phys(page_word, ea);
		at->logical = 0;
		at->lp = 0;
		at->known = HTMTAP_TRACED;
	}
	return count;
}

/* Returns where it stops. */
static struct place groups_take(struct htmtap_decoder *dec, struct place done, const __u8 *end)
{
	const __u8 *accesses[GROUP_ACCESSES + HTMTAP_RUN_SITES];

	for (;;) {
		struct place next = group_match(dec, done, end, accesses);
		__u32 count = next.data - done.data;
		__u32 taken = group_take_addresses(dec->folder.visits.addresses + done.data,
						   accesses, count);

		if (taken < count)
			end = accesses[taken] + LINK_BYTES;
		else if (count < GROUP_ACCESSES)
			return next;
		else
			done = next;
	}
}

/* Returns where it stops. Nothing is held there. */
static const __u8 *runs_take(struct htmtap_decoder *dec, const __u8 *in, const __u8 *end)
{
	struct htmtap_visits *visits = &dec->folder.visits;
	const struct place first = { in, htmtap_block_enter(dec, in, end),
				     visits->all + visits->count,
				     dec->progress.seq - visits->first_seq, visits->end_address };
	const struct place done = groups_take(dec, first, end);

	for (struct htmtap_visit *each = first.visit; visits->cycles && each < done.visit; each++)
		visits->cycles[each - visits->all] = dec->progress.cycles;
	visits->count += done.visit - first.visit;
	visits->records += done.seq - first.seq;
	visits->end_address = done.data;
	dec->progress.seq += done.seq - first.seq;
	dec->line = htmtap_block_line(done.block);
	return done.at;
}

/* Settles the instruction that is held, if it ends a run and the one at @in is where it led. */
static bool run_end_held(struct htmtap_decoder *dec, const __u8 *in)
{
	struct htmtap_site last = dec->last.site, next;
	bool is_full = dec->folder.length == HTMTAP_RUN_SITES - 1;
	__u64 state = htmtap_be64(in + 8);

	if (!htmtap_decode_at_rest(dec) || (dec->flow == HTMTAP_FLOW_NEXT && !is_full))
		return false;
	htmtap_insn_site(&next, &dec->line, htmtap_be64(in));
	next.mode = htmtap_decoder_mode(dec, state);
	if (!htmtap_branch_settle(&last, dec->flow, &next, state == dec->last_state) ||
	    !(last.flags & HTMTAP_TAKEN || is_full))
		return false;
	dec->last.site = last;
	htmtap_insn_release(dec);
	dec->flow = HTMTAP_FLOW_NONE;
	return true;
}

size_t htmtap_decode_runs(struct htmtap_decoder *dec, const __u8 *in, size_t size)
{
	if (size < HTMTAP_RECORD_BYTES || !htmtap_insn_ordinary(dec, in))
		return 0;
	if ((dec->holding || dec->flow != HTMTAP_FLOW_NONE) && !run_end_held(dec, in))
		return 0;
	htmtap_folder_close(&dec->folder);
	htmtap_output_time(dec, dec->timed);
	return runs_take(dec, in, in + size) - in;
}
