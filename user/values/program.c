// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/program.h"

/* Fills in @writes too. */
static void program_find_effects(struct program *program, const struct run *run,
				 const struct op *ops, struct write *writes)
{
	unsigned int low_bits = 0;
	uint32_t listed = 0;

	for (const struct op *op = ops; op < ops + program->count; op++) {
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
	};
	struct op ops[RUN_SITES * MAX_INSN_OPS];
	struct write writes[3 * RUN_SITES];
	struct program *program;

	for (unsigned int i = 0; head.is_followed && i < run->length; i++)
		head.count += ops_compile(ops + head.count, &run->sites[i]->traced, i,
					  run->first_access[i]);
	program_find_effects(&head, run, ops, writes);
	program = run_table_alloc_program(table, sizeof(head) + head.count * sizeof(*ops) +
							 head.write_count * sizeof(*writes));
	*program = head;
	memcpy(program->ops, ops, head.count * sizeof(*ops));
	program->writes =
		memcpy(program->ops + head.count, writes, head.write_count * sizeof(*writes));
	return program;
}
