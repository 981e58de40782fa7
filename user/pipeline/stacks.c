// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides whose stack the core is on.
 *
 * With context marks, stacks change at the mark. Every thread writes it in the same frames under
 * __schedule(), so the next one goes on in its own as the last one would have. Without marks they
 * change where _switch() returns, and a thread is known by the stack pointer that was saved there.
 *
 * Marks number a thread's time slices, and a stack holds only from one slice to the very next. Any
 * other slice waits in the backlog while more cores of the window are to come. The last core's
 * slices and the backlog are then followed in the order of time.
 */
#include "pipeline/stacks.h"

#include <inttypes.h>

#include "base/message.h"
#include "pipeline/backlog.h"
#include "pipeline/stack.h"

#define NO_SEQ UINT64_MAX

enum thread_key {
	KEY_TID,
	KEY_IDLE_CPU,
	KEY_KERNEL_SP,
	KEY_PARTITION, /* the thread that ran when the hypervisor took the core from it */
};

struct thread {
	struct stack stack;
	uint32_t switches; /* the number of the last time slice that its stack has followed */
	bool asleep;	   /* that slice has ended, so the stack holds for the next one */
	bool left_unseen;  /* the records before that end are missing */
	bool stopped;	   /* it was running when a frozen window stopped */
	unsigned int window;
};

struct stacks {
	struct stack_context context;
	const struct selection *selection;
	uint32_t modes; /* a bit for each that passes --mode */
	GPtrArray *threads;
	struct counts waiting; /* threads by key */
	struct thread *current;
	bool knows_task; /* a mark has come since the source's beginning or its last gap */
	uint32_t lp;	 /* the partition that has the core, or had it before the hypervisor */
	uint32_t own_lp; /* the one that writes the marks; both may be HTMTAP_NO_LP */
	uint64_t next_seq;
	uint64_t stored_sp; /* by the _switch() that is running */
	uint64_t loaded_sp;
	bool switching; /* it has just returned */

	bool frozen;	   /* the window is one of --freeze */
	bool gives_frames; /* to each record, so no slice can wait */
	bool more_sources; /* of this window, for which a slice may wait */
	struct backlog backlog;
	struct thread *deferred; /* if not NULL, its records go to slice */
	struct time_slice *slice;
	bool overflowed;
	uint64_t missed; /* stacks that began again within a window, for want of a slice */

	struct frame *held[HTMTAP_STEPS]; /* for stacks_place() */
	unsigned int held_count;
	struct frame *placed[HTMTAP_STEPS];
};

static struct thread *thread_new(struct stacks *stacks)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->stack = (struct stack){ &stacks->context, .is_new = true };
	g_ptr_array_add(stacks->threads, thread);
	return thread;
}

static struct thread **stacks_waiting(struct stacks *stacks, enum thread_key kind, uint64_t id)
{
	uint64_t key[] = { kind, id };

	return (struct thread **)counts_at(&stacks->waiting, key, 2);
}

static struct thread **stacks_slot(struct stacks *stacks, const struct task *task)
{
	return task->tid ? stacks_waiting(stacks, KEY_TID, task->tid)
			 : stacks_waiting(stacks, KEY_IDLE_CPU, task->cpu);
}

static struct thread *stacks_thread(struct stacks *stacks, const struct task *task)
{
	struct thread **slot = stacks_slot(stacks, task);

	return *slot = *slot ?: thread_new(stacks);
}

/* Whether nothing of @thread is missing between its stack and @wakeup */
static bool thread_awaits(const struct thread *thread, const struct wakeup *wakeup)
{
	const struct task_switch *change = &wakeup->change;
	bool joins = change->resumes || (wakeup->begins_slice && !thread->stopped);

	return thread->asleep && joins && change->has_switches &&
	       change->switches == thread->switches + 1 && change->task->pid == thread->stack.pid;
}

static void thread_take_mark(struct stacks *stacks, struct thread *thread,
			     const struct task_switch *change)
{
	thread->switches = change->switches;
	thread->asleep = false;
	thread->stopped = stacks->frozen && change->cause == SWITCH_STOP;
	thread->window = stacks->context.window;
	thread->stack.has_task = true;
	thread->stack.pid = change->task->pid;
}

static void thread_wake(struct stacks *stacks, struct thread *thread, const struct wakeup *wakeup)
{
	if (!thread_awaits(thread, wakeup)) {
		stacks->missed += thread->asleep && thread->window == stacks->context.window &&
				  !thread->stack.is_new &&
				  task_selected(&stacks->selection->tasks, wakeup->change.task);
		stack_cut(&thread->stack);
		thread->stack = (struct stack){ &stacks->context, .is_new = true };
	} else if (wakeup->change.resumes) {
		stack_lose_kernel(&thread->stack);
	}
	/* A thread that left inside a probe has a last instruction that is not the scheduler's. */
	if (wakeup->has_last && (!thread->stack.top || !thread->left_unseen)) {
		thread->stack.last = wakeup->last;
		thread->stack.switched_in = wakeup->last_function;
	}
	thread_take_mark(stacks, thread, &wakeup->change);
}

static inline void thread_follow(const struct stacks *stacks, struct thread *thread,
				 const struct stretch *stretch, bool skipped)
{
	stack_follow(&thread->stack, stretch, skipped);
	if (stacks->modes >> stretch->exit.mode & 1)
		thread->stack.clock += stretch->count;
}

static void stacks_follow_slice(struct stacks *stacks, const struct time_slice *slice)
{
	struct thread *thread = stacks_thread(stacks, slice->wakeup.change.task);

	thread_wake(stacks, thread, &slice->wakeup);
	for (unsigned int i = 0; i < slice->stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(slice->stretches, struct stretch, i);

		if (stretch->kind == STRETCH_EXEC) {
			thread->stack.replaced = true;
			continue;
		}
		thread_follow(stacks, thread, stretch, stretch->skipped);
		thread->stack.top->self += stretch->kept;
	}
	thread->asleep = slice->ended;
}

/* Follows the slices of the backlog that began up to @limit, or all if that is NULL. */
static void stacks_catch_up(struct stacks *stacks, const struct task_switch *limit)
{
	const char *source = stacks->context.source;
	struct time_slice *slice;

	while ((slice = backlog_take(&stacks->backlog, limit))) {
		if (slice == stacks->slice) {
			stacks->slice = NULL;
			stacks->deferred = NULL;
		}
		stacks->context.source = slice->source;
		stacks_follow_slice(stacks, slice);
		time_slice_free(slice);
	}
	stacks->context.source = source;
}

/* With the backlog full, the current slice and all earlier ones wait no longer. */
static void stacks_limit_backlog(struct stacks *stacks)
{
	struct task_switch limit = stacks->slice->wakeup.change;

	if (!backlog_is_full(&stacks->backlog))
		return;
	stacks->overflowed = true;
	stacks_catch_up(stacks, &limit);
}

static G_GNUC_NO_INLINE void stacks_defer(struct stacks *stacks, struct stretch stretch,
					  bool skipped)
{
	stretch.skipped = skipped;
	backlog_add_stretch(&stacks->backlog, stacks->slice, &stretch);
	stacks_limit_backlog(stacks);
}

/* The core leaves the current thread: by a context switch if @ended, or else the trace does. */
static void stacks_end_slice(struct stacks *stacks, bool ended)
{
	if (stacks->slice)
		stacks->slice->ended = ended;
	if (stacks->current != stacks->deferred) {
		stacks->current->asleep = ended || stacks->current->stopped;
		if (!stacks->current->asleep)
			stack_cut(&stacks->current->stack);
	}
	stacks->slice = NULL;
	stacks->deferred = NULL;
}

/* The core's last instruction, or NULL */
static const struct flow *stacks_last_flow(const struct stacks *stacks)
{
	const GArray *stretches;

	if (stacks->current != stacks->deferred)
		return &stacks->current->stack.last;
	stretches = stacks->slice->stretches;
	return stretches->len ? &g_array_index(stretches, struct stretch, stretches->len - 1).exit
			      : NULL;
}

/* The function of that instruction, or NULL */
static const struct function *stacks_last_function(const struct stacks *stacks)
{
	const struct frame *top = stacks->current->stack.top;
	const GArray *stretches;

	if (stacks->current != stacks->deferred)
		return top ? top->function : NULL;
	stretches = stacks->slice->stretches;
	return g_array_index(stretches, struct stretch, stretches->len - 1).region;
}

/* The current thread waits as @left, unless that is 0, and the one that waited as @taken runs. */
static void stacks_exchange(struct stacks *stacks, enum thread_key kind, uint64_t left,
			    uint64_t taken)
{
	struct thread *last = stacks->current;
	struct thread *next = g_steal_pointer(stacks_waiting(stacks, kind, taken));

	if (left)
		*stacks_waiting(stacks, kind, left) = last;
	else
		stack_cut(&last->stack);
	stacks->current = next ?: thread_new(stacks);
}

/* Returns true if the core has changed partitions. */
static bool stacks_enter_partition(struct stacks *stacks, uint32_t lp)
{
	bool changes = lp != stacks->lp && lp != HTMTAP_NO_LP && stacks->lp != HTMTAP_NO_LP;

	if (changes)
		stacks_exchange(stacks, KEY_PARTITION, stacks->lp + 1ULL, lp + 1ULL);
	if (lp != HTMTAP_NO_LP)
		stacks->lp = lp;
	return changes;
}

static void stacks_schedule(struct stacks *stacks, const struct task_switch *change)
{
	/* Unless a recorder's filter took the scheduler away, its code runs on. */
	const struct flow *last = change->seq == stacks->next_seq ? stacks_last_flow(stacks) : NULL;
	/* The first mark behind a gap may be a tick that stands in for a lost switch. */
	struct wakeup wakeup = { *change, last ? *last : (struct flow){},
				 last ? stacks_last_function(stacks) : NULL, last,
				 stacks->knows_task };
	struct thread *next = stacks_thread(stacks, change->task);

	if (next == stacks->current)
		return;
	stacks->current->left_unseen = change->seq != stacks->next_seq;
	stacks_end_slice(stacks, stacks->knows_task);
	stacks->current = next;
	if (!stacks->more_sources)
		stacks_catch_up(stacks, change);
	if (!stacks->more_sources || !change->task->tid || thread_awaits(next, &wakeup)) {
		thread_wake(stacks, next, &wakeup);
		return;
	}
	next->stack.has_task = true;
	stacks->deferred = next;
	stacks->slice = backlog_add_slice(&stacks->backlog, &wakeup, stacks->context.source);
	stacks_limit_backlog(stacks);
}

/* A mark in the middle of a slice says whose the current stack is. exec can change a tid. */
static void stacks_name_current(struct stacks *stacks, const struct task_switch *change)
{
	struct thread *current = stacks->current, **slot;

	if (!stacks->knows_task && !stacks->more_sources)
		stacks_catch_up(stacks, change);
	slot = stacks_slot(stacks, change->task);
	if (*slot && *slot != current)
		stack_cut(&(*slot)->stack);
	*slot = current;
	if (current != stacks->deferred) {
		thread_take_mark(stacks, current, change);
		current->stack.replaced |= change->cause == SWITCH_EXEC;
		stack_note_trigger(&current->stack, change->cause);
	} else if (change->cause == SWITCH_EXEC) {
		stacks_defer(stacks, (struct stretch){ .kind = STRETCH_EXEC }, false);
	}
}

/* Keeps only the threads that have a task and a stack. */
static void stacks_prune(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->waiting.count; i++) {
		struct thread **slot = (struct thread **)counts_values(&stacks->waiting, i);

		if (*slot && counts_key(&stacks->waiting, i)[0] >= KEY_KERNEL_SP)
			stack_cut(&(*slot)->stack);
	}
	/* A thread can wait under several keys, so all stacks are cut before any is looked at. */
	for (size_t i = 0; i < stacks->waiting.count; i++) {
		struct thread **slot = (struct thread **)counts_values(&stacks->waiting, i);

		if (*slot && !(*slot)->stack.top)
			*slot = NULL;
	}
	for (unsigned int i = stacks->threads->len; i--;)
		if (!((struct thread *)stacks->threads->pdata[i])->stack.top)
			g_ptr_array_remove_index_fast(stacks->threads, i);
}

static void stacks_begin_unknown(struct stacks *stacks)
{
	stacks->current = thread_new(stacks);
	stacks->knows_task = false;
	stacks->lp = HTMTAP_NO_LP;
	stacks->stored_sp = stacks->loaded_sp = 0;
}

/* The core's records break off. A sleeping thread's next mark will tell whether it ran unseen. */
static void stacks_break(struct stacks *stacks)
{
	stacks_enter_partition(stacks, stacks->own_lp);
	stacks_end_slice(stacks, false);
	stacks_prune(stacks);
	stacks_begin_unknown(stacks);
}

static void stacks_reset(struct stacks *stacks)
{
	stacks_end_slice(stacks, false);
	stacks_catch_up(stacks, NULL);
	for (unsigned int i = 0; i < stacks->threads->len; i++)
		stack_cut(&((struct thread *)stacks->threads->pdata[i])->stack);
	g_ptr_array_set_size(stacks->threads, 0);
	counts_clear(&stacks->waiting);
	forks_clear(&stacks->context.forks);
	stacks_begin_unknown(stacks);
}

struct stacks *stacks_new(struct sink *sink, const struct selection *selection, bool gives_frames)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stack_context_init(&stacks->context, sink);
	stacks->selection = selection;
	stacks->modes = selection->filter.modes ?: UINT32_MAX;
	stacks->gives_frames = gives_frames;
	stacks->own_lp = HTMTAP_NO_LP;
	stacks->threads = g_ptr_array_new_with_free_func(g_free);
	counts_init(&stacks->waiting, 2, 1);
	backlog_init(&stacks->backlog);
	stacks_begin_unknown(stacks);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	backlog_release(&stacks->backlog);
	counts_release(&stacks->waiting);
	g_ptr_array_unref(stacks->threads);
	stack_context_release(&stacks->context);
	g_free(stacks);
}

struct functions *stacks_functions(struct stacks *stacks)
{
	return &stacks->context.functions;
}

static void stacks_begin_source(struct stacks *stacks, const struct event *event)
{
	bool new_window = event->window != stacks->context.window;

	if (new_window && !event->span.freeze)
		stacks_reset(stacks);
	else if (new_window)
		stacks_catch_up(stacks, NULL);
	stacks->context.source = event->source;
	stacks->context.window = event->window;
	stacks->frozen = event->span.freeze;
	stacks->more_sources = event->span.sources_after && !stacks->gives_frames;
}

void stacks_event(struct stacks *stacks, const struct event *event)
{
	switch (event->kind) {
	case EVENT_BEGIN:
		stacks_begin_source(stacks, event);
		break;
	case EVENT_END:
		stacks_break(stacks);
		break;
	case EVENT_GAP:
		/* Many gaps must not each go through many threads. */
		if (stacks->waiting.count > MAX_SEARCH)
			stacks_reset(stacks);
		stacks_break(stacks);
		forks_clear(&stacks->context.forks);
		break;
	case EVENT_ORIGIN:
		stacks_reset(stacks);
		stacks->own_lp = event->origin.lp;
		stacks->context.has_only_calls = event->origin.cut_to_calls;
		break;
	case EVENT_DAMAGE:
		stacks_reset(stacks);
		break;
	case EVENT_SWITCH:
		/* A filter may have left out the instructions that wrote the mark. */
		stacks_enter_partition(stacks, stacks->own_lp);
		if (event->task_switch.cause == SWITCH_SCHEDULE || event->task_switch.resumes)
			stacks_schedule(stacks, &event->task_switch);
		else
			stacks_name_current(stacks, &event->task_switch);
		stacks->knows_task = true;
		break;
	default:
		break;
	}
}

static void stacks_follow_switch(struct stacks *stacks, const struct stretch *stretch)
{
	stacks->stored_sp = stretch->stored_sp ?: stacks->stored_sp;
	stacks->loaded_sp = stretch->loaded_sp ?: stacks->loaded_sp;
	stacks->switching = stretch->exit.branch == HTMTAP_BRANCH_RETURN;
}

static void stacks_change_kernel_stack(struct stacks *stacks)
{
	struct flow last = stacks->current->stack.last;

	if (!stacks->current->stack.has_task) {
		stacks_exchange(stacks, KEY_KERNEL_SP, stacks->stored_sp, stacks->loaded_sp);
		stacks->current->stack.last = last;
	}
	stacks->stored_sp = stacks->loaded_sp = 0;
	stacks->switching = false;
}

/* Returns true if the trace does not show how the partition of @stretch had lost the core. */
static bool stacks_change_partition(struct stacks *stacks, const struct stretch *stretch)
{
	const struct flow *last;

	if (stretch->exit.mode == HTMTAP_MODE_HYPERVISOR || stretch->kind != STRETCH_CODE ||
	    !stacks_enter_partition(stacks, stretch->lp))
		return false;
	last = stacks_last_flow(stacks);
	return !last || last->mode != HTMTAP_MODE_HYPERVISOR;
}

/* Returns the frame of @stretch. It may be NULL for a mark, and is for what has to wait. */
static inline struct frame *stacks_follow(struct stacks *stacks, const struct stretch *stretch)
{
	bool skipped = stretch->seq != stacks->next_seq;

	if (htmtap_unlikely(stretch->kind == STRETCH_MARK))
		return stacks->current->stack.top;
	if (htmtap_unlikely(stacks->switching))
		stacks_change_kernel_stack(stacks);
	if (htmtap_unlikely(stretch->lp != stacks->lp))
		skipped |= stacks_change_partition(stacks, stretch);
	stacks->next_seq = stretch->kind == STRETCH_CODE ? stretch->seq + stretch->count : NO_SEQ;
	if (htmtap_unlikely(stretch->region->role == ROLE_SWITCH))
		stacks_follow_switch(stacks, stretch);
	if (htmtap_unlikely(stacks->current == stacks->deferred)) {
		stacks_defer(stacks, *stretch, skipped);
		return NULL;
	}
	thread_follow(stacks, stacks->current, stretch, skipped);
	return stacks->current->stack.top;
}

void stacks_count(struct stacks *stacks, const struct stretch *stretches, size_t count)
{
	for (const struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
		struct frame *frame = stacks_follow(stacks, stretch);

		if (frame && stretch->kind != STRETCH_MARK)
			frame->self += stretch->kept;
	}
}

struct frame **stacks_place(struct stacks *stacks, const struct stretch *stretches, size_t count)
{
	struct frame **place = stacks->placed;

	while (stacks->held_count)
		frame_unref(stacks->held[--stacks->held_count]);
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = stacks_follow(stacks, &stretches[i]);

		stacks->held[stacks->held_count++] = frame_ref(frame);
		for (unsigned int k = 0; k < stretches[i].kept; k++)
			*place++ = frame;
	}
	return stacks->placed;
}

void stacks_charge(const struct batch *batch)
{
	for (unsigned int i = 0; i < batch->records.count; i++)
		if (batch_site(batch, i)->type != HTMTAP_MARK)
			batch->frames[i]->self++;
}

void stacks_finish(struct stacks *stacks)
{
	stacks_place(stacks, NULL, 0);
	stacks_reset(stacks);
	if (stacks->context.too_deep)
		note("%" PRIu64 " times a stack grew past %d frames, and began again",
		     stacks->context.too_deep, MAX_STACK_DEPTH);
	if (stacks->missed && stacks->gives_frames)
		note("%" PRIu64
		     " times a thread came from another core, and its stack began again, "
		     "so the calls that it was in are partial; -C keeps a workload on one CPU",
		     stacks->missed);
	else if (stacks->missed && stacks->overflowed)
		note("%" PRIu64
		     " times a thread came from another core, and its stack began again, "
		     "since only %d calls and returns can wait for another core's trace; "
		     "-C keeps a workload on one CPU",
		     stacks->missed, BACKLOG_MAX_STRETCHES);
}
