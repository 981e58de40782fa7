// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/crashes.h"

#include "pipeline/catalog.h"
#include "pipeline/vector.h"

#define NO_TASK (1ULL << 63)
#define LEAD_SECTIONS 8 /* before a sign of a crash, for the fault and its stack */
#define ABORT_DEPTH 8	/* frames from abort() to its system call, at most */

/* What a call of a kernel function means for the thread that makes it */
enum action {
	ACTION_NONE = 1,
	ACTION_FORCE,	/* its own instruction has raised a signal */
	ACTION_DELIVER, /* it will go on in a signal handler */
	ACTION_SIGRETURN,
	ACTION_SEND,
	ACTION_EXIT,
	ACTION_DUMP,
	ACTION_OOPS,
};

static const struct {
	const char *pattern;
	enum action action;
} actions[] = {
	{ "force_sig*", ACTION_FORCE },
	{ "*sys_rt_sigreturn", ACTION_SIGRETURN },
	{ "*sys_kill", ACTION_SEND },
	{ "*sys_tkill", ACTION_SEND },
	{ "*sys_tgkill", ACTION_SEND },
	{ "*sys_rt_*sigqueueinfo", ACTION_SEND },
	{ "*sys_pidfd_send_signal", ACTION_SEND },
	{ "*sys_exit_group", ACTION_EXIT },
	{ "die", ACTION_OOPS },
	{ "do_coredump", ACTION_DUMP },
	{ "vfs_coredump", ACTION_DUMP }, /* its name since Linux 6.17 */
};

/* One of these runs in every crash, at its beginning or soon after. */
static const char *const signs[] = { "force_sig*", "do_coredump", "vfs_coredump",
				     "abort",	   "__GI_abort",  "die",
				     NULL };

/* How kernel code came to an interrupt, such as a fault. It mends most of those. */
struct kernel_interrupt {
	uint64_t serial; /* of its frame */
	struct trail trail;
};

struct thread {
	uint64_t id;
	uint64_t forced; /* the serial of the entry that raised a signal, plus 1 */
	bool returning;	 /* from a handler, and no instruction has run since */

	/* The first fault that is still being handled, or NULL */
	struct crash *fault;
	bool in_handler; /* the two below are those of its [signal] frame */
	uint64_t serial;
	uint32_t depth;
	bool returned; /* from that very handler */
};

static void thread_free(void *data)
{
	crash_free(((struct thread *)data)->fault);
	g_free(data);
}

/* A thread without a task is known by the lowest frame of its stack. */
static uint64_t thread_of(const struct task *task, const struct frame *frame)
{
	if (task)
		return task->tid + 1ULL;
	while (frame->caller)
		frame = frame->caller;
	return NO_TASK | frame->serial;
}

static struct trail *crashes_trail(struct crashes *crashes, uint64_t thread)
{
	void *key = GSIZE_TO_POINTER(thread & NO_TASK ?: thread);
	struct trail *trail = g_hash_table_lookup(crashes->trails, key);

	if (!trail || trail->thread != thread) {
		trail = g_new0(struct trail, 1);
		trail->thread = thread;
		g_hash_table_insert(crashes->trails, key, trail);
	}
	return trail;
}

static struct thread *crashes_thread(struct crashes *crashes, uint64_t id)
{
	struct thread *thread = g_hash_table_lookup(crashes->threads, GSIZE_TO_POINTER(id));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->id = id;
		g_hash_table_insert(crashes->threads, GSIZE_TO_POINTER(id), thread);
	}
	return thread;
}

/* The innermost entry of user code under @frame, or NULL */
static const struct frame *frame_user_exit(const struct frame *frame)
{
	while (frame && !(frame_is_entry(frame) && frame->from.mode == HTMTAP_MODE_USER))
		frame = frame->caller;
	return frame;
}

static bool thread_handles(const struct thread *thread, const struct frame *frame)
{
	while (frame && frame->depth > thread->depth)
		frame = frame->caller;
	return frame && frame->serial == thread->serial;
}

static void thread_enter_handler(struct thread *thread, const struct frame *frame)
{
	const struct frame *signal = frame_user_exit(frame);

	thread->in_handler = signal && signal->kind == FRAME_DETOUR;
	if (thread->in_handler) {
		thread->serial = signal->serial;
		thread->depth = signal->depth;
	}
}

/* The vDSO's trampoline is one instruction, which calls the handler. */
static void thread_name_handler(struct crashes *crashes, struct thread *thread,
				const struct batch *batch, unsigned int first, unsigned int end)
{
	struct crash_frame *function = &thread->fault->handler.function;

	for (unsigned int i = first; i < end && !function->words; i++) {
		if (batch->visits[i].run->sites[0]->traced.facts.branch == HTMTAP_BRANCH_CALL)
			continue;
		*function = crash_frame_of(batch->frames[i]->function);
		crashes->handled += thread->fault->is_fault;
	}
}

/* Visits @first to @end are user code. */
static void crashes_follow(struct crashes *crashes, const struct batch *batch, unsigned int first,
			   unsigned int end)
{
	uint64_t id = thread_of(batch->task, batch->frames[first]);
	struct thread *thread = g_hash_table_lookup(crashes->threads, GSIZE_TO_POINTER(id));

	trail_follow(crashes_trail(crashes, thread_of(batch->task, batch->frames[end - 1])), batch,
		     first, end);
	if (!thread)
		return;
	if (thread->fault && !thread->in_handler)
		thread_enter_handler(thread, batch->frames[first]);
	if (thread->fault && thread->in_handler)
		thread_name_handler(crashes, thread, batch, first, end);
	thread->returning = false;
	if (!thread->in_handler || thread->returned ||
	    !thread_handles(thread, batch->frames[end - 1]))
		g_hash_table_remove(crashes->threads, GSIZE_TO_POINTER(id));
}

static bool thread_was_forced(const struct thread *thread, const struct frame *entry)
{
	return entry && thread->forced == entry->serial + 1;
}

/* A signal may also arrive during a fault that the kernel mends, which is then not to blame. */
static struct user_exit thread_exit(const struct thread *thread, const struct frame *entry)
{
	struct user_exit exit = { entry };

	if (!entry)
		return exit;
	exit.cause = (entry->cause ?: entry->function)->name;
	exit.is_fault = thread_was_forced(thread, entry) && entry->kind == FRAME_INTERRUPT &&
			vector_is_fault(exit.cause);
	/* The stack still has the handler, but the fault is of the code that it returned to. */
	if (exit.is_fault && thread->returning)
		exit.entry = frame_user_exit(entry->caller);
	return exit;
}

static struct crash *crashes_take(struct crashes *crashes, const struct thread *thread,
				  const struct batch *batch, const struct frame *entry,
				  uint32_t least_depth)
{
	return crash_new(batch, thread_exit(thread, entry), crashes_trail(crashes, thread->id),
			 least_depth);
}

static bool frame_is_in_abort(const struct frame *frame)
{
	for (int i = 0; frame && i < ABORT_DEPTH; i++, frame = frame->caller)
		if (!g_strcmp0(frame->function->sym, "abort") ||
		    !g_strcmp0(frame->function->sym, "__GI_abort"))
			return true;
	return false;
}

static void crashes_deliver(struct crashes *crashes, struct thread *thread,
			    const struct batch *batch, const struct frame *entry)
{
	bool forced = thread_was_forced(thread, entry);

	if (!thread->fault && (forced || frame_is_in_abort(entry)))
		thread->fault = crashes_take(crashes, thread, batch, entry, 0);
	else if (thread->returned && forced)
		thread->in_handler = thread->returned = false;
}

/* Notes what the handler does at @entry, which may end the process. */
static void crashes_end_handler(struct crashes *crashes, struct thread *thread,
				const struct batch *batch, const struct frame *entry,
				enum handler_end end)
{
	struct handler *handler = &thread->fault->handler;

	handler->end = end;
	g_clear_pointer(&handler->at, crash_free);
	if (end != HANDLER_RETURN)
		handler->at = crashes_take(crashes, thread, batch, entry, thread->depth + 1);
}

static void crashes_blame(struct crashes *crashes, struct thread *thread)
{
	crashes->handled -= thread->fault->is_fault;
	g_ptr_array_add(crashes->all, g_steal_pointer(&thread->fault));
	*thread = (struct thread){ thread->id };
}

static int thread_signalled(void *id, void *value, void *data)
{
	const struct crash *fault = ((const struct thread *)value)->fault;
	const struct task *task = data;

	return fault && fault->handler.at && fault->task && fault->task->pid == task->pid;
}

/* The thread whose handler has sent the signal that kills @victim, or NULL */
static struct thread *crashes_sender(struct crashes *crashes, struct thread *victim,
				     const struct task *task)
{
	if (victim->fault && victim->fault->handler.at)
		return victim;
	/* Any thread may take a signal that kill() sends to the process. */
	return task ? g_hash_table_find(crashes->threads, thread_signalled, (void *)task) : NULL;
}

static bool thread_ran_handler(const struct thread *thread)
{
	return thread->fault && thread->fault->handler.function.words;
}

static void crashes_dump(struct crashes *crashes, struct thread *thread, const struct batch *batch,
			 const struct frame *entry)
{
	bool forced = thread_was_forced(thread, entry);
	struct thread *blamed = forced ? NULL : crashes_sender(crashes, thread, batch->task);

	if (forced && thread_ran_handler(thread)) {
		crashes_end_handler(crashes, thread, batch, entry,
				    thread->returned || !thread->in_handler ? HANDLER_RETURN
									    : HANDLER_FAULT);
		blamed = thread;
	}
	if (blamed)
		crashes_blame(crashes, blamed);
	else
		g_ptr_array_add(crashes->all, crashes_take(crashes, thread, batch, entry, 0));
	g_hash_table_remove(crashes->threads, GSIZE_TO_POINTER(thread->id));
}

/* An interrupt's handler may have any number of its own, which lie deeper. */
static void *kernel_interrupt_key(const struct batch *batch, const struct frame *entry)
{
	return GSIZE_TO_POINTER((batch->task ? batch->task->tid + 1ULL : 0) << 32 | entry->depth);
}

static void crashes_oops(struct crashes *crashes, const struct batch *batch,
			 const struct frame *entry)
{
	static const struct trail none;
	const struct kernel_interrupt *fault = NULL;
	struct user_exit exit = {};
	struct crash *crash;

	while (entry && !frame_is_entry(entry))
		entry = entry->caller;
	if (entry) {
		exit = (struct user_exit){ entry, (entry->cause ?: entry->function)->name };
		exit.is_fault = entry->kind == FRAME_INTERRUPT && vector_is_fault(exit.cause);
		fault = g_hash_table_lookup(crashes->kernel_interrupts,
					    kernel_interrupt_key(batch, entry));
	}
	crash = crash_new(batch, exit,
			  fault && fault->serial == entry->serial ? &fault->trail : &none, 0);
	crash->is_oops = true;
	g_ptr_array_add(crashes->all, crash);
}

static void crashes_act(struct crashes *crashes, const struct batch *batch,
			const struct frame *frame, enum action action)
{
	struct thread *thread = crashes_thread(crashes, thread_of(batch->task, frame));
	const struct frame *entry = frame_user_exit(frame);
	const struct frame *signal = entry ? frame_user_exit(entry->caller) : NULL;
	bool handling = thread_ran_handler(thread) && thread_handles(thread, entry);

	switch (action) {
	case ACTION_FORCE:
		thread->forced = entry ? entry->serial + 1 : 0;
		break;
	case ACTION_DELIVER:
		crashes_deliver(crashes, thread, batch, entry);
		break;
	case ACTION_SIGRETURN:
		thread->returning = true;
		thread->returned = handling && signal && signal->serial == thread->serial;
		break;
	case ACTION_SEND:
		if (handling)
			crashes_end_handler(crashes, thread, batch, entry, HANDLER_SIGNAL);
		break;
	case ACTION_EXIT:
		if (handling) {
			crashes_end_handler(crashes, thread, batch, entry, HANDLER_EXIT);
			crashes_blame(crashes, thread);
		}
		g_hash_table_remove(crashes->threads, GSIZE_TO_POINTER(thread->id));
		break;
	default:
		crashes_dump(crashes, thread, batch, entry);
	}
}

/* Thread @tid has ended after the trace did, in the handler that it was running then. */
static void crashes_end_thread(struct crashes *crashes, uint32_t tid)
{
	uint64_t id = thread_of(&(struct task){ .tid = tid }, NULL);
	struct thread *thread = g_hash_table_lookup(crashes->threads, GSIZE_TO_POINTER(id));

	if (!thread || !thread_ran_handler(thread))
		return;
	thread->fault->handler.end = HANDLER_UNTRACED;
	g_clear_pointer(&thread->fault->handler.at, crash_free);
	crashes_blame(crashes, thread);
}

void crashes_event(struct crashes *crashes, const struct event *event)
{
	if (event->kind == EVENT_END && event->span.fatal_tid && !event->span.sources_after)
		crashes_end_thread(crashes, event->span.fatal_tid);
}

static enum action action_of(const struct function *function)
{
	if (function->role == ROLE_SIGNAL)
		return ACTION_DELIVER;
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
		if (g_pattern_match_simple(actions[i].pattern, function->sym))
			return actions[i].action;
	return ACTION_NONE;
}

static void crashes_look(struct crashes *crashes, const struct batch *batch, unsigned int index)
{
	const struct frame *frame = batch->frames[index];
	enum action action;

	/* Serials grow, so a call that comes back from its callees is not taken for a new one. */
	if (!frame || frame->serial < crashes->next_serial || !frame->function->sym ||
	    batch->visits[index].run->sites[0]->traced.mode != HTMTAP_MODE_KERNEL)
		return;
	crashes->next_serial = frame->serial + 1;
	crashes->kernel_named = true;
	action = GPOINTER_TO_UINT(g_hash_table_lookup(crashes->actions, frame->function));
	if (!action) {
		action = action_of(frame->function);
		g_hash_table_insert(crashes->actions, (void *)frame->function,
				    GUINT_TO_POINTER(action));
	}
	if (action == ACTION_OOPS)
		crashes_oops(crashes, batch, frame);
	else if (action != ACTION_NONE)
		crashes_act(crashes, batch, frame, action);
}

static bool visit_is_code(const struct visit *visit, enum htmtap_mode mode)
{
	const struct htmtap_site *site = &visit->run->sites[0]->traced;

	return visit->mask && site->type == HTMTAP_INSN && site->mode == mode;
}

/* The core's kernel code before visit @end, or NULL. A trail is made only where it may be needed.
 */
static const struct trail *crashes_kernel_trail(struct crashes *crashes, const struct batch *batch,
						unsigned int first, unsigned int end)
{
	struct trail *trail = g_hash_table_lookup(crashes->kernel_trails, batch->source);

	if (first == end && first) {
		g_hash_table_remove(crashes->kernel_trails, batch->source);
		return NULL;
	}
	if (first == end)
		return trail;
	if (!trail || first)
		g_hash_table_insert(crashes->kernel_trails, (void *)batch->source,
				    trail = g_new0(struct trail, 1));
	trail_follow(trail, batch, first, end);
	return trail;
}

/* The frame of the interrupt if kernel code takes one at the visit, or else NULL */
static const struct frame *visit_kernel_interrupt(const struct batch *batch, unsigned int index)
{
	const struct htmtap_site *site = &batch->visits[index].run->sites[0]->traced;
	const struct frame *entry;

	if (!(site->flags & HTMTAP_DIVERTED) || !vector_is_at(site->ip.ea))
		return NULL;
	entry = frame_entry(batch->frames[index]);
	return entry && entry->from.mode == HTMTAP_MODE_KERNEL ? entry : NULL;
}

/* One interrupt can return straight into the next, as a miss of the SLB does into a page fault. */
static void crashes_note_interrupt(struct crashes *crashes, const struct batch *batch,
				   const struct frame *entry, const struct trail *trail)
{
	void *key = kernel_interrupt_key(batch, entry);
	struct kernel_interrupt *before = g_hash_table_lookup(crashes->kernel_interrupts, key);

	if (!trail)
		g_hash_table_remove(crashes->kernel_interrupts, key);
	else if (before && trail->last.ip != entry->from.ip)
		before->serial = entry->serial;
	else
		g_hash_table_insert(crashes->kernel_interrupts, key,
				    g_memdup2(&(struct kernel_interrupt){ entry->serial, *trail },
					      sizeof(struct kernel_interrupt)));
}

/* Returns where the kernel code that begins at visit @first ends. */
static unsigned int crashes_follow_kernel(struct crashes *crashes, const struct batch *batch,
					  unsigned int first)
{
	unsigned int i;

	for (i = first; i < batch->count && visit_is_code(&batch->visits[i], HTMTAP_MODE_KERNEL);
	     i++) {
		const struct frame *entry = visit_kernel_interrupt(batch, i);

		if (entry) {
			crashes_note_interrupt(crashes, batch, entry,
					       crashes_kernel_trail(crashes, batch, first, i));
			first = i;
		}
		crashes_look(crashes, batch, i);
	}
	if (i == batch->count)
		crashes_kernel_trail(crashes, batch, first, i);
	return i;
}

static int crashes_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct crashes *crashes = container_of(consumer, struct crashes, consumer);

	for (unsigned int i = 0, first; i < batch->count; i += i == first) {
		for (first = i;
		     i < batch->count && visit_is_code(&batch->visits[i], HTMTAP_MODE_USER);)
			i++;
		if (i > first)
			crashes_follow(crashes, batch, first, i);
		else
			i = crashes_follow_kernel(crashes, batch, first);
	}
	if (!visit_is_code(&batch->visits[batch->count - 1], HTMTAP_MODE_KERNEL))
		g_hash_table_remove(crashes->kernel_trails, batch->source);
	return 0;
}

static void crashes_cut(struct consumer *consumer)
{
	struct crashes *crashes = container_of(consumer, struct crashes, consumer);

	g_hash_table_remove_all(crashes->trails);
	g_hash_table_remove_all(crashes->kernel_trails);
}

void crashes_init(struct crashes *crashes)
{
	*crashes = (struct crashes){
		.consumer = { .needs = NEED_FRAMES | NEED_SYM | NEED_SRCLINE | NEED_ASM,
			      .ordered = true,
			      .batch = crashes_batch,
			      .cut = crashes_cut },
		.all = g_ptr_array_new_with_free_func((GDestroyNotify)crash_free),
		.trails = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
		.actions = g_hash_table_new(NULL, NULL),
		.kernel_trails = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.kernel_interrupts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
}

void crashes_release(struct crashes *crashes)
{
	g_ptr_array_unref(crashes->all);
	g_hash_table_unref(crashes->trails);
	g_hash_table_unref(crashes->threads);
	g_hash_table_unref(crashes->actions);
	g_hash_table_unref(crashes->kernel_trails);
	g_hash_table_unref(crashes->kernel_interrupts);
}

struct search {
	struct sink sink;
	struct crashes *crashes;
};

static int search_event(struct sink *sink, const struct event *event)
{
	crashes_event(container_of(sink, struct search, sink)->crashes, event);
	return 0;
}

static int crashes_read(struct crashes *crashes, struct catalog *catalog, unsigned int first)
{
	struct search search = { { .event = search_event }, crashes };

	sink_add(&search.sink, &crashes->consumer);
	return catalog_deliver(catalog, (struct sections){ first, catalog_count(catalog) },
			       &search.sink);
}

/* A thread may have slept for long between its fault and the first sign. */
static bool crashes_lack_code(const struct crashes *crashes)
{
	for (unsigned int i = 0; i < crashes->all->len; i++)
		if (!((struct crash *)crashes->all->pdata[i])->has_last)
			return true;
	return !crashes->kernel_named;
}

int crashes_search(struct crashes *crashes, struct catalog *catalog)
{
	unsigned int first = catalog_find_code(catalog, signs);

	first -= MIN(first, LEAD_SECTIONS);
	if (crashes_read(crashes, catalog, first))
		return -1;
	if (!first || !crashes_lack_code(crashes))
		return 0;
	crashes_release(crashes);
	crashes_init(crashes);
	return crashes_read(crashes, catalog, 0);
}
