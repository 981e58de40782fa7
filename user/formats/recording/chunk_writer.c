// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/chunk_writer.h"

#include "base/message.h"

#define CHUNK_CONTENT ((size_t)12 << 20)
/* Few runs have more accesses, so that many slots are listed without a test. */
#define USUAL_ACCESSES 4

struct chunk_writer {
	const char *path;
	ZSTD_CCtx *zstd;
	struct code_writer *code;
	struct column_writer *columns;
	struct sealed_chunk *chunk;  /* the open one, or NULL */
	struct segment_item segment; /* is added once something else comes */

	/* Of a batch */
	uint32_t places[BATCH_RECORDS];
	uint32_t slots[BATCH_ADDRESSES + USUAL_ACCESSES];
};

void item_append(struct out *items, enum item_kind kind, item_body_fn *body, const void *data)
{
	size_t start = out_size(items);
	struct wire wire;
	uint32_t size;

	out_bytes(items, (uint8_t[ITEM_HEADER_SIZE]){ kind }, ITEM_HEADER_SIZE);
	wire = wire_begin(items);
	body(&wire, data);
	wire_commit(&wire);
	size = htole32(out_size(items) - start - ITEM_HEADER_SIZE);
	memcpy(items->buffer + start + 1, &size, sizeof(size));
}

ssize_t chunk_frame_pack(const char *path, ZSTD_CCtx *zstd, struct out *content, bool checksum,
			 struct out *out)
{
	if (out_size(content) > CHUNK_MAX_CONTENT)
		return fail(
			"%s: names or values too large for a recording, whose chunks hold %zu MiB",
			path, CHUNK_MAX_CONTENT >> 20);
	return frame_pack(zstd, content, checksum, out);
}

void chunk_input_free(struct chunk_input *input)
{
	g_free(input->items);
	compact_free(input->compact);
	g_clear_pointer(&input->build_ids, g_hash_table_unref);
	g_free(input);
}

void sealed_chunk_free(struct sealed_chunk *chunk)
{
	out_free(chunk->items);
	out_free(chunk->frames);
	digest_writer_free(chunk->digest);
	code_table_unref(chunk->table);
	g_free(chunk);
}

struct chunk_writer *chunk_writer_new(const char *path)
{
	struct chunk_writer *writer = g_new0(struct chunk_writer, 1);

	writer->path = path;
	writer->zstd = ZSTD_createCCtx();
	writer->columns = column_writer_new(false);
	writer->code = code_writer_new(writer->columns);
	return writer;
}

void chunk_writer_free(struct chunk_writer *writer)
{
	g_clear_pointer(&writer->chunk, sealed_chunk_free);
	code_writer_free(writer->code);
	column_writer_free(writer->columns);
	ZSTD_freeCCtx(writer->zstd);
	g_free(writer);
}

/* Not the digest */
static struct out *writer_part(const struct chunk_writer *writer, unsigned int part)
{
	if (part == PART_NUMBERS)
		return writer->code->numbers;
	return part < PART_COLUMNS ? writer->code->parts[part]
				   : writer->columns->columns[part - PART_COLUMNS];
}

size_t chunk_writer_content(const struct chunk_writer *writer)
{
	const struct sealed_chunk *chunk = writer->chunk;
	size_t size = chunk ? out_size(chunk->items) : 0;

	if (!chunk || !chunk->records)
		return size;
	for (unsigned int part = PART_STRINGS; part < CHUNK_PARTS; part++)
		size += out_size(writer_part(writer, part));
	/* The next batch may widen the visits. */
	if (column_visit_bytes(&writer->columns->state) == sizeof(uint16_t) &&
	    writer->columns->state.shape_count + BATCH_RECORDS > COLUMN_NARROW_RUNS)
		size += out_size(writer->columns->columns[COLUMN_VISITS]);
	return size + RECORD_BYTES + digest_writer_bound(chunk->digest) +
	       writer->columns->name_bytes;
}

bool chunk_writer_is_full(const struct chunk_writer *writer)
{
	return writer->chunk && (out_size(writer->chunk->items) >= CHUNK_ITEMS ||
				 chunk_writer_content(writer) >= CHUNK_CONTENT ||
				 !code_writer_has_room(writer->code));
}

static void segment_body(struct wire *wire, const void *data)
{
	item_segment(wire, (struct segment_item *)data);
}

static void writer_end_segment(struct chunk_writer *writer)
{
	if (writer->segment.visits)
		item_append(writer->chunk->items, ITEM_SEGMENT, segment_body, &writer->segment);
	writer->segment = (struct segment_item){};
}

static void writer_pack_parts(struct chunk_writer *writer, struct sealed_chunk *chunk)
{
	digest_writer_seal(chunk->digest);
	code_writer_end(writer->code);
	chunk->frames = out_new_memory();
	for (unsigned int part = PART_STRINGS; part < CHUNK_PARTS && !chunk->status; part++) {
		ssize_t size = chunk_frame_pack(writer->path, writer->zstd,
						writer_part(writer, part), false, chunk->frames);

		chunk->status = MIN(size, 0);
		chunk->columns.sizes[part] = size;
	}
	code_writer_reset(writer->code);
	column_writer_reset(writer->columns);
}

static void writer_seal(struct chunk_writer *writer, GQueue *sealed)
{
	writer_end_segment(writer);
	if (writer->chunk->records)
		writer_pack_parts(writer, writer->chunk);
	g_queue_push_tail(sealed, g_steal_pointer(&writer->chunk));
}

static void writer_put_visits(struct chunk_writer *writer, const struct compact *compact)
{
	const struct compact_visit *visits = compact->visits;
	struct htmtap_span seqs = writer->segment.seqs;
	uint32_t *slot = writer->slots;

	for (unsigned int i = 0; i < compact->count; i++)
		writer->places[i] = code_writer_place(writer->code, visits[i].run);
	for (unsigned int i = 0; i < compact->count; i++) {
		uint64_t seq = compact->first_seq + visits[i].seq;
		struct column_shape shape =
			column_writer_put_visit(writer->columns, writer->places[i], seq,
						compact->cycles ? &compact->cycles[i] : NULL);

#pragma GCC unroll 4
		for (unsigned int j = 0; j < USUAL_ACCESSES; j++)
			slot[j] = shape.slot + j;
		for (unsigned int j = USUAL_ACCESSES; j < shape.accesses; j++)
			slot[j] = shape.slot + j;
		slot += shape.accesses;
		seqs.first = MIN(seqs.first, seq);
		seqs.last = MAX(seqs.last, seq + shape.length - 1);
	}
	writer->segment.seqs = seqs;
}

static void writer_put_batch(struct chunk_writer *writer, const struct compact *compact,
			     GHashTable *build_ids)
{
	struct segment_item *segment = &writer->segment;
	struct sealed_chunk *chunk = writer->chunk;

	if (!chunk->records) {
		chunk->table = code_table_ref(compact->table);
		chunk->digest = writer->code->digest = digest_writer_new();
		chunk->columns =
			(struct chunk_columns){ code_table_dictionary(compact->table), true };
	}
	if (segment->named != compact->named || segment->timed != !!compact->cycles)
		writer_end_segment(writer);
	if (!segment->visits)
		*segment = (struct segment_item){ .seqs.first = UINT64_MAX,
						  .named = compact->named,
						  .timed = compact->cycles };
	digest_writer_add_batch(chunk->digest, compact, build_ids);
	writer_put_visits(writer, compact);
	column_writer_put_accesses(writer->columns, &compact->accesses, writer->slots);
	digest_writer_add_visits(chunk->digest, writer->places, compact->count);
	digest_writer_add_accesses(chunk->digest, &compact->accesses, writer->slots);
	chunk->columns.translated &= !compact->untranslated;
	segment->untranslated += compact->untranslated;
	chunk->records += compact->records;
	segment->records += compact->records;
	segment->visits += compact->count;
}

void chunk_writer_add(struct chunk_writer *writer, struct chunk_input *input, GQueue *sealed)
{
	if ((input->items_size || input->compact) && chunk_writer_is_full(writer))
		writer_seal(writer, sealed);
	if (!writer->chunk) {
		writer->chunk = g_new(struct sealed_chunk, 1);
		*writer->chunk = (struct sealed_chunk){ input->opening, out_new_memory() };
	}
	if (input->items_size) {
		writer_end_segment(writer);
		out_bytes(writer->chunk->items, input->items, input->items_size);
	}
	if (input->compact)
		writer_put_batch(writer, input->compact, input->build_ids);
	if (input->ends_chunk)
		writer_seal(writer, sealed);
	chunk_input_free(input);
}
