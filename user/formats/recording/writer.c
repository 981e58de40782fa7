// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/writer.h"

#include "base/message.h"
#include "formats/recording/recording_file.h"

/* A compromise: each chunk describes its code anew, and a query or damage costs a whole chunk. */
#define CHUNK_RECORDS ((uint64_t)8 << 20)
/* The first chunks are shorter, so that a short recording too loses only a part to damage. */
#define FIRST_CHUNK_RECORDS ((uint64_t)32 << 10)
#define CHUNK_GROWTH 3
#define CHUNK_ITEMS ((size_t)4 << 20)
#define CHUNK_CONTENT ((size_t)12 << 20)
/* Kept free of --max-size, for a last chunk that ends the window and the recording */
#define CLOSING_SIZE 1024
/* No record adds more to a chunk, but for its strings. */
#define RECORD_BYTES 512

void writer_init(struct writer *writer, const char *path, uint64_t max_size, uint64_t chunk_records)
{
	*writer = (struct writer){
		.path = path,
		.max_size = max_size ?: UINT64_MAX,
		.chunk_records = chunk_records ?: CHUNK_RECORDS,
		.context.recording = (uint64_t)g_random_int() << 32 | g_random_int(),
		.zstd = ZSTD_createCCtx(),
		.opening = out_new_memory(),
		.items = out_new_memory(),
		.translated = true,
		.digest = digest_writer_new(),
		.columns = column_writer_new(false),
	};
	writer->code = code_writer_new(writer->columns, writer->digest);
}

int writer_close(struct writer *writer)
{
	int status = writer->out ? recording_file_close(g_steal_pointer(&writer->out)) : 0;

	return writer->status ?: status;
}

void writer_free(struct writer *writer)
{
	writer_close(writer);
	code_writer_free(writer->code);
	column_writer_free(writer->columns);
	digest_writer_free(writer->digest);
	out_free(writer->items);
	out_free(writer->opening);
	ZSTD_freeCCtx(writer->zstd);
}

static void writer_item(struct writer *writer, struct out *out, enum item_kind kind,
			item_body_fn *body, const void *data)
{
	size_t start = out_size(out);
	uint32_t size;

	out_bytes(out, (uint8_t[ITEM_HEADER_SIZE]){ kind }, ITEM_HEADER_SIZE);
	writer->wire = wire_begin(out);
	body(writer, data);
	wire_commit(&writer->wire);
	size = htole32(out_size(out) - start - ITEM_HEADER_SIZE);
	memcpy(out->buffer + start + 1, &size, sizeof(size));
}

static void context_body(struct writer *writer, const void *data)
{
	item_context(&writer->wire, &writer->context);
}

/* It tells no time, and only says who goes on. */
static void task_body(struct writer *writer, const void *data)
{
	struct event event = writer->task;

	event.task_switch =
		(struct task_switch){ event.task_switch.task,	  SWITCH_TICK,
				      writer->next_seq,		  0,
				      event.task_switch.switches, event.task_switch.has_switches };
	item_event(&writer->wire, ITEM_SWITCH, &event);
}

static void columns_body(struct writer *writer, const void *data)
{
	item_columns(&writer->wire, (struct chunk_columns *)data);
}

static void segment_body(struct writer *writer, const void *data)
{
	item_segment(&writer->wire, &writer->segment);
}

static void writer_open_chunk(struct writer *writer)
{
	if (out_size(writer->opening))
		return;
	writer_item(writer, writer->opening, ITEM_CONTEXT, context_body, NULL);
	if (writer->task.kind == EVENT_SWITCH)
		writer_item(writer, writer->opening, ITEM_TASK, task_body, NULL);
}

static void writer_end_segment(struct writer *writer)
{
	if (writer->segment.visits)
		writer_item(writer, writer->items, ITEM_SEGMENT, segment_body, NULL);
	writer->segment = (struct segment_item){};
}

static bool writer_has_records(const struct writer *writer)
{
	return writer->context.records > writer->records_kept;
}

/* Not the digest, which is made at the chunk's end */
static struct out *writer_part(const struct writer *writer, unsigned int part)
{
	return part < PART_COLUMNS ? writer->code->parts[part]
				   : writer->columns->columns[part - PART_COLUMNS];
}

static int writer_refuse_size(const struct writer *writer)
{
	return fail("%s: names or values too large for a recording, whose chunks hold %zu MiB",
		    writer->path, CHUNK_MAX_CONTENT >> 20);
}

static ssize_t writer_pack(struct writer *writer, struct out *content, bool checksum,
			   struct out *out)
{
	if (out_size(content) > CHUNK_MAX_CONTENT)
		return writer_refuse_size(writer);
	return frame_pack(writer->zstd, content, checksum, out);
}

static int writer_pack_parts(struct writer *writer, struct out *frames)
{
	struct chunk_columns columns = { writer->code->dictionary, writer->translated };
	auto_out struct out *digest = out_new_memory();

	digest_writer_end(writer->digest, digest);
	code_writer_end(writer->code);
	for (unsigned int part = 0; part < CHUNK_PARTS; part++) {
		ssize_t size = part == PART_DIGEST ? writer_pack(writer, digest, true, frames)
						   : writer_pack(writer, writer_part(writer, part),
								 false, frames);

		if (size < 0)
			return -1;
		columns.sizes[part] = size;
	}
	writer_item(writer, writer->opening, ITEM_COLUMNS, columns_body, &columns);
	code_writer_reset(writer->code);
	column_writer_reset(writer->columns);
	writer->translated = true;
	return 0;
}

static int writer_write_chunk(struct writer *writer)
{
	auto_out struct out *items = out_new_memory();
	auto_out struct out *parts = out_new_memory();
	size_t size;

	writer_end_segment(writer);
	if (writer_has_records(writer) && writer_pack_parts(writer, parts))
		return -1;
	out_bytes(writer->opening, writer->items->buffer, out_size(writer->items));
	if (writer_pack(writer, writer->opening, true, items) < 0 ||
	    (!writer->out && !(writer->out = recording_file_open(writer->path))))
		return -1;
	out_discard(writer->opening);
	out_discard(writer->items);
	size = chunk_write(writer->out, items, parts);
	if (out_flush(writer->out))
		return writer->out->status;
	writer->size += size;
	writer->records_kept = writer->context.records;
	writer->context.chunks++;
	return 0;
}

int writer_flush(struct writer *writer)
{
	if (!writer->status && (out_size(writer->items) || writer_has_records(writer)))
		writer->status = writer_write_chunk(writer);
	return writer->status;
}

int writer_end_records(struct writer *writer)
{
	return writer_has_records(writer) ? writer_flush(writer) : writer->status;
}

/* No less than the chunk's content, once it has ended */
static size_t writer_content(const struct writer *writer)
{
	size_t size = out_size(writer->opening) + out_size(writer->items);

	if (!writer_has_records(writer))
		return size;
	for (unsigned int part = PART_STRINGS; part < CHUNK_PARTS; part++)
		size += out_size(writer_part(writer, part));
	return size + RECORD_BYTES + digest_writer_bound(writer->digest) +
	       writer->columns->name_bytes;
}

/* Whether the chunk is sure to fit with @more bytes, however badly it compresses */
static bool writer_fits(const struct writer *writer, size_t more, size_t spare)
{
	return writer->size + CHUNK_BOUND(writer_content(writer) + more) + spare <=
	       writer->max_size;
}

static bool writer_chunk_is_ripe(const struct writer *writer)
{
	uint64_t most = MIN(MAX(CHUNK_GROWTH * writer->records_kept, FIRST_CHUNK_RECORDS),
			    writer->chunk_records);

	return out_size(writer->items) >= CHUNK_ITEMS || writer_content(writer) >= CHUNK_CONTENT ||
	       writer->context.records - writer->records_kept >= most ||
	       !code_writer_has_room(writer->code);
}

/* A digest is read with the map and the origin that its first segment has. */
int writer_see_event(struct writer *writer, const struct event *event)
{
	if (event->kind == EVENT_PAGE)
		digest_writer_see_page(writer->digest, &event->page);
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
	size_t before;

	writer_open_chunk(writer);
	writer_end_segment(writer);
	before = out_size(writer->items);
	writer_item(writer, writer->items, kind, body, data);
	if (writer_fits(writer, 0, spare))
		return true;
	out_commit(writer->items, writer->items->buffer + before);
	return false;
}

int writer_add(struct writer *writer, enum item_kind kind, item_body_fn *body, const void *data)
{
	size_t spare = writer->full ? 0 : CLOSING_SIZE;

	if (writer->status || (writer_chunk_is_ripe(writer) && writer_flush(writer)))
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

/* A name may go into the chunk's strings and into its digest. */
static size_t batch_bound(const struct batch *batch)
{
	size_t size = (size_t)batch->selected * RECORD_BYTES;

	batch_for_each(rec, batch) {
		const struct code_names *names = rec.names;
		const char *strings[] = { names->aliases ?: names->sym,
					  names->dso,
					  names->dso,
					  names->srcline,
					  names->srcfile,
					  names->inlined,
					  names->label,
					  names->target_sym,
					  rec.data->sym,
					  rec.data->type };

		for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
			size += strings[i] ? 2 * strlen(strings[i]) : 0;
	}
	return size;
}

static int writer_make_room(struct writer *writer, const struct batch *batch)
{
	size_t bound = writer->max_size == UINT64_MAX ? 0 : batch_bound(batch);

	if (writer->status || (writer_chunk_is_ripe(writer) && writer_flush(writer)))
		return writer->status;
	if (!writer->full && !writer_fits(writer, bound, CLOSING_SIZE) && writer_flush(writer))
		return writer->status;
	writer_open_chunk(writer);
	writer->full |= !writer_fits(writer, bound, CLOSING_SIZE);
	return writer->full ? STOP : 0;
}

/* Adds the records of @visit that @run has, from its site @first on. */
HTMTAP_INLINE void writer_put(struct writer *writer, const struct batch *batch,
			      const struct visit *visit, unsigned int first,
			      struct written_run *run)
{
	unsigned int data = visit->data + (first ? visit->run->first_access[first] : 0);
	struct segment_item *segment = &writer->segment;
	uint64_t seq = visit_seq(batch, visit) + first;

	column_writer_put(writer->columns, code_writer_place(writer->code, run), seq,
			  batch->cycles ? &batch->cycles[visit - batch->visits] : NULL,
			  batch->addresses + data, batch->data ? batch->data + data : NULL);
	if (run->accesses)
		digest_writer_add_accesses(writer->digest, &run->digest, visit->run->sites[first],
					   batch, data, run->accesses);
	writer->next_seq = seq + run->length;
	segment->seqs.first = MIN(segment->seqs.first, seq);
	segment->seqs.last = MAX(segment->seqs.last, writer->next_seq - 1);
	segment->visits++;
}

/* What is not selected stays out of the file, so each row of selected records is a run. */
static void writer_put_rows(struct writer *writer, struct code_memo *memo,
			    const struct batch *batch, const struct visit *visit)
{
	for (uint64_t left = visit->mask; left;) {
		unsigned int first = __builtin_ctzll(left),
			     length = __builtin_ctzll(~(left >> first));

		writer_put(writer, batch, visit, first,
			   code_writer_find(writer->code, memo, visit->run, first, length));
		left &= UINT64_MAX << (first + length);
	}
}

static unsigned int batch_count_untranslated_data(const struct batch *batch)
{
	unsigned int count = 0;

	batch_walk(rec, batch, WALK_WITH_DATA)
		count += !htmtap_untranslated(&rec.site->ip) &&
			 (htmtap_untranslated(rec.addr) || htmtap_untranslated(record_addr2(&rec)));
	return count;
}

int writer_add_batch(struct writer *writer, struct code_memo *memo, const struct batch *batch)
{
	struct segment_item *segment = &writer->segment;
	int status = writer_make_room(writer, batch);

	if (status)
		return status;
	if (segment->named != batch->named || segment->timed != !!batch->cycles)
		writer_end_segment(writer);
	if (!segment->visits)
		*segment = (struct segment_item){ .seqs.first = UINT64_MAX,
						  .named = batch->named,
						  .timed = batch->cycles };
	code_memo_enter(memo, writer->code, batch);
	digest_writer_add_batch(writer->digest, batch);
	batch_for_each_visit(visit, batch) {
		struct written_run *run = code_memo_has(memo, visit);

		if (htmtap_likely(run))
			writer_put(writer, batch, visit, 0, run);
		else
			writer_put_rows(writer, memo, batch, visit);
	}
	if (batch->untranslated)
		segment->untranslated += batch_count_untranslated_data(batch);
	writer->translated &= !segment->untranslated;
	segment->records += batch->selected;
	writer->context.records += batch->selected;
	return 0;
}

unsigned int writer_most_records(const struct writer *writer)
{
	uint64_t room = writer->max_size - MIN(writer->max_size, writer->size + CLOSING_SIZE);

	return writer->max_size == UINT64_MAX ? 0
					      : CLAMP(room / 16 / RECORD_BYTES, 1, BATCH_RECORDS);
}
