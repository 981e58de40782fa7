// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides whose stack each core is on.
 *
 * With context marks, stacks change at the mark. Every thread writes it in the same frames under
 * __schedule(), so the next one goes on in its own as the last one would have. Without marks they
 * change where _switch() returns, and a thread is known by the stack pointer that was saved there.
 *
 * Marks number a thread's time slices, and a stack holds only from one slice to the very next.
 */
#include "pipeline/stacks.h"

#include "base/message.h"
#include "pipeline/stack.h"
#include "pipeline/wait.h"

#define NO_SEQ UINT64_MAX

enum thread_key {
	KEY_TID,
	KEY_IDLE_CPU,
	/* The rest hold only while a core's records go on. */
	KEY_KERNEL_SP,
	KEY_PARTITION, /* the thread that ran when the hypervisor took the core from it */
};

struct thread {
	struct stack stack;
	struct wait wait;
	uint32_t switches; /* the number of the last time slice that its stack has followed */
	bool asleep;	   /* that slice has ended, so the stack holds for the next one */
	bool left_unseen;  /* the records before that end are missing */
	bool stopped;	   /* it was running when a frozen window stopped */
	bool in_use;	   /* for stacks_prune() */
};

struct core {
	const char *source;
	struct frame_index *index;
	struct thread *current;
	bool knows_task; /* a mark has come since the dump's beginning or its last gap */
	uint32_t lp;	 /* the partition that has the core, or had it before the hypervisor */
	uint64_t next_seq;
	uint64_t stored_sp; /* by the _switch() that is running */
	uint64_t loaded_sp;
	bool switching; /* it has just returned */
};

struct stacks {
	struct stage stage;
	struct stack_context context;
	unsigned int needs;
	uint32_t modes; /* a bit for each that passes --mode */
	GPtrArray *threads;
	struct counts waiting; /* threads by key */
	GPtrArray *cores;      /* whose dumps are open */
	struct core *core;     /* the one whose records or event these are */
	uint32_t own_lp;       /* the partition that writes the marks, or HTMTAP_NO_LP */
	bool frozen;	       /* the window is one of --freeze */

	GHashTable *indexes; /* struct frame_index by source */
	struct frame_column column;
};

static struct stacks *stacks_of(struct stage *stage)
{
	return container_of(stage, struct stacks, stage);
}

static struct thread *thread_new(struct stacks *stacks)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->stack = (struct stack){ &stacks->context, .is_new = true };
	g_ptr_array_add(stacks->threads, thread);
	return thread;
}

static void thread_free(void *thread)
{
	wait_clear(&((struct thread *)thread)->wait);
	g_free(thread);
}

static void frame_index_free(void *index)
{
	g_free(((struct frame_index *)index)->innermost);
	g_free(index);
}

static struct thread **stacks_waiting(struct stacks *stacks, enum thread_key kind, uint64_t id)
{
	uint64_t key[] = { kind, id, kind >= KEY_KERNEL_SP ? (uintptr_t)stacks->core->source : 0 };

	return (struct thread **)counts_at(&stacks->waiting, key, G_N_ELEMENTS(key));
}

static struct thread **stacks_slot(struct stacks *stacks, const struct task *task)
{
	return task->tid ? stacks_waiting(stacks, KEY_TID, task->tid)
			 : stacks_waiting(stacks, KEY_IDLE_CPU, task->cpu);
}

static void core_begin_unknown(struct stacks *stacks, struct core *core)
{
	*core = (struct core){ core->source, core->index, thread_new(stacks), .lp = HTMTAP_NO_LP,
			       .next_seq = core->next_seq };
}

static void stacks_enter_core(struct stacks *stacks, const char *source)
{
	struct core *core;

	stacks->context.source = source;
	for (unsigned int i = 0; i < stacks->cores->len; i++) {
		stacks->core = stacks->cores->pdata[i];
		if (stacks->core->source == source)
			return;
	}
	stacks->core = core = g_new0(struct core, 1);
	core->source = source;
	core->index = g_hash_table_lookup(stacks->indexes, source) ?: g_new0(struct frame_index, 1);
	if (!g_hash_table_contains(stacks->indexes, source))
		g_hash_table_insert(stacks->indexes, (void *)source, core->index);
	core_begin_unknown(stacks, core);
	g_ptr_array_add(stacks->cores, core);
}

/* @thread runs here now. The trace of another core may lack the switch that took it from there. */
static void stacks_claim(struct stacks *stacks, const struct thread *thread)
{
	for (unsigned int i = 0; i < stacks->cores->len; i++) {
		struct core *core = stacks->cores->pdata[i];

		if (core != stacks->core && core->current == thread)
			core_begin_unknown(stacks, core);
	}
}

/* Whether nothing of @thread is missing between its stack and @change */
static bool thread_awaits(const struct thread *thread, const struct task_switch *change,
			  bool begins_slice)
{
	bool joins = change->resumes || (begins_slice && !thread->stopped);

	return thread->asleep && joins && change->has_switches &&
	       change->switches == thread->switches + 1 && thread->stack.task &&
	       change->task->pid == thread->stack.task->pid;
}

static void thread_take_mark(const struct stacks *stacks, struct thread *thread,
			     const struct task_switch *change)
{
	thread->switches = change->switches;
	thread->asleep = false;
	wait_clear(&thread->wait);
	thread->stopped = stacks->frozen && change->cause == SWITCH_STOP;
	thread->stack.task = change->task;
}

/* The core leaves @thread: by a context switch if @ended, or else the trace does. */
static void thread_end_slice(struct thread *thread, bool ended)
{
	thread->asleep = ended || thread->stopped;
	if (!thread->asleep)
		stack_cut(&thread->stack);
}

/* The current thread waits as @left, unless that is 0, and the one that waited as @taken runs. */
static void stacks_exchange(struct stacks *stacks, enum thread_key kind, uint64_t left,
			    uint64_t taken)
{
	struct thread *last = stacks->core->current;
	struct thread *next = g_steal_pointer(stacks_waiting(stacks, kind, taken));

	if (left)
		*stacks_waiting(stacks, kind, left) = last;
	else
		stack_cut(&last->stack);
	stacks->core->current = next ?: thread_new(stacks);
}

/* Returns true if the core has changed partitions. */
static bool stacks_enter_partition(struct stacks *stacks, uint32_t lp)
{
	struct core *core = stacks->core;
	bool changes = lp != core->lp && lp != HTMTAP_NO_LP && core->lp != HTMTAP_NO_LP;

	if (changes)
		stacks_exchange(stacks, KEY_PARTITION, core->lp + 1ULL, lp + 1ULL);
	if (lp != HTMTAP_NO_LP)
		core->lp = lp;
	return changes;
}

static void stacks_schedule(struct stacks *stacks, const struct task_switch *change)
{
	struct core *core = stacks->core;
	struct thread *last = core->current, **slot = stacks_slot(stacks, change->task);
	struct thread *next = *slot = *slot ?: thread_new(stacks);
	const struct function *function = last->stack.top ? last->stack.top->function : NULL;

	if (next == last)
		return;
	/* Unless a recorder's filter took the scheduler away, its code runs on. */
	last->left_unseen = change->seq != core->next_seq;
	/* The first mark after a gap may be a tick that stands in for a lost switch. */
	thread_end_slice(last, core->knows_task);
	if (core->knows_task && !change->resumes && last->stack.task && last->stack.task->tid)
		last->wait.since_ns = change->time_ns;
	stacks_claim(stacks, next);
	core->current = next;
	if (!thread_awaits(next, change, core->knows_task)) {
		stack_cut(&next->stack);
		next->stack = (struct stack){ &stacks->context, .is_new = true };
	} else if (change->resumes) {
		stack_lose_kernel(&next->stack);
	} else {
		wait_end(&next->wait, stacks->context.frames.sink, change,
			 next->left_unseen ? stack_running(&next->stack) : next->stack.top);
	}
	/* A thread that left inside a probe has a last instruction that is not the scheduler's. */
	if (!last->left_unseen && (!next->stack.top || !next->left_unseen)) {
		next->stack.last = last->stack.last;
		next->stack.switched_in = function;
	}
	thread_take_mark(stacks, next, change);
}

/* A mark in the middle of a slice says whose the current stack is. exec can change a tid. */
static void stacks_name_current(struct stacks *stacks, const struct task_switch *change)
{
	struct thread *current = stacks->core->current, **slot = stacks_slot(stacks, change->task);

	if (*slot && *slot != current) {
		stacks_claim(stacks, *slot);
		stack_cut(&(*slot)->stack);
	}
	*slot = current;
	thread_take_mark(stacks, current, change);
	current->stack.replaced |= change->cause == SWITCH_EXEC;
	stack_note_trigger(&current->stack, change->cause);
}

/* Keeps only the threads that run on another core, or that wait and have a stack. */
static void stacks_prune(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->waiting.count; i++) {
		struct thread **slot = (struct thread **)counts_values(&stacks->waiting, i);
		const uint64_t *key = counts_key(&stacks->waiting, i);

		if (*slot && key[0] >= KEY_KERNEL_SP && key[2] == (uintptr_t)stacks->core->source)
			stack_cut(&(*slot)->stack);
	}
	for (unsigned int i = 0; i < stacks->threads->len; i++) {
		struct thread *thread = stacks->threads->pdata[i];

		thread->in_use = thread->stack.top;
	}
	for (unsigned int i = 0; i < stacks->cores->len; i++)
		if (stacks->cores->pdata[i] != stacks->core)
			((struct core *)stacks->cores->pdata[i])->current->in_use = true;
	for (size_t i = 0; i < stacks->waiting.count; i++) {
		struct thread **slot = (struct thread **)counts_values(&stacks->waiting, i);

		if (*slot && !(*slot)->in_use)
			*slot = NULL;
	}
	for (unsigned int i = stacks->threads->len; i--;)
		if (!((struct thread *)stacks->threads->pdata[i])->in_use)
			g_ptr_array_remove_index_fast(stacks->threads, i);
}

/* The core's records break off. A sleeping thread's next mark will tell whether it ran unseen. */
static void stacks_break(struct stacks *stacks, const char *source)
{
	stacks_enter_core(stacks, source);
	stacks_enter_partition(stacks, stacks->own_lp);
	thread_end_slice(stacks->core->current, false);
	stacks_prune(stacks);
	g_ptr_array_remove(stacks->cores, g_steal_pointer(&stacks->core));
}

static void stacks_cut_all(struct stacks *stacks)
{
	for (unsigned int i = 0; i < stacks->threads->len; i++)
		stack_cut(&((struct thread *)stacks->threads->pdata[i])->stack);
	forks_clear(&stacks->context.forks);
	switches_drop_parked(&stacks->context);
}

static void stacks_reset(struct stacks *stacks)
{
	stacks_cut_all(stacks);
	g_ptr_array_set_size(stacks->threads, 0);
	g_ptr_array_set_size(stacks->cores, 0);
	counts_clear(&stacks->waiting);
	counts_clear(&stacks->context.saved);
}

static void stacks_wake(struct stacks *stacks, const struct task_switch *mark)
{
	struct thread *woken = *stacks_waiting(stacks, KEY_TID, mark->woken_tid);
	const struct stack *stack = &stacks->core->current->stack;

	if (woken)
		wait_wake(&woken->wait, stacks->context.frames.sink, mark->task,
			  mark->seq == stacks->core->next_seq ? stack->top : stack_running(stack));
}

static void stacks_take_mark(struct stacks *stacks, const struct event *event)
{
	stacks_enter_core(stacks, event->source);
	/* A filter may have left out the instructions that wrote the mark. */
	stacks_enter_partition(stacks, stacks->own_lp);
	if (event->task_switch.cause == SWITCH_SCHEDULE || event->task_switch.resumes)
		stacks_schedule(stacks, &event->task_switch);
	else
		stacks_name_current(stacks, &event->task_switch);
	if (event->task_switch.cause == SWITCH_WAKE)
		stacks_wake(stacks, &event->task_switch);
	stacks->core->knows_task = true;
}

static void stacks_event(struct stage *stage, const struct event *event)
{
	struct stacks *stacks = stacks_of(stage);

	switch (event->kind) {
	case EVENT_BEGIN:
		if (event->window != stacks->context.window && !event->span.freeze)
			stacks_reset(stacks);
		stacks->context.begins_late &= event->window == stacks->context.window;
		stacks->context.begins_late |= event->span.part.left_out ||
					       event->span.part.flags & HTMTAP_PART_OVERWRITTEN;
		stacks->context.window = event->window;
		stacks->frozen = event->span.freeze;
		break;
	case EVENT_END:
		stacks_break(stacks, event->source);
		break;
	case EVENT_GAP:
		/* Many gaps must not each go through many threads. */
		if (stacks->waiting.count > MAX_SEARCH)
			stacks_reset(stacks);
		stacks_break(stacks, event->source);
		forks_clear(&stacks->context.forks);
		switches_drop_parked(&stacks->context);
		break;
	case EVENT_ORIGIN:
		stacks_reset(stacks);
		stacks->own_lp = event->origin.lp;
		stacks->context.has_only_calls = event->origin.cut_to_calls;
		break;
	case EVENT_DAMAGE:
		stacks_reset(stacks);
		break;
	case EVENT_UNREAD:
		stacks_cut_all(stacks);
		break;
	case EVENT_SWITCH:
		stacks_take_mark(stacks, event);
		break;
	default:
		break;
	}
	if (stacks->needs & NEED_FRAMES)
		stage_pass_event(stage, event);
}

/* Notes r1 as _switch() stores and loads by it in @visit. */
static void core_follow_switch(struct core *core, const struct batch *batch,
			       const struct visit *visit)
{
	core->switching = visit->run->stretch->exit.branch == HTMTAP_BRANCH_RETURN;
	for (uint32_t left = visit->run->with_data; left; left &= left - 1) {
		unsigned int index = __builtin_ctz(left);
		const struct htmtap_facts *facts = &visit->run->sites[index]->traced.facts;
		uint64_t ea = visit_ea(batch, visit, index);

		if (ea && facts->flags & HTMTAP_HAS_OFFSET && facts->base == STACK_POINTER)
			*(facts->op == HTMTAP_OP_STORE ? &core->stored_sp : &core->loaded_sp) =
				ea - facts->offset;
	}
}

static void stacks_change_kernel_stack(struct stacks *stacks)
{
	struct core *core = stacks->core;
	struct flow last = core->current->stack.last;

	if (!core->current->stack.task) {
		stacks_exchange(stacks, KEY_KERNEL_SP, core->stored_sp, core->loaded_sp);
		core->current->stack.last = last;
	}
	core->stored_sp = core->loaded_sp = 0;
	core->switching = false;
}

/* Returns true if the trace does not show how the partition of @stretch had lost the core. */
static bool stacks_change_partition(struct stacks *stacks, const struct stretch *stretch)
{
	return stretch->exit.mode != HTMTAP_MODE_HYPERVISOR && stretch->kind == STRETCH_CODE &&
	       stacks_enter_partition(stacks, stretch->lp) &&
	       stacks->core->current->stack.last.mode != HTMTAP_MODE_HYPERVISOR;
}

static bool stacks_tick(const struct stacks *stacks, const struct stretch *stretch)
{
	return stacks->modes >> stretch->exit.mode & 1;
}

/* Takes any @visit that is no mark, and returns the stack that it has run on. */
static struct stack *stacks_follow(struct stacks *stacks, const struct batch *batch,
				   const struct visit *visit)
{
	struct stretch stretch = *visit->run->stretch;
	struct core *core = stacks->core;
	struct stack *stack;
	bool skipped;

	stretch.seq = visit_seq(batch, visit);
	skipped = stretch.seq != core->next_seq;
	if (core->switching)
		stacks_change_kernel_stack(stacks);
	if (stretch.lp != core->lp)
		skipped |= stacks_change_partition(stacks, &stretch);
	stack = &core->current->stack;
	if (stack->index != core->index || core->index->stack != stack)
		stack_attach(stack, core->index);
	stack_follow(stack, &stretch, skipped);
	stack->clock += stacks_tick(stacks, &stretch) ? stretch.count : 0;
	if (stretch_is_user_code(&stretch) && (stretch.uses_sp || stack_is_watching(stack)))
		stack_watch(stack, batch, visit);
	else
		stack->sp = visit_sp(batch, visit, stack->sp);
	if (visit->run->flags & RUN_SWITCHES)
		core_follow_switch(core, batch, visit);
	return stack;
}

/* Takes @visit and the plain ones that follow it, and returns the next. @column may be NULL. */
static const struct visit *stacks_take(struct stacks *stacks, const struct batch *batch,
				       const struct visit *visit, struct frame_column *column)
{
	const struct stretch *stretch = visit->run->stretch;
	struct stack *stack = stretch->kind == STRETCH_MARK ? &stacks->core->current->stack
							    : stacks_follow(stacks, batch, visit);

	if (column) {
		column->frames[visit - batch->visits] = stack->top;
		frame_column_hold(column, stack->top);
	} else if (stretch->kind != STRETCH_MARK) {
		stack->top->self += visit_selected(visit);
	}
	if (stretch->kind == STRETCH_LONE)
		stacks->core->next_seq = NO_SEQ;
	if (stretch->kind != STRETCH_CODE)
		return visit + 1;
	visit = stack_follow_plain(stack, batch, visit + 1, stacks_tick(stacks, stretch), column);
	stacks->core->next_seq = visit_seq(batch, visit - 1) + visit[-1].run->length;
	return visit;
}

static void stacks_batch(struct stage *stage, struct batch *batch)
{
	const struct visit *visit = batch->visits, *end = visit + batch->count;
	struct stacks *stacks = stacks_of(stage);
	struct frame_column *column = stacks->needs & NEED_FRAMES ? &stacks->column : NULL;

	if (!batch->named && !(stacks->needs & (NEED_CALLS | NEED_FRAMES)))
		return;
	stacks_enter_core(stacks, batch->source);
	while (visit < end)
		visit = stacks_take(stacks, batch, visit, column);
	if (batch->end_sp)
		stacks->core->current->stack.sp = batch->end_sp;
	if (!column)
		return;
	batch->frames = column->frames;
	batch->frame_fields = &frame_fields;
	stage_pass(stage, batch);
	for (unsigned int i = 0; i < column->held_count; i++)
		frame_unref(column->held[i]);
	column->held_count = 0;
}

void stacks_charge(const struct batch *batch)
{
	batch_for_each_visit(visit, batch)
		if (visit->run->stretch->kind != STRETCH_MARK)
			batch->frames[visit - batch->visits]->self += visit_selected(visit);
}

static void stacks_finish(struct stage *stage)
{
	stacks_reset(stacks_of(stage));
}

void stacks_tell(struct stage *stage)
{
	if (stacks_of(stage)->context.too_deep)
		note("%" PRIu64 " times a stack grew past %d frames, and began again",
		     stacks_of(stage)->context.too_deep, MAX_STACK_DEPTH);
}

static void stacks_free(struct stage *stage)
{
	struct stacks *stacks = stacks_of(stage);

	counts_release(&stacks->waiting);
	g_ptr_array_unref(stacks->cores);
	g_ptr_array_unref(stacks->threads);
	stack_context_release(&stacks->context);
	g_hash_table_unref(stacks->indexes);
	g_free(stacks);
}

struct stage *stacks_new(struct functions *functions, const struct sink *sink,
			 const struct selection *selection, unsigned int needs)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->stage = (struct stage){ stacks_batch, stacks_event, stacks_finish, stacks_free };
	stack_context_init(&stacks->context, functions, sink);
	stacks->needs = needs;
	stacks->modes = selection->filter.modes ?: UINT32_MAX;
	stacks->own_lp = HTMTAP_NO_LP;
	stacks->threads = g_ptr_array_new_with_free_func(thread_free);
	stacks->cores = g_ptr_array_new_with_free_func(g_free);
	stacks->indexes = g_hash_table_new_full(NULL, NULL, NULL, frame_index_free);
	counts_init(&stacks->waiting, 3, 1);
	return &stacks->stage;
}
