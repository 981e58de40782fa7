// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the blocks and links that a trace has not had yet, and decodes each new run. */
#include "blocks.h"

#define NO_RUN (~0U)
#define WORDS(bytes) (((bytes) + sizeof(__u64) - 1) / sizeof(__u64))
/* What one exit can add: its link, and a block with the link that enters it */
#define LEARNED_LINKS 2
#define LEARNED_WORDS                                                                              \
	(WORDS(LEARNED_LINKS * sizeof(struct known_link) + sizeof(struct htmtap_block) +           \
	       HTMTAP_RUN_SITES * sizeof(struct htmtap_block_insn)))

struct known_link {
	/* The byte behind the last `insns` that matched. For a run's first block, the machine. */
	__u64 from;
	struct htmtap_link link;
};

static bool cache_is_full(const struct htmtap_table *table)
{
	return table->cache.used + LEARNED_WORDS > HTMTAP_CACHE_WORDS_PER_SITE * table->capacity ||
	       table->cache.index.count + LEARNED_LINKS > table->capacity / HTMTAP_SITES_PER_LINK;
}

static __u32 link_hash(__u64 from, const struct htmtap_opening *opening)
{
	return htmtap_hash(htmtap_hash(0, (from << 32) + opening->line_ea + opening->line_phys),
			   opening->head << 24 | opening->head >> 40) >>
	       32;
}

HTMTAP_INLINE struct htmtap_link link_recall(const struct htmtap_run_cache *cache, __u64 from,
					     const struct htmtap_opening *opening)
{
	__u32 hash = link_hash(from, opening), probe = 0, offset;

	while ((offset = htmtap_index_next(&cache->index, hash, &probe))) {
		const struct known_link *known = (const void *)(cache->words + offset);

		if (known->from == from &&
		    htmtap_block_opens((const void *)(cache->words + known->link.to), opening))
			return known->link;
	}
	return (struct htmtap_link){};
}

static struct htmtap_link link_add(struct htmtap_run_cache *cache, __u64 from,
				   const struct htmtap_opening *opening, struct htmtap_link link)
{
	*(struct known_link *)(cache->words + cache->used) = (struct known_link){ from, link };
	htmtap_index_add(&cache->index, link_hash(from, opening), cache->used);
	cache->used += WORDS(sizeof(struct known_link));
	return link;
}

/* No instruction with such a state can show another kind of machine. */
static bool state_ordinary(const struct htmtap_decoder *dec, __u64 state)
{
	return state && htmtap_state_plain(state) &&
	       (htmtap_machine_is_settled(dec->progress.machine) ||
		(htmtap_state_hv(state) &&
		 htmtap_decoder_mode(dec, state) != HTMTAP_MODE_HYPERVISOR));
}

static bool head_ordinary(__u64 head)
{
	return htmtap_word_opens(head, HTMTAP_WORD_INSN) &&
	       htmtap_head_data(head) <= HTMTAP_DATA_ONE;
}

bool htmtap_insn_ordinary(const struct htmtap_decoder *dec, const __u8 *in)
{
	__u64 head = htmtap_be64(in), prefix = htmtap_be64(in + 16);

	return head_ordinary(head) && state_ordinary(dec, htmtap_be64(in + 8)) &&
	       (!htmtap_head_prefixed(head) || (htmtap_bits(prefix, 0, 5) == 1 && !(__u32)prefix));
}

static __u32 record_bytes(__u64 head)
{
	return 16 + 8 * htmtap_head_prefixed(head) + 16 * htmtap_head_data(head);
}

static __u64 head_next_offset(__u64 head)
{
	return htmtap_head_offset(head) + (htmtap_head_prefixed(head) ? 8 : 4);
}

/* Of the ordinary instruction at @in and those that follow it plainly. Returns its offset. */
static __u32 block_add(struct htmtap_run_cache *cache, const struct htmtap_opening *opening,
		       __u32 before, const __u8 *in, const __u8 *end)
{
	struct htmtap_block *block = (void *)(cache->words + cache->used);
	__u64 head = opening->head, offset;

	*block = (struct htmtap_block){ opening->line_ea, opening->line_phys, opening->state,
					.prefix_bytes = 8 * htmtap_head_prefixed(head),
					.before = before };
	do {
		block->insns[block->count++] = (struct htmtap_block_insn){ head };
		block->bytes += record_bytes(head);
		if (before + block->count == HTMTAP_RUN_SITES || end - in < block->bytes + 16)
			break;
		offset = head_next_offset(head);
		head = htmtap_be64(in + block->bytes);
	} while (head_ordinary(head) && !htmtap_head_prefixed(head) &&
		 htmtap_head_offset(head) == offset &&
		 htmtap_be64(in + block->bytes + 8) == htmtap_block_state(block));
	cache->used += WORDS(sizeof(*block) + block->count * sizeof(*block->insns));
	return (__u64 *)block - cache->words;
}

/* The offset of the block that begins a run at the ordinary instruction at @in */
static __u32 block_find_first(struct htmtap_decoder *dec, const struct htmtap_opening *opening,
			      const __u8 *in, const __u8 *end)
{
	struct htmtap_run_cache *cache = &dec->out->table->cache;
	struct htmtap_link link = link_recall(cache, dec->progress.machine, opening);

	if (link.to)
		return link.to;
	link.to = block_add(cache, opening, 0, in, end);
	return link_add(cache, dec->progress.machine, opening, link).to;
}

struct htmtap_block *htmtap_block_enter(struct htmtap_decoder *dec, const __u8 *in, const __u8 *end)
{
	struct htmtap_opening opening = { dec->line.ea, dec->line.phys };
	struct htmtap_table *table = dec->out->table;

	if (cache_is_full(table))
		htmtap_run_cache_clear(&table->cache);
	htmtap_opening_read_head(&opening, in);
	return (void *)(table->cache.words + block_find_first(dec, &opening, in, end));
}

/* NO_RUN if the instructions are for the word-by-word decoder, or are not just one run. */
static __u32 run_decode(struct htmtap_decoder *dec, const struct htmtap_block_exit *exit)
{
	struct htmtap_address line = htmtap_block_line(exit->first);
	__u32 numbers[HTMTAP_RUN_SITES], length = 0;
	enum htmtap_flow flow = HTMTAP_FLOW_NONE;
	const __u8 *in = exit->first_head;
	struct htmtap_site sites[2];
	__u64 last_state = 0;

	for (;; length++) {
		struct htmtap_site *site = &sites[length % 2], *before = &sites[!(length % 2)];
		__u64 head, state;

		if (htmtap_word_opens(htmtap_be64(in), HTMTAP_WORD_LINE)) {
			line = htmtap_line_address(htmtap_be64(in + 8), htmtap_be64(in + 16));
			in += LINE_RECORD_BYTES;
		}
		head = htmtap_be64(in);
		state = htmtap_be64(in + 8);
		htmtap_insn_site(site, &line, head);
		site->mode = htmtap_decoder_mode(dec, state);
		if (length) {
			if (!htmtap_branch_settle(before, flow, site, state == last_state) ||
			    (in != exit->next && before->flags & HTMTAP_TAKEN))
				return NO_RUN;
			numbers[length - 1] = htmtap_site_find(dec->out->table, before);
		}
		if (in == exit->next)
			return htmtap_run_find(dec->out->table, numbers, length);
		if (htmtap_is_mark_load(site->insn) || htmtap_is_context_load(site->insn))
			return NO_RUN;
		if (htmtap_head_prefixed(head))
			site->insn |= htmtap_be64(in + 16);
		site->parts = htmtap_head_data(head);
		flow = htmtap_branch_decode(site, head);
		last_state = state;
		in += record_bytes(head);
	}
}

static __attribute__((__noinline__)) struct htmtap_link
link_learn(struct htmtap_decoder *dec, __u64 from, const struct htmtap_opening *opening,
	   const struct htmtap_block_exit *exit)
{
	const struct htmtap_block *block = exit->block;
	__u32 length = block->before + exit->matched, run;
	struct htmtap_table *table = dec->out->table;
	struct htmtap_link link = {};

	if (cache_is_full(table) || !htmtap_insn_ordinary(dec, exit->next))
		return link;
	if (length < HTMTAP_RUN_SITES &&
	    opening->line_ea + htmtap_head_offset(opening->head) ==
		    block->line_ea + head_next_offset(block->insns[exit->matched - 1].head)) {
		link.to = block_add(&table->cache, opening, length, exit->next, exit->end);
		return link_add(&table->cache, from, opening, link);
	}
	run = run_decode(dec, exit);
	if (run == NO_RUN)
		return link;
	link = (struct htmtap_link){ block_find_first(dec, opening, exit->next, exit->end), run,
				     length };
	return link_add(&table->cache, from, opening, link);
}

struct htmtap_link htmtap_link_find(struct htmtap_decoder *dec, struct htmtap_opening opening,
				    const struct htmtap_block_exit *exit)
{
	const struct htmtap_run_cache *cache = &dec->out->table->cache;
	__u64 from = (const __u8 *)&exit->block->insns[exit->matched] - (__u8 *)cache->words;
	struct htmtap_link link = link_recall(cache, from, &opening);

	return link.to ? link : link_learn(dec, from, &opening, exit);
}
