// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the decoder, and emits what it makes. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "pages.h"
#include "records.h"

struct htmtap_records {
	struct htmtap_emitter *emitter;
	struct htmtap_pages *pages; /* NULL unless asked for */
	struct htmtap_decoder *decoder;
	struct htmtap_table table;
	u32 sites_emitted;
	struct htmtap_output out;
	bool said_full;

	struct htmtap_visit visits[HTMTAP_STEPS];
	struct htmtap_step steps[HTMTAP_STEPS];
	u64 step_cycles[HTMTAP_STEPS];
	u32 step_count; /* of this call of the decoder */
	struct htmtap_address addresses[HTMTAP_ADDRESSES];
	u64 cycles[HTMTAP_STEPS];
	struct htmtap_record whole[HTMTAP_BATCH];
};

/* BPF takes a step for each record. */
static struct htmtap_batch records_unfold(struct htmtap_records *records,
					  const struct htmtap_visits *visits)
{
	const struct htmtap_table *table = &records->table;
	struct htmtap_batch batch = {
		.steps = records->steps + records->step_count,
		.addresses = visits->addresses,
		.cycles = visits->cycles ? records->step_cycles + records->step_count : NULL,
		.first_seq = visits->first_seq,
		.first_address = visits->first_address,
		.end_address = visits->end_address,
	};

	for (u32 i = 0; i < visits->count; i++) {
		struct htmtap_visit visit = visits->all[i];
		const u32 *sites = htmtap_run_sites(table, visit.run);

		for (u32 j = 0; j < table->runs[visit.run].length; j++) {
			u8 parts = table->sites[sites[j]].parts;

			if (batch.cycles)
				batch.cycles[batch.count] = visits->cycles[i];
			batch.steps[batch.count++] = (struct htmtap_step){ sites[j], visit.seq + j,
									   parts ? visit.data : 0 };
			visit.data += parts;
		}
	}
	records->step_count += batch.count;
	return batch;
}

static int records_emit(struct htmtap_output *out, const struct htmtap_visits *visits)
{
	struct htmtap_records *records = container_of(out, struct htmtap_records, out);
	struct htmtap_batch_event event = { records_unfold(records, visits), records->table.sites,
					    records->sites_emitted, records->table.site_count };
	int err = records->pages ? htmtap_pages_emit(records->pages, &event) : 0;

	records->sites_emitted = event.end_site;
	/* The records are emitted even after an error, so that they are counted as abandoned. */
	if (err)
		htmtap_emitter_discard(records->emitter, err);
	return htmtap_emit_at(records->emitter, HTMTAP_EVENT_BATCH, &event, sizeof(event),
			      htmtap_decoder_progress(records->decoder)->offset);
}

static int records_notify(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	struct htmtap_records *records = container_of(out, struct htmtap_records, out);

	records->said_full |= notice->kind == HTMTAP_GAP_FULL;
	return htmtap_emit(records->emitter, HTMTAP_EVENT_NOTICE, notice, sizeof(*notice));
}

static int records_context(struct htmtap_output *out, const struct htmtap_context *context)
{
	struct htmtap_records *records = container_of(out, struct htmtap_records, out);

	return htmtap_emit(records->emitter, HTMTAP_EVENT_CONTEXT, context, sizeof(*context));
}

static void records_forget_sites(struct htmtap_records *records)
{
	htmtap_table_clear(&records->table);
	records->sites_emitted = 0;
}

static struct htmtap_output *records_output(struct htmtap_records *records)
{
	records->step_count = 0;
	if (!htmtap_table_fits(&records->table, 1))
		records_forget_sites(records);
	return &records->out;
}

/* A site's logical address and its page's owner hold for one window. */
void htmtap_records_begin_window(struct htmtap_records *records)
{
	records_forget_sites(records);
	if (records->pages)
		htmtap_pages_forget(records->pages);
}

void htmtap_records_begin(struct htmtap_records *records, const struct htmtap_nonce *nonce)
{
	htmtap_decoder_init(records->decoder);
	htmtap_decoder_set_nonce(records->decoder, nonce);
	records->said_full = false;
	records->out = (struct htmtap_output){ &records->table, records->visits, records->addresses,
					       records->cycles, records_emit,	 records_notify,
					       records_context };
}

enum htmtap_end htmtap_records_feed(struct htmtap_records *records, const u8 *bytes, size_t size)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(records->decoder);

	htmtap_decoder_feed(records->decoder, records_output(records), bytes, size);
	return progress->mark_end ?: progress->complete ? HTMTAP_END_COMPLETE : HTMTAP_END_NONE;
}

bool htmtap_records_end(struct htmtap_records *records, struct htmtap_window *window)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(records->decoder);
	const struct htmtap_walk_pairs *pairs;

	htmtap_decoder_finish(records->decoder, records_output(records));
	htmtap_decoder_describe(records->decoder, window);
	if (progress->stalls)
		htmtap_emit(records->emitter, HTMTAP_EVENT_STALLS, &progress->stalls,
			    sizeof(progress->stalls));
	pairs = htmtap_decoder_pairs(records->decoder);
	if (pairs)
		htmtap_emit(records->emitter, HTMTAP_EVENT_WALKS, pairs, sizeof(*pairs));
	return records->said_full;
}

const struct htmtap_progress *htmtap_records_progress(const struct htmtap_records *records)
{
	return htmtap_decoder_progress(records->decoder);
}

struct htmtap_records *htmtap_records_new(struct htmtap_capture *capture)
{
	struct htmtap_records *records = kvzalloc(sizeof(*records), GFP_KERNEL);
	bool wants_pages = capture->claim.flags & HTMTAP_CLAIM_PAGES;

	if (!records)
		return NULL;
	records->emitter = &capture->emitter;
	records->pages = wants_pages ? htmtap_pages_new(capture) : NULL;
	records->decoder = kmalloc(htmtap_decoder_size(), GFP_KERNEL);
	records->table.sites = kvzalloc(htmtap_table_size(HTMTAP_MAX_SITES), GFP_KERNEL);
	if ((wants_pages && !records->pages) || !records->decoder || !records->table.sites) {
		htmtap_records_free(records);
		return NULL;
	}
	htmtap_table_init(&records->table, records->table.sites, HTMTAP_MAX_SITES);
	records->emitter->whole = records->whole;
	return records;
}

void htmtap_records_free(struct htmtap_records *records)
{
	if (!records)
		return;
	kvfree(records->table.sites);
	kfree(records->decoder);
	htmtap_pages_free(records->pages);
	kvfree(records);
}
