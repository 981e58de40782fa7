// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/callers.h"

#define MOST_SCENES 16 /* in which a call is looked for, while other coroutines run */
#define FIRST_SAVED 14 /* of the general and floating-point registers */
#define ABOVE_KERNEL (0xfULL << 60)
#define OUTERMOST (UINT64_MAX - 15)
#define NOWHERE 0xffff /* no stack lies below it, so no variable is read from there */

#define UNWOUND_F0 32
#define UNWOUND_PC 64
#define UNWOUND_LR 65

void callers_release(struct callers *callers)
{
	g_clear_pointer(&callers->frames, g_array_unref);
}

/* The frame whose beginning has interrupted or called the code that @path returns to, or NULL */
static const struct call_path *path_return(const struct call_path *path)
{
	while (path && path->kind == FRAME_JUMP && path->caller &&
	       !call_path_is_entry(path->caller))
		path = path->caller;
	while (path && path->caller && call_path_is_entry(path->caller))
		path = path->caller;
	return path && path->caller ? path : NULL;
}

static uint32_t path_depth(const struct call_path *path)
{
	uint32_t depth = 0;

	while ((path = path->caller))
		depth++;
	return depth;
}

static const struct cast_thread *thread_at(const struct target *target, uint64_t instant)
{
	return cast_chapter(&target->index->cast, instant_chapter(instant))->thread;
}

/* The caller's last instruction before @call began, or NEVER */
static uint64_t call_find(const struct call_path *call, const struct target *target,
			  uint64_t instant)
{
	const GArray *chapters = thread_at(target, instant)->chapters;
	struct sweep sweep = sweep_from(instant, true);
	struct indexes met = sweep_chapters(sweep, chapters->data, chapters->len, sizeof(uint32_t));
	uint32_t depth = path_depth(call->caller), tries = 0;

	for (size_t n = 0; n < met.count && tries < MOST_SCENES; n++) {
		uint32_t chapter = g_array_index(chapters, uint32_t, indexes_nth(met, n));
		const struct scene *scene;

		if (cast_chapter(&target->index->cast, chapter)->least_depth > depth)
			continue;
		scene = scenes_get(&target->index->scenes, chapter);
		for (size_t i = sweep_instructions(sweep, chapter, scene->count).count; i--;)
			if (scene->insns[i].path == call->caller &&
			    scene->insns[i].site->traced.ip.ea == call->from_ip)
				return instant_of(chapter, i);
		tries++;
	}
	return NEVER;
}

uint64_t target_find_call(const struct target *target, const struct call_path *path,
			  uint64_t instant)
{
	const struct call_path *call = path_return(path);

	return call && !call_path_is_entry(call) ? call_find(call, target, instant) : NEVER;
}

/* The last system call of another process with which @thread's stack may have been made, or NEVER
 */
static uint64_t thread_find_fork(const struct cast_thread *thread, const struct target *target)
{
	struct target user = *target;
	struct thread_state child, parent;
	uint64_t fork;

	user.process = thread->process;
	fork = target_find(&user, &thread->strand, sweep_from(0, false));
	if (fork == NEVER)
		return NEVER;
	thread_state_before(&child, &user, fork);
	for (unsigned int tries = 0; tries < MOST_SCENES && child.path && child.path->caller;
	     tries++) {
		fork = trace_index_find_ip(target->index, ANY_SPACE, child.registers.pc.number - 4,
					   sweep_from(fork, true));
		if (fork == NEVER)
			break;
		thread_state_before(&parent, target, fork);
		if (parent.path == child.path && parent.registers.slots[SLOT_STACK].certainty &&
		    parent.registers.slots[SLOT_STACK].number ==
			    child.registers.slots[SLOT_STACK].number)
			return fork;
	}
	return NEVER;
}

static bool target_has_unwind_table(const struct target *target, uint64_t pc)
{
	const struct loaded_file *file = loaded_files_find(&target->files, target->now, pc);

	return file && image_has_unwind_table(file->image, pc - file->bias);
}

static bool callers_add(struct callers *callers, const struct thread_state *state)
{
	const struct register_file *registers = &state->registers;
	struct known sp = registers->slots[SLOT_STACK];
	uint64_t hash =
		htmtap_hash(htmtap_hash(0, registers->pc.number), sp.certainty ? sp.number : 0);
	struct caller frame = { CALLER_TAG << 56 | hash >> 9,
				state->instant,
				state->path,
				state->site,
				state->has_left,
				registers->pc.number };

	if (!registers->pc.certainty)
		return false;
	g_array_append_val(callers->frames, frame);
	return true;
}

static void callers_begin(struct callers *callers, const struct target *target,
			  const struct strand *strand)
{
	struct thread_state state;

	callers_release(callers);
	*callers = (struct callers){ strand, target->now,
				     g_array_new(false, false, sizeof(struct caller)) };
	thread_state_now(&state, target, strand);
	callers_add(callers, &state);
}

static void unwound_set(struct unwound *unwound, unsigned int index, struct known known)
{
	if (!known.certainty)
		return;
	unwound->known[index / 64] |= GUINT64_TO_LE(1ULL << index % 64);
	unwound->registers[index] = GUINT64_TO_LE(known.number);
}

/* A call keeps only some registers, and an interrupt all. */
static void unwound_set_all(struct unwound *unwound, const struct known *slots, bool keeps_all)
{
	unwound_set(unwound, UNWOUND_LR, slots[SLOT_LR]);
	for (unsigned int i = 0; i < 32; i++) {
		if (keeps_all || !slot_is_volatile(i))
			unwound_set(unwound, i, slots[i]);
		if (keeps_all || i >= FIRST_SAVED)
			unwound_set(unwound, UNWOUND_F0 + i, slots[slot_of_vsr(i, 0)]);
	}
}

/* Sets @state to that of @frame's caller, which *@is_interrupted or has called. */
static bool frame_unwind(const struct caller *frame, const struct target *target,
			 struct thread_state *state, bool *is_interrupted)
{
	const struct call_path *call = path_return(frame->path);
	uint64_t instant = call ? call_find(call, target, frame->instant) : NEVER;

	*is_interrupted = frame->has_left || (call && call_path_is_entry(call));
	if (frame->has_left) {
		thread_state_before(state, target, frame->instant - 1);
		if (frame->site->traced.facts.branch == HTMTAP_BRANCH_CALL)
			state->registers.pc.number += 4;
		return true;
	}
	if (call && instant == NEVER) {
		instant = thread_find_fork(thread_at(target, frame->instant), target);
		instant = instant == NEVER ? NEVER : call_find(call, target, instant);
	}
	if (instant == NEVER)
		return false;
	thread_state_after(state, target, instant);
	if (!*is_interrupted) {
		state->registers.pc = known_sure(call->from_ip + 4);
		state->path = call->caller;
		state->has_left = false;
	} else if (!state->registers.pc.certainty) {
		thread_state_before(state, target, instant);
	}
	return true;
}

/* gdb tells frames apart by their caller's r1, and stops at one that lies below its callee's. */
static uint64_t caller_cfa(const struct thread_state *caller, const struct target *target)
{
	uint64_t cfa = caller->stack_pointer.number;

	if (!caller->stack_pointer.certainty)
		return NOWHERE - (caller->path ? path_depth(caller->path) : 0);
	return !target->process && is_user_address(cfa) ? cfa | ABOVE_KERNEL : cfa;
}

/* Those that follow it are dropped. */
static bool callers_find(struct callers *callers, uint64_t address, struct caller *frame)
{
	for (unsigned int i = callers->frames->len; i--;) {
		*frame = g_array_index(callers->frames, struct caller, i);
		if (frame->address == address) {
			g_array_set_size(callers->frames, i + 1);
			return true;
		}
	}
	return false;
}

bool callers_unwind(struct callers *callers, const struct target *target,
		    const struct strand *strand, uint64_t address, struct unwound *unwound)
{
	struct thread_state state;
	struct caller frame;
	bool is_interrupted = false;

	if (callers->strand != strand || callers->instant != target->now)
		callers_begin(callers, target, strand);
	if (!callers_find(callers, address, &frame))
		return false;
	if (!frame_unwind(&frame, target, &state, &is_interrupted) ||
	    !callers_add(callers, &state)) {
		/* Without a table gdb would guess, and with no link register it could not step. */
		if (target_has_unwind_table(target, frame.pc))
			return false;
		/* It ends a backtrace cleanly only at a frame that is all zeros. */
		*unwound = (struct unwound){ GUINT64_TO_LE(OUTERMOST) };
		unwound_set(unwound, UNWOUND_PC, known_sure(0));
		unwound_set(unwound, UNWOUND_LR, known_sure(0));
		unwound_set(unwound, SLOT_STACK, known_sure(0));
		return true;
	}
	*unwound = (struct unwound){ GUINT64_TO_LE(caller_cfa(&state, target)),
				     GUINT64_TO_LE(state.registers.pc.number) };
	unwound_set(unwound, UNWOUND_PC, state.registers.pc);
	unwound_set(unwound, SLOT_STACK, state.registers.slots[SLOT_STACK]);
	/* A parent's call may be that of another fork, with the same frames. */
	if (thread_at(target, state.instant) ==
	    thread_at(target, g_array_index(callers->frames, struct caller, 0).instant))
		unwound_set_all(unwound, state.registers.slots, is_interrupted);
	return true;
}
