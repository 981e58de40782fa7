// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/replay_columns.h"

#include "formats/recording/code_reader.h"
#include "formats/recording/replay_records.h"

#define CHUNK_DAMAGED "the records of a chunk are damaged"
/* A bookmark takes about a megabyte, and a full chunk gets 16. */
#define BOOKMARK_RECORDS ((uint64_t)512 << 10)

/* How far a chunk has been read */
struct place {
	unsigned int segment;
	struct segment_item left; /* of that */
	uint64_t end_seq;	  /* of its batches so far, or 0 */
	uint64_t records;	  /* of the chunk so far */
};

struct bookmark {
	struct place place;
	struct column_bookmark *columns;
};

struct chunk_excerpt {
	struct excerpt excerpt;
	struct replay_columns *replay;
	uint64_t offset; /* of the chunk */
	struct chunk_parts parts;
	struct chunk_columns columns;
	GArray *segments;
	bool own_map; /* as for excerpt_add_segment() */
};

struct replay_columns {
	struct reader *input; /* a reference, as is the next */
	struct digest_reader *digests;
	struct chunk_content content;
	struct code_reader code;
	struct column_reader *reader;
	struct replay_columns *others[MAX_REREADERS]; /* by worker.rereader from 1 on, or NULL */

	/* The chunk that is unpacked */
	uint64_t offset; /* plus 1, or 0 */
	struct place place;
	bool is_revisited; /* or will be, by a reader that goes backwards; it then gets bookmarks */
	GArray *bookmarks; /* in their order */
	/* The rest are an earlier chunk's, and only lend their memory. */
	unsigned int bookmark_count;
	struct column_request request;
	const char *fault; /* why the rest of it cannot be read, or NULL */
	bool reported;
};

static void bookmark_release(void *bookmark)
{
	g_free(((struct bookmark *)bookmark)->columns);
}

struct replay_columns *replay_columns_new(struct reader *reader, struct digest_reader *digests,
					  uint32_t input)
{
	struct replay_columns *replay = g_atomic_rc_box_new0(struct replay_columns);

	replay->input = reader_ref(reader);
	replay->digests = digest_reader_ref(digests);
	content_init(&replay->content);
	replay->reader = column_reader_new(false);
	replay->bookmarks = g_array_new(false, true, sizeof(struct bookmark));
	g_array_set_clear_func(replay->bookmarks, bookmark_release);
	code_reader_init(&replay->code, &replay->content, input);
	return replay;
}

static void replay_columns_release(void *data)
{
	struct replay_columns *replay = data;

	for (unsigned int i = 0; i < MAX_REREADERS; i++)
		g_clear_pointer(&replay->others[i], replay_columns_free);
	g_array_unref(replay->bookmarks);
	code_reader_release(&replay->code);
	column_reader_free(replay->reader);
	content_release(&replay->content);
	digest_reader_free(replay->digests);
	reader_close(replay->input);
}

/* Its excerpts keep it. */
void replay_columns_free(struct replay_columns *replay)
{
	g_atomic_rc_box_release_full(replay, replay_columns_release);
}

static struct chunk_excerpt *chunk_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct chunk_excerpt, excerpt);
}

static const struct digest *chunk_digest(struct excerpt *excerpt, unsigned int parts)
{
	const struct chunk_excerpt *chunk = chunk_of(excerpt);
	struct replay_columns *replay = chunk->replay;
	struct wire wire = content_unpack_digest(&replay->content, &chunk->parts, &chunk->columns,
						 replay->input);

	return wire.bad ? NULL : digest_reader_take(replay->digests, wire, parts);
}

/* NULL, or why the chunk cannot be read */
static const char *replay_open(struct replay_columns *replay, const struct chunk_excerpt *chunk)
{
	bool has_data = replay->request.addresses || replay->request.eas;
	struct wire columns[COLUMNS] = {};

	if (!content_open(&replay->content, &chunk->parts, &chunk->columns, replay->input))
		return CHUNK_DAMAGED;
	for (unsigned int i = 0; i < (has_data ? COLUMNS : COLUMN_DELTAS); i++) {
		columns[i] = content_unpack(&replay->content, PART_COLUMNS + i);
		if (columns[i].bad)
			return CHUNK_NONSENSE;
	}
	column_reader_reset(replay->reader, columns);
	if (!code_reader_begin(&replay->code, chunk->columns.dictionary, replay->reader) ||
	    (replay->request.names && !code_reader_name_data(&replay->code, replay->reader)))
		return CHUNK_NONSENSE;
	return NULL;
}

static void replay_enter(struct replay_columns *replay, const struct chunk_excerpt *chunk,
			 unsigned int segment)
{
	replay->place =
		(struct place){ segment,
				g_array_index(chunk->segments, struct segment_item, segment),
				.records = replay->place.records };
}

static bool stream_names_data(const struct stream *stream)
{
	return stream->needs & (NEED_ADDR_SYM | NEED_ADDR_TYPE);
}

static void replay_begin(struct replay_columns *replay, const struct chunk_excerpt *chunk,
			 const struct stream *stream)
{
	bool is_counted = chunk->own_map && (chunk->columns.translated || stream->takes_all);
	bool addresses = stream->data_use <= DATA_LINES || !is_counted;

	replay->offset = chunk->offset + 1;
	replay->place.records = 0;
	replay_enter(replay, chunk, 0);
	replay->bookmark_count = 0;
	replay->request = (struct column_request){
		.addresses = addresses,
		.names = addresses && stream_names_data(stream),
		.repeats = !addresses && stream->only_counts,
		.eas = !addresses && stream->data_use == DATA_EFFECTIVE,
	};
	replay->code.needs = stream->needs;
	replay->reader->only_syms = stream->data_use == DATA_LINES && replay->request.names;
	replay->fault = replay_open(replay, chunk);
	replay->reported = false;
}

static void replay_mark(struct replay_columns *replay)
{
	struct bookmark *bookmark;

	if (!replay->is_revisited ||
	    replay->place.records < replay->bookmark_count * BOOKMARK_RECORDS)
		return;
	if (replay->bookmark_count == replay->bookmarks->len)
		g_array_set_size(replay->bookmarks, replay->bookmark_count + 1);
	bookmark = &g_array_index(replay->bookmarks, struct bookmark, replay->bookmark_count++);
	*bookmark = (struct bookmark){ replay->place,
				       column_reader_mark(replay->reader, bookmark->columns) };
}

/*
 * Goes through the rest of the segment. @worker gets its batches from the one that may have
 * @first_seq. Returns false if that wants no more.
 */
static bool replay_segment(struct replay_columns *replay, uint64_t first_seq, struct worker *worker)
{
	struct place *place = &replay->place;
	struct segment_item *left = &place->left;
	struct column_request request = replay->request;

	request.cycles = left->timed;
	request.names &= left->named && worker && stream_names_data(worker->stream);
	request.wanted_seq = first_seq;
	while (left->visits && !replay->fault) {
		struct traced traced;

		if (request.wanted_seq)
			replay_mark(replay);
		request.visits = left->visits;
		traced = column_reader_take(replay->reader, request);
		if (replay->reader->bad || traced.visits.records > left->records)
			break;
		left->visits -= replay->reader->taken;
		left->records -= traced.visits.records;
		place->records += traced.visits.records;
		place->end_seq = MAX(place->end_seq, visits_end(&traced.visits));
		if (!worker || place->end_seq <= first_seq)
			continue;
		request.wanted_seq = 0;
		traced.dictionary = &replay->code.dictionary;
		traced.named = left->named;
		traced.untranslated = request.addresses || left->visits ? 0 : left->untranslated;
		if (worker_deliver(worker, &traced))
			return false;
		if (traced.dictionary->bad)
			replay->fault = CHUNK_NONSENSE;
	}
	if (left->visits || left->records)
		replay->fault = replay->fault ?: CHUNK_NONSENSE;
	return true;
}

static bool place_precedes(const struct place *place, unsigned int segment, uint64_t seq)
{
	return place->segment < segment || (place->segment == segment && place->end_seq <= seq);
}

/* Goes to the latest place that is known and precedes @seq of @segment. False if there is none. */
static bool replay_seek(struct replay_columns *replay, unsigned int segment, uint64_t seq)
{
	bool precedes = place_precedes(&replay->place, segment, seq);

	for (unsigned int i = replay->bookmark_count; i-- && !replay->fault;) {
		const struct bookmark *bookmark =
			&g_array_index(replay->bookmarks, struct bookmark, i);

		if (precedes && bookmark->place.records <= replay->place.records)
			break;
		if (!place_precedes(&bookmark->place, segment, seq))
			continue;
		replay->place = bookmark->place;
		column_reader_return(replay->reader, bookmark->columns);
		return true;
	}
	return precedes;
}

static struct replay_columns *replay_for(struct replay_columns *replay, const struct worker *worker)
{
	struct replay_columns **own = &replay->others[worker->rereader];

	if (!worker->rereader)
		return replay;
	return *own = *own
			      ?: replay_columns_new(replay->input, replay->digests,
						    replay->code.input);
}

/* A slot's last address may be in any segment before, so those are gone through too. */
static void chunk_read(struct excerpt *excerpt, unsigned int segment, uint64_t first_seq,
		       struct worker *worker)
{
	const struct chunk_excerpt *chunk = chunk_of(excerpt);
	struct replay_columns *replay = replay_for(chunk->replay, worker);
	bool is_open = replay->offset == chunk->offset + 1 &&
		       !(worker->stream->needs & ~replay->code.needs);
	struct damage damage = { .offset = chunk->offset };

	if (!is_open || !replay_seek(replay, segment, first_seq)) {
		replay_begin(replay, chunk, worker->stream);
		replay->is_revisited = is_open || worker->stream->needs & NEED_CATALOG;
	}
	while (replay->place.segment < segment) {
		replay_segment(replay, UINT64_MAX, NULL);
		replay_enter(replay, chunk, replay->place.segment + 1);
	}
	if (!replay_segment(replay, first_seq, worker) && replay->code.dictionary.bad)
		replay->offset = 0;
	if (!replay->fault)
		return;
	damage.reason = replay->reported ? NULL : replay->fault;
	damage.size = chunk->parts.offset + chunk->parts.size - chunk->offset;
	replay->reported = true;
	worker_report(worker, &damage, replay->place.left.records);
}

static void chunk_free(struct excerpt *excerpt)
{
	struct chunk_excerpt *chunk = chunk_of(excerpt);

	g_clear_pointer(&chunk->parts.bytes, g_bytes_unref);
	g_array_unref(chunk->segments);
	replay_columns_free(chunk->replay);
	g_free(chunk);
}

struct excerpt *replay_columns_excerpt(struct replay_columns *replay, const struct chunk *chunk,
				       const struct chunk_columns *columns)
{
	struct chunk_excerpt *own = g_new(struct chunk_excerpt, 1);

	*own = (struct chunk_excerpt){ { chunk_digest, chunk_read, chunk_free },
				       g_atomic_rc_box_acquire(replay),
				       chunk->offset,
				       chunk->parts,
				       *columns,
				       g_array_new(false, false, sizeof(struct segment_item)) };
	if (own->parts.bytes)
		g_bytes_ref(own->parts.bytes);
	return &own->excerpt;
}

struct segment excerpt_add_segment(struct excerpt *excerpt, const struct segment_item *item,
				   bool own_map)
{
	struct chunk_excerpt *chunk = chunk_of(excerpt);

	chunk->own_map = own_map;
	g_array_append_vals(chunk->segments, item, 1);
	return (struct segment){ chunk->segments->len - 1, item->records, item->seqs };
}
