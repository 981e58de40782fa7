// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/probe_sites.h"

#include <htmtap/probe.h>

#define STACK_POINTER 1
#define TOC_POINTER 2
#define NOP 0x60000000
#define TRAP 0x7fe00008
#define REGISTER_FIELD (31U << 21)
#define BEQLR 0x4d820020
#define BRANCH_HINT (3U << 21)
#define MTCTR 0x7c0903a6
#define MTCTR_R12 0x7d8903a6	    /* the ABI enters a function through ctr only in this way */
#define LOAD_STACK_GUARD 0xe81e0010 /* ld rN,16(r30), with which a Go function begins */
#define SYSTEM_STACK_GUARD 8	    /* the runtime's own functions load from 24(r30) */

/* A walk along a body's control flow, which visits each instruction once */
struct walk {
	const struct function_body *body;
	GArray *pending;
	bool *seen;
	bool has_cases; /* it has added those of the body's switches */
	bool leaves;	/* control has gone outside the body, and not by a call or a return */
};

static struct walk walk_new(const struct function_body *body)
{
	return (struct walk){ body, g_array_new(false, false, sizeof(unsigned int)),
			      g_new0(bool, body->count) };
}

static void walk_release(struct walk *walk)
{
	g_array_unref(walk->pending);
	g_free(walk->seen);
}

#define auto_walk __attribute__((__cleanup__(walk_release))) struct walk

static void walk_add(struct walk *walk, uint64_t target)
{
	unsigned int index = target;

	if (target >= walk->body->count) {
		walk->leaves = true;
	} else if (!walk->seen[index]) {
		walk->seen[index] = true;
		g_array_append_val(walk->pending, index);
	}
}

static bool walk_next(struct walk *walk, unsigned int *index)
{
	if (!walk->pending->len)
		return false;
	*index = g_array_index(walk->pending, unsigned int, walk->pending->len - 1);
	g_array_set_size(walk->pending, walk->pending->len - 1);
	return true;
}

/* How control goes on inside the function, which a call or a system call comes back to */
static enum htmtap_flow word_flow(uint32_t word)
{
	enum htmtap_flow flow =
		htmtap_may_branch(word) ? htmtap_branch_flow(word) : HTMTAP_FLOW_NEXT;

	/* No instruction has opcode 0. Traceback tables and the offsets of cases do. */
	if (!htmtap_bits32(word, 0, 5) || word == TRAP)
		return HTMTAP_FLOW_NONE;
	return htmtap_is_call(word) || flow == HTMTAP_FLOW_SYSCALL ? HTMTAP_FLOW_NEXT : flow;
}

static bool flow_is_direct(enum htmtap_flow flow)
{
	return flow == HTMTAP_FLOW_DIRECT || flow == HTMTAP_FLOW_DIRECT_IF;
}

static bool body_jumps_through_ctr(const struct function_body *body, unsigned int index)
{
	enum htmtap_flow flow = word_flow(body->words[index]);

	return (flow == HTMTAP_FLOW_INDIRECT || flow == HTMTAP_FLOW_INDIRECT_IF) &&
	       !htmtap_is_return(body->words[index]);
}

/* Such a jump is either a switch or a tail call. */
static bool body_jump_is_switch(const struct function_body *body, unsigned int index)
{
	while (index--)
		if ((body->words[index] & ~REGISTER_FIELD) == MTCTR)
			return body->words[index] != MTCTR_R12;
	return false;
}

/* A case may begin wherever control does not fall to. */
static void walk_add_cases(struct walk *walk)
{
	const struct function_body *body = walk->body;

	for (unsigned int i = body->local_entry + 1; !walk->has_cases && i < body->count; i++)
		if (!htmtap_flow_may_fall(word_flow(body->words[i - 1])))
			walk_add(walk, i);
	walk->has_cases = true;
}

/* A function that does not return may end in a call, with padding after it. */
static bool body_ends_in_call(const struct function_body *body)
{
	unsigned int last = body->count - 1;

	while (last &&
	       (body->words[last] == NOP || htmtap_probe_result(body->words[last]) == TOC_POINTER))
		last--;
	return htmtap_is_call(body->words[last]);
}

static void walk_add_successors(struct walk *walk, unsigned int index)
{
	const struct function_body *body = walk->body;
	uint32_t word = body->words[index];
	unsigned int next = index + htmtap_insn_words(word);

	if (htmtap_flow_may_fall(word_flow(word)) &&
	    (next < body->count || !body_ends_in_call(body)))
		walk_add(walk, next);
	if (flow_is_direct(word_flow(word)))
		walk_add(walk,
			 word & 2 ? UINT64_MAX : htmtap_direct_target(word, 4ULL * index) / 4);
	else if (body_jumps_through_ctr(body, index) && body_jump_is_switch(body, index))
		walk_add_cases(walk);
	else if (body_jumps_through_ctr(body, index))
		walk->leaves = true;
}

static bool body_in_loop(const struct function_body *body, unsigned int start)
{
	auto_walk walk = walk_new(body);
	unsigned int index = start;

	do
		walk_add_successors(&walk, index);
	while (!walk.seen[start] && walk_next(&walk, &index));
	return walk.seen[start];
}

/* Whether a stcx. can follow with no larx before it. No sequence has a switch in it. */
static bool body_in_reservation(const struct function_body *body, unsigned int index)
{
	auto_walk walk = walk_new(body);

	walk.has_cases = true;
	do {
		if (htmtap_is_stcx(body->words[index]))
			return true;
		if (!htmtap_is_larx(body->words[index]))
			walk_add_successors(&walk, index);
	} while (walk_next(&walk, &index));
	return false;
}

/* A beqlr after a stcx. returns unless the sequence must be tried again. */
static bool body_returns_on_store(const struct function_body *body, unsigned int index)
{
	return index && htmtap_is_stcx(body->words[index - 1]) &&
	       (body->words[index] & ~BRANCH_HINT) == BEQLR;
}

static bool body_is_site(const struct function_body *body, unsigned int index)
{
	return body_returns_on_store(body, index) ||
	       (htmtap_probe_is_safe(body->words[index]) && !body_in_loop(body, index) &&
		!body_in_reservation(body, index));
}

/* Whether the instruction branches back, and not just to try a larx again */
static bool body_repeats(const struct function_body *body, unsigned int index)
{
	uint32_t word = body->words[index];
	uint64_t target = htmtap_direct_target(word, 4ULL * index) / 4;

	if (!flow_is_direct(word_flow(word)))
		return body_jumps_through_ctr(body, index);
	return target <= index && !(index && htmtap_is_stcx(body->words[index - 1]));
}

/*
 * Why no entry site may come after this instruction, or NULL. A Go function's loop before its first
 * site only grows the stack, and leaves the link register as it was.
 */
static const char *entry_pass(struct probe_sites *sites, const struct function_body *body,
			      unsigned int index)
{
	uint32_t word = body->words[index];

	sites->late = true;
	sites->after_loop |= !sites->is_go && body_repeats(body, index);
	if (htmtap_is_return(word))
		return "it can return from a loop or an atomic sequence that begins at its entry";
	if (htmtap_probe_result(word) == STACK_POINTER || (htmtap_is_call(word) && !sites->is_go))
		return "all of it is one loop, so a probe would trap in every round";
	return NULL;
}

static const char *entries_find(struct probe_sites *sites, const struct function_body *body)
{
	auto_walk walk = walk_new(body);
	unsigned int index;

	walk_add(&walk, body->local_entry);
	while (walk_next(&walk, &index)) {
		const char *refusal;

		if (body_is_site(body, index)) {
			if (sites->entry_count == MAX_ENTRY_SITES)
				return "it begins with a loop that has many ways out";
			sites->entry_returns[sites->entry_count] =
				body_returns_on_store(body, index);
			sites->entries[sites->entry_count++] = index;
			continue;
		}
		refusal = entry_pass(sites, body, index);
		if (refusal)
			return refusal;
		walk_add_successors(&walk, index);
	}
	if (walk.leaves || !sites->entry_count)
		return "it has no instruction that is safe to probe and runs once in each call";
	return NULL;
}

/* What the walk does not reach is a handler of exceptions, or data that looks like code. */
static bool returns_find(struct probe_sites *sites, const struct function_body *body)
{
	auto_walk walk = walk_new(body);
	unsigned int index;

	walk_add(&walk, body->local_entry);
	while (walk_next(&walk, &index))
		walk_add_successors(&walk, index);
	if (walk.leaves || !body->is_sized)
		return false;
	for (index = 0; index < body->count; index += htmtap_insn_words(body->words[index])) {
		uint32_t word = body->words[index];

		if (flow_is_direct(word_flow(word)) &&
		    htmtap_direct_target(word, 4ULL * index) / 4 >= body->count)
			return false;
		if (!htmtap_is_return(word))
			continue;
		if (!walk.seen[index] || sites->return_count == MAX_RETURN_SITES ||
		    !body_is_site(body, index))
			return false;
		sites->returns[sites->return_count++] = index;
	}
	return true;
}

struct probe_sites probe_sites_find(const struct function_body *body)
{
	struct probe_sites sites = {};

	if (body->local_entry >= body->count)
		return (struct probe_sites){ "its file ends before its code" };
	sites.is_go = (body->words[body->local_entry] & ~REGISTER_FIELD & ~SYSTEM_STACK_GUARD) ==
		      LOAD_STACK_GUARD;
	sites.refusal = entries_find(&sites, body);
	sites.late |= !htmtap_probe_is_safe(body->words[0]);
	sites.own_returns = returns_find(&sites, body);
	if (!sites.own_returns)
		sites.return_count = 0;
	return sites;
}
