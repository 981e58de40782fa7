/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sink that keeps whole records and their names, for tests of the pipeline. */
#ifndef TESTS_COLLECT_H
#define TESTS_COLLECT_H

#include "pipeline/pipeline.h"

struct collected {
	struct htmtap_record rec;
	struct code_names code;
	struct data_names data;
};

struct collector {
	struct consumer consumer;
	struct sink sink;
	GArray *all;
};

static inline int collect(struct consumer *consumer, void *state, const struct batch *batch)
{
	batch_for_each(rec, batch) {
		struct htmtap_address addresses[] = { *rec.addr, *record_addr2(&rec) };
		__u64 cycles = batch->cycles ? record_cycles(batch, &rec) : 0;
		struct htmtap_site site = *rec.site;
		struct htmtap_table table = { &site, &(struct htmtap_run){}, &(__u32){ 0 } };
		struct htmtap_visits visits = { &(struct htmtap_visit){}, addresses,
						batch->cycles ? &cycles : NULL, rec.seq };
		struct collected one = { htmtap_visit_record(&table, &visits, 0, 0), *rec.names,
					 *rec.data };

		g_array_append_val(((struct collector *)consumer)->all, one);
	}
	return 0;
}

static inline void collector_init(struct collector *collector)
{
	*collector = (struct collector){ { NEED_NAMES, .ordered = true, .batch = collect } };
	collector->all = g_array_new(false, false, sizeof(struct collected));
	sink_add(&collector->sink, &collector->consumer);
}

static inline const struct collected *collected(const struct collector *collector, size_t index)
{
	return &g_array_index(collector->all, struct collected, index);
}

static inline struct pipeline_options plain_options(void)
{
	return (struct pipeline_options){ .symbols = { .lp = HTMTAP_NO_LP,
						       .selected_lp = HTMTAP_NO_LP } };
}

#endif
