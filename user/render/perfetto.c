// SPDX-License-Identifier: GPL-2.0-or-later
/* Chrome's JSON trace events: a track for each thread, or else source, with calls as slices. */
#include "base/counts.h"
#include "base/message.h"
#include "pipeline/frame.h"
#include "render/document.h"
#include "render/export.h"
#include "stream/words.h"

/* The process of the tracks that are no thread's. Linux has no pid or tid from here up. */
#define SOURCES_PID (1U << 22)
/* Perfetto drops what is nested deeper than 512 levels, and an instant takes a level too. */
#define MAX_SLICE_DEPTH 511
/* A slice takes about 130 bytes, and a browser copes with a few hundred megabytes. */
#define MANY_SLICES 2000000
#define COST_DIGITS 20

/* A call that has begun and not yet ended */
struct slice {
	const struct function *function;
	uint64_t begin;
	uint64_t instructions; /* how many the track had run before it */
};

struct track {
	uint32_t pid;
	uint32_t tid;
	const char *name;
	bool in_ns; /* else each step of the axis shows as a microsecond */
	uint64_t clock;
	uint64_t end; /* the time after its last instruction */
	uint64_t next_seq;
	struct frame *top; /* the frame of the innermost open slice */
	uint64_t folded;   /* calls within its deepest slice so far */
	uint64_t instructions;
	GArray *slices;
	unsigned int written; /* so many of those have cost enough to be in the file */
};

struct perfetto {
	struct exporter exporter;
	struct consumer consumer;
	struct out *out;
	struct timeline timeline;
	struct counts numbers; /* of the tracks, by source and thread */
	GArray *tracks;
	GPtrArray *opening;
	uint64_t folded;
	uint64_t min_cost;
	uint64_t slices_by_digits[COST_DIGITS]; /* by the decimal digits of their cost */
};

static struct perfetto *perfetto_of(struct sink *sink)
{
	return container_of(sink, struct perfetto, exporter.sink);
}

/* A track's time never goes back, or its slices would not nest. */
static void track_advance(struct track *track, uint64_t time)
{
	track->clock = MAX(track->clock, time);
}

static struct json event_open(struct out *out, const struct track *track, const char *phase,
			      const char *name)
{
	struct json json = { out };

	out_literal(out, ",\n");
	json_open(&json, NULL, '{');
	json_string(&json, "ph", phase);
	json_number(&json, "pid", track->pid);
	json_number(&json, "tid", track->tid);
	if (track->in_ns)
		out_printf(json_key(&json, "ts"), "%" PRIu64 ".%03" PRIu64, track->clock / 1000,
			   track->clock % 1000);
	else
		json_number(&json, "ts", track->clock);
	json_string(&json, "name", name);
	return json;
}

static void event_close_args(struct json *json)
{
	json_close(json, '}');
	json_close(json, '}');
}

static void track_name(struct out *out, const struct track *track, const char *what,
		       const char *name)
{
	struct json json = event_open(out, track, "M", what);

	json_open(&json, "args", '{');
	json_string(&json, "name", name);
	event_close_args(&json);
}

/* Writes the beginnings of all of the open slices. */
static void track_write_open(struct out *out, struct track *track)
{
	struct track then = *track;

	for (; track->written < track->slices->len; track->written++) {
		const struct slice *slice =
			&g_array_index(track->slices, struct slice, track->written);
		g_autofree char *name = function_words(slice->function, true);
		struct json json;

		then.clock = slice->begin;
		json = event_open(out, &then, "B", name);
		json_close(&json, '}');
	}
}

static void slice_begin(struct perfetto *perfetto, struct track *track, const struct frame *frame)
{
	struct slice slice = { frame->function, track->clock, track->instructions };

	if (frame->function->folds)
		return;
	if (frame->depth >= MAX_SLICE_DEPTH) {
		track->folded++;
		perfetto->folded++;
		return;
	}
	g_array_append_val(track->slices, slice);
	if (!perfetto->min_cost)
		track_write_open(perfetto->out, track);
}

/* Takes the innermost slice off. False if it was too cheap to be in the file. */
static bool track_pop(struct perfetto *perfetto, struct track *track)
{
	unsigned int last = track->slices->len - 1, digits = 0;
	uint64_t cost =
		track->instructions - g_array_index(track->slices, struct slice, last).instructions;
	bool is_kept = cost >= perfetto->min_cost;

	if (is_kept) {
		track_write_open(perfetto->out, track);
		track->written = last;
		while (cost /= 10)
			digits++;
		perfetto->slices_by_digits[digits]++;
	}
	g_array_set_size(track->slices, last);
	return is_kept;
}

static void slice_end(struct perfetto *perfetto, struct track *track, const struct frame *frame)
{
	struct out *out = perfetto->out;
	struct json json;

	if (frame->function->folds || frame->depth >= MAX_SLICE_DEPTH ||
	    !track_pop(perfetto, track))
		return;
	json = event_open(out, track, "E", NULL);
	if (!frame_is_whole(frame) || track->folded) {
		json_open(&json, "args", '{');
		if (!frame_is_whole(frame))
			json_bool(&json, "partial", true);
		json_nonzero(&json, "folded_calls", track->folded);
		json_close(&json, '}');
	}
	json_close(&json, '}');
	track->folded = 0;
}

/* Makes the open slices those of @frame, which may be NULL. New ones begin at @time. */
static void track_move(struct perfetto *perfetto, struct track *track, struct frame *frame,
		       uint64_t time)
{
	struct frame *old = track->top, *new = frame;
	GPtrArray *opening = perfetto->opening;

	while (old != new) {
		if (!new || (old && old->depth >= new->depth)) {
			slice_end(perfetto, track, old);
			old = old->caller;
		} else {
			g_ptr_array_add(opening, new);
			new = new->caller;
		}
	}
	track_advance(track, time);
	while (opening->len)
		slice_begin(perfetto, track, g_ptr_array_steal_index(opening, opening->len - 1));
	frame_ref(frame);
	frame_unref(track->top);
	track->top = frame;
}

/* Each CPU has an idle task, all with the tid 0. Viewers give that id no track. */
static struct track *perfetto_track(struct perfetto *perfetto, const char *source,
				    const struct task *task)
{
	bool is_thread = task && task->tid;
	uint64_t key[] = { is_thread ? 0 : (uintptr_t)source,
			   is_thread ? (uint64_t)task->pid << 32 | task->tid : 0 };
	size_t number = counts_find(&perfetto->numbers, key, 2);
	const char *name = is_thread ? task->comm : source ?: "trace";
	struct track *track;

	if (number == perfetto->tracks->len)
		g_array_append_vals(
			perfetto->tracks,
			&(struct track){ is_thread ? task->pid : SOURCES_PID,
					 is_thread ? task->tid : SOURCES_PID + 1 + number },
			1);
	track = &g_array_index(perfetto->tracks, struct track, number);
	track->slices = track->slices ?: g_array_new(false, false, sizeof(struct slice));
	track->in_ns = perfetto->timeline.axis == AXIS_TIME;
	if (track->name != name) {
		track_name(perfetto->out, track, "thread_name", name);
		if (is_thread && task->tid == task->pid)
			track_name(perfetto->out, track, "process_name", name);
	}
	track->name = name;
	return track;
}

/* A mark, a bus record or a sample, with the fields that it has */
static void perfetto_instant(struct out *out, const struct track *track, const struct batch *batch,
			     const struct record *rec)
{
	static const enum field fields[] = {
		FIELD_SEQ,	 FIELD_PAYLOAD,	     FIELD_TEXT,    FIELD_IP,
		FIELD_SYM,	 FIELD_OP,	     FIELD_TARGET,  FIELD_ADDR,
		FIELD_ADDR_PHYS, FIELD_ADDR_LOGICAL, FIELD_ADDR_LP,
	};
	enum htmtap_type type = rec->site->type;
	g_autofree char *mark = type == HTMTAP_MARK ? mark_words(record_payload(rec)) : NULL;
	const struct code_names *names = rec->names;
	struct json json =
		event_open(out, track, "i", mark ?: names->label ?: names->name ?: type_names[type]);
	uint64_t value;

	json_string(&json, "s", "t");
	json_string(&json, "cat", type_names[type]);
	json_open(&json, "args", '{');
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (field_get(fields[i], batch, rec, &value))
			json_field(&json, NULL, fields[i], value);
	event_close_args(&json);
}

static int perfetto_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct perfetto *perfetto = container_of(consumer, struct perfetto, consumer);
	/* The hypervisor's calls stand on the thread's track too. */
	struct track *track = perfetto_track(perfetto, batch->source, batch->thread);

	timeline_begin_batch(&perfetto->timeline, batch);
	batch_for_each(rec, batch) {
		uint64_t position = timeline_place(&perfetto->timeline, batch, rec.visit, rec.seq);

		if (rec.site->type != HTMTAP_INSN) {
			track_advance(track, position);
			perfetto_instant(perfetto->out, track, batch, &rec);
			continue;
		}
		/* After a hole, a call is only known to have lasted to its last record. */
		track_advance(track, rec.seq == track->next_seq ? position : track->end);
		if (record_frame(batch, &rec) != track->top)
			track_move(perfetto, track, record_frame(batch, &rec), position);
		track->instructions++;
		track->next_seq = rec.seq + 1;
		track->end = position + 1;
	}
	return perfetto->out->status;
}

/* Ends the slices of the tracks whose stacks have ended. */
static void perfetto_cut(struct perfetto *perfetto)
{
	for (unsigned int i = 0; i < perfetto->tracks->len; i++) {
		struct track *track = &g_array_index(perfetto->tracks, struct track, i);

		if (track->top && !frame_is_open(track->top)) {
			track_advance(track, track->end);
			track_move(perfetto, track, NULL, 0);
		}
	}
}

/* The time between windows is missing from every track, and any other gap from one source's. */
static void perfetto_loss(struct perfetto *perfetto, const struct event *event)
{
	bool everywhere = event->kind == EVENT_GAP && event->gap.cause == GAP_BETWEEN_WINDOWS;
	const char *name = event->kind == EVENT_GAP ? "gap" : "damage";
	struct track *track = perfetto_track(perfetto, perfetto->timeline.source, NULL);
	g_autofree char *words = event_words(event);
	struct json json;

	track_advance(track, MAX(track->end,
				 everywhere ? perfetto->timeline.end : perfetto->timeline.now));
	json = event_open(perfetto->out, track, "i", name);
	json_string(&json, "s", everywhere ? "g" : "t");
	json_string(&json, "cat", name);
	json_open(&json, "args", '{');
	json_string(&json, "what", words);
	event_close_args(&json);
}

static int perfetto_event(struct sink *sink, const struct event *event)
{
	struct perfetto *perfetto = perfetto_of(sink);

	timeline_event(&perfetto->timeline, event);
	if (event_cuts(event))
		perfetto_cut(perfetto);
	if (event->kind == EVENT_GAP || event->kind == EVENT_DAMAGE)
		perfetto_loss(perfetto, event);
	return perfetto->out->status;
}

/* Names the least power of ten that leaves few enough slices. */
static void perfetto_warn_of_size(const struct perfetto *perfetto)
{
	uint64_t all = 0, left, cost = 1;

	for (unsigned int i = 0; i < COST_DIGITS; i++)
		all += perfetto->slices_by_digits[i];
	if (all <= MANY_SLICES)
		return;
	left = all;
	for (unsigned int i = 0; left > MANY_SLICES / 2 && i < COST_DIGITS - 1; i++, cost *= 10)
		left -= perfetto->slices_by_digits[i];
	note("%" PRIu64 " slices are more than a browser can open; --min-cost %" PRIu64
	     " leaves %" PRIu64,
	     all, cost, left);
}

static int perfetto_finish(struct sink *sink, const struct summary *summary)
{
	struct perfetto *perfetto = perfetto_of(sink);
	g_autofree char *title =
		g_strconcat("htmtap: ", perfetto->timeline.axis == AXIS_TIME ? "" : "1 us is 1 of ",
			    timeline_label(&perfetto->timeline), NULL);

	perfetto_cut(perfetto);
	track_name(perfetto->out, &(struct track){ SOURCES_PID, SOURCES_PID }, "process_name",
		   title);
	out_literal(perfetto->out, "\n]}\n");
	if (timeline_finish(&perfetto->timeline))
		return -1;
	perfetto_warn_of_size(perfetto);
	if (perfetto->folded)
		note("%" PRIu64 " calls lay deeper than the %d levels that Perfetto shows, "
		     "and are folded into the deepest slice",
		     perfetto->folded, MAX_SLICE_DEPTH);
	return out_flush(perfetto->out);
}

static void perfetto_free(struct exporter *exporter)
{
	struct perfetto *perfetto = perfetto_of(&exporter->sink);

	timeline_release(&perfetto->timeline);
	counts_release(&perfetto->numbers);
	g_array_unref(perfetto->tracks);
	g_ptr_array_unref(perfetto->opening);
	g_free(perfetto);
}

static void track_clear(void *track)
{
	g_array_unref(((struct track *)track)->slices);
}

struct exporter *perfetto_new(struct out *out, enum axis axis, uint64_t min_cost)
{
	struct perfetto *perfetto = g_new0(struct perfetto, 1);
	struct json json = { out };

	perfetto->exporter = (struct exporter){
		{ .event = perfetto_event, .finish = perfetto_finish },
		perfetto_free,
	};
	perfetto->consumer = (struct consumer){ NEED_SYM | NEED_FRAMES | axis_needs(axis),
						.batch = perfetto_batch };
	sink_add(&perfetto->exporter.sink, &perfetto->consumer);
	perfetto->out = out;
	timeline_init(&perfetto->timeline, axis);
	counts_init(&perfetto->numbers, 2, 0);
	perfetto->tracks = g_array_new(false, false, sizeof(struct track));
	g_array_set_clear_func(perfetto->tracks, track_clear);
	perfetto->min_cost = min_cost;
	perfetto->opening = g_ptr_array_new();
	json_open(&json, NULL, '{');
	json_open(&json, "traceEvents", '[');
	/* Write a first event now, so that each later one can begin with a comma. */
	json_open(&json, NULL, '{');
	json_string(&json, "ph", "M");
	json_number(&json, "pid", SOURCES_PID);
	json_string(&json, "name", "process_sort_index");
	json_open(&json, "args", '{');
	json_number(&json, "sort_index", 0);
	event_close_args(&json);
	return &perfetto->exporter;
}
