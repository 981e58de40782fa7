// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/program.h"

/* Fills in @writes too. */
static void program_find_effects(struct program *program, const struct run *run,
				 const struct op *ops, const struct op *end, struct write *writes)
{
	unsigned int low_bits = 0;
	uint32_t listed = 0;

	for (const struct op *op = ops; op < end; op++) {
		const struct htmtap_site *site = &run->sites[op->site]->traced;

		if (op_writes_slot(op))
			program->effects.written[op->to / 64] |= 1ULL << op->to % 64;
		if (op->kind == OP_ADDRESS)
			low_bits = op->size - 1;
		if (!op_writes_memory(op))
			continue;
		if (!(listed >> op->site & 1)) {
			program->effects.unplaced |= op_writes_unplaced(op, site);
			for (unsigned int part = 0; part < site->parts; part++)
				writes[program->write_count++] =
					(struct write){ op->data + part, 0, low_bits };
		}
		listed |= 1U << op->site;
		for (unsigned int i = program->write_count - site->parts; i < program->write_count;
		     i++)
			writes[i].size = MAX(writes[i].size, op_offset(op) + op_size(op));
	}
}

#define FIRST_NONVOLATILE 14

/* The register that @op spills or restores, or SLOT_ZERO */
static unsigned int op_spilled_slot(const struct op *op, const struct htmtap_site *site)
{
	unsigned int slot = op->kind == OP_STORE ? op->a : op->to;

	if ((op->kind != OP_STORE && op->kind != OP_LOAD) || op->size != 8 ||
	    site->facts.size != 8 || site->parts != 1 || !(site->facts.flags & HTMTAP_HAS_BASE) ||
	    site->facts.base != SLOT_STACK)
		return SLOT_ZERO;
	return slot >= FIRST_NONVOLATILE ? MIN(slot, SLOT_ZERO) : SLOT_ZERO;
}

/* Without an address for each store, a run has none. */
static void program_find_spills(struct program *program, const struct run *run,
				const struct op *ops, const struct op *end, struct spill *spills)
{
	for (const struct op *op = ops; program->is_user && op < end; op++) {
		unsigned int slot = op_spilled_slot(op, &run->sites[op->site]->traced);

		if (slot != SLOT_ZERO && !program->effects.unplaced) {
			spills[program->spill_count++] =
				(struct spill){ program->written_last, slot, op->site, op->data,
						op->kind == OP_STORE };
			program->written_last = 0;
		} else if (op_writes_slot(op) && op->to < SLOT_ZERO) {
			program->written_last |= 1U << op->to;
		}
	}
}

const struct program *program_compile(const struct run *run, struct run_table *table)
{
	const struct htmtap_site *first = &run->sites[0]->traced;
	uint64_t place = (first->mode + 1ULL) << 32 | first->ip.lp;
	struct program head = {
		first->flags & HTMTAP_DIVERTED ? NO_ENTRY : place,
		run_last(run)->traced.facts.branch >= HTMTAP_BRANCH_SYSCALL ? NO_EXIT : place,
		.length = run->length,
		.is_followed = run_is_followed(run),
		.is_user = first->mode == HTMTAP_MODE_USER,
		.begins_plain = first->facts.op == HTMTAP_OP_OTHER,
		.sym = run->sites[0]->names->sym,
	};
	struct op ops[RUN_SITES * MAX_INSN_OPS], *end = ops;
	struct write writes[3 * RUN_SITES];
	struct spill spills[RUN_SITES];
	struct program *program;
	void *rest;

	for (unsigned int i = 0; head.is_followed && i < run->length; i++)
		end += ops_compile(end, &run->sites[i]->traced, i, run->first_access[i]);
	head.count = end - ops;
	program_find_effects(&head, run, ops, end, writes);
	program_find_spills(&head, run, ops, end, spills);
	program = run_table_alloc_program(table, sizeof(head) + head.count * sizeof(*ops) +
							 head.spill_count * sizeof(*spills) +
							 head.write_count * sizeof(*writes));
	*program = head;
	program->spills = rest = mempcpy(program->ops, ops, head.count * sizeof(*ops));
	program->writes = rest = mempcpy(rest, spills, head.spill_count * sizeof(*spills));
	memcpy(rest, writes, head.write_count * sizeof(*writes));
	return program;
}
