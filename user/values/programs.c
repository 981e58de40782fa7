// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/programs.h"

/* The tables that programs are kept for, beyond one for each worker */
#define SPARE_TABLES 8
#define LONGEST_WRITE 128

static void memo_free(void *data)
{
	struct memo *memo = data;

	for (uint32_t i = 0; i < memo->used_count; i++)
		g_free(GSIZE_TO_POINTER(memo->words[*memo->used[i]]));
	memo_release(memo);
	g_free(memo);
}

void programs_release(struct programs *programs)
{
	g_queue_clear_full(&programs->memos, memo_free);
}

static int memo_has_other_table(const void *memo, const void *table)
{
	return ((const struct memo *)memo)->table != table;
}

void programs_enter(struct programs *programs, struct run_table *table)
{
	GList *link;

	if (programs->memo && programs->memo->table == table)
		return;
	link = g_queue_find_custom(&programs->memos, table, memo_has_other_table);
	if (link) {
		programs->memo = link->data;
		g_queue_delete_link(&programs->memos, link);
	} else {
		programs->memo = g_new0(struct memo, 1);
		memo_switch(programs->memo, table);
	}
	g_queue_push_head(&programs->memos, programs->memo);
	if (!link && programs->memos.length > g_get_num_processors() + SPARE_TABLES)
		memo_free(g_queue_pop_tail(&programs->memos));
}

/* Fills in @writes too. */
static void program_find_effects(struct program *program, const struct run *run,
				 const struct op *ops, struct write *writes)
{
	uint32_t listed = 0;

	for (const struct op *op = ops; op < ops + program->count; op++) {
		const struct htmtap_site *site = &run->sites[op->site]->traced;

		if (op_writes_slot(op))
			program->effects.written[op->to / 64] |= 1ULL << op->to % 64;
		if (!op_writes_memory(op) || listed >> op->site & 1)
			continue;
		listed |= 1U << op->site;
		if (!site->parts)
			program->effects.unplaced |=
				op->kind == OP_ZERO ? UNPLACED_CLEARING : UNPLACED_STORE;
		for (unsigned int part = 0; part < site->parts; part++)
			writes[program->write_count++] =
				(struct write){ op->data + part,
						site->facts.size ?: LONGEST_WRITE };
	}
}

const struct program *programs_compile(struct programs *programs, const struct run *run)
{
	const struct htmtap_site *first = &run->sites[0]->traced;
	uint64_t place = (first->mode + 1ULL) << 32 | first->ip.lp;
	struct program head = {
		first->flags & HTMTAP_DIVERTED ? NO_ENTRY : place,
		run_last(run)->traced.facts.branch >= HTMTAP_BRANCH_SYSCALL ? NO_EXIT : place,
		.length = run->length,
		.is_followed = run_is_followed(run),
		.begins_plain = first->facts.op == HTMTAP_OP_OTHER,
	};
	struct op ops[RUN_SITES * MAX_INSN_OPS];
	struct write writes[3 * RUN_SITES];
	struct program *program;

	for (unsigned int i = 0; head.is_followed && i < run->length; i++)
		head.count += ops_compile(ops + head.count, &run->sites[i]->traced, i,
					  run->first_access[i]);
	program_find_effects(&head, run, ops, writes);
	program = g_malloc(sizeof(head) + head.count * sizeof(*ops) +
			   head.write_count * sizeof(*writes));
	*program = head;
	memcpy(program->ops, ops, head.count * sizeof(*ops));
	program->writes =
		memcpy(program->ops + head.count, writes, head.write_count * sizeof(*writes));
	memo_set(programs->memo, &run->number, GPOINTER_TO_SIZE(program));
	return program;
}
