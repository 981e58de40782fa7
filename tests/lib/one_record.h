/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For tests of one stage or consumer, with no pipeline around it. */
#ifndef TESTS_ONE_RECORD_H
#define TESTS_ONE_RECORD_H

#include "stream/batch.h"

/* The caller owns its table. */
static inline struct batch batch_of_one(struct visit *visit, const struct htmtap_site *traced,
					const struct code_names *names)
{
	struct run_table *table = run_table_new(NULL);
	struct site *site = run_table_add_site(table);
	struct run *run = run_table_add_run(table, 1);

	site->traced = *traced;
	site->names = run_table_add_names(table, names);
	run->sites[0] = site;
	run->kept = run->kept_count = 1;
	run->accesses = traced->parts;
	run->with_data = !!traced->parts;
	*visit = (struct visit){ run, run->kept };
	return (struct batch){ table, visit, .count = 1, .selected = 1 };
}

#endif
