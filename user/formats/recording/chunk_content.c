// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/chunk_content.h"

#include "base/memory.h"

void content_init(struct chunk_content *content)
{
	*content = (struct chunk_content){ ZSTD_createDCtx(), g_byte_array_new() };
	for (unsigned int i = 0; i < CHUNK_PARTS; i++)
		content->parts[i] =
			(struct unpacked_part){ g_malloc0(COLUMN_SLACK), .capacity = COLUMN_SLACK };
}

void content_release(struct chunk_content *content)
{
	for (unsigned int i = 0; i < CHUNK_PARTS; i++)
		g_free(content->parts[i].bytes);
	g_byte_array_unref(content->packed);
	ZSTD_freeDCtx(content->zstd);
}

bool content_open(struct chunk_content *content, const struct chunk_parts *parts,
		  const struct chunk_columns *columns, const struct reader *reader)
{
	size_t end = 0;

	for (unsigned int i = 0; i < CHUNK_PARTS; i++)
		content->ends[i] = end += columns->sizes[i];
	return parts->size && chunk_parts_check(parts, reader, content->packed);
}

/* With @size 0 the part is empty. */
static struct wire content_take(struct chunk_content *content, enum chunk_part part,
				const uint8_t *frame, size_t size)
{
	unsigned long long wanted = size ? ZSTD_getFrameContentSize(frame, size) : 0;
	struct unpacked_part *own = &content->parts[part];

	own->size = 0;
	if (wanted > CHUNK_MAX_CONTENT)
		return (struct wire){ .bad = true };
	if (wanted + COLUMN_SLACK > own->capacity) {
		own->capacity = 2 * wanted + COLUMN_SLACK;
		g_free(own->bytes);
		own->bytes = table_malloc0(own->capacity);
	}
	if (size && ZSTD_decompressDCtx(content->zstd, own->bytes, wanted, frame, size) != wanted)
		return (struct wire){ .bad = true };
	own->size = wanted;
	return content_wire(content, part);
}

struct wire content_unpack(struct chunk_content *content, enum chunk_part part)
{
	size_t start = part ? content->ends[part - 1] : 0;

	if (content->ends[CHUNK_PARTS - 1] > content->packed->len)
		return (struct wire){ .bad = true };
	return content_take(content, part, content->packed->data + start,
			    content->ends[part] - start);
}

struct wire content_unpack_digest(struct chunk_content *content, const struct chunk_parts *parts,
				  const struct chunk_columns *columns, const struct reader *reader)
{
	g_autoptr(GByteArray) frame = g_byte_array_new();

	if (!chunk_parts_read(parts, reader, columns->sizes[PART_DIGEST], frame) ||
	    !frame_has_checksum(frame->data, frame->len))
		return (struct wire){ .bad = true };
	return content_take(content, PART_DIGEST, frame->data, frame->len);
}
