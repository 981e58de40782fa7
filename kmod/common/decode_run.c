// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes whole runs of ordinary records, and stops before anything else. The result is the same as
 * word by word.
 *
 * A run's key is all that the trace says of its code. It is looked up once for each visit, and
 * only a new one is decoded:
 *
 *	the line's effective address; its physical one, with the state and the machine
 *	for each instruction	[ a new line: its address | KEY_LINE; its physical one ]
 *				[ a new state ]  the head  [ the prefix ]
 *	for the one after	[ a new state ]  its address
 */
#include "decoder.h"

#define KEY_LINE 1
#define KEY_WORDS (4 + 5 * HTMTAP_RUN_SITES)
#define KEY_PHYS (((1ULL << 52) - 1) & ~HTMTAP_LINE_MASK)
#define KEY_STATE (~0ULL << 54)

#define NO_RUN (~0U)
#define PAGE_WORD_SPARE 23 /* the bits that htmtap_page_plain() tests */

/* So many runs are scanned before any is looked up, so that their cache misses overlap. */
#define GROUP_RUNS 16

/* Before an instruction's head */
struct place {
	const __u8 *at;
	__u64 line_ea;
	__u64 line_phys;
	__u64 state;
	struct htmtap_address *data;
};

struct scanned {
	struct place start;
	__u32 hash;
	__u16 size; /* of its key */
	__u16 length;
};

static struct htmtap_address line_address(__u64 ea, __u64 phys)
{
	return (struct htmtap_address){ ea & ~HTMTAP_LINE_MASK, phys & KEY_PHYS,
					.known = HTMTAP_TRACED };
}

/* NO_RUN if the instructions are for the word-by-word decoder, or are not just one run. */
static __u32 key_decode(struct htmtap_decoder *dec, const __u64 *key, __u32 size)
{
	struct htmtap_address line = line_address(key[0], key[1]);
	const __u64 *at = key + 2, *last = key + size - 1;
	__u32 numbers[HTMTAP_RUN_SITES], length = 0;
	enum htmtap_flow flow = HTMTAP_FLOW_NONE;
	struct htmtap_site sites[2];
	__u64 state = key[1] & KEY_STATE;

	for (;; length++) {
		struct htmtap_site *site = &sites[length % 2], *before = &sites[!(length % 2)];
		bool same_state = true;
		__u64 head;

		if (at < last && !htmtap_word_kind(*at) && *at & KEY_LINE) {
			line = line_address(at[0], at[1]);
			at += 2;
		}
		if (at < last && htmtap_state_plain(*at)) {
			state = *at++;
			same_state = false;
		}
		head = *at++;
		htmtap_insn_site(site, &line, head);
		site->mode = htmtap_decoder_mode(dec, state);
		if (at > last)
			site->ip.ea = *last;
		if (length) {
			if (!htmtap_branch_settle(before, flow, site, same_state) ||
			    (at <= last && before->flags & HTMTAP_TAKEN))
				return NO_RUN;
			numbers[length - 1] = htmtap_site_find(dec->out->table, before);
		}
		if (at > last)
			return htmtap_run_find(dec->out->table, numbers, length);
		if (htmtap_is_mark_load(site->insn) || htmtap_is_context_load(site->insn))
			return NO_RUN;
		if (htmtap_head_prefixed(head))
			site->insn |= *at++;
		site->parts = htmtap_head_data(head);
		flow = htmtap_branch_decode(site, head);
	}
}

/* In the cache, a key follows a word that has its size in the upper half, and its run. */
static __attribute__((__noinline__)) __u32 cache_learn(struct htmtap_decoder *dec, const __u64 *key,
						       __u32 size, __u32 hash)
{
	struct htmtap_table *table = dec->out->table;
	struct htmtap_run_cache *cache = &table->cache;
	__u32 run = key_decode(dec, key, size);

	if (cache->used + 1 + size > HTMTAP_CACHE_WORDS_PER_SITE * table->capacity ||
	    cache->index.count == table->capacity / HTMTAP_SITES_PER_CACHED_RUN) {
		htmtap_index_clear(&cache->index);
		cache->used = 0;
	}
	cache->words[cache->used++] = (__u64)size << 32 | run;
	__builtin_memcpy(cache->words + cache->used, key, size * sizeof(*key));
	htmtap_index_add(&cache->index, hash, cache->used);
	cache->used += size;
	return run;
}

/* A key is a dozen words, which is too short for memcmp() to pay. */
HTMTAP_INLINE bool keys_equal(const __u64 *one, const __u64 *other, __u32 size)
{
	__u64 differences = one[size - 1] ^ other[size - 1];

	for (const __u64 *last = one + size - 1; one < last; one += 2, other += 2)
		differences |= (one[0] ^ other[0]) | (one[1] ^ other[1]);
	return !differences;
}

HTMTAP_INLINE __u32 cache_find(struct htmtap_decoder *dec, const struct htmtap_run_cache *cache,
			       const __u64 *key, __u32 size, __u32 hash)
{
	__u32 probe = 0, offset;

	while ((offset = htmtap_index_next(&cache->index, hash, &probe))) {
		const __u64 *known = cache->words + offset;

		if (htmtap_likely(known[-1] >> 32 == size && keys_equal(known, key, size)))
			return known[-1];
	}
	return cache_learn(dec, key, size, hash);
}

/*
 * An address and its page that need none of the word-by-word care. The page's word is plain and not
 * 0, and lies below every stamp.
 */
HTMTAP_INLINE bool pair_ordinary(__u64 ea, __u64 page_word)
{
	__u64 page = page_word >> PAGE_WORD_SPARE | page_word << (64 - PAGE_WORD_SPARE);

	return page - 1 < ((__u64)HTMTAP_TAG_STAMP << (44 - PAGE_WORD_SPARE)) - 1 &&
	       !htmtap_is_stamp(ea) && htmtap_word_tag(ea) != HTMTAP_TAG_POWER10;
}

/* No instruction with such a state can show another kind of machine. */
static bool state_ordinary(const struct htmtap_decoder *dec, __u64 state)
{
	return state && htmtap_state_plain(state) &&
	       (htmtap_machine_is_settled(dec->progress.machine) ||
		(htmtap_state_hv(state) &&
		 htmtap_decoder_mode(dec, state) != HTMTAP_MODE_HYPERVISOR));
}

static bool prefix_ordinary(__u64 prefix)
{
	return htmtap_bits(prefix, 0, 5) == 1 && !(__u32)prefix;
}

/* Member by member: gcc builds a whole struct on the stack, and then waits to read it back. */
HTMTAP_INLINE void address_set(struct htmtap_address *at, __u64 ea, __u64 page_word)
{
	at->ea = ea;
	at->phys = htmtap_data_phys(page_word, ea);
	at->logical = 0;
	at->lp = 0;
	at->known = HTMTAP_TRACED;
}

/* Takes the address record at @place, if there is one. False unless an ordinary head follows. */
HTMTAP_INLINE bool place_take_line(struct place *place, const __u8 *last_start)
{
	const __u8 *at = place->at;
	__u64 ea = htmtap_be64(at + 8), page_word = htmtap_be64(at + 16);

	if (htmtap_unlikely(!htmtap_word_opens(htmtap_be64(at), HTMTAP_WORD_LINE) ||
			    !pair_ordinary(ea, page_word) || at + 24 > last_start))
		return false;
	place->line_ea = ea & ~HTMTAP_LINE_MASK;
	place->line_phys = htmtap_code_phys(page_word, place->line_ea);
	place->at += 24;
	return htmtap_word_opens(htmtap_be64(at + 24), HTMTAP_WORD_INSN);
}

/*
 * Moves @place past one run, and sets its data addresses, *@length and @key. Returns the size of
 * that, or 0 if some record is not ordinary. *@hash is of the heads and the two ends.
 */
HTMTAP_INLINE __u32 run_scan(const struct htmtap_decoder *dec, struct place *place,
			     const __u8 *last_start, __u64 *key, __u32 *length, __u64 *hash)
{
	__u64 head = htmtap_be64(place->at), ip = place->line_ea | htmtap_head_offset(head),
	      next_ip;
	__u64 *word = key;

	*word++ = place->line_ea;
	*word++ = *hash = place->line_phys | place->state | dec->progress.machine;
	for (*length = 1;; ++*length) {
		bool new_line;

		*word++ = head;
		*hash = (*hash << 7 | *hash >> 57) + head;
		place->at += 16;
		next_ip = ip + 4;
		if (htmtap_unlikely(htmtap_head_prefixed(head) ||
				    htmtap_head_data(head) > HTMTAP_DATA_ONE)) {
			*word = htmtap_be64(place->at);
			if (htmtap_head_data(head) > HTMTAP_DATA_ONE || !prefix_ordinary(*word))
				return 0;
			*hash += *word++;
			place->at += 8;
			next_ip += 4;
		}
		if (htmtap_head_data(head) & HTMTAP_DATA_ONE) {
			__u64 ea = htmtap_be64(place->at), page_word = htmtap_be64(place->at + 8);

			if (htmtap_unlikely(!pair_ordinary(ea, page_word)))
				return 0;
			address_set(place->data++, ea, page_word);
			place->at += 16;
		}
		if (htmtap_unlikely(place->at > last_start))
			return 0;
		new_line = !htmtap_word_opens(htmtap_be64(place->at), HTMTAP_WORD_INSN);
		if (new_line && !place_take_line(place, last_start))
			return 0;
		head = htmtap_be64(place->at);
		ip = place->line_ea | htmtap_head_offset(head);
		if (ip != next_ip || *length == HTMTAP_RUN_SITES)
			next_ip = ~ip;
		else if (new_line) {
			*word++ = place->line_ea | KEY_LINE;
			*word++ = place->line_phys;
		}
		if (htmtap_unlikely(htmtap_be64(place->at + 8) != place->state)) {
			*word++ = place->state = htmtap_be64(place->at + 8);
			if (!state_ordinary(dec, place->state))
				return 0;
		}
		if (ip != next_ip)
			break;
	}
	*word++ = ip;
	*hash = htmtap_hash(htmtap_hash(0, *hash), ip ^ key[0] << 20);
	return word - key;
}

/* Returns how many runs it has put into @group, and their keys into the cache's room for those. */
static __u32 group_scan(const struct htmtap_decoder *dec, const struct htmtap_run_cache *cache,
			struct place place, const __u8 *last_start, struct scanned *group)
{
	const struct htmtap_index index = cache->index;
	__u64 *key = cache->keys, *const last_key = key + HTMTAP_CACHE_KEY_WORDS - KEY_WORDS;
	struct scanned *run = group;

	for (;; run++) {
		__u32 length, size;
		__u64 hash;

		run->start = place;
		if (run == group + GROUP_RUNS || key > last_key)
			break;
		size = run_scan(dec, &place, last_start, key, &length, &hash);
		if (!size)
			break;
		run->hash = hash >> 32;
		run->size = size;
		run->length = length;
		key += size;
		__builtin_prefetch(htmtap_index_home(&index, run->hash));
	}
	for (const struct scanned *each = group; each < run; each++) {
		const __u64 *known = cache->words + htmtap_index_home(&index, each->hash)->value;

		__builtin_prefetch(known);
		__builtin_prefetch(known + each->size - 1);
	}
	return run - group;
}

/* Returns where it stops. Nothing is held there. */
static const __u8 *runs_take(struct htmtap_decoder *dec, const __u8 *in, const __u8 *last_start)
{
	struct htmtap_visits *visits = &dec->folder.visits;
	struct htmtap_visit *const first = visits->all + visits->count, *visit = first;
	struct place done = { in, dec->line.ea, dec->line.phys, htmtap_be64(in + 8),
			      visits->addresses + visits->end_address };
	const __u32 first_seq = dec->progress.seq - visits->first_seq;
	const struct htmtap_run_cache *cache = &dec->out->table->cache;
	struct scanned group[GROUP_RUNS + 1];
	__u32 seq = first_seq, count, taken;

	do {
		const __u64 *key = cache->keys;

		count = group_scan(dec, cache, done, last_start, group);
		for (taken = 0; taken < count; taken++) {
			const struct scanned *scanned = &group[taken];
			__u32 run = cache_find(dec, cache, key, scanned->size, scanned->hash);

			if (run == NO_RUN)
				break;
			*visit++ = (struct htmtap_visit){ run, seq,
							  scanned->start.data - visits->addresses };
			seq += scanned->length;
			key += scanned->size;
		}
		done = group[taken].start;
	} while (count && taken == count);
	for (struct htmtap_visit *each = first; visits->cycles && each < visit; each++)
		visits->cycles[each - visits->all] = dec->progress.cycles;
	visits->count += visit - first;
	visits->records += seq - first_seq;
	visits->end_address = done.data - visits->addresses;
	dec->progress.seq += seq - first_seq;
	dec->line = line_address(done.line_ea, done.line_phys);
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
	if (size < HTMTAP_RECORD_BYTES || !htmtap_word_opens(htmtap_be64(in), HTMTAP_WORD_INSN) ||
	    !state_ordinary(dec, htmtap_be64(in + 8)))
		return 0;
	if ((dec->holding || dec->flow != HTMTAP_FLOW_NONE) && !run_end_held(dec, in))
		return 0;
	htmtap_folder_close(&dec->folder);
	htmtap_output_time(dec, dec->timed);
	return runs_take(dec, in, in + size - HTMTAP_RECORD_BYTES) - in;
}
