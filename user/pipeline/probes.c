// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A probe is known by how it is entered, and ends where it comes back:
 *
 *	a breakpoint	from the program check's vector to the rfid that matches it
 *	ftrace		from its entry code to a jump into the first instructions of a function
 *	a return probe	from its trampoline to the return that leaves it
 *
 * Interrupts inside a probe go with it. The decoder has put a uprobe's own instruction back in the
 * middle of its breakpoint's code.
 */
#include "pipeline/probes.h"

#include <htmtap/branch.h>

#include "pipeline/function.h"
#include "pipeline/vector.h"

struct thread_probes {
	unsigned int interrupts; /* that are open inside a probe, its breakpoint among them */
	unsigned int ftraces;	 /* a handler may call a probed function */
	bool in_trampoline;
	/* The last instruction of ftrace's probe, outside its interrupts */
	struct {
		const char *sym;
		enum function_role role;
		enum htmtap_branch branch;
		bool is_direct;
	} last;
};

struct probes {
	struct stage stage;
	struct thread_probes running;
	uint32_t tid;
	bool in_kernel;	      /* the core's last instruction was the kernel's, and no rfid */
	GHashTable *sleeping; /* struct thread_probes by tid, of those that left inside a probe */
	GHashTable *roles;    /* by sym */
};

static bool thread_in_probe(const struct thread_probes *thread)
{
	return thread->interrupts || thread->ftraces || thread->in_trampoline;
}

static void probes_schedule(struct probes *probes, uint32_t tid)
{
	const struct thread_probes *woken;

	if (thread_in_probe(&probes->running))
		g_hash_table_insert(probes->sleeping, GUINT_TO_POINTER(probes->tid),
				    g_memdup2(&probes->running, sizeof(probes->running)));
	woken = g_hash_table_lookup(probes->sleeping, GUINT_TO_POINTER(tid));
	probes->running = woken ? *woken : (struct thread_probes){};
	g_hash_table_remove(probes->sleeping, GUINT_TO_POINTER(tid));
}

static void probes_event(struct stage *stage, const struct event *event)
{
	struct probes *probes = container_of(stage, struct probes, stage);

	if (event->kind == EVENT_SWITCH) {
		if (event->task_switch.cause == SWITCH_SCHEDULE)
			probes_schedule(probes, event->task_switch.task->tid);
		probes->tid = event->task_switch.task->tid;
	} else if (event_cuts(event)) {
		g_hash_table_remove_all(probes->sleeping);
		probes->running = (struct thread_probes){};
		probes->tid = 0;
		probes->in_kernel = false;
	}
	stage_pass_event(stage, event);
}

static enum function_role probes_role(struct probes *probes, const char *sym)
{
	void *role;

	if (sym == probes->running.last.sym)
		return probes->running.last.role;
	if (!g_hash_table_lookup_extended(probes->roles, sym, NULL, &role)) {
		role = GUINT_TO_POINTER(function_role_of(sym, true));
		g_hash_table_insert(probes->roles, (void *)sym, role);
	}
	return GPOINTER_TO_UINT(role);
}

/*
 * Nothing else jumps through a register to just after a function's entry. Only ftrace's out-of-line
 * stubs go there directly, as a tail call does.
 */
static bool thread_comes_back(const struct thread_probes *thread, const struct code_names *names,
			      uint64_t ip)
{
	uint64_t symoff = names_symoff(names, ip);

	return thread->last.branch == HTMTAP_BRANCH_JUMP && names->sym != thread->last.sym &&
	       symoff && symoff <= AFTER_FTRACE_CALL &&
	       (!thread->last.is_direct || thread->last.role == ROLE_PROBE);
}

static bool thread_enters_ftrace(const struct thread_probes *thread, enum function_role role)
{
	return role == ROLE_PROBE &&
	       (!thread->ftraces ||
		(thread->last.role != ROLE_PROBE && thread->last.branch != HTMTAP_BRANCH_RETURN));
}

/* A kernel instruction that is in no probe's interrupt */
static bool probes_follow_code(struct probes *probes, const struct htmtap_site *site,
			       const struct code_names *names)
{
	enum function_role role = probes_role(probes, names->sym);
	struct thread_probes *thread = &probes->running;
	bool in_probe;

	if (thread_enters_ftrace(thread, role))
		thread->ftraces++;
	else if (thread->ftraces && role != ROLE_PROBE &&
		 thread_comes_back(thread, names, site->ip.ea))
		thread->ftraces--;
	thread->in_trampoline |= role == ROLE_RETURN_PROBE;
	in_probe = thread_in_probe(thread);
	thread->in_trampoline &=
		role != ROLE_RETURN_PROBE || site->facts.branch != HTMTAP_BRANCH_RETURN;
	thread->last.sym = names->sym;
	thread->last.role = role;
	thread->last.branch = site->facts.branch;
	thread->last.is_direct = htmtap_bits32(site->insn, 0, 5) != 19;
	return in_probe;
}

/* Whether the instruction is a probe's */
static bool probes_follow(struct probes *probes, const struct htmtap_site *site,
			  const struct code_names *names)
{
	struct thread_probes *thread = &probes->running;
	bool is_rfid = site->facts.branch == HTMTAP_BRANCH_SYSRET;

	if (site->mode == HTMTAP_MODE_USER) {
		*thread = (struct thread_probes){ .interrupts = probes->in_kernel };
		probes->in_kernel = false;
		return false;
	}
	probes->in_kernel = !is_rfid;
	if (thread_in_probe(thread) ? vector_is_at(site->ip.ea) : vector_is_probe(site->ip.ea))
		thread->interrupts++;
	if (!thread->interrupts)
		return probes_follow_code(probes, site, names);
	thread->interrupts -= is_rfid;
	return true;
}

/* A probe begins and ends with a branch or an interrupt, so a run is all a probe's or none of it.
 */
static bool probes_follow_run(struct probes *probes, const struct run *run)
{
	bool is_probe;

	if (run->flags & RUN_FOREIGN || run->sites[0]->traced.type != HTMTAP_INSN)
		return thread_in_probe(&probes->running);
	is_probe = probes_follow(probes, &run->sites[0]->traced, run->sites[0]->names);
	if (run->length > 1)
		probes_follow(probes, &run_last(run)->traced, run_last(run)->names);
	return is_probe;
}

static void probes_batch(struct stage *stage, struct batch *batch)
{
	struct probes *probes = container_of(stage, struct probes, stage);
	unsigned int kept = 0, dropped = 0;

	for (unsigned int i = 0; i < batch->count; i++) {
		if (probes_follow_run(probes, batch->visits[i].run)) {
			dropped += visit_selected(&batch->visits[i]);
			continue;
		}
		if (batch->cycles)
			batch->cycles[kept] = batch->cycles[i];
		batch->visits[kept++] = batch->visits[i];
	}
	batch->count = kept;
	batch->selected -= dropped;
	stage_reject(stage, dropped);
	if (kept)
		stage_pass(stage, batch);
}

static void probes_free(struct stage *stage)
{
	struct probes *probes = container_of(stage, struct probes, stage);

	g_hash_table_unref(probes->sleeping);
	g_hash_table_unref(probes->roles);
	g_free(probes);
}

struct stage *probes_new(void)
{
	struct probes *probes = g_new(struct probes, 1);

	*probes = (struct probes){ { probes_batch, probes_event, .free = probes_free },
				   .sleeping = g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   .roles = g_hash_table_new(NULL, NULL) };
	return &probes->stage;
}
