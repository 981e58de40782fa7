// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/builder.h"

void builder_init(struct builder *builder, struct worker *worker, bool named)
{
	*builder = (struct builder){ worker, { &worker->table }, .named = named };
}

int builder_flush(struct builder *builder)
{
	struct htmtap_folder *folder = &builder->folder;

	htmtap_folder_close(folder);
	if (folder->visits.count && !builder->status)
		builder->status = worker_deliver(builder->worker,
						 &(struct traced){ folder->visits,
								   &builder->worker->dictionary,
								   builder->data, builder->named });
	folder->visits.count = folder->visits.records = 0;
	return builder->status;
}

void builder_restart(struct builder *builder, uint64_t seq, bool timed)
{
	struct htmtap_visits *records = &builder->folder.visits;

	builder_flush(builder);
	worker_make_room(builder->worker);
	*records = worker_columns(builder->worker);
	records->first_seq = seq;
	if (!timed)
		records->cycles = NULL;
}

static struct htmtap_address address_known(const struct htmtap_address *at)
{
	return (struct htmtap_address){
		.ea = at->known & HTMTAP_HAS_EA ? at->ea : 0,
		.phys = at->known & HTMTAP_HAS_PHYS ? at->phys : 0,
		.logical = at->known & HTMTAP_HAS_LOGICAL ? at->logical : 0,
		.lp = at->known & HTMTAP_HAS_LOGICAL ? at->lp : 0,
		.known = at->known,
	};
}

struct htmtap_site site_of_record(const struct htmtap_record *rec)
{
	bool is_mark = rec->type == HTMTAP_MARK;
	bool has_word = rec->type == HTMTAP_INSN || (!is_mark && rec->flags & HTMTAP_HAS_INSN);
	struct htmtap_site site = {
		.type = rec->type,
		.mode = rec->mode,
		.flags = rec->flags & HTMTAP_SITE_FLAGS & ~(is_mark ? HTMTAP_HAS_INSN : 0),
		.parts = is_mark || rec->addr.known,
		.walk_reads = rec->walk_reads,
		.insn = has_word ? rec->insn : 0,
		.target = rec->flags & HTMTAP_HAS_TARGET ? rec->target : 0,
		.ip = address_known(&rec->ip),
		.facts = rec->facts,
	};

	if (!is_mark && rec->addr2.known)
		site.parts = 2;
	return site;
}

void builder_add_record(struct builder *builder, const struct htmtap_record *rec,
			const struct code_names *names)
{
	struct htmtap_site site = site_of_record(rec);
	struct htmtap_address *data;
	uint32_t number;

	builder_prepare(builder, rec->seq, rec->flags & HTMTAP_HAS_CYCLES);
	number = worker_site(builder->worker, &site, names);
	data = builder->folder.visits.addresses +
	       htmtap_folder_add(&builder->folder, number, rec->seq, rec->cycles);
	data[0] = rec->type == HTMTAP_MARK ? (struct htmtap_address){ .ea = rec->payload }
					   : address_known(&rec->addr);
	data[1] = address_known(&rec->addr2);
}
