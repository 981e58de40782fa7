// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/tracker.h"

#include <htmtap/branch.h>

#include "pipeline/syscalls.h"
#include "pipeline/vector.h"
#include "symbols/match.h"

#define SIGNAL_ENTRY 0x4e800421 /* bctrl, with which the kernel's trampoline calls a handler */

/* A thread's user registers, from when it leaves user mode or the trace until it is back */
struct parked {
	struct core core;
	struct outset outset;
	uint64_t holes; /* the tracker's then */
};

struct thread {
	struct parked *parked; /* or NULL */
	uint32_t switches;
	bool has_switches;
};

static void thread_free(void *thread)
{
	g_free(((struct thread *)thread)->parked);
	g_free(thread);
}

void tracker_init(struct tracker *tracker, bool with_memory)
{
	*tracker = (struct tracker){
		.cores = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	machine_init(&tracker->machine, with_memory);
}

void tracker_release(struct tracker *tracker)
{
	g_hash_table_unref(tracker->cores);
	g_hash_table_unref(tracker->threads);
	g_hash_table_unref(tracker->processes);
	machine_release(&tracker->machine);
}

static void keep_core(void *source, void *core, void *renumbering)
{
	core_keep(&((struct tracked_core *)core)->core, renumbering);
}

static void keep_thread(void *tid, void *data, void *renumbering)
{
	struct thread *thread = data;

	if (thread->parked)
		core_keep(&thread->parked->core, renumbering);
}

void tracker_keep(struct tracker *tracker, struct renumbering *renumbering)
{
	g_hash_table_foreach(tracker->cores, keep_core, renumbering);
	g_hash_table_foreach(tracker->threads, keep_thread, renumbering);
	if (tracker->machine.shadow)
		shadow_keep(tracker->machine.shadow, renumbering);
}

/* Adds zeros where @table lacks @key. */
static void *table_at(GHashTable *table, const void *key, size_t size)
{
	void *found = g_hash_table_lookup(table, key);

	if (!found)
		g_hash_table_insert(table, (void *)key, found = g_malloc0(size));
	return found;
}

static struct tracked_core *tracker_core(struct tracker *tracker, const char *source)
{
	bool is_new = !g_hash_table_contains(tracker->cores, source);
	struct tracked_core *core = table_at(tracker->cores, source, sizeof(*core));

	if (is_new)
		core->next_seq = UINT64_MAX;
	return core;
}

/* Code without a task counts as that of the idle task, 0. */
static struct thread *tracker_thread(struct tracker *tracker, const struct task *task)
{
	return table_at(tracker->threads, GUINT_TO_POINTER(task ? task->tid : 0),
			sizeof(struct thread));
}

static struct shadow_process *tracker_process(struct tracker *tracker, const struct task *task)
{
	uint32_t pid = task ? task->pid : 0;
	struct shadow_process *process =
		table_at(tracker->processes, GUINT_TO_POINTER(pid), sizeof(*process));

	if (!process->writer)
		*process = (struct shadow_process){
			pid, 1ULL << g_hash_table_size(tracker->processes) % 64
		};
	return process;
}

static void tracker_lose(struct tracker *tracker, enum loss loss)
{
	if (tracker->machine.shadow && loss)
		shadow_lose(tracker->machine.shadow, loss);
}

static void tracker_set_process(struct tracker *tracker, const struct task *task)
{
	if (tracker->machine.shadow)
		shadow_switch(tracker->machine.shadow, *tracker_process(tracker, task));
}

/* If the core's last instruction was user code, its thread may go on anywhere. */
static void tracker_park(struct tracker *tracker, struct tracked_core *core)
{
	struct thread *thread;

	if (core->outset.mode != HTMTAP_MODE_USER)
		return;
	thread = tracker_thread(tracker, core->task);
	if (!thread->parked)
		thread->parked = g_new(struct parked, 1);
	*thread->parked = (struct parked){ core->core, core->outset, tracker->holes };
}

/* The core's next instruction has nothing to do with its last. */
static void tracker_cut(struct tracker *tracker, struct tracked_core *core)
{
	tracker_park(tracker, core);
	core->outset = (struct outset){};
	core->next_seq = UINT64_MAX;
}

/* Anything may have run. */
static void tracker_lose_all(struct tracker *tracker)
{
	g_hash_table_remove_all(tracker->threads);
	g_hash_table_remove_all(tracker->processes);
	tracker->pending = LOSS_ALL;
}

/* A thread whose count of switches skips has had a time slice on a core that is not traced. */
static void tracker_switch(struct tracker *tracker, const struct event *event)
{
	const struct task_switch *to = &event->task_switch;
	struct thread *thread = tracker_thread(tracker, to->task);
	struct shadow_process *process = tracker_process(tracker, to->task);

	if (to->cause == SWITCH_SCHEDULE) {
		struct tracked_core *core = tracker_core(tracker, event->source);

		if (to->seq != core->next_seq)
			tracker_cut(tracker, core);
		core->has_switched = true;
		tracker_lose(tracker, LOSS_CERTAINTY);
	}
	if (to->has_switches && to->task->tid &&
	    (thread->has_switches ? to->switches - thread->switches > 1 : to->switches)) {
		g_clear_pointer(&thread->parked, g_free);
		process->is_alone = false;
		process->has_company |= thread->has_switches;
		if (tracker->machine.shadow)
			shadow_lose_written(tracker->machine.shadow, process->writer);
	}
	process->has_company |= to->task->tid != to->task->pid;
	thread->switches = to->switches;
	thread->has_switches = to->has_switches;
	if (to->cause == SWITCH_EXEC) {
		g_clear_pointer(&thread->parked, g_free);
		process->is_alone = true;
		process->has_company = false;
	}
}

/* Between two windows, a frozen workload runs only in the kernel. */
static void tracker_begin(struct tracker *tracker, const struct event *event)
{
	if (event->window != tracker->window && event->span.freeze)
		tracker->pending = MAX(tracker->pending, LOSS_KERNEL);
	else if (event->window != tracker->window)
		tracker_lose_all(tracker);
	tracker->window = event->window;
	tracker->pinned_pid = event->span.pinned_pid;
	tracker_core(tracker, event->source)->is_starting = true;
}

void tracker_event(struct tracker *tracker, const struct event *event)
{
	if (event->kind == EVENT_ORIGIN)
		tracker->keeps_code = event->origin.keeps_code;
	if (event->kind == EVENT_SWITCH)
		tracker_switch(tracker, event);
	if (event_cuts(event))
		tracker_cut(tracker, tracker_core(tracker, event->source));
	if (event->kind == EVENT_GAP || event->kind == EVENT_DAMAGE) {
		tracker_lose_all(tracker);
		tracker->has_seen_gap = true;
	}
	if (event->kind == EVENT_BEGIN)
		tracker_begin(tracker, event);
}

/* A thread can choose its own CPUs, so the pin counts only where no other thread shows. */
enum company tracker_company(const struct tracker *tracker)
{
	const struct shadow_process *process = &tracker->machine.shadow->process;

	if (process->is_alone)
		return COMPANY_NONE;
	return process->pid && process->pid == tracker->pinned_pid && !process->has_company
		       ? COMPANY_TRACED
		       : COMPANY_UNKNOWN;
}

void tracker_enter(struct tracker *tracker, const struct batch *batch)
{
	tracker->core = tracker_core(tracker, batch->source);
	tracker->machine.core = &tracker->core->core;
	if (tracker->pending)
		tracker->core->exit = NO_EXIT;
	tracker_set_process(tracker, batch->thread);
}

static bool site_is_vector(const struct htmtap_site *site)
{
	return site->mode != HTMTAP_MODE_USER &&
	       (vector_is_at(site->ip.ea) || htmtap_is_syscall_vector(site->ip.ea));
}

static bool outset_leads_to(const struct outset *outset, const struct htmtap_site *site)
{
	return site->mode == outset->mode && site->ip.known & HTMTAP_HAS_EA &&
	       (site->ip.ea == outset->ips[0] || site->ip.ea == outset->ips[1]);
}

/*
 * How sure it is that @site is the next instruction after @outset. Where an interrupt has hidden a
 * branch's target, any place may be that, although the interrupt may also have emulated what is
 * there. Without tasks, it may be another thread that goes on at the same place.
 */
static enum certainty tracker_trust(const struct tracker *tracker, const struct outset *outset,
				    const struct task *task, const struct htmtap_site *site)
{
	if (outset_leads_to(outset, site))
		return task || site->mode != HTMTAP_MODE_USER ? SURE : ASSUMED;
	if (!outset->hides_target || !tracker->keeps_code || !task || site->mode != outset->mode)
		return UNKNOWN;
	return site_is_vector(site) || site->insn == SIGNAL_ENTRY ? UNKNOWN : ASSUMED;
}

static void tracker_restore(struct tracker *tracker, const struct parked *parked)
{
	struct unknowns *unknowns = &tracker->machine.unknowns;
	struct core *core = &tracker->core->core;

	*core = (struct core){};
	memcpy(core->slots, parked->core.slots, sizeof(core->slots));
	for (unsigned int slot = SLOT_SPRG; slot < SLOT_CR; slot++)
		core->slots[slot] = value_unknown(unknowns, 0);
	if (parked->outset.branch == HTMTAP_BRANCH_SYSCALL)
		core_forget_volatile(core, unknowns);
}

/* The kernel keeps registers in memory, but gives them back as they were, and as sure. */
static void tracker_confirm(struct tracker *tracker, const struct parked *parked)
{
	struct unknowns *unknowns = &tracker->machine.unknowns;

	for (unsigned int slot = 0; slot < SLOT_TAR; slot++) {
		struct value *value = &tracker->core->core.slots[slot];
		struct known before = value_known(unknowns, parked->core.slots[slot]);
		struct known after = value_known(unknowns, *value);

		if (parked->outset.branch == HTMTAP_BRANCH_SYSCALL && slot_is_volatile(slot))
			continue;
		if (before.certainty > after.certainty && after.certainty &&
		    before.number == after.number)
			value_learn(unknowns, *value, before);
	}
}

/* User code comes next. @joint says what holds if the thread's registers are of no use. */
static void tracker_resume(struct tracker *tracker, const struct task *task,
			   const struct htmtap_site *first, struct joint *joint)
{
	g_autofree struct parked *parked = g_steal_pointer(&tracker_thread(tracker, task)->parked);
	const struct position *last = &tracker->core->outset.after;
	enum certainty trust;

	joint->lacks_past = !parked && !tracker->has_seen_gap;
	if (!parked)
		return;
	trust = tracker_trust(tracker, &parked->outset, task, first);
	if (parked->holes == tracker->holes) {
		if (task)
			tracker_confirm(tracker, parked);
	} else if (tracker->sees_code && trust) {
		joint->after = parked->outset.after;
		joint->registers =
			position_equal(last, &joint->after) ? REGISTERS_GO_ON : REGISTERS_RESTORED;
		joint->was_syscall = parked->outset.branch == HTMTAP_BRANCH_SYSCALL;
		joint->memory =
			MAX(joint->memory, joint->was_syscall ? LOSS_VALUES : LOSS_CERTAINTY);
		tracker_restore(tracker, parked);
		if (trust != SURE)
			core_assume(&tracker->core->core, &tracker->machine.unknowns);
	} else if (joint->registers == REGISTERS_LOST) {
		bool has_own_code = parked->outset.hides_target && tracker->keeps_code;

		joint->memory = MAX(joint->memory, has_own_code ? LOSS_KERNEL : LOSS_ALL);
	}
}

/* Linux enters RTAS with rfid, untranslated. That is 32-bit big-endian code, which is not followed.
 */
static bool site_may_be_firmware(const struct htmtap_site *site)
{
	return site->mode == HTMTAP_MODE_KERNEL && site->ip.known & HTMTAP_HAS_LOGICAL &&
	       site->ip.ea == site->ip.logical && !site_is_vector(site);
}

/*
 * What holds after records that are missing, for all but the thread's own user registers. With
 * @is_visit, firmware or another partition comes or goes instead.
 */
static void tracker_bridge(struct tracker *tracker, const struct htmtap_site *first, bool is_visit,
			   struct joint *joint)
{
	struct tracked_core *core = tracker->core;
	const struct outset *outset = &core->outset;
	bool stays = !core->has_switched;
	enum certainty trust = stays ? tracker_trust(tracker, outset, core->task, first) : UNKNOWN;
	enum loss loss = LOSS_KERNEL;

	joint->registers = REGISTERS_LOST;
	if (core->is_starting || is_visit) {
		loss = LOSS_CERTAINTY;
	} else if (!tracker->sees_code) {
		loss = LOSS_ALL;
	} else if (trust && first->mode == HTMTAP_MODE_USER) {
		loss = LOSS_CERTAINTY;
	} else if (trust) { /* the hypervisor, or a probe */
		joint->registers = REGISTERS_GO_ON;
		loss = LOSS_CERTAINTY;
		if (trust != SURE)
			core_assume(&core->core, &tracker->machine.unknowns);
	} else if (stays && outset->branch == HTMTAP_BRANCH_SYSRET && site_is_vector(first)) {
		loss = LOSS_VALUES; /* user code */
	}
	/* The kernel has saved a thread's registers before it calls firmware. */
	if (joint->registers == REGISTERS_LOST && !(is_visit && first->ip.lp == core->lp))
		tracker->holes++;
	joint->memory = MAX(joint->memory, loss);
}

static struct joint tracker_find_joint(struct tracker *tracker, const struct batch *batch,
				       const struct visit *visit)
{
	const struct htmtap_site *first = &visit->run->sites[0]->traced;
	struct tracked_core *core = tracker->core;
	const struct outset *outset = &core->outset;
	bool was_user = outset->mode == HTMTAP_MODE_USER, is_user = first->mode == HTMTAP_MODE_USER;
	bool has_hole = visit_seq(batch, visit) != core->next_seq;
	bool hides_call = was_user && is_user && outset->branch == HTMTAP_BRANCH_SYSCALL;
	/* A dump without an origin does not say which partition is foreign. */
	bool is_visit = core->in_firmware || first->ip.lp != core->lp;
	struct joint joint = { .memory = tracker->pending };

	core->in_firmware = (core->in_firmware || outset->branch == HTMTAP_BRANCH_SYSRET) &&
			    site_may_be_firmware(first);
	is_visit |= core->in_firmware;
	has_hole |= is_visit;
	joint.is_unexplained = !has_hole && !hides_call && first->flags & HTMTAP_DIVERTED &&
			       first->ip.known & HTMTAP_HAS_EA && !site_is_vector(first) &&
			       outset->ips[0] && !outset_leads_to(outset, first);
	has_hole |= hides_call || joint.is_unexplained;
	if (has_hole || !is_user)
		tracker_park(tracker, core);
	if (has_hole)
		tracker_bridge(tracker, first, is_visit, &joint);
	if (is_user && (has_hole || !was_user))
		tracker_resume(tracker, batch->thread, first, &joint);

	joint.opens_core = !core->has_run;
	joint.lacks_past =
		joint.registers == REGISTERS_LOST && (joint.lacks_past || joint.opens_core);
	if (joint.registers == REGISTERS_LOST) {
		core_forget(&core->core, &tracker->machine.unknowns);
		/* A system call that is missing may have made a thread. */
		tracker_process(tracker, batch->thread)->is_alone &= is_visit;
		tracker_set_process(tracker, batch->thread);
	}
	tracker_lose(tracker, joint.memory);
	if (tracker->machine.shadow)
		tracker->machine.shadow->excursions++;
	if (first->ip.known & HTMTAP_HAS_LOGICAL)
		tracker->machine.lp = first->ip.lp;
	tracker->pending = LOSS_NONE;
	core->is_starting = false;
	core->has_run = true;
	core->lp = first->ip.lp;
	return joint;
}

/* An interrupt after an indirect branch hides its target, but the register may be known. */
static uint64_t tracker_target(const struct tracker *tracker, const struct htmtap_site *site)
{
	unsigned int xo = htmtap_bits32(site->insn, 21, 30);
	struct known known = {};

	if (site->flags & HTMTAP_HAS_TARGET)
		return site->target;
	if (htmtap_bits32(site->insn, 0, 5) != 19)
		return htmtap_direct_target(site->insn, site->ip.ea);
	if (xo == 528 || (xo == 16 && !(site->insn & 1)))
		known = value_known(&tracker->machine.unknowns,
				    tracker->core->core.slots[xo == 16 ? SLOT_LR : SLOT_CTR]);
	return known.certainty ? known.number & ~3ULL : 0;
}

static void tracker_leave(struct tracker *tracker, const struct htmtap_site *last)
{
	struct outset *outset = &tracker->core->outset;
	uint64_t next = last->ip.ea + (last->insn >> 32 ? 8 : 4);

	outset->mode = last->mode;
	outset->branch = last->facts.branch;
	outset->hides_target = false;
	outset->ips[0] = outset->ips[1] = last->ip.known & HTMTAP_HAS_EA ? next : 0;
	if (outset->branch == HTMTAP_BRANCH_SYSCALL) {
		outset->ips[1] = last->ip.ea; /* it may be restarted */
	} else if (outset->branch == HTMTAP_BRANCH_SYSRET) {
		outset->ips[0] = outset->ips[1] = 0;
	} else if (outset->branch && outset->ips[0] &&
		   (last->flags & (HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)) != HTMTAP_HAS_TAKEN) {
		outset->ips[0] = tracker_target(tracker, last);
		outset->hides_target = !outset->ips[0];
		if (last->flags & HTMTAP_TAKEN)
			outset->ips[1] = outset->ips[0];
	}
}

void tracker_exit(struct tracker *tracker, const struct batch *batch)
{
	struct tracked_core *core = tracker->core;

	if (!tracker->last)
		return;
	tracker_leave(tracker, &run_last(g_steal_pointer(&tracker->last))->traced);
	core->outset.after = (struct position){ batch->source, batch->window, core->next_seq - 1 };
	core->task = batch->thread;
	core->has_switched = false;
}

struct joint tracker_join_slowly(struct tracker *tracker, const struct batch *batch,
				 const struct visit *visit)
{
	tracker_exit(tracker, batch);
	return tracker_find_joint(tracker, batch, visit);
}

/* The trace of a COMMAND begins just after its exec, so the loader has to show that it is new. */
static void tracker_syscall(struct tracker *tracker, const struct task *task,
			    const struct site *site)
{
	struct shadow_process *process = tracker_process(tracker, task);
	bool shares = syscall_may_share_memory(&tracker->machine);

	process->has_company |= shares;
	if (process->is_alone)
		process->is_alone = !shares;
	else if (task && syscall_sets_tid_address(&tracker->machine))
		process->is_alone = dso_matches("ld64.so.*", site->names->dso);
	tracker_set_process(tracker, task);
}

void tracker_pass_over(struct tracker *tracker, const struct batch *batch,
		       const struct visit *visit)
{
	const struct run *run = visit->run;
	struct tracked_core *core = tracker->core;

	tracker_exit(tracker, batch);
	if (run_is_followed(run))
		tracker_cut(tracker, core);
	else if (run->flags & RUN_FOREIGN && run_last(run)->traced.type == HTMTAP_INSN &&
		 visit_seq(batch, visit) == core->next_seq)
		core->next_seq += run->length;
}

const struct op *tracker_end_run(struct tracker *tracker, const struct batch *batch)
{
	const struct site *last = run_last(tracker->last);

	tracker_exit(tracker, batch);
	if (last->traced.facts.branch == HTMTAP_BRANCH_SYSCALL &&
	    last->traced.mode == HTMTAP_MODE_USER)
		tracker_syscall(tracker, batch->thread, last);
	if (tracker->machine.contradiction) {
		tracker_cut(tracker, tracker->core);
		tracker_lose_all(tracker);
	}
	return g_steal_pointer(&tracker->machine.contradiction);
}
