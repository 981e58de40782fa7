// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads sections again. */
#include "base/conveyor.h"
#include "base/interrupt.h"
#include "base/message.h"
#include "pipeline/catalog_state.h"
#include "pipeline/values.h"

#define FEW_SECTIONS 128 /* without names of data, so many fit in memory */

/* Goes through a part of one dump. */
struct cursor {
	struct trial trial;
	struct catalog *catalog;
	struct pipeline_worker *worker;
	struct stage *stage;
	struct conveyor *conveyor; /* of struct passage, to that; or NULL */
	const struct catalog_dump *dump;
	uint64_t first_seq; /* of the visits that are wanted */
	uint64_t end_seq;
	struct mark_span *span;
};

/* A batch or an event. Only the stages' thread may take a reference to a span. */
struct passage {
	struct held *held;
	struct mark_span *span;
};

static void *no_states[MAX_CONSUMERS];

static bool catalog_is_stopped(const struct catalog *catalog, const struct stage *stage)
{
	return catalog->stage.ledger->status < 0 || (stage->ledger && stage->ledger->status) ||
	       (interrupted() && !catalog->was_interrupted);
}

static void passage_take(void *context, void *item)
{
	g_autofree struct passage *passage = item;
	struct stage *stage = context;
	struct batch batch = passage->held->batch;

	batch.span = passage->span;
	if (passage->held->is_event)
		stage->event(stage, &passage->held->event);
	else
		stage->batch(stage, &batch);
	held_free(passage->held);
}

static void cursor_send(struct cursor *cursor, struct held *held)
{
	conveyor_add(cursor->conveyor,
		     g_memdup2(&(struct passage){ held, cursor->span }, sizeof(struct passage)));
}

static void cursor_send_event(struct cursor *cursor, const struct event *event)
{
	if (cursor->conveyor)
		cursor_send(cursor, held_event(event));
	else
		cursor->stage->event(cursor->stage, event);
}

static void cursor_send_batch(struct cursor *cursor, struct batch batch)
{
	batch.span = cursor->conveyor ? NULL : cursor->span;
	if (cursor->conveyor)
		cursor_send(cursor, held_batch(&batch, false));
	else
		cursor->stage->batch(cursor->stage, &batch);
}

/* Takes the visits that begin before @seq off @batch. */
static struct batch batch_split_at(struct batch *batch, uint64_t seq)
{
	unsigned int count = 0;

	if (visit_seq(batch, &batch->visits[batch->count - 1]) < seq)
		count = batch->count;
	while (count < batch->count && visit_seq(batch, &batch->visits[count]) < seq)
		count++;
	return batch_split(batch, count);
}

/* Each batch that it passes on lies in one section. */
static void cursor_pass(struct trial *trial, struct batch *batch)
{
	struct cursor *cursor = container_of(trial, struct cursor, trial);

	batch->states = no_states;
	batch->cycles = NULL;
	if (batch->count)
		batch_split_at(batch, cursor->first_seq);
	while (batch->count && visit_seq(batch, batch->visits) < cursor->end_seq) {
		unsigned int next = dump_cuts_before(cursor->dump, visit_seq(batch, batch->visits));

		cursor_send_batch(cursor, batch_split_at(batch, dump_cut(cursor->dump, next)));
	}
	if (batch->count || catalog_is_stopped(cursor->catalog, cursor->stage))
		trial->status = STOP;
}

static void cursor_read_segment(struct cursor *cursor, struct catalog_entry *entry)
{
	struct catalog *catalog = cursor->catalog;
	struct pipeline_worker *worker = cursor->worker;
	struct work_item item = { WORK_SEGMENT, entry->place, .outlook = entry->outlook,
				  .segment = entry->segment };
	struct event event = { EVENT_DAMAGE, entry->place.source, entry->place.window };

	if (catalog->map != entry->map)
		pipeline_set_map(catalog->pipeline, catalog->map = entry->map);
	cursor->trial = (struct trial){ cursor_pass };
	worker->trial = &cursor->trial;
	work_read_segment(worker, &item, cursor->first_seq);
	worker->trial = NULL;
	if (!cursor->trial.damaged)
		return;
	event.damage = cursor->trial.damage;
	g_mutex_lock(&catalog->telling);
	if (!entry->is_told)
		work_report(&worker->worker, &event.damage, 0);
	entry->is_told = true;
	g_mutex_unlock(&catalog->telling);
	cursor_send_event(cursor, &event);
}

static void cursor_read_records(struct cursor *cursor, struct catalog_entry *entry)
{
	struct batch batch;
	struct bytes note;
	struct held *held;

	cursor->span = entry->span;
	if (entry->outlook) {
		cursor_read_segment(cursor, entry);
		return;
	}
	held = spool_copy(cursor->catalog->spool, entry->batch, &note);
	if (!held)
		return;
	batch = held->batch;
	cursor_pass(&cursor->trial, &batch);
	held_free(held);
}

/* Passes the BEGIN, and says whose turn it is where the part begins. Returns its first entry. */
static unsigned int cursor_begin(struct cursor *cursor)
{
	const struct catalog_dump *dump = cursor->dump;
	const struct event *mark = NULL;
	unsigned int at = dump->first;

	cursor_send_event(cursor, &catalog_entry(cursor->catalog, at++)->event->event);
	for (; cursor->first_seq && at < dump->end; at++) {
		const struct catalog_entry *entry = catalog_entry(cursor->catalog, at);

		if (entry->event ? entry->event->event.kind == EVENT_END
				 : entry->segment.seqs.last >= cursor->first_seq)
			break;
		if (entry->event)
			mark = event_cuts(&entry->event->event) ? NULL : &entry->event->event;
	}
	if (mark) {
		struct event start = *mark;

		start.task_switch.cause = SWITCH_START;
		start.task_switch.resumes = false;
		cursor_send_event(cursor, &start);
	}
	return at;
}

static void cursor_read_dump(struct cursor *cursor)
{
	bool is_past = false;

	for (unsigned int at = cursor_begin(cursor); at < cursor->dump->end; at++) {
		struct catalog_entry *entry = catalog_entry(cursor->catalog, at);

		is_past |= catalog_is_stopped(cursor->catalog, cursor->stage) ||
			   (entry->span && entry->segment.seqs.first >= cursor->end_seq);
		if (entry->event && (!is_past || entry->event->event.kind == EVENT_END))
			cursor_send_event(cursor, &entry->event->event);
		else if (!is_past)
			cursor_read_records(cursor, entry);
		is_past |= entry->span && entry->segment.seqs.last >= cursor->end_seq;
	}
}

bool catalog_has_threads(const struct catalog *catalog)
{
	return catalog->pipeline->options.threads > 1;
}

/* The spool has one reader, and the pipeline one map at a time. */
static unsigned int catalog_readers(const struct catalog *catalog)
{
	if (spool_added(catalog->spool) || catalog->maps->len != 1)
		return 1;
	return MIN(catalog->pipeline->options.threads, MAX_REREADERS);
}

/*
 * On the workers from @rereader on. A window's dumps take turns at @count of them, since each keeps
 * its chunk unpacked. With @reads_ahead the stage gets a thread of its own.
 */
static void catalog_pass(struct catalog *catalog, struct portion portion, unsigned int rereader,
			 unsigned int count, bool reads_ahead)
{
	struct sections sections = portion.sections;
	struct stage *stage = portion.stage;
	struct conveyor *conveyor = reads_ahead ? conveyor_new(passage_take, stage, true) : NULL;
	unsigned int turn = 0;

	for (unsigned int i = 0; i < catalog->preamble->len; i++)
		stage->event(stage, &((struct held *)catalog->preamble->pdata[i])->event);
	for (unsigned int i = 0; i < catalog->dumps->len; i++) {
		const struct catalog_dump *dump = catalog_dump(catalog, i);
		struct cursor cursor = { .catalog = catalog, NULL, stage, conveyor, dump };

		turn = i && dump->window == dump[-1].window ? (turn + 1) % count : 0;
		if (dump->first_section >= sections.end ||
		    dump->first_section + dump->cuts->len < sections.first)
			continue;
		cursor.worker = pipeline_worker(catalog->pipeline, rereader + turn);
		cursor.worker->worker.rereader = rereader + turn;
		if (sections.first > dump->first_section)
			cursor.first_seq = dump_cut(dump, sections.first - dump->first_section - 1);
		cursor.end_seq = dump_cut(dump, sections.end - dump->first_section - 1);
		cursor_read_dump(&cursor);
	}
	g_clear_pointer(&conveyor, conveyor_free);
}

static int catalog_end_reading(struct catalog *catalog)
{
	progress(NULL, 0, 0);
	if (catalog->stage.ledger->status >= 0 && interrupted() && !catalog->was_interrupted)
		ledger_note(catalog->stage.ledger, fail("interrupted before the answer was found"));
	return catalog->stage.ledger->status < 0 ? -1 : 0;
}

struct rereading {
	struct catalog *catalog;
	const struct portion *portions;
	unsigned int count;
	bool reads_ahead;
	atomic_uint taken; /* of those after the first */
};

static void rereading_work(void *context, unsigned int index)
{
	struct rereading *rereading = context;

	for (unsigned int next = index ? ++rereading->taken : 0; next < rereading->count;
	     next = ++rereading->taken)
		catalog_pass(rereading->catalog, rereading->portions[next], index, 1,
			     rereading->reads_ahead);
}

int catalog_read(struct catalog *catalog, const struct portion *portions, unsigned int count)
{
	struct stream *stream = &catalog->pipeline->stream;
	unsigned int needs = stream->needs, readers = MIN(count, catalog_readers(catalog));
	struct rereading rereading = { catalog, portions, count,
				       readers == 1 && catalog_has_threads(catalog) };

	for (unsigned int i = 0; i < readers; i++)
		pipeline_worker(catalog->pipeline, i);
	if (readers > 1 && catalog->map != catalog->maps->pdata[0])
		pipeline_set_map(catalog->pipeline, catalog->map = catalog->maps->pdata[0]);
	stream->needs &= ~NEED_DATA_NAMES;
	threads_run(readers, rereading_work, &rereading);
	stream->needs = needs;
	return catalog_end_reading(catalog);
}

int catalog_deliver(struct catalog *catalog, struct sections sections, struct sink *sink)
{
	struct pipeline *pipeline = catalog->pipeline;
	struct selection selection = { .pools = pipeline->stream.selection->pools };
	struct stream stream = { .needs = sink->needs,
				 .is_short = sections.end - sections.first <= FEW_SECTIONS &&
					     !(sink->needs & NEED_DATA_NAMES),
				 .selection = &selection,
				 .symbols = pipeline->stream.symbols };
	unsigned int needs = pipeline->stream.needs;
	struct chain chain;

	chain_init(&chain, &stream, sink, &pipeline->functions);
	pipeline->stream.needs &= sink->needs | ~NEED_DATA_NAMES;
	catalog_pass(catalog, (struct portion){ sections, chain.first }, 0,
		     catalog_readers(catalog), catalog_has_threads(catalog));
	pipeline->stream.needs = needs;
	catalog_end_reading(catalog);
	chain_finish(&chain);
	if (chain.ledger.status < 0)
		ledger_note(catalog->stage.ledger, -1);
	if (sink->needs & NEED_HEAP)
		g_ptr_array_add(catalog->findings, values_findings(chain.values));
	chain_release(&chain);
	return catalog->stage.ledger->status < 0 ? -1 : 0;
}
