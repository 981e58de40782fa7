// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes whole, ordinary records, and stops before anything else. The result is the same as word
 * by word.
 *
 * Each line of code remembers the heads that it has seen, and their sites as they are if the next
 * instruction follows in sequence. Where it does not, the step is corrected to the site that it
 * had the last time that the same one followed. A return has many, so a second cache holds more.
 */
#include "decoder.h"

#define LINE_SLOTS 32
#define SITES_PER_LINE 16
#define SITES_PER_JUMP 4
#define MAX_PROBES 64

#define NO_IP 1		   /* no instruction is at an odd address */
#define HEAD_NEVER (~0ULL) /* in slot 0, since it would belong to the last */

struct slot {
	__u64 head;
	__u64 site : 21;
	__u64 jumps : 1;    /* it never just runs on */
	__u64 last_to : 21; /* the site that it last jumped to, plus 1 */
	__u64 last_settled : 21;
};

struct line {
	__u64 ea;
	__u64 phys_and_mode;
	struct slot slots[LINE_SLOTS];
};

struct jump {
	__u32 from; /* twice the site's number, and 1 if it was recoded; plus 1 */
	__u32 to;
	__u32 settled;
};

struct htmtap_run_cache {
	__u32 line_count;
	__u32 line_capacity;
	__u32 jump_mask;
	struct line *lines;
	__u32 *line_index; /* twice the capacity */
	struct jump *jumps;
};

size_t htmtap_run_cache_size(__u32 capacity)
{
	return sizeof(struct htmtap_run_cache) +
	       capacity / SITES_PER_LINE * (sizeof(struct line) + 2 * sizeof(__u32)) +
	       capacity / SITES_PER_JUMP * sizeof(struct jump);
}

void htmtap_run_cache_init(struct htmtap_run_cache *cache, __u32 capacity)
{
	cache->line_capacity = capacity / SITES_PER_LINE;
	cache->jump_mask = capacity / SITES_PER_JUMP - 1;
	cache->lines = (struct line *)(cache + 1);
	cache->line_index = (__u32 *)(cache->lines + cache->line_capacity);
	cache->jumps = (struct jump *)(cache->line_index + 2 * cache->line_capacity);
}

static void lines_clear(struct htmtap_run_cache *cache)
{
	cache->line_count = 0;
	__builtin_memset(cache->line_index, 0, 2 * cache->line_capacity * sizeof(__u32));
}

void htmtap_run_cache_clear(struct htmtap_run_cache *cache)
{
	lines_clear(cache);
	__builtin_memset(cache->jumps, 0, (cache->jump_mask + 1) * sizeof(*cache->jumps));
}

static __attribute__((__noinline__)) struct line *
line_add(struct htmtap_run_cache *cache, __u32 slot, __u64 ea, __u64 phys_and_mode)
{
	struct line *line;

	/* The slot may then be past its place, which only costs another miss. */
	if (cache->line_count == cache->line_capacity)
		lines_clear(cache);
	line = &cache->lines[cache->line_count];
	cache->line_index[slot] = ++cache->line_count;
	*line = (struct line){ ea, phys_and_mode, { { HEAD_NEVER } } };
	return line;
}

HTMTAP_INLINE struct line *line_find(struct htmtap_run_cache *cache, struct htmtap_address at,
				     __u8 mode)
{
	__u32 mask = 2 * cache->line_capacity - 1, slot = htmtap_hash(at.phys, at.ea) >> 32 & mask;

	for (int probe = 0; probe < MAX_PROBES && cache->line_index[slot]; probe++) {
		struct line *line = &cache->lines[cache->line_index[slot] - 1];

		if (htmtap_likely(line->ea == at.ea && line->phys_and_mode == (at.phys | mode)))
			return line;
		slot = (slot + 1) & mask;
	}
	return line_add(cache, slot, at.ea, at.phys | mode);
}

/* The offset has one bit more than a line needs. */
HTMTAP_INLINE __u32 head_slot(__u64 head)
{
	return htmtap_head_offset(head) / 4 % LINE_SLOTS;
}

static struct htmtap_address line_address(const struct line *line)
{
	return (struct htmtap_address){ line->ea, line->phys_and_mode & ~HTMTAP_LINE_MASK,
					.known = HTMTAP_TRACED };
}

/* An address and its page that need none of the word-by-word care */
HTMTAP_INLINE bool pair_ordinary(__u64 ea, __u64 page_word)
{
	return page_word && htmtap_page_plain(page_word) && !htmtap_is_stamp(page_word) &&
	       !htmtap_is_stamp(ea) && htmtap_word_tag(ea) != HTMTAP_TAG_POWER10;
}

/*
 * Learns the instruction at @at, which @line does not know. A prefixed one is not kept, and gets
 * @spare. NULL if it is for the word-by-word decoder.
 */
static __attribute__((__noinline__)) struct slot *
line_learn(struct line *line, struct slot *spare, struct htmtap_sites *sites, const __u8 *at)
{
	__u64 head = htmtap_be64(at), prefix = htmtap_be64(at + 16);
	struct htmtap_address address = line_address(line);
	struct htmtap_site site = htmtap_insn_site(&address, head), next;
	struct slot *slot = &line->slots[head_slot(head)];
	enum htmtap_flow flow;

	if (!htmtap_word_opens(head, HTMTAP_WORD_INSN) ||
	    htmtap_head_data(head) > HTMTAP_DATA_ONE || htmtap_is_mark_load(site.insn) ||
	    htmtap_is_context_load(site.insn))
		return NULL;
	if (htmtap_head_prefixed(head)) {
		if (htmtap_bits(prefix, 0, 5) != 1 || (__u32)prefix)
			return NULL;
		site.insn |= prefix;
		slot = spare;
	}
	site.mode = line->phys_and_mode & HTMTAP_LINE_MASK;
	site.parts = htmtap_head_data(head);
	flow = htmtap_branch_decode(&site, head);
	if (flow != HTMTAP_FLOW_NEXT && htmtap_flow_may_fall(flow)) {
		next = site;
		next.ip.ea += 4;
		htmtap_branch_settle(&site, flow, &next, true);
	}
	*slot = (struct slot){ head, htmtap_sites_find(sites, &site), !htmtap_flow_may_fall(flow) };
	return slot;
}

/* Sets @site to what @known was before it was settled. @head opened it. */
static enum htmtap_flow site_unsettle(struct htmtap_site *site, const struct htmtap_site *known,
				      __u64 head)
{
	struct htmtap_address line = { known->ip.ea & ~HTMTAP_LINE_MASK,
				       known->ip.phys & ~HTMTAP_LINE_MASK, .known = HTMTAP_TRACED };

	*site = htmtap_insn_site(&line, head);
	site->mode = known->mode;
	site->flags |= known->flags & (HTMTAP_DIVERTED | HTMTAP_WALK_FLAGS);
	site->walk_reads = known->walk_reads;
	site->insn |= known->insn >> 32 << 32;
	return htmtap_branch_decode(site, head);
}

static __attribute__((__noinline__)) bool jump_learn(struct jump *jump, struct htmtap_sites *sites,
						     __u32 from, __u64 head, __u32 to)
{
	struct htmtap_site site;
	enum htmtap_flow flow = site_unsettle(&site, &sites->all[from], head);

	if (!htmtap_branch_settle(&site, flow, &sites->all[to], true))
		return false;
	site.parts = sites->all[from].parts;
	*jump = (struct jump){ 2 * from + htmtap_head_recoded(head) + 1, to,
			       htmtap_sites_find(sites, &site) };
	return true;
}

/* The site of @step, which @head opened, if site @to follows. NULL if an interrupt came between. */
static __attribute__((__noinline__)) const struct jump *
jump_find(struct htmtap_sites *sites, const struct htmtap_step *step, __u64 head, __u32 to)
{
	struct htmtap_run_cache *cache = sites->run_cache;
	__u32 from = 2 * step->site + htmtap_head_recoded(head) + 1;
	struct jump *jump = &cache->jumps[(step->site + to * 0x9e3779b9U / 256) & cache->jump_mask];

	if (jump->from == from && jump->to == to)
		return jump;
	return jump_learn(jump, sites, step->site, head, to) ? jump : NULL;
}

/* Settles @step, which came from @slot unless that has been given to another head since. */
HTMTAP_INLINE bool step_jump(struct htmtap_step *step, struct slot *slot,
			     struct htmtap_sites *sites, __u64 head, __u32 to)
{
	bool own = slot->site == step->site && slot->head == head;
	const struct jump *jump;

	if (htmtap_likely(own && slot->last_to == to + 1)) {
		step->site = slot->last_settled;
		return true;
	}
	jump = jump_find(sites, step, head, to);
	if (!jump)
		return false;
	if (own) {
		slot->last_to = to + 1;
		slot->last_settled = jump->settled;
	}
	step->site = jump->settled;
	return true;
}

/* A change that leaves HV and PR as they are, such as of EE */
static bool state_alike(__u64 state, __u64 last)
{
	return state && htmtap_state_plain(state) && !htmtap_bits(state ^ last, 0, 1);
}

/* The last step may be a branch that waits for its target, so it goes back to being held. */
static void run_take_back(struct htmtap_decoder *dec, __u32 added, __u64 head)
{
	struct htmtap_batch *batch = &dec->batch;
	const struct htmtap_step *step = &batch->steps[--batch->count];
	struct htmtap_insn *last = &dec->last;

	if (step->data)
		batch->end_address = step->data;
	if (!added)
		return;
	dec->progress.seq += added;
	dec->flow = site_unsettle(&last->site, &dec->out->sites->all[step->site], head);
	last->data[0] = batch->addresses[step->data];
	last->data[1] = batch->addresses[0];
	last->head = head;
	last->seq = dec->progress.seq - 1;
	last->cycles = dec->progress.cycles;
}

static __u64 run_next_ip(const struct htmtap_decoder *dec)
{
	const struct htmtap_site *site = &dec->last.site;

	return dec->flow == HTMTAP_FLOW_NEXT ? site->ip.ea + htmtap_site_length(site) : NO_IP;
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

/* The batch ends with the last instruction, which is not settled. */
static const __u8 *run_steps(struct htmtap_decoder *dec, const __u8 *at, const __u8 *last_start)
{
	struct htmtap_batch *batch = &dec->batch;
	struct htmtap_sites *sites = dec->out->sites;
	struct htmtap_step *const first = batch->steps + batch->count, *step = first;
	struct htmtap_address *const addresses = batch->addresses;
	const __u8 mode = htmtap_decoder_mode(dec, dec->last_state);
	struct line *line = line_find(sites->run_cache, dec->line, mode);
	__u64 state = dec->last_state, last_head = dec->last.head, next_ip = run_next_ip(dec);
	__u32 seq = dec->progress.seq - batch->first_seq, data = batch->end_address;
	struct slot spare = {}, *last_slot = &spare;

	while (at <= last_start) {
		__u64 head = htmtap_be64(at), second = htmtap_be64(at + 8);
		__u64 ip = line->ea | htmtap_head_offset(head), after = ip + 4;
		const __u8 *end = at + 16;
		struct slot *slot = &line->slots[head_slot(head)];
		__u32 own_data = 0;

		if (slot->head != head) {
			if (htmtap_word_opens(head, HTMTAP_WORD_LINE)) {
				if (htmtap_unlikely(!pair_ordinary(second, htmtap_be64(end))))
					break;
				line = line_find(sites->run_cache,
						 htmtap_line_address(second, htmtap_be64(end)),
						 mode);
				at += 24;
				continue;
			}
			slot = line_learn(line, &spare, sites, at);
			if (!slot)
				break;
			end += 8 * htmtap_head_prefixed(head);
			after += 4 * htmtap_head_prefixed(head);
		}
		if (htmtap_unlikely(second != state) &&
		    (ip != next_ip || !state_alike(second, state)))
			break;
		if (htmtap_head_data(head) & HTMTAP_DATA_ONE) {
			__u64 ea = htmtap_be64(end), page_word = htmtap_be64(end + 8);

			if (htmtap_unlikely(!pair_ordinary(ea, page_word)))
				break;
			address_set(&addresses[data], ea, page_word);
			own_data = data;
			end += 16;
		}
		if (ip != next_ip && !step_jump(step - 1, last_slot, sites, last_head, slot->site))
			break;
		*step++ = (struct htmtap_step){ slot->site, seq++, own_data };
		data += htmtap_head_data(head) & HTMTAP_DATA_ONE;
		next_ip = after | slot->jumps * NO_IP;
		state = second;
		last_head = head;
		last_slot = slot;
		at = end;
	}

	if (batch->cycles)
		for (struct htmtap_step *each = first; each < step; each++)
			batch->cycles[each - batch->steps] = dec->progress.cycles;
	batch->count += step - first;
	batch->end_address = data;
	dec->line = line_address(line);
	dec->last_state = state;
	run_take_back(dec, step - first, last_head);
	return at;
}

/* Whether no instruction with the last one's HV and PR can show another kind of machine */
static bool run_keeps_machine(const struct htmtap_decoder *dec)
{
	return htmtap_machine_is_settled(dec->progress.machine) ||
	       (htmtap_state_hv(dec->last_state) &&
		htmtap_decoder_mode(dec, dec->last_state) != HTMTAP_MODE_HYPERVISOR);
}

size_t htmtap_decode_run(struct htmtap_decoder *dec, const __u8 *in, size_t size)
{
	if (size < HTMTAP_RUN_LOOKAHEAD || dec->last.timed != dec->timed ||
	    htmtap_word_kind(htmtap_be64(in)) < HTMTAP_WORD_INSN || !run_keeps_machine(dec))
		return 0;
	htmtap_insn_put(dec, &dec->last);
	return run_steps(dec, in, in + size - HTMTAP_RUN_LOOKAHEAD) - in;
}
