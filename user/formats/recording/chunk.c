// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/chunk.h"

#include <endian.h>
#include <zlib.h>

#include "base/message.h"

#define CHUNK_MAGIC "\x89HTMTAP\n"
#define CHUNK_MAGIC_SIZE 8
#define ZSTD_CHECKSUM_BIT 0x04 /* in the byte that follows a frame's magic number */

/* Little-endian. The complements tell damage from a later version, and vouch for the size. */
struct chunk_header {
	char magic[CHUNK_MAGIC_SIZE];
	uint32_t version;
	uint32_t size;
	uint32_t not_version;
	uint32_t not_size;
};

G_STATIC_ASSERT(sizeof(struct chunk_header) == CHUNK_HEADER_SIZE);

/* It follows from version 3 on. */
struct chunk_table {
	uint32_t items_size;
	uint32_t parts_crc;
};

#define MAX_CHUNK_SIZE ((size_t)64 << 20)
#define LAST_CHUNK_SIZE 4096

ssize_t frame_pack(ZSTD_CCtx *zstd, struct out *content, bool checksum, struct out *out)
{
	size_t size = ZSTD_compressBound(out_size(content));
	g_autofree void *frame = NULL;

	if (!out_size(content))
		return 0;
	frame = g_malloc(size);
	/* A live capture is blind meanwhile. Higher levels take twice as long for 5% less. */
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 3);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, checksum);
	size = ZSTD_compress2(zstd, frame, size, content->buffer, out_size(content));
	if (ZSTD_isError(size))
		return fail("cannot compress the recording: %s", ZSTD_getErrorName(size));
	out_bytes(out, frame, size);
	return (ssize_t)size;
}

size_t chunk_write(struct out *out, struct out *items, struct out *parts)
{
	uint32_t size = sizeof(struct chunk_table) + out_size(items) + out_size(parts);
	struct chunk_table table = { htole32(out_size(items)),
				     htole32(crc32(0, (uint8_t *)parts->buffer, out_size(parts))) };
	struct chunk_header header = {
		.version = htole32(RECORDING_VERSION),
		.size = htole32(size),
		.not_version = ~htole32(RECORDING_VERSION),
		.not_size = ~htole32(size),
	};

	memcpy(header.magic, CHUNK_MAGIC, CHUNK_MAGIC_SIZE);
	out_bytes(out, &header, sizeof(header));
	out_bytes(out, &table, sizeof(table));
	out_bytes(out, items->buffer, out_size(items));
	out_bytes(out, parts->buffer, out_size(parts));
	return sizeof(header) + size;
}

static const uint8_t *chunk_find(const uint8_t *data, size_t size)
{
	return memmem(data, size, CHUNK_MAGIC, CHUNK_MAGIC_SIZE);
}

static bool chunk_header_is_whole(const struct chunk_header *header)
{
	return header->version == ~header->not_version && header->size == ~header->not_size;
}

static bool chunk_version_is_known(const struct chunk_header *header)
{
	return le32toh(header->version) >= 1 && le32toh(header->version) <= RECORDING_VERSION;
}

/* If the first magic number is damaged, the complements in its header still show a recording. */
bool chunk_probe(const uint8_t *head, size_t size)
{
	struct chunk_header header = {};

	memcpy(&header, head, MIN(size, sizeof(header)));
	return chunk_find(head, size) ||
	       (chunk_header_is_whole(&header) && chunk_version_is_known(&header));
}

bool chunk_lies_ahead(struct reader *reader)
{
	const uint8_t *data;
	ssize_t size = reader_peek(reader, &data, CHUNK_BOUND(CHUNK_MAX_CONTENT));

	return size > 0 && chunk_find(data, size);
}

/* Leaves the reader at the next magic number, and copies its header. STOP if none is left. */
static int chunk_seek(struct reader *reader, struct chunk_header *header)
{
	for (;;) {
		const uint8_t *data, *found;
		ssize_t size = reader_peek(reader, &data, sizeof(*header));

		if (size < (ssize_t)sizeof(*header))
			return size < 0 || reader_read(reader, NULL, size) < 0 ? -1 : STOP;
		found = chunk_find(data, size);
		if (found == data) {
			memcpy(header, data, sizeof(*header));
			return 0;
		}
		if (reader_read(reader, NULL, found ? found - data : size - CHUNK_MAGIC_SIZE) < 0)
			return -1;
	}
}

void chunk_init(struct chunk *chunk)
{
	*chunk = (struct chunk){ .packed = g_byte_array_new(),
				 .unpacker = ZSTD_createDCtx(),
				 .content = g_malloc(CHUNK_MAX_CONTENT) };
}

void chunk_release(struct chunk *chunk)
{
	g_clear_pointer(&chunk->parts.bytes, g_bytes_unref);
	g_byte_array_unref(chunk->packed);
	ZSTD_freeDCtx(chunk->unpacker);
	g_free(chunk->content);
}

bool frame_has_checksum(const uint8_t *frame, size_t size)
{
	return size > 4 && frame[4] & ZSTD_CHECKSUM_BIT;
}

bool chunk_unpack(struct chunk *chunk)
{
	const GByteArray *packed = chunk->packed;
	size_t size = chunk->size;

	if (!size && frame_has_checksum(packed->data, packed->len))
		size = ZSTD_decompressDCtx(chunk->unpacker, chunk->content, CHUNK_MAX_CONTENT,
					   packed->data, packed->len);
	chunk->size = ZSTD_isError(size) ? 0 : size;
	return chunk->size;
}

bool chunk_parts_read(const struct chunk_parts *parts, const struct reader *reader, size_t size,
		      GByteArray *into)
{
	if (size > parts->size)
		return false;
	g_byte_array_set_size(into, 0);
	if (parts->bytes)
		return g_byte_array_append(into, g_bytes_get_data(parts->bytes, NULL), size);
	g_byte_array_set_size(into, size);
	return reader_read_at(reader, into->data, size, parts->offset) == (ssize_t)size;
}

bool chunk_parts_check(const struct chunk_parts *parts, const struct reader *reader,
		       GByteArray *into)
{
	return chunk_parts_read(parts, reader, parts->size, into) &&
	       crc32(0, into->data, into->len) == parts->crc;
}

/*
 * Sets what @chunk knows from the @size bytes at its offset, all but its items. Returns where those
 * lie in the chunk, or nowhere if it is damaged.
 */
static struct bytes chunk_survey(struct chunk *chunk, const uint8_t *data, size_t size)
{
	struct chunk_table table = {};
	struct chunk_header header;
	struct bytes items;

	memcpy(&header, data, sizeof(header));
	items = (struct bytes){ .size = le32toh(header.size), .offset = sizeof(header) };
	chunk->version = le32toh(header.version);
	chunk->end = chunk->offset + sizeof(header) + items.size;
	chunk->size = 0;
	g_clear_pointer(&chunk->parts.bytes, g_bytes_unref);
	if (chunk->version >= 3 && size >= sizeof(header) + sizeof(table))
		memcpy(&table, data + sizeof(header), sizeof(table));
	if (chunk->version >= 3)
		items = (struct bytes){ .size = le32toh(table.items_size),
					.offset = sizeof(header) + sizeof(table) };
	chunk->parts.offset = chunk->offset + items.offset + items.size;
	chunk->parts.size = chunk->end - chunk->parts.offset;
	chunk->parts.crc = le32toh(table.parts_crc);
	if (items.size <= 4 || items.size > ZSTD_COMPRESSBOUND(CHUNK_MAX_CONTENT) ||
	    chunk->parts.offset > chunk->end || chunk->parts.size > MAX_CHUNK_SIZE)
		items.size = 0;
	return items;
}

static void chunk_set_items(struct chunk *chunk, const uint8_t *data, struct bytes items)
{
	g_byte_array_append(g_byte_array_set_size(chunk->packed, 0), data + items.offset,
			    items.size);
}

/*
 * A chunk whose parts are damaged still has its items. But if it has lost bytes, the next chunk
 * begins inside it, and not at its end. A pipe is not kept waiting for that if the parts are whole.
 */
static bool chunk_has_its_size(const struct chunk *chunk, struct reader *reader)
{
	size_t size = chunk->end - chunk->offset;
	g_autoptr(GByteArray) parts = g_byte_array_new();
	char magic[CHUNK_MAGIC_SIZE] = {};
	const uint8_t *data;

	if (!chunk->parts.bytes) {
		reader_read_at(reader, magic, sizeof(magic), chunk->end);
		if (!memcmp(magic, CHUNK_MAGIC, sizeof(magic)))
			return true;
	}
	return chunk_parts_check(&chunk->parts, reader, parts) ||
	       (chunk->parts.bytes &&
		reader_peek(reader, &data, size + sizeof(magic)) >=
			(ssize_t)(size + sizeof(magic)) &&
		!memcmp(data + size, CHUNK_MAGIC, sizeof(magic)));
}

/* Returns how many bytes the chunk takes in the input, 0 if it is damaged, or -1. */
static ssize_t chunk_copy(struct chunk *chunk, struct reader *reader,
			  const struct chunk_header *header, bool at_once)
{
	size_t size = sizeof(*header) + le32toh(header->size), needed, seen;
	const uint8_t *data;
	struct bytes items;
	ssize_t available;

	if (!chunk_header_is_whole(header))
		return 0;
	if (!chunk_version_is_known(header))
		return fail("%s: the recording's format is version %u, and this htmtap reads "
			    "versions 1 to %u; install a later release",
			    reader_name(reader), le32toh(header->version), RECORDING_VERSION);
	available = reader_peek(reader, &data, sizeof(*header) + sizeof(struct chunk_table));
	if (available < 0)
		return -1;
	items = chunk_survey(chunk, data, available);
	if (!items.size)
		return 0;
	needed = reader_is_plain_file(reader) ? items.offset + items.size : size;
	seen = needed + (at_once ? 0 : CHUNK_MAGIC_SIZE - 1);
	available = reader_peek(reader, &data, seen);
	if (available < (ssize_t)needed)
		return available < 0 ? -1 : 0;
	chunk_set_items(chunk, data, items);
	if (!reader_is_plain_file(reader))
		chunk->parts.bytes =
			g_bytes_new(data + size - chunk->parts.size, chunk->parts.size);

	/* Damaged items may have lost bytes, so that the next chunk begins among them. */
	at_once |= chunk_find(data + 1, MIN(seen, (size_t)available) - 1) != NULL;
	if ((at_once && !chunk_unpack(chunk)) ||
	    (chunk->parts.size && !chunk_has_its_size(chunk, reader)))
		return 0;
	return (ssize_t)size;
}

int chunk_take(struct chunk *chunk, struct reader *reader, bool at_once)
{
	for (ssize_t taken = 0; !taken;) {
		struct chunk_header header;
		int status = chunk_seek(reader, &header);

		if (status)
			return status;
		chunk->offset = reader_offset(reader);
		taken = chunk_copy(chunk, reader, &header, at_once);
		if (taken < 0 || reader_read(reader, NULL, taken ?: CHUNK_MAGIC_SIZE) < 0)
			return -1;
	}
	return 0;
}

unsigned int chunk_peek_version(struct reader *reader)
{
	struct chunk_header header;
	const uint8_t *data;

	if (reader_peek(reader, &data, sizeof(header)) < (ssize_t)sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	return chunk_header_is_whole(&header) ? le32toh(header.version) : 0;
}

bool chunk_take_last(struct chunk *chunk, const struct reader *reader)
{
	uint64_t offset = reader_size(reader) - MIN(reader_size(reader), LAST_CHUNK_SIZE);
	uint8_t tail[LAST_CHUNK_SIZE];
	ssize_t size = reader_read_at(reader, tail, sizeof(tail), offset);

	for (ssize_t at = size - CHUNK_HEADER_SIZE; at >= 0; at--) {
		struct bytes items;

		if (memcmp(tail + at, CHUNK_MAGIC, CHUNK_MAGIC_SIZE) != 0)
			continue;
		chunk->offset = offset + at;
		items = chunk_survey(chunk, tail + at, size - at);
		if (!items.size || chunk->end != offset + size)
			return false;
		chunk_set_items(chunk, tail + at, items);
		return chunk_unpack(chunk);
	}
	return false;
}
