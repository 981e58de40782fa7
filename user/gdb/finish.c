// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/finish.h"

#include "gdb/callers.h"

#define SLOT_RESULT 3

/* Of the function that holds @ip */
static bool result_is_unknown(const struct target *target, const struct known *slots, uint64_t ip,
			      const char *symfs)
{
	const struct loaded_file *file = loaded_files_find(&target->files, target->now, ip);

	switch (file ? image_result(file->image, symfs, ip - file->bias) : RESULT_NONE) {
	case RESULT_NONE:
		return false;
	case RESULT_INTEGER:
		return !slots[SLOT_RESULT].certainty;
	case RESULT_FLOAT:
		return !slots[slot_of_vsr(1, 0)].certainty;
	default:
		return true;
	}
}

char *finish_check(const struct finish *finish, const struct motion *motion, const char *symfs)
{
	const struct target *target = motion->target;
	struct thread_state state;
	struct scene_insn insn;
	uint64_t last, call;
	bool is_unknown;

	if (target->current != finish->strands[0] && target->current != finish->strands[1])
		return NULL;
	last = target_find(target, target->current, sweep_from(target->now, true));
	if (last == NEVER || last < finish->began ||
	    !trace_index_instruction(target->index, last, &insn) ||
	    insn.site->traced.facts.branch != HTMTAP_BRANCH_RETURN)
		return NULL;
	thread_state_now(&state, target, target->current);
	call = target_find_call(target, insn.path, last);
	if ((call != NEVER && call >= finish->began) ||
	    !points_have_breakpoint(&motion->points, state.registers.pc.number))
		return NULL;
	is_unknown =
		result_is_unknown(target, state.registers.slots, insn.site->traced.ip.ea, symfs);
	for (const struct call_path *path = insn.path; path && path->kind == FRAME_JUMP;
	     path = path->caller)
		is_unknown |=
			result_is_unknown(target, state.registers.slots, path->from_ip, symfs);
	return is_unknown ? g_strdup_printf("%s has returned; its result cannot be shown",
					    insn.site->names->sym ?: "the function")
			  : NULL;
}
