// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a volume's sections through the stages, and keeps their batches as chapters. */
#include "analysis/history.h"

#include "base/out.h"

struct loader {
	struct consumer consumer;
	struct history *history;
	struct volume *volume;
	bool has_seen_code; /* of the partition */
	GHashTable *latest; /* by each core that has come: its last chapter plus 1, or 0 */
	struct line_lister lister;
	struct out *note;
};

static void loader_list(struct line_lister *lister, uint64_t line)
{
	struct history *history = container_of(lister, struct loader, lister)->history;
	uint64_t *found = counts_at(&history->lines, &line, 1);
	uint32_t chapter = history->chapters->len;
	GArray *writers = GSIZE_TO_POINTER(*found) ?: g_array_new(false, false, sizeof(chapter));

	*found = GPOINTER_TO_SIZE(writers);
	if (!writers->len || g_array_index(writers, uint32_t, writers->len - 1) != chapter)
		g_array_append_val(writers, chapter);
}

/* Lists what the chapter writes, and adds its stacks to the note. */
static void loader_index(struct loader *loader, const struct batch *batch, struct chapter *chapter)
{
	struct history *history = loader->history;
	const struct call_path *paths[BATCH_RECORDS];

	memset(loader->lister.recent, 0, sizeof(loader->lister.recent));
	for (unsigned int i = 0; i < batch->count; i++) {
		const struct visit *visit = &batch->visits[i];
		const struct program *program = visit_program(visit, batch->visits + batch->count);

		paths[i] = i && batch->frames[i] == batch->frames[i - 1]
				   ? paths[i - 1]
				   : call_paths_find(&history->paths, batch->frames[i]);
		if (program->is_followed)
			chapter->end_seq = visit_seq(batch, visit) + program->length;
		effects_add(&chapter->effects, &program->effects);
		lister_add_writes(&loader->lister, program, batch->addresses + visit->data);
	}
	out_bytes(loader->note, paths, batch->count * sizeof(void *));
	if (chapter->effects.unplaced)
		g_array_append_vals(history->unplaced, &history->chapters->len, 1);
}

static void loader_keep(struct loader *loader, const struct batch *batch,
			const struct register_values *registers, struct chapter chapter)
{
	struct history *history = loader->history;
	uint32_t index = history->chapters->len;
	struct batch kept = *batch;

	for (enum loss loss = 0; loss < LOSSES; loss++)
		chapter.since[loss] = index == loader->volume->first || loss <= chapter.joint.memory
					      ? index
					      : history_chapter(history, index - 1)->since[loss];
	chapter.span = g_rc_box_acquire(batch->span);
	out_discard(loader->note);
	out_bytes(loader->note, registers, sizeof(*registers));
	loader_index(loader, batch, &chapter);
	kept.heap_events = NULL;
	chapter.item =
		spool_add_noted(history->spool, &kept,
				(struct bytes){ loader->note->buffer, out_size(loader->note) });
	g_ptr_array_add(history->chapters, g_memdup2(&chapter, sizeof(chapter)));
	loader->volume->end = index + 1;
	if (history->observer)
		history->observer->chapter(history->observer, index, batch);
}

static void loader_see(struct consumer *consumer, const struct batch *batch,
		       const struct register_values *registers)
{
	struct loader *loader = container_of(consumer, struct loader, consumer);
	const struct volume *volume = loader->volume;
	struct history *history = loader->history;
	void *latest = NULL;
	bool knows_core =
		g_hash_table_lookup_extended(loader->latest, batch->source, NULL, &latest);
	struct chapter chapter = {
		.volume = volume,
		.section = catalog_section_of(history->catalog, batch),
		.first = { batch->source, batch->window, visit_seq(batch, batch->visits) },
		.thread = batch->thread,
		.joint = registers->joint,
		.is_alone = registers->company == COMPANY_NONE,
		.is_pinned = registers->company == COMPANY_TRACED,
		.is_first = !volume->lead && !loader->has_seen_code,
		.opens_core = !volume->lead && !knows_core,
		.is_partial = volume->lead > catalog_origin_of(history->catalog, batch),
		.previous = GPOINTER_TO_UINT(latest) - 1,
	};

	for (unsigned int i = 0; i < batch->count && !loader->has_seen_code; i++)
		loader->has_seen_code = run_is_followed(batch->visits[i].run);
	if (chapter.section >= volume->sections.first && chapter.section < volume->sections.end &&
	    history->ledger.status >= 0) {
		loader_keep(loader, batch, registers, chapter);
		latest = GUINT_TO_POINTER(volume->end);
	}
	g_hash_table_insert(loader->latest, (void *)batch->source, latest);
}

static int loader_status(struct consumer *consumer, void *state, const struct batch *batch)
{
	return container_of(consumer, struct loader, consumer)->history->ledger.status;
}

/* The section after the volume is read too, since its addresses still give values away. */
void volume_load(struct volume *volume, struct history *history)
{
	struct sections sections = { volume->lead,
				     MIN(volume->sections.end + 1, history->sections) };
	struct loader loader = {
		{ NEED_VALUES | NEED_HEAP, .ordered = true, .batch = loader_status,
		  .see = loader_see },
		history,
		volume,
		.latest = g_hash_table_new(NULL, NULL),
		.lister.list = loader_list,
		.note = out_new_memory(),
	};
	struct sink sink = {};

	volume->first = volume->end = history->chapters->len;
	sink_add(&sink, &loader.consumer);
	call_paths_forget_frames(&history->paths);
	ledger_note(&history->ledger, catalog_deliver(history->catalog, sections, &sink));
	g_hash_table_unref(loader.latest);
	out_free(loader.note);
}
