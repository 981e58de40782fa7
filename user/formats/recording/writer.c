// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/writer.h"

#include "formats/recording/recording_file.h"

/* A compromise: each chunk describes its code anew, and a query or damage costs a whole chunk. */
#define CHUNK_RECORDS ((uint64_t)8 << 20)
/* The first chunks are shorter, so that a short recording too loses only a part to damage. */
#define FIRST_CHUNK_RECORDS ((uint64_t)32 << 10)
#define CHUNK_GROWTH 3
/* With so many sites or runs, the numbers start again at the next chunk. */
#define ENOUGH_NUMBERS (MAX_NUMBERS / 4 * 3)
/* Kept free of --max-size, for a last chunk that ends the window and the recording */
#define CLOSING_SIZE 1024

void writer_init(struct writer *writer, const char *path, uint64_t max_size, uint64_t chunk_records)
{
	*writer = (struct writer){
		.path = path,
		.max_size = max_size,
		.chunk_records = chunk_records ?: CHUNK_RECORDS,
		.context.recording = (uint64_t)g_random_int() << 32 | g_random_int(),
		.queue = chunk_queue_new(path),
		.zstd = ZSTD_createCCtx(),
		.table = code_table_new(0),
		.build_ids = g_hash_table_new(NULL, NULL),
		.items = out_new_memory(),
	};
	digest_numbers_init(&writer->numbers);
}

int writer_close(struct writer *writer)
{
	int status = writer->out ? recording_file_close(g_steal_pointer(&writer->out)) : 0;

	return writer->status ?: status;
}

void writer_free(struct writer *writer)
{
	writer_close(writer);
	chunk_queue_free(writer->queue);
	digest_numbers_release(&writer->numbers);
	code_table_unref(writer->table);
	g_rw_lock_clear(&writer->table_lock);
	g_hash_table_unref(writer->build_ids);
	out_free(writer->items);
	ZSTD_freeCCtx(writer->zstd);
}

struct compact *writer_compact(struct writer *writer, struct compactor *compactor,
			       const struct batch *batch)
{
	struct compact *compact;

	g_rw_lock_reader_lock(&writer->table_lock);
	compact = compact_new(compactor, writer->table, batch);
	g_rw_lock_reader_unlock(&writer->table_lock);
	return compact;
}

static void writer_renew_table(struct writer *writer)
{
	struct code_table *old = writer->table;

	g_rw_lock_writer_lock(&writer->table_lock);
	writer->table = code_table_new(code_table_dictionary(old) + 1);
	g_rw_lock_writer_unlock(&writer->table_lock);
	code_table_unref(old);
}

static void context_body(struct wire *wire, const void *data)
{
	item_context(wire, &((struct chunk_opening *)data)->context);
}

/* It tells no time, and only says who goes on. */
static void task_body(struct wire *wire, const void *data)
{
	const struct chunk_opening *opening = data;
	struct event event = opening->task;

	event.task_switch =
		(struct task_switch){ event.task_switch.task,	  SWITCH_TICK,
				      opening->next_seq,	  0,
				      event.task_switch.switches, event.task_switch.has_switches };
	item_event(wire, ITEM_SWITCH, &event);
}

static void columns_body(struct wire *wire, const void *data)
{
	item_columns(wire, (struct chunk_columns *)data);
}

static void writer_put_opening(const struct writer *writer, struct chunk_opening *opening,
			       struct out *items)
{
	opening->context.chunks = writer->context.chunks;
	item_append(items, ITEM_CONTEXT, context_body, opening);
	if (opening->task.kind == EVENT_SWITCH)
		item_append(items, ITEM_TASK, task_body, opening);
}

static int writer_put_parts(struct writer *writer, struct sealed_chunk *chunk, struct out *items,
			    struct out *frames)
{
	auto_out struct out *digest = out_new_memory();

	digest_writer_put(chunk->digest, &writer->numbers, digest);
	if (chunk_frame_pack(writer->path, writer->zstd, digest, true, frames) < 0)
		return -1;
	chunk->columns.sizes[PART_DIGEST] = out_size(frames);
	out_bytes(frames, chunk->frames->buffer, out_size(chunk->frames));
	item_append(items, ITEM_COLUMNS, columns_body, &chunk->columns);
	return 0;
}

static int writer_write_chunk(struct writer *writer, struct sealed_chunk *chunk)
{
	auto_out struct out *content = out_new_memory();
	auto_out struct out *items = out_new_memory();
	auto_out struct out *parts = out_new_memory();
	size_t size;

	writer_put_opening(writer, &chunk->opening, content);
	if (chunk->status || (chunk->records && writer_put_parts(writer, chunk, content, parts)))
		return -1;
	out_bytes(content, chunk->items->buffer, out_size(chunk->items));
	if (chunk_frame_pack(writer->path, writer->zstd, content, true, items) < 0 ||
	    (!writer->out && !(writer->out = recording_file_open(writer->path))))
		return -1;
	size = chunk_write(writer->out, items, parts);
	if (out_flush(writer->out))
		return writer->out->status;
	writer->size += size;
	writer->records_kept += chunk->records;
	writer->written_at = g_get_monotonic_time();
	writer->context.chunks++;
	return 0;
}

static int writer_write_sealed(struct writer *writer)
{
	struct sealed_chunk *chunk;

	while (!writer->status && (chunk = chunk_queue_take(writer->queue))) {
		writer->status = writer_write_chunk(writer, chunk);
		sealed_chunk_free(chunk);
	}
	return writer->status;
}

/* Before an item or a batch is added */
static void writer_begin_input(struct writer *writer)
{
	if (!out_size(writer->items))
		writer->opening =
			(struct chunk_opening){ writer->context, writer->task, writer->next_seq };
	if (!writer->is_open && writer->max_size) {
		auto_out struct out *opening = out_new_memory();

		writer_put_opening(writer, &writer->opening, opening);
		writer->opening_bytes = out_size(opening);
	}
}

/* Without a batch, the input ends the chunk. */
static void writer_queue_input(struct writer *writer, struct compact *compact)
{
	struct chunk_input *input = g_new(struct chunk_input, 1);
	size_t size = out_size(writer->items);

	*input = (struct chunk_input){
		.opening = writer->opening,
		.items = g_memdup2(writer->items->buffer, size),
		.items_size = size,
		.compact = compact,
		.build_ids = compact ? g_hash_table_ref(writer->build_ids) : NULL,
		.ends_chunk = !compact,
	};
	writer->item_bytes += size;
	out_discard(writer->items);
	chunk_queue_add(writer->queue, input);
}

static uint64_t writer_open_records(const struct writer *writer)
{
	return writer->context.records - writer->records_before;
}

/* Unless it @waits, the workers finish the chunk while the stream goes on. */
static int writer_end_chunk(struct writer *writer, bool waits)
{
	if (writer->status)
		return writer->status;
	if (writer->is_open)
		writer_queue_input(writer, NULL);
	/* Only batches bring a worker by, and a limit needs the file's size. */
	if (waits || !writer_open_records(writer) || writer->max_size)
		chunk_queue_settle(writer->queue);
	writer->is_open = false;
	writer->records_before = writer->context.records;
	writer->item_bytes = 0;
	if (code_table_numbers(writer->table) >= ENOUGH_NUMBERS)
		writer_renew_table(writer);
	return writer_write_sealed(writer);
}

int writer_flush(struct writer *writer)
{
	return writer_end_chunk(writer, true);
}

int writer_end_records(struct writer *writer)
{
	return writer_open_records(writer) ? writer_end_chunk(writer, false) : writer->status;
}

/* Whether the chunk is sure to fit with @more bytes, however badly it compresses */
static bool writer_fits(struct writer *writer, size_t more, size_t spare)
{
	const struct chunk_writer *open;
	size_t content;

	if (!writer->max_size)
		return true;
	open = chunk_queue_settle(writer->queue);
	content = writer->opening_bytes + (open ? chunk_writer_content(open) : 0) +
		  out_size(writer->items);
	return writer->size + CHUNK_BOUND(content + more) + spare <= writer->max_size;
}

/* A chunk writer ends a full chunk by itself, but a limit has to know of that beforehand. */
static bool writer_chunk_is_ripe(struct writer *writer)
{
	const struct chunk_writer *open =
		writer->max_size ? chunk_queue_settle(writer->queue) : NULL;
	uint64_t most = MIN(MAX(CHUNK_GROWTH * writer->records_before, FIRST_CHUNK_RECORDS),
			    writer->chunk_records);

	return writer->item_bytes + out_size(writer->items) >= CHUNK_ITEMS ||
	       writer_open_records(writer) >= most ||
	       code_table_numbers(writer->table) + BATCH_RECORDS > MAX_NUMBERS ||
	       (open && chunk_writer_is_full(open));
}

static int writer_end_ripe_chunk(struct writer *writer)
{
	return writer_chunk_is_ripe(writer) ? writer_end_chunk(writer, false) : writer->status;
}

static void copy_build_id(void *path, void *build_id, void *copy)
{
	g_hash_table_insert(copy, path, build_id);
}

static void writer_see_page(struct writer *writer, const struct page *page)
{
	GHashTable *old = writer->build_ids;

	if (!page->path || g_hash_table_lookup(old, page->path) == page->build_id)
		return;
	writer->build_ids = g_hash_table_new(NULL, NULL);
	g_hash_table_foreach(old, copy_build_id, writer->build_ids);
	g_hash_table_insert(writer->build_ids, (void *)page->path, (void *)page->build_id);
	g_hash_table_unref(old);
}

/* A digest is read with the map and the origin that its first segment has. */
int writer_see_event(struct writer *writer, const struct event *event)
{
	if (event->kind == EVENT_PAGE)
		writer_see_page(writer, &event->page);
	if (event->kind == EVENT_MAP || event->kind == EVENT_ORIGIN)
		return writer_end_records(writer);
	return 0;
}

static bool item_is_closing(enum item_kind kind)
{
	return kind == ITEM_END || kind == ITEM_COMMAND || kind == ITEM_TRIGGERS ||
	       kind == ITEM_TOTALS || kind == ITEM_FINISH;
}

/* Adds the item if it fits. */
static bool writer_try(struct writer *writer, enum item_kind kind, item_body_fn *body,
		       const void *data, size_t spare)
{
	size_t before = out_size(writer->items);

	writer_begin_input(writer);
	item_append(writer->items, kind, body, data);
	if (writer_fits(writer, 0, spare))
		return writer->is_open = true;
	out_commit(writer->items, writer->items->buffer + before);
	return false;
}

int writer_add(struct writer *writer, enum item_kind kind, item_body_fn *body, const void *data)
{
	size_t spare = writer->full ? 0 : CLOSING_SIZE;

	if (writer_end_ripe_chunk(writer))
		return writer->status;
	if (writer->full && !item_is_closing(kind))
		return STOP;
	if (writer_try(writer, kind, body, data, spare) || writer_flush(writer) ||
	    writer_try(writer, kind, body, data, spare))
		return writer->status;
	writer->full = true;
	if (item_is_closing(kind))
		writer_try(writer, kind, body, data, 0);
	return STOP;
}

static size_t name_bytes(const char *name)
{
	return name ? strlen(name) : 0;
}

/* A name may go into the chunk's strings and into its digest, and a file's twice into that. */
static size_t compact_bound(const struct compact *compact)
{
	const struct column_accesses *accesses = &compact->accesses;
	size_t size = 0;

	for (unsigned int i = 0; i < compact->count; i++) {
		const struct written_run *run = compact->visits[i].run;

		for (unsigned int j = 0; j < run->length; j++) {
			const struct written_names *names = run->sites[j]->names;

			size += name_bytes(names->aliases) + name_bytes(names->strings[STRING_DSO]);
			for (enum site_string string = 0; string < SITE_STRINGS; string++)
				size += name_bytes(names->strings[string]);
		}
	}
	for (unsigned int i = 0; i < accesses->count; i++) {
		const struct data_names *names =
			&accesses->names[accesses->tags[i] >> ACCESS_NAME_SHIFT];

		size += name_bytes(names->sym) + name_bytes(names->type);
	}
	return (size_t)compact->records * RECORD_BYTES + 2 * size;
}

static int writer_make_room(struct writer *writer, const struct compact *compact)
{
	size_t bound = writer->max_size ? compact_bound(compact) : 0;

	if (writer_end_ripe_chunk(writer) ||
	    (!writer->full && !writer_fits(writer, bound, CLOSING_SIZE) && writer_flush(writer)))
		return writer->status;
	writer_begin_input(writer);
	writer->full |= !writer_fits(writer, bound, CLOSING_SIZE);
	return writer->full ? STOP : 0;
}

int writer_add_batch(struct writer *writer, struct compact *compact)
{
	const struct compact_visit *last = &compact->visits[compact->count - 1];
	int status = writer_write_sealed(writer) ?: writer_make_room(writer, compact);

	if (status) {
		compact_free(compact);
		return status;
	}
	compact_number(compact, writer->table);
	writer->next_seq = compact->first_seq + last->seq + last->run->length;
	writer->context.records += compact->records;
	writer->is_open = true;
	writer_queue_input(writer, compact);
	return 0;
}

unsigned int writer_most_records(const struct writer *writer)
{
	uint64_t room = writer->max_size - MIN(writer->max_size, writer->size + CLOSING_SIZE);

	return writer->max_size ? CLAMP(room / 16 / RECORD_BYTES, 1, BATCH_RECORDS) : 0;
}
