// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/cast.h"

static void core_free(void *data)
{
	struct cast_core *core = data;

	g_array_unref(core->strand.chapters);
	g_array_unref(core->switches);
	g_free(core);
}

static void thread_free(void *data)
{
	struct cast_thread *thread = data;

	g_array_unref(thread->strand.chapters);
	g_array_unref(thread->chapters);
	g_array_unref(thread->absences);
	g_free(thread);
}

static void process_free(void *data)
{
	struct cast_process *process = data;

	g_array_unref(process->chapters);
	g_ptr_array_unref(process->threads);
	g_array_unref(process->absences);
	g_free(process);
}

void cast_init(struct cast *cast, const struct history *history)
{
	*cast = (struct cast){ history,
			       g_ptr_array_new_with_free_func(core_free),
			       g_ptr_array_new_with_free_func(process_free),
			       g_hash_table_new(NULL, NULL),
			       g_hash_table_new(NULL, NULL),
			       g_array_new(false, false, sizeof(struct cast_chapter)) };
}

void cast_release(struct cast *cast)
{
	g_ptr_array_unref(cast->cores);
	g_ptr_array_unref(cast->processes);
	g_hash_table_unref(cast->running);
	g_hash_table_unref(cast->threads);
	g_array_unref(cast->chapters);
}

static struct cast_core *cast_core(struct cast *cast, const char *source)
{
	struct cast_core *core;

	for (unsigned int i = 0; i < cast->cores->len; i++)
		if (((struct cast_core *)cast->cores->pdata[i])->source == source)
			return cast->cores->pdata[i];
	core = g_new(struct cast_core, 1);
	*core = (struct cast_core){ { cast->cores->len + 1, chapters_new() },
				    source,
				    g_array_new(false, false, sizeof(struct event)) };
	g_ptr_array_add(cast->cores, core);
	return core;
}

static GArray *absences_new(void)
{
	return g_array_new(false, false, sizeof(struct absence));
}

static struct cast_process *cast_process(struct cast *cast, uint32_t pid)
{
	struct cast_process *process = g_hash_table_lookup(cast->running, GUINT_TO_POINTER(pid));

	if (process)
		return process;
	process = g_new(struct cast_process, 1);
	*process = (struct cast_process){ .pid = pid,
					  .space = cast->processes->len + 1,
					  .chapters = chapters_new(),
					  .threads = g_ptr_array_new_with_free_func(thread_free),
					  .absences = absences_new() };
	g_ptr_array_add(cast->processes, process);
	g_hash_table_insert(cast->running, GUINT_TO_POINTER(pid), process);
	return process;
}

/* Each core has an idle task of its own, which also stands for any task that is unknown. */
static struct cast_thread *cast_thread(struct cast *cast, const struct cast_core *core,
				       const struct task *task)
{
	uint32_t tid = task ? task->tid : 0;
	struct cast_process *process = cast_process(cast, tid ? task->pid : 0);
	void *key = GUINT_TO_POINTER(tid ?: -core->strand.id);
	struct cast_thread *thread = g_hash_table_lookup(cast->threads, key);

	if (thread && thread->process == process)
		return thread;
	thread = g_new(struct cast_thread, 1);
	*thread = (struct cast_thread){
		{ tid ?: core->strand.id, chapters_new() }, process, chapters_new(), absences_new()
	};
	g_ptr_array_add(process->threads, thread);
	g_hash_table_insert(cast->threads, key, thread);
	return thread;
}

void cast_take_event(struct cast *cast, const struct event *event)
{
	if (event->kind == EVENT_SWITCH &&
	    (event->task_switch.cause == SWITCH_EXEC || event->task_switch.has_switches))
		g_array_append_vals(cast_core(cast, event->source)->switches, event, 1);
}

static void cast_switch(struct cast *cast, struct cast_core *core, const struct task_switch *to)
{
	struct cast_thread *thread;

	if (to->cause == SWITCH_EXEC)
		g_hash_table_remove(cast->running, GUINT_TO_POINTER(to->task->pid));
	thread = cast_thread(cast, core, to->task);
	thread->was_elsewhere |= to->task->tid && to->has_switches && thread->has_switches &&
				 (int32_t)(to->switches - thread->switches) > 1;
	thread->switches = to->switches;
	thread->has_switches = to->has_switches;
}

static void cast_take_switches(struct cast *cast, struct cast_core *core, struct position first)
{
	for (; core->switches_taken < core->switches->len; core->switches_taken++) {
		const struct event *event =
			&g_array_index(core->switches, struct event, core->switches_taken);

		if (event->window > first.window ||
		    (event->window == first.window && event->task_switch.seq > first.seq))
			return;
		cast_switch(cast, core, &event->task_switch);
	}
}

static uint64_t frame_root(const struct frame *frame)
{
	while (frame && frame->caller)
		frame = frame->caller;
	return frame ? frame->serial : UINT64_MAX;
}

static uint32_t chapters_last(const GArray *chapters)
{
	return g_array_index(chapters, uint32_t, chapters->len - 1);
}

/* The last chapter before the first gap since @seen. There is one up to the chapter @gap. */
static uint32_t cast_before_gap(const struct cast *cast, uint32_t seen, uint32_t gap)
{
	while (history_chapter(cast->history, gap - 1)->since[LOSS_ALL] > seen)
		gap = history_chapter(cast->history, gap - 1)->since[LOSS_ALL];
	return gap - 1;
}

/* A stack goes on across a gap only if its thread has slept through that. */
static void cast_note_absence(struct cast *cast, struct cast_thread *thread, uint32_t gap,
			      const struct frame *frame)
{
	struct absence absence = { chapters_last(thread->chapters), cast->chapters->len };

	if (gap > absence.before) {
		absence.before = cast_before_gap(cast, absence.before, gap);
		if (frame_root(frame) != thread->root)
			g_array_append_val(thread->absences, absence);
	} else if (thread->was_elsewhere) {
		g_array_append_val(thread->absences, absence);
		g_array_append_val(thread->process->absences, absence);
	}
}

const struct cast_chapter *cast_add(struct cast *cast, const struct chapter *chapter,
				    const struct batch *batch)
{
	struct cast_chapter note = { cast_core(cast, batch->source), .least_depth = UINT32_MAX };
	const struct frame *first = NULL, *last = NULL;
	uint32_t index = cast->chapters->len, user = 0;

	cast_take_switches(cast, note.core, chapter->first);
	note.thread = cast_thread(cast, note.core, batch->thread);
	for (unsigned int i = 0; i < batch->count; i++) {
		const struct run *run = batch->visits[i].run;

		if (!run_is_followed(run))
			continue;
		last = batch->frames[i];
		first = first ?: last;
		note.count += run->length;
		note.least_depth = MIN(note.least_depth, last ? last->depth : 0);
		user += run->sites[0]->traced.mode == HTMTAP_MODE_USER ? run->length : 0;
	}
	if (note.core->thread != note.thread)
		note.core->slice = index;
	note.core->thread = note.thread;
	note.slice = note.core->slice;
	if (note.count) {
		if (note.thread->chapters->len)
			cast_note_absence(cast, note.thread, chapter->since[LOSS_ALL], first);
		note.was_elsewhere = note.thread->was_elsewhere;
		note.thread->was_elsewhere = false;
		note.thread->root = frame_root(last);
		chapters_add(note.thread->chapters, index);
		chapters_add(note.core->strand.chapters, index);
	}
	if (user) {
		note.thread->process->user_instructions += user;
		chapters_add(note.thread->strand.chapters, index);
		chapters_add(note.thread->process->chapters, index);
	}
	g_array_append_val(cast->chapters, note);
	return cast_chapter(cast, index);
}

static void thread_finish(void *data, void *context)
{
	struct cast_thread *thread = data;
	const struct cast *cast = context;
	uint32_t gap = history_chapter(cast->history, cast->chapters->len - 1)->since[LOSS_ALL];
	struct absence absence = { .after = NO_CHAPTER };

	if (!thread->chapters->len || gap <= chapters_last(thread->chapters))
		return;
	absence.before = cast_before_gap(cast, chapters_last(thread->chapters), gap);
	g_array_append_val(thread->absences, absence);
}

void cast_finish(struct cast *cast)
{
	for (unsigned int i = 0; i < cast->processes->len; i++)
		g_ptr_array_foreach(((struct cast_process *)cast->processes->pdata[i])->threads,
				    thread_finish, cast);
}

bool absences_meet(const GArray *absences, uint32_t first, uint32_t last)
{
	for (unsigned int i = 0; i < absences->len; i++) {
		const struct absence *absence = &g_array_index(absences, struct absence, i);

		if (absence->before < last && absence->after > first)
			return true;
	}
	return false;
}
