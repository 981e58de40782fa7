// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/crash.h"

#include "symbols/kallsyms.h"

static struct executed executed_at(const struct batch *batch, const struct visit *visit)
{
	struct record rec = visit_record(batch, visit, 31 - __builtin_clz(visit->mask));

	return (struct executed){ listed_of_site(rec.site, rec.names,
						 run_table_disassemble(batch->table, rec.site)),
				  rec.site->ip.ea, rec.site->target, rec.seq, 1 };
}

/* A loop takes one entry, so that it does not hide what came before it. */
static void trail_add(struct trail *trail, struct executed branch)
{
	struct executed *latest = &trail->branches[(trail->branch_count - 1) % CRASH_BRANCHES];

	if (trail->branch_count && latest->ip == branch.ip && latest->target == branch.target) {
		branch.count += latest->count;
		*latest = branch;
	} else {
		trail->branches[trail->branch_count++ % CRASH_BRANCHES] = branch;
	}
}

/* Only the last branches are worth a copy. */
void trail_follow(struct trail *trail, const struct batch *batch, unsigned int first,
		  unsigned int end)
{
	struct executed taken[CRASH_BRANCHES + 1];
	const struct site *site = NULL;
	unsigned int count = 0;

	for (unsigned int i = end; i-- > first && count <= CRASH_BRANCHES;) {
		const struct visit *visit = &batch->visits[i];
		const struct site *last = run_last(visit->run);

		if (!(visit->mask >> (visit->run->length - 1)) ||
		    !(last->traced.flags & HTMTAP_TAKEN))
			continue;
		if (last == site)
			taken[count - 1].count++;
		else
			taken[count++] = executed_at(batch, visit);
		site = last;
	}
	while (count)
		trail_add(trail, taken[--count]);
	trail->last = executed_at(batch, &batch->visits[end - 1]);
}

struct crash_frame crash_frame_of(const struct function *function)
{
	g_autofree char *words = function_words(function, true);

	return (struct crash_frame){ intern(words), function->sym, function->dso };
}

static void crash_add_stack(struct crash *crash, const struct frame *callee, uint32_t least_depth)
{
	for (; callee->depth > least_depth && crash->stack->len < CRASH_DEPTH;
	     callee = callee->caller) {
		struct crash_frame step = crash_frame_of(callee->caller->function);

		if (!frame_is_entry(callee->caller)) {
			step.srcline = callee->from.srcline;
			step.ip = callee->from.ip;
		}
		g_array_append_val(crash->stack, step);
	}
	crash->stack_is_cut = callee->depth > least_depth;
}

static void crash_add_trail(struct crash *crash, const struct trail *trail)
{
	crash->has_last = true;
	crash->last = trail->last;
	for (uint64_t i = trail->branch_count - MIN(trail->branch_count, CRASH_BRANCHES);
	     i < trail->branch_count; i++)
		g_array_append_val(crash->branches, trail->branches[i % CRASH_BRANCHES]);
}

struct crash *crash_new(const struct batch *batch, struct user_exit exit, const struct trail *trail,
			uint32_t least_depth)
{
	struct crash *crash = g_new(struct crash, 1);
	const struct frame *entry = exit.entry;

	*crash = (struct crash){
		batch->task,
		batch->source,
		batch->window,
		exit.cause,
		exit.is_fault,
		.stack = g_array_new(false, false, sizeof(struct crash_frame)),
		.branches = g_array_new(false, false, sizeof(struct executed)),
	};
	if (!entry)
		return crash;
	if (!exit.is_fault || entry->from.has_next)
		crash->ip = exit.is_fault ? entry->from.next : entry->from.ip;
	crash_add_stack(crash, entry, least_depth);
	if (trail->last.ip == entry->from.ip)
		crash_add_trail(crash, trail);
	return crash;
}

void crash_free(struct crash *crash)
{
	if (!crash)
		return;
	crash_free(crash->handler.at);
	g_array_unref(crash->stack);
	g_array_unref(crash->branches);
	g_free(crash);
}

/* The kernel's instructions have a dso_ip only if vmlinux is the traced one. */
struct listing *crash_listing_new(const struct symbol_options *symbols)
{
	struct listing *listing = listing_new(symbols->symfs);

	if (symbols->vmlinux)
		listing_vouch(listing, intern(KERNEL_DSO), symbols->vmlinux);
	return listing;
}

bool crash_instruction(const struct crash *crash, struct listing *listing, struct listed *listed)
{
	const struct listed *last = &crash->last.listed;
	uint64_t distance = crash->ip - crash->last.ip;

	if (!crash->ip || !crash->has_last)
		return false;
	*listed = *last;
	if (!distance)
		return true;
	if (last->names.has_dso_ip &&
	    listing_read(listing, last->names.dso, listed_dso_ip_plus_one(last) - 1 + distance,
			 listed))
		return true;
	/* Without the file, only an instruction that straight code runs into has a sure name. */
	*listed = (struct listed){ .ip = crash->ip };
	if (!last->is_branch && last->names.sym)
		listed->names = (struct code_names){ last->names.sym, last->names.dso,
						     .sym_start = last->names.sym_start,
						     .name = last->names.name };
	if (crash->is_oops)
		listing_read_kernel(listing, last, crash->last.ip, crash->ip, listed);
	return listed->names.sym || listed->insn;
}

struct crash_frame crash_frame_at(const struct crash *crash, unsigned int depth,
				  struct listing *listing)
{
	struct crash_frame frame = g_array_index(crash->stack, struct crash_frame, depth);
	struct listed listed;

	if (!depth && crash->is_fault && crash->has_last && !crash->last.listed.is_branch) {
		frame.ip = crash->ip;
		frame.srcline =
			crash_instruction(crash, listing, &listed) ? listed.names.srcline : NULL;
	}
	return frame;
}
