// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a volume's sections through the stages, and keeps their batches as chapters. */
#include "analysis/history.h"

#include "analysis/chapter_note.h"
#include "base/conveyor.h"

/* Has the history's spool and its lists of writers to itself, alongside the stages. */
struct keeper {
	struct history *history;
	struct line_lister lister;
	uint32_t index; /* of the chapter at hand */
	struct out *note;
};

/* On its way to the keeper */
struct draft {
	struct chapter *chapter;
	uint32_t index;
	struct held *held;
	size_t note_size;
	char note[]; /* its beginning */
};

struct loader {
	struct consumer consumer;
	struct history *history;
	struct volume *volume;
	bool has_seen_code; /* of the partition */
	GHashTable *latest; /* by each core that has come: its last chapter plus 1, or 0 */
	struct out *note;
	struct conveyor *drafts;
};

static void keeper_list(struct line_lister *lister, struct line_bytes written)
{
	const struct keeper *keeper = container_of(lister, struct keeper, lister);
	uint64_t *found = counts_at(&keeper->history->lines, &written.line, 1);
	GArray *writers = GSIZE_TO_POINTER(*found) ?: writers_new();

	*found = GPOINTER_TO_SIZE(writers);
	if (writers->len && writer_at(writers, writers->len - 1)->chapter == keeper->index)
		writer_at(writers, writers->len - 1)->bytes |= written.bytes;
	else
		g_array_append_vals(writers, &(struct writer){ written.bytes, keeper->index }, 1);
}

/* Lists what the chapter writes. */
static struct effects keeper_index(struct keeper *keeper, const struct batch *batch)
{
	struct effects effects = {};

	batch_for_each_visit(visit, batch) {
		const struct program *program = visit_program(visit, batch->visits + batch->count);

		effects_add(&effects, &program->effects);
		lister_add_writes(&keeper->lister, program, batch->addresses + visit->data);
	}
	lister_flush(&keeper->lister);
	if (effects.unplaced)
		g_array_append_vals(keeper->history->unplaced,
				    &(struct writer){ UINT64_MAX, keeper->index }, 1);
	return effects;
}

static void keeper_take(void *context, void *item)
{
	g_autofree struct draft *draft = item;
	struct keeper *keeper = context;
	struct batch batch = draft->held->batch;
	struct out *note = keeper->note;

	keeper->index = draft->index;
	draft->chapter->effects = keeper_index(keeper, &batch);
	out_discard(note);
	out_bytes(note, draft->note, draft->note_size);
	chapter_note_finish(note, &batch);
	batch.values = NULL;
	batch.heap_events = NULL;
	draft->chapter->item = spool_add_noted(keeper->history->spool, &batch,
					       (struct bytes){ note->buffer, out_size(note) });
	held_free(draft->held);
}

static void loader_draft(struct loader *loader, const struct register_values *registers,
			 uint32_t index)
{
	struct held *held = values_take_batch(registers);
	struct out *note = loader->note;
	struct draft *draft;

	out_discard(note);
	chapter_note_begin(note, &loader->history->paths, &held->batch, registers);
	/* References to frames and spans are for one thread only. */
	while (held->frame_count)
		frame_unref(held->frames[--held->frame_count]);
	g_clear_pointer(&held->batch.span, g_rc_box_release);
	draft = g_malloc(sizeof(*draft) + out_size(note));
	*draft = (struct draft){ loader->history->chapters->pdata[index], index, held,
				 out_size(note) };
	memcpy(draft->note, note->buffer, out_size(note));
	conveyor_add(loader->drafts, draft);
}

static void loader_keep_bare(struct loader *loader, const struct batch *batch, uint32_t index)
{
	struct chapter *chapter = loader->history->chapters->pdata[index];
	struct out *note = loader->note;
	struct batch plain = *batch;

	out_discard(note);
	chapter_note_stacks(note, &loader->history->paths, batch);
	chapter->stacks = g_memdup2(note->buffer, out_size(note));
	plain.frames = NULL;
	plain.data = NULL;
	chapter->bare = held_batch(&plain, false);
	loader->volume->bytes += chapter->bare->size;
	/* Finding them would take as long as a search does. */
	memset(chapter->effects.written, 0xff, sizeof(chapter->effects.written));
}

/* After its last record that is followed, or 0 */
static uint64_t batch_end_seq(const struct batch *batch)
{
	for (unsigned int i = batch->count; i--;)
		if (run_is_followed(batch->visits[i].run))
			return visit_seq(batch, &batch->visits[i]) + batch->visits[i].run->length;
	return 0;
}

static void loader_keep(struct loader *loader, const struct batch *batch,
			const struct register_values *registers, struct chapter chapter)
{
	struct history *history = loader->history;
	uint32_t index = history->chapters->len;

	for (enum loss loss = 0; loss < LOSSES; loss++)
		chapter.since[loss] = index == loader->volume->first || loss <= chapter.joint.memory
					      ? index
					      : history_chapter(history, index - 1)->since[loss];
	chapter.span = g_rc_box_acquire(batch->span);
	chapter.end_seq = batch_end_seq(batch);
	g_ptr_array_add(history->chapters, g_memdup2(&chapter, sizeof(chapter)));
	loader->volume->end = index + 1;
	if (history->observer)
		history->observer->chapter(history->observer, index, batch);
	if (loader->volume->is_bare)
		loader_keep_bare(loader, batch, index);
	else
		loader_draft(loader, registers, index);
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

	chapter.joint.opens_core &= !volume->lead;
	chapter.joint.lacks_past &= chapter.is_partial;
	for (unsigned int i = 0; i < batch->count && !loader->has_seen_code; i++)
		loader->has_seen_code = run_is_followed(batch->visits[i].run);
	if (chapter.section >= volume->sections.first && chapter.section < volume->sections.end &&
	    history->ledger.status >= 0) {
		loader_keep(loader, batch, registers, chapter);
		latest = GUINT_TO_POINTER(volume->end);
	}
	g_hash_table_insert(loader->latest, (void *)chapter.first.source, latest);
}

static int loader_status(struct consumer *consumer, void *state, const struct batch *batch)
{
	return container_of(consumer, struct loader, consumer)->history->ledger.status;
}

/* The section after the volume is read too, since its addresses still give values away. */
void volume_load(struct volume *volume, struct history *history)
{
	bool is_bare = volume->is_bare;
	struct sections sections = { volume->lead,
				     MIN(volume->sections.end + !is_bare, history->sections) };
	struct keeper keeper = { history, .lister.list = keeper_list, .note = out_new_memory() };
	struct loader loader = {
		{ is_bare ? NEED_JOINTS | NEED_FRAMES | NEED_SRCLINE
			  : NEED_VALUES | NEED_HEAP | NEED_DATA_NAMES,
		  .ordered = true, .batch = loader_status, .see = loader_see },
		history,
		volume,
		.latest = g_hash_table_new(NULL, NULL),
		.note = out_new_memory(),
		.drafts = conveyor_new(keeper_take, &keeper,
				       !is_bare && catalog_has_threads(history->catalog)),
	};
	struct sink sink = {};

	volume->first = volume->end = history->chapters->len;
	sink_add(&sink, &loader.consumer);
	call_paths_forget_frames(&history->paths);
	ledger_note(&history->ledger, catalog_deliver(history->catalog, sections, &sink));
	conveyor_free(loader.drafts);
	g_hash_table_unref(loader.latest);
	out_free(loader.note);
	out_free(keeper.note);
}
