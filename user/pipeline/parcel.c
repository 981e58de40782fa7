// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/parcel.h"

#include <htmtap/filter.h>
#include <htmtap/site_table.h>

#include "pipeline/frame.h"
#include "stream/map.h"

static unsigned int kept_site_hash(const void *key)
{
	const struct htmtap_site *site = &((const struct kept_site *)key)->site;

	return htmtap_hash(htmtap_hash(site->ip.ea, site->ip.phys), site->target) >> 32;
}

static int kept_site_equal(const void *a, const void *b)
{
	return !memcmp(a, b, offsetof(struct kept_site, stamp));
}

void parcels_init(struct parcels *parcels)
{
	*parcels = (struct parcels){
		.sites = g_hash_table_new_full(kept_site_hash, kept_site_equal, g_free, NULL),
		.known = g_ptr_array_new(),
		.stamp = 1,
		.unpacked_sites = g_new(struct htmtap_site, MAX_SITES),
		.unpacked_names = g_new(struct code_names, MAX_SITES),
		.unpacked_spellings = g_new(const char *, MAX_SITES),
	};
}

void parcels_release(struct parcels *parcels)
{
	g_hash_table_unref(parcels->sites);
	g_ptr_array_unref(parcels->known);
	g_free(parcels->unpacked_sites);
	g_free(parcels->unpacked_names);
	g_free(parcels->unpacked_spellings);
}

void parcels_forget_packed(struct parcels *parcels)
{
	parcels->worker_sites = NULL;
}

void parcels_forget_unpacked(struct parcels *parcels)
{
	parcels->stamp++;
	parcels->count = 0;
}

static struct kept_site *parcels_keep_site(struct parcels *parcels, const struct batch *batch,
					   unsigned int index)
{
	uint32_t number = batch_step(batch, index)->site;
	struct kept_site key, *kept;

	if (number >= parcels->known->len)
		g_ptr_array_set_size(parcels->known, (int)number + 1);
	if (parcels->known->pdata[number])
		return parcels->known->pdata[number];
	key = (struct kept_site){ batch->sites[number], *batch_code_names(batch, index),
				  batch->spellings ? g_intern_string(batch->spellings[number])
						   : NULL };
	kept = g_hash_table_lookup(parcels->sites, &key);
	if (!kept) {
		kept = g_memdup2(&key, sizeof(key));
		g_hash_table_add(parcels->sites, kept);
	}
	return parcels->known->pdata[number] = kept;
}

static void *carve(char **rest, size_t size)
{
	*rest += size;
	return *rest - size;
}

/* One block, with the columns that @batch has, for @addresses and for the steps' seqs in @seqs */
static struct parcel *parcel_new(const struct batch *batch, size_t addresses,
				 struct htmtap_span seqs)
{
	size_t verdicts = batch->verdicts ? (seqs.last - seqs.first + 1) * sizeof(uint16_t) : 0;
	size_t count = batch->records.count;
	size_t cycles = batch->records.cycles ? count * sizeof(__u64) : 0;
	size_t frames = batch->frames ? count * sizeof(void *) : 0;
	size_t data = batch->data ? addresses * sizeof(struct data_names) : 0;
	char *rest = g_malloc0(sizeof(struct parcel) + cycles + frames + data + verdicts +
			       count * (sizeof(struct htmtap_step) + sizeof(void *)) +
			       addresses * sizeof(struct htmtap_address));
	struct parcel *parcel = carve(&rest, sizeof(*parcel));
	struct htmtap_batch *records = &parcel->batch.records;

	*parcel = (struct parcel){ .link.data = parcel, .batch = *batch, .named = batch->code };
	parcel->sites = carve(&rest, count * sizeof(void *));
	parcel->batch.frames = frames ? carve(&rest, frames) : NULL;
	parcel->batch.data = data ? carve(&rest, data) : NULL;
	records->cycles = cycles ? memcpy(carve(&rest, cycles), records->cycles, cycles) : NULL;
	records->steps = carve(&rest, count * sizeof(struct htmtap_step));
	records->addresses = carve(&rest, addresses * sizeof(struct htmtap_address));
	if (verdicts)
		parcel->batch.verdicts = memcpy(rest, batch->verdicts + seqs.first, verdicts);
	records->first_seq += seqs.first;
	records->first_address = records->end_address = 1;
	return parcel;
}

static unsigned int step_parts(const struct batch *batch, unsigned int index)
{
	return batch_step(batch, index)->data ? batch_site(batch, index)->parts : 0;
}

static void parcel_copy_step(struct parcel *parcel, const struct batch *batch, unsigned int index)
{
	struct htmtap_batch *records = &parcel->batch.records;
	const struct htmtap_step *step = batch_step(batch, index);
	unsigned int parts = step_parts(batch, index);

	records->steps[index] =
		(struct htmtap_step){ .seq = batch_seq(batch, index) - records->first_seq,
				      .data = parts ? records->end_address : 0 };
	if (parts && batch->data)
		parcel->batch.data[records->end_address] = batch->data[step->data];
	for (unsigned int part = 0; part < parts; part++)
		records->addresses[records->end_address++] =
			batch->records.addresses[step->data + part];
	if (batch->frames)
		parcel->batch.frames[index] = frame_ref(batch->frames[index]);
}

struct parcel *parcel_of_batch(struct parcels *parcels, const struct batch *batch)
{
	struct htmtap_span seqs = { UINT16_MAX };
	struct parcel *parcel;
	size_t addresses = 1;

	if (batch->sites != parcels->worker_sites)
		g_ptr_array_set_size(parcels->known, 0);
	parcels->worker_sites = batch->sites;
	for (unsigned int i = 0; i < batch->records.count; i++) {
		addresses += step_parts(batch, i);
		seqs.first = MIN(seqs.first, batch_step(batch, i)->seq);
		seqs.last = MAX(seqs.last, batch_step(batch, i)->seq);
	}
	parcel = parcel_new(batch, addresses, seqs);
	for (unsigned int i = 0; i < batch->records.count; i++) {
		parcel->sites[i] = parcels_keep_site(parcels, batch, i);
		parcel_copy_step(parcel, batch, i);
	}
	return parcel;
}

struct parcel *parcel_of_event(const struct event *event)
{
	struct parcel *parcel = g_new(struct parcel, 1);

	*parcel = (struct parcel){ .link.data = parcel, .event = *event };
	if (event->kind == EVENT_MAP)
		parcel->event.map = map_copy(&event->map);
	else if (event->kind == EVENT_DAMAGE)
		parcel->event.damage.reason = g_strdup(event->damage.reason);
	return parcel;
}

void parcel_skip(struct parcel *parcel, unsigned int count)
{
	struct batch skipped = batch_split(&parcel->batch, count);

	parcel->sites += count;
	for (unsigned int i = 0; skipped.frames && i < count; i++)
		frame_unref(skipped.frames[i]);
}

struct batch parcel_unpack(struct parcels *parcels, struct parcel *parcel)
{
	struct batch batch = parcel->batch;

	for (unsigned int i = 0; i < batch.records.count; i++) {
		struct kept_site *kept = parcel->sites[i];

		if (kept->stamp != parcels->stamp) {
			kept->stamp = parcels->stamp;
			kept->number = parcels->count++;
			parcels->unpacked_sites[kept->number] = kept->site;
			parcels->unpacked_names[kept->number] = kept->names;
			parcels->unpacked_spellings[kept->number] = kept->spelling;
		}
		batch.records.steps[i].site = kept->number;
	}
	batch.sites = parcels->unpacked_sites;
	batch.code = parcel->named ? parcels->unpacked_names : NULL;
	batch.spellings = batch.spellings ? parcels->unpacked_spellings : NULL;
	return batch;
}

void parcel_free(struct parcel *parcel)
{
	if (!parcel_is_event(parcel))
		parcel_skip(parcel, parcel->batch.records.count);
	else if (parcel->event.kind == EVENT_MAP)
		map_free(&parcel->event.map);
	else if (parcel->event.kind == EVENT_DAMAGE)
		g_free((char *)parcel->event.damage.reason);
	frame_unref(parcel->call);
	g_clear_pointer(&parcel->span, g_rc_box_release);
	g_free(parcel);
}
