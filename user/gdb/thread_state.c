// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/thread_state.h"

#include <htmtap/branch.h>

#include "gdb/memory.h"

#define SYSCALL_EXIT 1
/* These count instructions. */
#define RECENT_LOAD 16
#define STACK_HINDSIGHT 256

/* What the kernel restores is only assumed, and may be so again before an address proves it. */
static bool state_keeps_stack_pointer(const struct thread_state *state, const struct target *target)
{
	const struct strand *strand = target_strand_at(target, state->instant);
	uint64_t instant = state->instant;
	struct known slots[SLOT_TEMP];
	uint32_t loads[SLOT_TEMP];

	for (unsigned int i = 0; strand && i < STACK_HINDSIGHT; i++) {
		instant = target_find(target, strand, sweep_from(instant + 1, false));
		if (instant == NEVER)
			break;
		scene_registers(scenes_get(&target->index->scenes, instant_chapter(instant)),
				instant_index(instant), slots, loads);
		if (slots[SLOT_STACK].certainty != ASSUMED)
			return slots[SLOT_STACK].certainty &&
			       slots[SLOT_STACK].number ==
				       state->registers.slots[SLOT_STACK].number;
	}
	return false;
}

/* Some values that rest on memory are proven by the stack. */
static bool state_proves(const struct thread_state *state, const struct target *target,
			 unsigned int slot)
{
	uint64_t number = state->registers.slots[slot].number;

	if (slot == SLOT_LR || slot == 0)
		return number && number == path_return_address(state->path);
	if (slot == SLOT_STACK && state_keeps_stack_pointer(state, target))
		return true;
	return (slot == SLOT_FRAME || slot == SLOT_STACK) &&
	       memory_is_frame(target->index, state->instant, number);
}

/* To look up each register's load would make every step slow. */
static struct known state_loaded(const struct thread_state *state, const struct target *target,
				 uint32_t access)
{
	uint32_t chapter = instant_chapter(state->instant);
	struct scene_access load = g_array_index(
		scenes_get(&target->index->scenes, chapter)->accesses, struct scene_access, access);

	return target_loaded(target, chapter, &load,
			     state->instant != target->now ||
				     instant_index(state->instant) - load.insn > RECENT_LOAD);
}

static void state_read(struct thread_state *state, const struct target *target, uint64_t instant,
		       const struct scene_insn *insn)
{
	struct known *slots = state->registers.slots;
	uint32_t loads[SLOT_TEMP];

	*state = (struct thread_state){ instant, insn->path, insn->site };
	scene_registers(scenes_get(&target->index->scenes, instant_chapter(instant)),
			instant_index(instant), slots, loads);
	state->stack_pointer = slots[SLOT_STACK];
	for (unsigned int slot = 0; slot < SLOT_TEMP; slot++) {
		if (!slots[slot].certainty && loads[slot])
			slots[slot] = state_loaded(state, target, loads[slot] - 1);
		if (slots[slot].certainty == ASSUMED && !target->assumes &&
		    !state_proves(state, target, slot))
			slots[slot] = (struct known){};
	}
}

void thread_state_before(struct thread_state *state, const struct target *target, uint64_t instant)
{
	struct scene_insn insn;

	*state = (struct thread_state){ NEVER };
	if (!trace_index_instruction(target->index, instant, &insn))
		return;
	state_read(state, target, instant, &insn);
	if (insn.site->traced.ip.known & HTMTAP_HAS_EA)
		state->registers.pc = known_sure(insn.site->traced.ip.ea);
}

/* Where @site leads. An interrupt hides a branch's way, but a register may still have its target.
 */
static struct known site_successor(const struct htmtap_site *site, const struct known *slots)
{
	enum htmtap_flow flow = htmtap_may_branch(site->insn) && !(site->insn >> 32)
					? htmtap_branch_flow(site->insn)
					: HTMTAP_FLOW_NEXT;
	unsigned int xo = htmtap_bits32(site->insn, 21, 30);

	if (!(site->ip.known & HTMTAP_HAS_EA))
		return (struct known){};
	if (flow == HTMTAP_FLOW_NEXT || flow == HTMTAP_FLOW_SYSCALL ||
	    (site->flags & (HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)) == HTMTAP_HAS_TAKEN)
		return known_sure(site->ip.ea + (site->insn >> 32 ? 8 : 4));
	if (htmtap_flow_may_fall(flow) && !(site->flags & HTMTAP_HAS_TAKEN))
		return (struct known){};
	if (site->flags & HTMTAP_HAS_TARGET)
		return known_sure(site->target);
	if (flow == HTMTAP_FLOW_DIRECT)
		return known_sure(htmtap_direct_target(site->insn, site->ip.ea));
	if (flow == HTMTAP_FLOW_INDIRECT && (xo == 528 || (xo == 16 && !(site->insn & 1))))
		return (struct known){ slots[xo == 16 ? SLOT_LR : SLOT_CTR].number & ~3ULL,
				       slots[xo == 16 ? SLOT_LR : SLOT_CTR].certainty };
	return (struct known){};
}

void thread_state_after(struct thread_state *state, const struct target *target, uint64_t instant)
{
	const struct htmtap_facts *facts;
	struct scene_insn insn;

	*state = (struct thread_state){ NEVER };
	if (!trace_index_instruction(target->index, instant, &insn))
		return;
	state_read(state, target, instant + 1, &insn);
	state->registers.pc = site_successor(&insn.site->traced, state->registers.slots);
	if (target->crashed == instant + 1 && target->crash->is_fault && target->crash->ip)
		state->registers.pc = known_sure(target->crash->ip);
	facts = &insn.site->traced.facts;
	if (facts->branch == HTMTAP_BRANCH_CALL || facts->branch == HTMTAP_BRANCH_RETURN) {
		state->has_left = state->registers.pc.number != insn.site->traced.ip.ea + 4 &&
				  state->registers.pc.number != path_return_address(insn.path);
		state->path = NULL;
	}
}

static bool target_runs_on(const struct target *target, uint64_t last, uint64_t next)
{
	struct sweep between = { instant_of(instant_chapter(last) + 1, 0), next + 1 };

	return next != NEVER && chapters_find(target->gaps, between) == NO_CHAPTER;
}

/* The instruction that the thread runs next knows best where the last one has led. */
static void state_between(struct thread_state *state, const struct target *target, uint64_t last,
			  uint64_t next)
{
	struct known *pc = &state->registers.pc;
	struct scene_insn insn;

	thread_state_after(state, target, last);
	if (target_runs_on(target, last, next) &&
	    trace_index_instruction(target->index, next, &insn) &&
	    (!target->process || !pc->certainty || pc->number == insn.site->traced.ip.ea) &&
	    target->crashed != last + 1) {
		*pc = known_sure(insn.site->traced.ip.ea);
		state->path = insn.path;
		state->site = insn.site;
		state->has_left = false;
	}
	if (!pc->certainty)
		thread_state_before(state, target, last);
}

static bool thread_is_absent(const struct target *target, const struct strand *strand)
{
	const struct cast_thread *thread = container_of(strand, struct cast_thread, strand);
	uint32_t chapter = instant_chapter(target->now);

	return target->process && strand != target->current &&
	       absences_meet(thread->absences, chapter, chapter);
}

void thread_state_now(struct thread_state *state, const struct target *target,
		      const struct strand *strand)
{
	uint64_t next = target_find(target, strand, sweep_from(target->now, false));
	uint64_t last = next == target->now && next != target->crashed
				? NEVER
				: target_find(target, strand, sweep_from(target->now, true));

	if (thread_is_absent(target, strand) || MIN(last, next) == NEVER)
		*state = (struct thread_state){ NEVER };
	else if (last == NEVER)
		thread_state_before(state, target, next);
	else
		state_between(state, target, last, next);
}

static bool instruction_ends_thread(const struct target *target, uint64_t instant)
{
	struct thread_state state;

	thread_state_before(&state, target, instant);
	return state.site && state.site->traced.facts.branch == HTMTAP_BRANCH_SYSCALL &&
	       state.registers.slots[0].certainty &&
	       state.registers.slots[0].number == SYSCALL_EXIT;
}

bool thread_is_alive(const struct target *target, const struct strand *strand)
{
	uint64_t last;

	if (strand == target->current)
		return true;
	if (chapters_find(strand->chapters, sweep_from(target->now, true)) == NO_CHAPTER)
		return false;
	if (!target->process ||
	    chapters_find(strand->chapters, sweep_from(target->now, false)) != NO_CHAPTER)
		return true;
	last = target_find(target, strand, sweep_from(target->now, true));
	return last != NEVER && !instruction_ends_thread(target, last);
}

uint32_t thread_chapter(const struct target *target, const struct strand *strand)
{
	uint32_t chapter = chapters_find(strand->chapters, sweep_from(target->now + 1, true));

	return chapter == NO_CHAPTER ? g_array_index(strand->chapters, uint32_t, 0) : chapter;
}
