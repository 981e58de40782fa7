// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/unplaced.h"

#include "values/machine.h"
#include "values/program.h"

GArray *unplaced_find(const struct batch *batch)
{
	GArray *stores = g_array_new(false, false, sizeof(struct unplaced));
	g_autoptr(GArray) eas = g_array_new(false, false, sizeof(struct value));
	struct moved moved[2 * RUN_SITES];
	struct machine machine;
	struct core core;

	machine_init(&machine, false);
	core_forget(machine.core = &core, &machine.unknowns);
	batch_for_each_visit(visit, batch) {
		const struct program *program = visit_program(visit, batch->visits + batch->count);
		unsigned int step = program->effects.unplaced ? 1 : program->count;

		for (const struct op *op = program->ops; op < program->ops + program->count;
		     op += step) {
			machine_run(&machine, op, step, batch->addresses + visit->data, moved);
			if (!op_writes_unplaced(op, &visit->run->sites[op->site]->traced))
				continue;
			g_array_append_vals(
				stores, &(struct unplaced){ visit - batch->visits, op->site }, 1);
			g_array_append_val(eas, machine.access.unseen);
		}
	}
	for (unsigned int i = 0; i < stores->len; i++)
		g_array_index(stores, struct unplaced, i).ea =
			value_known(&machine.unknowns, g_array_index(eas, struct value, i));
	machine_release(&machine);
	return stores;
}

static int unplaced_compare(const void *a, const void *b)
{
	const struct unplaced *one = a, *other = b;

	return one->visit - other->visit ?: one->site - other->site;
}

struct known unplaced_ea(const GArray *stores, unsigned int visit, unsigned int site)
{
	const struct unplaced *store = bsearch(&(struct unplaced){ visit, site }, stores->data,
					       stores->len, sizeof(*store), unplaced_compare);

	return store->ea;
}
