// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/programs.h"

/* The tables that programs are kept for, beyond one for each worker */
#define SPARE_TABLES 8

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

const struct program *programs_compile(struct programs *programs, const struct run *run)
{
	struct op ops[RUN_SITES * MAX_INSN_OPS];
	struct program *program;
	unsigned int count = 0;

	for (unsigned int i = 0; i < run->length; i++)
		count += ops_compile(ops + count, &run->sites[i]->traced, i, run->first_access[i]);
	program = g_malloc(sizeof(*program) + count * sizeof(*ops));
	*program = (struct program){ count };
	memcpy(program->ops, ops, count * sizeof(*ops));
	for (const struct op *op = ops; op < ops + count; op++) {
		if (op_writes_slot(op))
			program->written[op->to / 64] |= 1ULL << op->to % 64;
		if (op_writes_memory(op))
			program->writers |= 1U << op->site;
	}
	memo_set(programs->memo, &run->number, GPOINTER_TO_SIZE(program));
	return program;
}
