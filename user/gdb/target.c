// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/target.h"

#include "base/message.h"

uint64_t target_find(const struct target *target, const struct strand *strand, struct sweep sweep)
{
	const GArray *chapters = strand ? strand->chapters : target->chapters;

	for (uint32_t chapter; (chapter = chapters_find(chapters, sweep)) != NO_CHAPTER;
	     sweep = sweep_past(sweep, chapter)) {
		const struct scene *scene = scenes_get(&target->index->scenes, chapter);
		struct indexes met = sweep_instructions(sweep, chapter, scene->count);

		for (size_t n = 0; n < met.count; n++)
			if (target_sees(target, scene->insns[indexes_nth(met, n)].site))
				return instant_of(chapter, indexes_nth(met, n));
	}
	return NEVER;
}

const struct strand *target_strand_at(const struct target *target, uint64_t instant)
{
	const struct cast_chapter *note =
		cast_chapter(&target->index->cast, instant_chapter(instant));

	if (!target->process)
		return &note->core->strand;
	return note->thread->process == target->process && note->thread->strand.chapters->len
		       ? &note->thread->strand
		       : NULL;
}

const struct strand *target_strand(const struct target *target, uint32_t id)
{
	for (unsigned int i = 0; i < target->strands->len; i++)
		if (((const struct strand *)target->strands->pdata[i])->id == id)
			return target->strands->pdata[i];
	return NULL;
}

const char *target_position_text(const struct target *target, uint64_t instant,
				 char text[POSITION_SIZE])
{
	return position_to_string(trace_index_position(target->index, instant),
				  target->index->history.form, text);
}

static const struct cast_process *index_process_at(const struct trace_index *index,
						   uint64_t instant)
{
	return cast_chapter(&index->cast, instant_chapter(instant))->thread->process;
}

char *target_go_to(struct target *target, struct position position)
{
	uint64_t instant;
	char *lack = trace_index_find_position(target->index, position, &instant);
	struct position end = trace_index_position(target->index, target->end);
	const struct cast_process *process;

	if (lack && position.seq == end.seq && position_is_in(&position, end.source, end.window)) {
		g_clear_pointer(&lack, g_free);
		instant = target->end;
	}
	if (lack)
		return lack;
	process = index_process_at(target->index, instant);
	if (!target_strand_at(target, instant) && !process->user_instructions)
		return g_strdup("only the kernel runs there; start again with --kernel");
	if (!target_strand_at(target, instant))
		return g_strdup_printf(
			"that is in another program, as process %u; start again with only --at",
			process->pid);
	target->now = instant;
	target->current = target_strand_at(target, instant);
	return NULL;
}

/* After the last instruction that the thread completed, or NEVER */
static uint64_t crash_instant(const struct crash *crash, struct trace_index *index)
{
	struct position last = { crash->source, crash->window, crash->last.seq };
	uint64_t instant = NEVER;

	if (crash->has_last)
		g_free(trace_index_find_position(index, last, &instant));
	return instant + (instant != NEVER);
}

static bool process_is_chosen(const struct cast_process *process,
			      const struct target_options *options)
{
	return process->user_instructions && (!options->has_pid || process->pid == options->pid);
}

/* The last crash of the process, or of any that may be chosen if there is none yet */
static void target_find_crash(struct target *target, const struct target_options *options)
{
	const GPtrArray *all = target->index->crashes.all;

	for (unsigned int i = all->len; i-- && !target->crash;) {
		uint64_t instant = crash_instant(all->pdata[i], target->index);
		const struct cast_process *process =
			instant == NEVER ? NULL : index_process_at(target->index, instant);

		if (!process || (target->process && process != target->process) ||
		    (!options->is_kernel && !process_is_chosen(process, options)))
			continue;
		target->crash = all->pdata[i];
		target->crashed = instant;
	}
}

/* With --pid its last program, and else the process that has run most */
static const struct cast_process *cast_choose(const struct cast *cast,
					      const struct target_options *options)
{
	const struct cast_process *chosen = NULL;

	for (unsigned int i = 0; i < cast->processes->len; i++) {
		const struct cast_process *process = cast->processes->pdata[i];

		if (process_is_chosen(process, options) &&
		    (!chosen || options->has_pid ||
		     process->user_instructions > chosen->user_instructions))
			chosen = process;
	}
	return chosen;
}

static int target_choose_process(struct target *target, const struct target_options *options)
{
	struct trace_index *index = target->index;
	g_autofree char *lack = NULL;
	uint64_t instant = NEVER;

	if (options->has_position)
		lack = trace_index_find_position(index, options->position, &instant);
	if (options->has_position && !lack &&
	    process_is_chosen(index_process_at(index, instant), options))
		target->process = index_process_at(index, instant);
	target_find_crash(target, options);
	if (!target->process)
		target->process = target->crash ? index_process_at(index, target->crashed)
						: cast_choose(&index->cast, options);
	if (target->process)
		return 0;
	if (options->has_pid)
		return fail(
			"--pid: process %u runs no user code in this trace; 'htmtap report --sort pid,comm' lists them",
			options->pid);
	return fail("this trace has no user code of POWER; for the kernel's, give --kernel");
}

static void target_add_strand(struct target *target, struct strand *strand)
{
	if (strand->chapters->len)
		g_ptr_array_add(target->strands, strand);
}

static bool target_has_gap(const struct target *target, uint32_t chapter)
{
	const struct joint *joint = &history_chapter(&target->index->history, chapter)->joint;
	const struct cast_chapter *note = cast_chapter(&target->index->cast, chapter);

	if (!target->process)
		return joint->memory >= LOSS_KERNEL;
	return joint->memory == LOSS_ALL ||
	       (note->was_elsewhere && note->thread->process == target->process);
}

static void target_gather(struct target *target)
{
	const struct cast *cast = &target->index->cast;
	const struct cast_process *process = target->process;

	for (unsigned int i = 0; process && i < process->threads->len; i++)
		target_add_strand(target,
				  &((struct cast_thread *)process->threads->pdata[i])->strand);
	for (unsigned int i = 0; !process && i < cast->cores->len; i++)
		target_add_strand(target, &((struct cast_core *)cast->cores->pdata[i])->strand);
	target->chapters = process ? g_array_ref(process->chapters) : chapters_new();
	for (uint32_t i = 0; i < cast->chapters->len; i++) {
		if (!process && cast_chapter(cast, i)->count)
			chapters_add(target->chapters, i);
		if (target_has_gap(target, i))
			chapters_add(target->gaps, i);
	}
}

int target_open(struct target *target, struct trace_index *index,
		const struct target_options *options)
{
	g_autofree char *lack = NULL;

	*target = (struct target){ index, .strands = g_ptr_array_new(), .gaps = chapters_new(),
				   .crashed = NEVER };
	if (options->is_kernel)
		target_find_crash(target, options);
	else if (target_choose_process(target, options))
		return -1;
	target_gather(target);
	target->first = target_find(target, NULL, sweep_from(0, false));
	if (target->first == NEVER)
		return fail("this trace has no instructions of POWER");
	target->end = target_find(target, NULL, sweep_from(NEVER, true)) + 1;
	target->now = MIN(target->crashed, target->end);
	target->current = target_strand_at(target, target->now);
	if (options->has_position)
		lack = target_go_to(target, options->position);
	if (lack)
		return fail("--at: %s", lack);
	loaded_files_init(&target->files, index,
			  target->process ? target->process->space : KERNEL_SPACE,
			  &options->symbols);
	if (!target->process && !target->files.program)
		note("gdb gets no symbols for the kernel; give its file with --vmlinux");
	return 0;
}

void target_release(struct target *target)
{
	loaded_files_release(&target->files);
	g_clear_pointer(&target->strands, g_ptr_array_unref);
	g_clear_pointer(&target->chapters, g_array_unref);
	g_clear_pointer(&target->gaps, g_array_unref);
}
