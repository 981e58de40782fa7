// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a recording's chunks and their items, and says what is missing between them. */
#include <endian.h>

#include "base/interrupt.h"
#include "base/threads.h"
#include "formats/recording/chunk.h"
#include "formats/recording/recording.h"
#include "formats/recording/replay.h"
#include "formats/recording/replay_columns.h"
#include "formats/recording/replay_records.h"

/* A file has a chunk for about so many bytes, or more. A loop takes far fewer for its records. */
#define BYTES_PER_WORKER ((uint64_t)64 * 1024)
#define RECORDS_PER_WORKER ((uint64_t)8 << 20)

struct recording {
	struct pieces pieces;
	struct reader *reader;
	struct replay *replay;
	struct replay_progress progress;
	struct digest_reader *digests;
	uint32_t input;	    /* as in struct code_reader */
	uint64_t whole_end; /* of the last whole chunk */
	bool failed;
};

struct job {
	int status; /* of taking it */
	struct chunk chunk;
	struct replay_records records;
	struct replay_columns *columns; /* NULL until a chunk has any */
	struct excerpt *excerpt;	/* of the chunk that is being joined, or NULL */
};

static struct recording *recording_of(struct pieces *pieces)
{
	return container_of(pieces, struct recording, pieces);
}

/* NULL if the chunk is one to read, else why not. */
static const char *chunk_open(const struct replay *replay, struct wire *items,
			      struct context *context)
{
	struct wire body;

	memset(context, 0, sizeof(*context));
	if (item_next(items, &body) != ITEM_CONTEXT)
		return "a chunk makes no sense";
	item_context(&body, context);
	if (body.bad || context->chunks == UINT64_MAX)
		return "a chunk makes no sense";
	if (replay->seen.chunks && context->recording != replay->seen.recording)
		return "a chunk of another recording; give each recording a file of its own";
	return context->chunks < replay->seen.chunks ? "a chunk is out of its place" : NULL;
}

/* Takes the rest of a row of record items out of @items, and has all of it decoded later. */
static int job_defer_records(struct job *job, struct stream *stream, struct wire *items,
			     const uint8_t *start)
{
	struct wire rest = *items, body;

	while (item_next(&rest, &body) == ITEM_RECORDS)
		*items = rest;
	return stream_defer(stream, replay_records_deliver, &job->records,
			    (struct bytes){ start, items->at - start, job->chunk.offset });
}

static void job_open_excerpt(struct job *job, struct recording *recording, struct wire *body)
{
	struct chunk_columns columns = {};

	item_columns(body, &columns);
	body->bad |= job->excerpt != NULL;
	if (body->bad)
		return;
	job->columns = job->columns
			       ?: replay_columns_new(recording->reader, recording->digests,
						     recording->input);
	job->excerpt = replay_columns_excerpt(job->columns, &job->chunk, &columns);
	stream_open_excerpt(recording->replay->stream, job->excerpt);
}

static int job_add_segment(struct job *job, const struct replay *replay, struct wire *body)
{
	struct segment_item segment = {};

	item_segment(body, &segment);
	body->bad |= !job->excerpt;
	if (body->bad)
		return 0;
	replay_records_pass(&job->records, segment.records);
	return stream_segment(
		replay->stream,
		excerpt_add_segment(job->excerpt, &segment, replay->has_map && !replay->map_lost));
}

static int job_read_items(struct job *job, struct recording *recording, struct wire *items)
{
	struct replay *replay = recording->replay;
	struct wire body = {};
	int status = 0;

	while (!status && !body.bad && items->at < items->end && !interrupted()) {
		const uint8_t *start = items->at;
		unsigned int kind = item_next(items, &body);

		if ((kind == ITEM_RECORDS || kind == ITEM_SEGMENT) &&
		    (!replay->seen.in_window || replay->seen.begin.span.raw))
			body.bad = true;
		else if (kind == ITEM_RECORDS)
			status = job_defer_records(job, replay->stream, items, start);
		else if (kind == ITEM_COLUMNS)
			job_open_excerpt(job, recording, &body);
		else if (kind == ITEM_SEGMENT)
			status = job_add_segment(job, replay, &body);
		else if (kind)
			status = replay_item(replay, kind, &body);
	}
	if (g_steal_pointer(&job->excerpt))
		stream_close_excerpt(replay->stream);
	if (status || !body.bad)
		return status;
	return replay_damage(replay, job->chunk.offset, 0, CHUNK_NONSENSE);
}

static int job_join(struct pieces *pieces, void *data)
{
	struct recording *recording = recording_of(pieces);
	struct replay *replay = recording->replay;
	struct job *job = data;
	const struct chunk *chunk = &job->chunk;
	struct wire items = { .at = chunk->content, .end = chunk->content + chunk->size };
	uint64_t since = recording->whole_end;
	struct context context;
	const char *refusal;
	int status = 0;

	if (job->status || !chunk->size)
		return job->status;
	recording->whole_end = chunk->end;
	refusal = chunk_open(replay, &items, &context);
	if (refusal)
		return replay_damage(replay, since, chunk->end - since, refusal);
	if (chunk->offset > since || context.chunks > replay->seen.chunks)
		status = replay_damage(replay, since, chunk->offset - since,
				       "a part of the recording is damaged or missing");
	if (status)
		return status;
	replay_records_begin(&job->records, context.records);
	return replay_resume(replay, &context, chunk->offset)
		       ?: job_read_items(job, recording, &items);
}

static void *job_new(struct pieces *pieces)
{
	struct job *job = g_new0(struct job, 1);

	chunk_init(&job->chunk);
	replay_records_init(&job->records, &recording_of(pieces)->progress);
	return job;
}

static void job_free(void *data)
{
	struct job *job = data;

	g_clear_pointer(&job->columns, replay_columns_free);
	replay_records_release(&job->records);
	chunk_release(&job->chunk);
	g_free(job);
}

static bool job_take(struct pieces *pieces, void *data)
{
	struct recording *recording = recording_of(pieces);
	struct job *job = data;

	if (recording->failed)
		return false;
	job->status = chunk_take(&job->chunk, recording->reader, pieces->most <= 1);
	recording->failed = job->status < 0;
	return job->status != STOP;
}

static void job_prepare(struct pieces *pieces, void *data, struct worker *worker, bool alone)
{
	struct job *job = data;

	if (!job->status)
		chunk_unpack(&job->chunk);
}

/* @size bytes at @offset are left over. */
static int recording_read_end(struct replay *replay, uint64_t offset, uint64_t size)
{
	if (interrupted() || (replay->finished && !size))
		return 0;
	return replay_damage(replay, offset, size,
			     replay->finished ? "other data follows the recording"
					      : "the recording breaks off");
}

/* The last chunk says how many dumps and records there are, unless the file was cut. */
static void recording_survey(struct recording *recording, struct stream *stream)
{
	struct context context = {};
	struct wire items, body;
	struct chunk last;

	chunk_init(&last);
	if (chunk_take_last(&last, recording->reader)) {
		items = (struct wire){ last.content, last.content + last.size };
		if (item_next(&items, &body) == ITEM_CONTEXT)
			item_context(&body, &context);
		while (items.at < items.end && !body.bad)
			context.windows += item_next(&items, &body) == ITEM_BEGIN;
		stream->form.one_source = stream->form.one_window = context.windows == 1;
		recording->pieces.most =
			MAX(recording->pieces.most,
			    MIN(context.records / RECORDS_PER_WORKER, MAX_THREADS));
	}
	chunk_release(&last);
}

static int recording_read(struct reader *reader, struct stream *stream)
{
	static uint32_t inputs;
	bool is_file = reader_is_plain_file(reader);
	struct replay *replay = replay_new(reader_name(reader), stream);
	struct recording recording = {
		{ reader_size(reader) / BYTES_PER_WORKER,
		  is_file && chunk_peek_version(reader) >= 3, job_new, job_free, job_take,
		  job_prepare, job_join },
		reader,
		replay,
		.digests = digest_reader_new(),
		.input = __atomic_add_fetch(&inputs, 1, __ATOMIC_RELAXED),
		.whole_end = reader_offset(reader),
	};
	int status;

	if (is_file && !reader_make_seekable(reader))
		recording_survey(&recording, stream);
	status = stream_read(stream, &recording.pieces);
	digest_reader_free(recording.digests);
	stream_account(stream, 0, replay_progress_lost(&recording.progress));
	if (!status)
		status = recording_read_end(replay, recording.whole_end,
					    reader_offset(reader) - recording.whole_end);
	if (replay_abandon_window(replay, status || interrupted()) < 0)
		status = -1;
	replay_free(replay);
	return status;
}

const struct input_format input_recording = {
	.name = "recording",
	.probe = chunk_probe,
	.read = recording_read,
};
