// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/history.h"

#include "base/out.h"

#define LONGEST_WRITE 128

void history_init(struct history *history)
{
	*history = (struct history){ .ledger.summary = &history->summary,
				     .chapters = g_array_new(false, false, sizeof(struct chapter)),
				     .first = NO_CHAPTER,
				     .latest = g_hash_table_new(NULL, NULL),
				     .unplaced = g_array_new(false, false, sizeof(uint32_t)),
				     .note = out_new_memory() };
	history->spool = spool_new(&history->ledger);
	call_paths_init(&history->paths);
	allocators_init(&history->allocators, NULL);
	counts_init(&history->lines, 1, 1);
}

void history_release(struct history *history)
{
	for (unsigned int i = 0; i < HISTORY_REPLAYS; i++)
		replay_release(&history->replays[i]);
	for (unsigned int i = 0; i < history->chapters->len; i++)
		if (history_chapter(history, i)->span)
			g_rc_box_release(history_chapter(history, i)->span);
	for (size_t i = 0; i < history->lines.count; i++)
		if (*counts_values(&history->lines, i))
			g_array_unref(GSIZE_TO_POINTER(*counts_values(&history->lines, i)));
	counts_release(&history->lines);
	g_array_unref(history->chapters);
	g_array_unref(history->unplaced);
	g_hash_table_unref(history->latest);
	out_free(history->note);
	programs_release(&history->programs);
	allocators_release(&history->allocators);
	call_paths_release(&history->paths);
	spool_free(history->spool);
}

/* Two lines may have one number, which only costs a search some time. */
static uint64_t line_number(uint64_t key, uint64_t ea)
{
	return (key << SHADOW_SHIFT >> HISTORY_LINE_SHIFT) +
	       (ea % SHADOW_PAGE >> HISTORY_LINE_SHIFT);
}

const GArray *history_writers(struct history *history, uint64_t key, uint64_t ea)
{
	uint64_t line = line_number(key, ea);

	return GSIZE_TO_POINTER(*counts_at(&history->lines, &line, 1));
}

static void history_list_line(struct history *history, uint64_t line)
{
	uint64_t *recent = &history->recent_lines[line % HISTORY_RECENT_LINES], *found;
	uint32_t chapter = history->chapters->len;
	GArray *writers;

	if (htmtap_likely(*recent == ~line))
		return;
	*recent = ~line;
	found = counts_at(&history->lines, &line, 1);
	writers = GSIZE_TO_POINTER(*found) ?: g_array_new(false, false, sizeof(chapter));
	*found = GPOINTER_TO_SIZE(writers);
	if (!writers->len || g_array_index(writers, uint32_t, writers->len - 1) != chapter)
		g_array_append_val(writers, chapter);
}

static void history_list_writes(struct history *history, const struct batch *batch,
				const struct visit *visit, uint32_t sites)
{
	for (; sites; sites &= sites - 1) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(sites));
		uint64_t line = line_number(address_key(rec.addr), rec.addr->ea);
		unsigned int size = rec.site->facts.size ?: LONGEST_WRITE;

		history_list_line(history, line);
		if ((rec.addr->ea ^ (rec.addr->ea + size - 1)) >> HISTORY_LINE_SHIFT)
			history_list_line(history, line + 1);
		if (rec.site->parts == 2)
			history_list_line(history,
					  line_number(address_key(rec.addr + 1), rec.addr[1].ea));
	}
}

/* Lists what the chapter writes, and adds its stacks to the note. */
static void history_index(struct history *history, const struct batch *batch,
			  struct chapter *chapter)
{
	const struct call_path *paths[BATCH_RECORDS];
	bool writes_unplaced = false;

	memset(history->recent_lines, 0, sizeof(history->recent_lines));
	programs_enter(&history->programs, batch->table);
	for (unsigned int i = 0; i < batch->count; i++) {
		const struct visit *visit = &batch->visits[i];
		const struct program *program;

		paths[i] = i && batch->frames[i] == batch->frames[i - 1]
				   ? paths[i - 1]
				   : call_paths_find(&history->paths, batch->frames[i]);
		if (visit->run->sites[0]->traced.type == HTMTAP_INSN)
			chapter->end_seq = visit_seq(batch, visit) + visit->run->length;
		if (!run_is_followed(visit->run))
			continue;
		history->first = MIN(history->first, history->chapters->len);
		program = programs_get(&history->programs, visit->run);
		for (unsigned int word = 0; word < SLOT_WORDS; word++)
			chapter->written[word] |= program->written[word];
		writes_unplaced |= program->writers & ~visit->run->with_data;
		history_list_writes(history, batch, visit,
				    program->writers & visit->run->with_data);
	}
	out_bytes(history->note, paths, batch->count * sizeof(void *));
	if (writes_unplaced)
		g_array_append_vals(history->unplaced, &history->chapters->len, 1);
}

void history_add(struct history *history, const struct batch *batch,
		 const struct register_values *registers)
{
	uint32_t index = history->chapters->len;
	struct chapter chapter = {
		.first = { batch->source, batch->window, visit_seq(batch, batch->visits) },
		.thread = batch->thread,
		.span = batch->span ? g_rc_box_acquire(batch->span) : NULL,
		.joint = registers->joint,
		.is_alone = registers->is_alone,
		.previous =
			GPOINTER_TO_UINT(g_hash_table_lookup(history->latest, batch->source)) - 1,
	};
	struct batch kept = *batch;

	for (enum loss loss = 0; loss < LOSSES; loss++)
		chapter.since[loss] = !index || loss <= chapter.joint.memory
					      ? index
					      : history_chapter(history, index - 1)->since[loss];
	out_discard(history->note);
	out_bytes(history->note, registers, sizeof(*registers));
	history_index(history, batch, &chapter);
	kept.heap_events = NULL;
	kept.cycles = NULL;
	chapter.item =
		spool_add_noted(history->spool, &kept,
				(struct bytes){ history->note->buffer, out_size(history->note) });
	g_hash_table_insert(history->latest, (void *)batch->source, GUINT_TO_POINTER(index + 1));
	g_array_append_val(history->chapters, chapter);
}
