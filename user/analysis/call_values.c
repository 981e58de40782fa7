// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/call_values.h"

#define MOST_CALLEES 8 /* that an argument is handed down through, or that return for a call */

/* A batch is run again only once a call needs it. */
struct sight {
	struct call_values *values;
	const struct batch *batch;
	const struct register_values *registers;
	bool is_replayed;
	uint32_t op; /* the first that is of no earlier visit */
};

void call_values_init(struct call_values *values, struct call_scope *scope)
{
	*values = (struct call_values){ scope,
					.calls = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void call_values_release(struct call_values *values)
{
	replay_release(&values->replay);
	g_hash_table_unref(values->calls);
}

struct passed *call_values_take(struct call_values *values, const struct frame *frame)
{
	void *passed = NULL;

	g_hash_table_steal_extended(values->calls, GSIZE_TO_POINTER(frame->serial), NULL, &passed);
	return passed;
}

/* The first operation of @visit or of a later one */
static uint32_t sight_find(struct sight *sight, unsigned int visit)
{
	struct replay *replay = &sight->values->replay;
	uint32_t op = sight->op;

	if (!sight->is_replayed)
		replay_batch(replay, sight->batch, sight->registers);
	sight->is_replayed = true;
	while (op < replay->ops->len && replay_at(replay, op)->visit < visit)
		op++;
	return op;
}

static void passed_set(struct passed *passed, unsigned int index, struct known known)
{
	passed->numbers[index] = known.number;
	passed->certainties[index] = known.certainty;
}

/* Returns whether @slot still had an argument. */
static bool passed_touch(struct passed *passed, unsigned int slot)
{
	unsigned int bit = slot - SLOT_RESULT < CALL_ARGUMENTS ? 1U << (slot - SLOT_RESULT) : 0;

	bit &= passed->untouched;
	passed->untouched &= ~bit;
	return bit;
}

static void passed_read(struct passed *passed, unsigned int slot, struct known known)
{
	if (!passed_touch(passed, slot))
		return;
	passed_set(passed, slot - SLOT_RESULT, known);
	passed->count = MAX(passed->count, slot - SLOT_RESULT + 1);
}

static void sight_find_arguments(struct sight *sight, unsigned int visit, struct passed *passed)
{
	const struct replay *replay = &sight->values->replay;
	enum htmtap_branch branch = run_last(sight->batch->visits[visit].run)->traced.facts.branch;
	uint32_t end;

	sight->op = sight_find(sight, visit);
	end = sight_find(sight, visit + 1);
	for (uint32_t op = sight->op; op < end; op++) {
		const struct replayed *ran = replay_at(replay, op);

		passed_read(passed, ran->op.a, replay_known(replay, ran->a));
		passed_read(passed, ran->op.b, replay_known(replay, ran->b));
		if (op_writes_slot(&ran->op))
			passed_touch(passed, ran->op.to);
	}
	/* No argument outlasts a callee or a system call. */
	if (branch >= HTMTAP_BRANCH_RETURN &&
	    run_last(sight->batch->visits[visit].run)->traced.flags & HTMTAP_TAKEN)
		passed->untouched = 0;
}

/* NULL unless the call has begun, or begins with @run. A stub or the dynamic linker may come first.
 */
static struct passed *call_values_find(struct call_values *values, const struct frame *frame,
				       const struct run *run)
{
	void *key = GSIZE_TO_POINTER(frame->serial);
	struct passed *passed = g_hash_table_lookup(values->calls, key);

	if (passed || !frame->entered || run->sites[0]->names->sym != frame->function->sym)
		return passed;
	passed = g_new(struct passed, 1);
	*passed = (struct passed){ .untouched = UINT8_MAX, .holes = values->holes };
	g_hash_table_insert(values->calls, key, passed);
	return passed;
}

static void sight_visit(struct sight *sight, unsigned int visit)
{
	struct call_values *values = sight->values;
	const struct run *run = sight->batch->visits[visit].run;
	const struct htmtap_site *last = &run_last(run)->traced;
	const struct frame *frame = sight->batch->frames[visit];
	bool returns = last->facts.branch == HTMTAP_BRANCH_RETURN && last->flags & HTMTAP_TAKEN;

	for (int i = 0; i < MOST_CALLEES && frame && !frame_is_entry(frame); i++) {
		struct standing standing = call_scope_of(values->scope, frame);
		struct passed *passed =
			standing.is_call ? call_values_find(values, frame, run) : NULL;

		if (!standing.inside)
			return;
		if (passed && passed->untouched && passed->holes == values->holes)
			sight_find_arguments(sight, visit, passed);
		if (passed && returns) {
			sight->op = sight_find(sight, visit);
			passed_set(passed, CALL_ARGUMENTS,
				   replay_register(&values->replay, sight_find(sight, visit + 1),
						   SLOT_RESULT));
		}
		returns &= frame->kind == FRAME_JUMP;
		frame = frame->caller;
	}
}

void call_values_see(struct call_values *values, const struct batch *batch,
		     const struct register_values *registers)
{
	struct sight sight = { values, batch, registers };
	bool is_inside = false;

	values->holes += registers->joint.registers == REGISTERS_LOST;
	for (unsigned int i = 0; i < batch->count; i++) {
		const struct frame *frame = batch->frames[i];

		if (!i || frame != batch->frames[i - 1])
			is_inside = frame && call_scope_of(values->scope, frame).inside;
		if (is_inside && run_is_followed(batch->visits[i].run))
			sight_visit(&sight, i);
	}
}
