// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes the stream's events, and where its records are. */
#include "base/interrupt.h"
#include "pipeline/catalog_state.h"
#include "pipeline/heap.h"
#include "stream/map.h"

static struct catalog *catalog_of(struct stage *stage)
{
	return container_of(stage, struct catalog, stage);
}

static void entry_release(void *data)
{
	struct catalog_entry *entry = data;

	g_clear_pointer(&entry->event, held_free);
	g_clear_pointer(&entry->outlook, outlook_unref);
	g_clear_pointer(&entry->span, g_rc_box_release);
}

static void dump_release(void *dump)
{
	g_array_unref(((struct catalog_dump *)dump)->cuts);
}

static void kept_map_free(void *map)
{
	map_free(map);
	g_free(map);
}

/* NULL before the first */
static struct catalog_dump *catalog_last_dump(const struct catalog *catalog)
{
	return catalog->dumps->len ? catalog_dump(catalog, catalog->dumps->len - 1) : NULL;
}

/* Takes @entry over. */
static void catalog_add(struct catalog *catalog, struct catalog_entry entry)
{
	if (!catalog->dumps->len) {
		entry_release(&entry);
		return;
	}
	g_array_append_val(catalog->entries, entry);
	catalog_last_dump(catalog)->end = catalog->entries->len;
}

static void catalog_batch(struct stage *stage, struct batch *batch)
{
	struct catalog *catalog = catalog_of(stage);
	struct segment segment = { .seqs = { UINT64_MAX } };
	struct batch kept = *batch;

	if (catalog->dumps->len && !catalog_last_dump(catalog)->has_segments) {
		batch_for_each_visit(visit, batch) {
			uint64_t seq = visit_seq(batch, visit);

			segment.records += visit->run->length;
			segment.seqs.first = MIN(segment.seqs.first, seq);
			segment.seqs.last = MAX(segment.seqs.last, seq + visit->run->length - 1);
		}
		kept.cycles = NULL;
		kept.span = NULL;
		catalog_add(catalog,
			    (struct catalog_entry){ .batch = spool_add_noted(catalog->spool, &kept,
									     (struct bytes){}),
						    .segment = segment,
						    .span = g_rc_box_acquire(batch->span) });
	}
	stage_pass(stage, batch);
}

void catalog_announce(struct pipeline_worker *worker, const struct work_item *item, bool is_read)
{
	struct catalog_entry entry = { .outlook = outlook_ref(item->outlook),
				       .segment = item->segment,
				       .place = item->place,
				       .is_told = is_read };

	commit_event(worker, &(struct event){ EVENT_SEGMENT, item->place.source, item->place.window,
					      .entry = g_memdup2(&entry, sizeof(entry)) });
}

/* A new map waits until all before it is committed, so the stream's is still the segment's. */
static void catalog_add_segment(struct catalog *catalog, struct catalog_entry entry)
{
	const struct pipeline *pipeline = catalog->pipeline;

	if (!catalog->maps->len || catalog->map_generation != pipeline->map_generation) {
		struct htmtap_map copy = map_copy(&pipeline->stream.map);

		g_ptr_array_add(catalog->maps, g_memdup2(&copy, sizeof(copy)));
		catalog->map_generation = pipeline->map_generation;
	}
	entry.map = catalog->maps->pdata[catalog->maps->len - 1];
	entry.span = g_rc_box_acquire(pipeline->clock.span);
	catalog_add(catalog, entry);
	if (catalog->dumps->len)
		catalog_last_dump(catalog)->has_segments = true;
}

static void catalog_begin_dump(struct catalog *catalog, const struct event *event)
{
	const struct catalog_dump *last = catalog_last_dump(catalog);
	struct catalog_dump dump = {
		event->source,
		event->window,
		catalog->entries->len,
		.is_merged = last && last->awaits_more && last->window == event->window,
		.is_frozen = event->span.freeze,
		.awaits_more = event->span.sources_after,
		.cuts = g_array_new(false, false, sizeof(uint64_t)),
	};

	g_array_append_val(catalog->dumps, dump);
}

/* Of the pages, the stages want only each file's build id. */
static bool catalog_lacks_file(struct catalog *catalog, const struct page *page)
{
	uint64_t key[] = { (uintptr_t)page->path, (uintptr_t)page->build_id };
	size_t count = catalog->files.count;

	return page->path && counts_find(&catalog->files, key, G_N_ELEMENTS(key)) == count;
}

static void catalog_note(struct catalog *catalog, const struct event *event)
{
	if (event->kind == EVENT_BEGIN)
		catalog_begin_dump(catalog, event);
	if (event->kind == EVENT_BEGIN || event->kind == EVENT_SWITCH || event_cuts(event))
		catalog_add(catalog, (struct catalog_entry){ held_event(event) });
	if (event->kind == EVENT_ORIGIN ||
	    (event->kind == EVENT_PAGE && catalog_lacks_file(catalog, &event->page)))
		g_ptr_array_add(catalog->preamble, held_event(event));
}

static void catalog_event(struct stage *stage, const struct event *event)
{
	struct catalog *catalog = catalog_of(stage);

	if (event->kind == EVENT_SEGMENT) {
		catalog_add_segment(catalog, *event->entry);
		g_free(event->entry);
		return;
	}
	if (!catalog->is_closed)
		catalog_note(catalog, event);
	stage_pass_event(stage, event);
}

static void catalog_finish(struct stage *stage)
{
	struct catalog *catalog = catalog_of(stage);

	catalog->is_closed = true;
	catalog->was_interrupted = interrupted();
	catalog_cut(catalog);
}

static void catalog_free(struct stage *stage)
{
	struct catalog *catalog = catalog_of(stage);

	g_ptr_array_unref(catalog->findings);
	g_array_unref(catalog->sections);
	g_ptr_array_unref(catalog->maps);
	counts_release(&catalog->files);
	g_ptr_array_unref(catalog->preamble);
	g_array_unref(catalog->dumps);
	g_array_unref(catalog->entries);
	spool_free(catalog->spool);
	g_mutex_clear(&catalog->telling);
	g_free(catalog);
}

struct stage *catalog_new(struct stream *stream, struct sink *sink)
{
	struct pipeline *pipeline = container_of(stream, struct pipeline, stream);
	struct catalog *catalog = g_new(struct catalog, 1);

	*catalog = (struct catalog){
		{ catalog_batch, catalog_event, catalog_finish, catalog_free },
		pipeline,
		spool_new(&pipeline->chain.ledger),
		.entries = g_array_new(false, false, sizeof(struct catalog_entry)),
		.dumps = g_array_new(false, false, sizeof(struct catalog_dump)),
		.preamble = g_ptr_array_new_with_free_func((GDestroyNotify)held_free),
		.maps = g_ptr_array_new_with_free_func(kept_map_free),
		.sections = g_array_new(false, false, sizeof(struct section)),
		.findings = g_ptr_array_new_with_free_func(heap_findings_unref),
	};
	g_array_set_clear_func(catalog->entries, entry_release);
	g_array_set_clear_func(catalog->dumps, dump_release);
	counts_init(&catalog->files, 2, 0);
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		sink->consumers[i]->catalog = catalog;
	return &catalog->stage;
}
