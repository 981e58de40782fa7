/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes batches record by record, and delivers each when it is full. */
#ifndef STREAM_BUILDER_H
#define STREAM_BUILDER_H

#include "stream/source.h"

struct builder {
	struct worker *worker;
	struct htmtap_folder folder;
	struct data_names *data; /* by address, if the source gives those names */
	bool named;		 /* it gives those of the sites */
	int status;		 /* the first that is not 0 */
};

/* For the worker whose turn it is, or inside a deferred call. */
void builder_init(struct builder *builder, struct worker *worker, bool named);
/* Delivers what there is. Site numbers may start again. Returns the status. */
int builder_flush(struct builder *builder);
/* For builder_prepare() */
void builder_restart(struct builder *builder, uint64_t seq, bool timed);

/* Makes room for a record. Then look its site up, and add that to the folder. */
static inline void builder_prepare(struct builder *builder, uint64_t seq, bool timed)
{
	const struct htmtap_visits *records = &builder->folder.visits;

	if (htmtap_unlikely(records->records - 1 >= HTMTAP_VISITS - 1 ||
			    records->end_address > HTMTAP_ADDRESSES - 2 ||
			    seq - records->first_seq > UINT16_MAX || timed == !records->cycles))
		builder_restart(builder, seq, timed);
}

/* All that in one call. @names may be NULL, and of the data none are given. */
void builder_add_record(struct builder *builder, const struct htmtap_record *rec,
			const struct code_names *names);

/* The site of @rec, whose unknown members may hold anything */
struct htmtap_site site_of_record(const struct htmtap_record *rec);

#endif
