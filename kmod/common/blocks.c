// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the blocks and links that a trace has not had yet, and decodes each new run. */
#include "blocks.h"

#define NO_RUN (~0U)
#define WORDS(bytes) (((bytes) + sizeof(__u64) - 1) / sizeof(__u64))
/* What one exit can add: its link, and a block with the link that enters it */
#define LEARNED_LINKS 2
#define LEARNED_WORDS                                                                              \
	(WORDS(LEARNED_LINKS * sizeof(struct htmtap_link) + sizeof(struct htmtap_block) +          \
	       HTMTAP_RUN_SITES * sizeof(struct htmtap_block_insn)))

static bool cache_is_full(const struct htmtap_table *table)
{
	return table->cache.used + LEARNED_WORDS > HTMTAP_CACHE_WORDS_PER_SITE * table->capacity ||
	       table->cache.index.count + LEARNED_LINKS > table->capacity / HTMTAP_SITES_PER_LINK;
}

static __u32 link_hash(const struct htmtap_link_key *key)
{
	return htmtap_hash(
		       htmtap_hash(0, (key->from << 32) + key->line_ea + (key->page_word >> 20)),
		       key->head << 24 | key->head >> 40) >>
	       32;
}

/* Its offset, or 0 */
static __u32 link_recall(const struct htmtap_run_cache *cache, const struct htmtap_link_key *key)
{
	__u32 hash = link_hash(key), probe = 0, offset;

	do
		offset = htmtap_index_next(&cache->index, hash, &probe);
	while (offset && !htmtap_link_has_key((const void *)(cache->words + offset), key));
	return offset;
}

static __u32 link_add(struct htmtap_run_cache *cache, const struct htmtap_link *link)
{
	__u32 offset = cache->used;

	*(struct htmtap_link *)(cache->words + offset) = *link;
	htmtap_index_add(&cache->index, link_hash(&link->key), offset);
	cache->used += WORDS(sizeof(*link));
	return offset;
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
static __u32 block_add(struct htmtap_run_cache *cache, struct htmtap_address line, __u32 before,
		       const __u8 *in, const __u8 *end)
{
	struct htmtap_block *block = (void *)(cache->words + cache->used);
	__u64 head = htmtap_be64(in), offset;

	*block = (struct htmtap_block){ line.ea, line.phys, htmtap_be64(in + 8),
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
		 htmtap_be64(in + block->bytes + 8) == block->state);
	cache->used += WORDS(sizeof(*block) + block->count * sizeof(*block->insns));
	return (__u64 *)block - cache->words;
}

/* The offset of the block that begins a run at the ordinary instruction at @in */
static __u32 block_find_first(struct htmtap_decoder *dec, struct htmtap_address line,
			      const __u8 *in, const __u8 *end)
{
	struct htmtap_run_cache *cache = &dec->out->table->cache;
	struct htmtap_link link = { { dec->progress.machine, line.ea, line.phys << 12 } };
	__u32 known;

	htmtap_link_read_head(&link.key, in);
	known = link_recall(cache, &link.key);
	if (known)
		return ((const struct htmtap_link *)(cache->words + known))->to;
	link.to = block_add(cache, line, 0, in, end);
	link_add(cache, &link);
	return link.to;
}

struct htmtap_block *htmtap_block_enter(struct htmtap_decoder *dec, const __u8 *in, const __u8 *end)
{
	struct htmtap_table *table = dec->out->table;

	if (cache_is_full(table))
		htmtap_run_cache_clear(&table->cache);
	return (void *)(table->cache.words + block_find_first(dec, dec->line, in, end));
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

static __attribute__((__noinline__)) __u32 link_learn(struct htmtap_decoder *dec,
						      const struct htmtap_link_key *key,
						      const struct htmtap_block_exit *exit)
{
	const struct htmtap_block *block = exit->block;
	struct htmtap_address line = htmtap_block_line(block);
	__u32 length = block->before + exit->matched, run;
	struct htmtap_table *table = dec->out->table;
	struct htmtap_link link = { *key };

	if (cache_is_full(table) || !htmtap_insn_ordinary(dec, exit->next))
		return 0;
	if (key->from % 2) {
		if (!htmtap_pair_ordinary(key->line_ea, key->page_word))
			return 0;
		line = htmtap_line_address(key->line_ea, key->page_word);
	}
	if (length < HTMTAP_RUN_SITES &&
	    line.ea + htmtap_head_offset(key->head) ==
		    block->line_ea + head_next_offset(block->insns[exit->matched - 1].head)) {
		link.to = block_add(&table->cache, line, length, exit->next, exit->end);
		return link_add(&table->cache, &link);
	}
	run = run_decode(dec, exit);
	if (run == NO_RUN)
		return 0;
	link.to = block_find_first(dec, line, exit->next, exit->end);
	link.run = run;
	link.length = length;
	return link_add(&table->cache, &link);
}

__u32 htmtap_link_find(struct htmtap_decoder *dec, struct htmtap_link_key key,
		       const struct htmtap_block_exit *exit)
{
	return link_recall(&dec->out->table->cache, &key) ?: link_learn(dec, &key, exit);
}
