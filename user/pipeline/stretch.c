// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stretch.h"

#include <htmtap/branch.h>

#define LOCAL_ENTRY_MAX 16 /* callers that share the TOC skip a function's first instructions */
#define KERNEL_ENTRY_MAX 8 /* in the kernel only two, and ftrace's call comes right after them */

static enum stretch_kind site_kind(const struct htmtap_site *site)
{
	if (site->type == HTMTAP_INSN && site->ip.known & HTMTAP_HAS_EA)
		return STRETCH_CODE;
	return site->type == HTMTAP_MARK ? STRETCH_MARK : STRETCH_LONE;
}

static struct flow site_flow(const struct htmtap_site *site, const struct code_names *names)
{
	enum htmtap_branch branch = site_branch(site);
	bool returns_here = branch == HTMTAP_BRANCH_NONE || branch == HTMTAP_BRANCH_SYSCALL;

	return (struct flow){
		.ip = site->ip.ea,
		.next = returns_here ? site->ip.ea + (site->insn >> 32 ? 8 : 4) : site->target,
		.srcline = names->srcline,
		.srcfile = names->srcfile,
		.own_line = names->own_line,
		.branch = branch,
		.mode = site->mode,
		.has_next = returns_here || site->flags & HTMTAP_HAS_TARGET,
		.is_indirect = branch != HTMTAP_BRANCH_NONE &&
			       htmtap_branch_flow(site->insn) >= HTMTAP_FLOW_INDIRECT,
		.may_fall = !returns_here && !(site->flags & HTMTAP_HAS_TAKEN),
	};
}

bool stretch_begins_signal(const struct stretch *stretch)
{
	return stretch->count == 1 && stretch->exit.branch == HTMTAP_BRANCH_CALL &&
	       function_is_vdso(stretch->region);
}

/* An epilogue matters only after r1 has changed, and then the watch is on. */
static void run_classify_sp(struct run *run, struct stretch *stretch)
{
	bool may_end_signal =
		stretch->exit.branch == HTMTAP_BRANCH_SYSCALL && function_is_vdso(stretch->region);
	enum sp_use most = SP_UNUSED;

	for (unsigned int i = 0; i < run->length; i++) {
		enum sp_use use = site_sp_use(&run->sites[i]->traced);

		most = MAX(most, use);
	}
	stretch->uses_sp = most > SP_UNWOUND;
	stretch->sp = run_sp_effect(run);
	if (may_end_signal)
		stretch->sp = (struct sp_effect){ SP_VARIES };
	run->sp_delta = stretch->sp.delta;
	if ((most >= SP_LOADED || may_end_signal) && !stretch->sp.shows)
		run->flags |= RUN_HIDES_SP;
}

static uint32_t stretch_class(const struct stretch *stretch)
{
	const struct flow *exit = &stretch->exit;
	uint32_t class =
		stretch->region->number << CLASS_REGION_SHIFT | exit->mode << CLASS_MODE_SHIFT;

	if (stretch->kind != STRETCH_CODE || stretch->uses_sp ||
	    stretch->region->role == ROLE_SWITCH)
		return class | CLASS_BEGINS | CLASS_ENDS;
	if (stretch->diverted)
		class |= CLASS_BEGINS;
	if (exit->branch == HTMTAP_BRANCH_CALL && !exit->may_fall)
		return class | CLASS_CALLS;
	if (exit->branch == HTMTAP_BRANCH_RETURN && !exit->may_fall)
		return class | CLASS_RETURNS;
	return exit->branch > HTMTAP_BRANCH_JUMP ? class | CLASS_ENDS : class;
}

void run_classify(struct run *run, struct run_table *table, const struct function *region)
{
	const struct htmtap_site *site = &run->sites[0]->traced;
	struct stretch *stretch = run_table_alloc(table, sizeof(*stretch));
	unsigned int entry_max =
		site->mode == HTMTAP_MODE_KERNEL ? KERNEL_ENTRY_MAX : LOCAL_ENTRY_MAX;

	*stretch = (struct stretch){
		.region = region,
		.ip = site->ip.ea,
		.address = region->dso ? site_dso_ip_plus_one(run->sites[0]) - 1 : site->ip.ea,
		.exit = site_flow(&run_last(run)->traced, run_last(run)->names),
		.lp = site->ip.known & HTMTAP_HAS_LOGICAL ? site->ip.lp : HTMTAP_NO_LP,
		.count = run->length,
		.kind = site_kind(site),
		.diverted = site->flags & HTMTAP_DIVERTED,
		.at_start = region->sym && site_symoff(run->sites[0]) <= entry_max,
		.symoff = site_symoff(run->sites[0]),
	};
	if (stretch_is_user_code(stretch))
		run_classify_sp(run, stretch);
	run->stretch = stretch;
	run->is_plain_callee = region->sym && region->role <= ROLE_STUB;
	run->at_start = stretch->at_start;
	run->class = stretch_class(stretch);
	run->lp = stretch->lp;
	run->ip = stretch->ip;
	if (region->role == ROLE_SWITCH)
		run->flags |= RUN_SWITCHES;
}
