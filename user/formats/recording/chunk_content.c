// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/chunk_content.h"

#include "base/memory.h"

void content_init(struct chunk_content *content)
{
	*content = (struct chunk_content){ ZSTD_createDCtx(), g_byte_array_new() };
}

void content_release(struct chunk_content *content)
{
	array_free(content->room);
	g_free(content->digest);
	g_byte_array_unref(content->packed);
	ZSTD_freeDCtx(content->zstd);
}

/* Of what a frame says that it holds. One that is empty, or none that a chunk may have, has 0. */
static size_t frame_content_size(struct bytes frame)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);

	return size <= CHUNK_MAX_CONTENT ? size : 0;
}

static struct wire frame_unpack(ZSTD_DCtx *zstd, struct bytes frame, uint8_t *to)
{
	size_t size = frame_content_size(frame);

	if (frame.size && ZSTD_decompressDCtx(zstd, to, size, frame.data, frame.size) != size)
		return (struct wire){ .bad = true };
	return (struct wire){ to, to + size };
}

bool content_open(struct chunk_content *content, const struct chunk_parts *parts,
		  const struct chunk_columns *columns, const struct reader *reader)
{
	size_t end = columns->sizes[PART_DIGEST], size = COLUMN_SLACK;

	if (!parts->size || !chunk_parts_check(parts, reader, content->packed))
		return false;
	for (unsigned int i = PART_DIGEST + 1; i < CHUNK_PARTS; end += columns->sizes[i++]) {
		struct content_part *part = &content->parts[i];

		*part = (struct content_part){ .offset = size - COLUMN_SLACK };
		if (end + columns->sizes[i] <= content->packed->len)
			part->frame =
				(struct bytes){ content->packed->data + end, columns->sizes[i] };
		size += frame_content_size(part->frame);
	}
	content->is_short = end > content->packed->len;
	if (size > content->room_size) {
		content->room_size = size + size / 2;
		content->room = array_renew(content->room, 0, &content->room_size);
	}
	return true;
}

struct wire content_unpack(struct chunk_content *content, enum chunk_part part)
{
	struct content_part *own = &content->parts[part];

	if (content->is_short)
		return (struct wire){ .bad = true };
	return own->unpacked = frame_unpack(content->zstd, own->frame, content->room + own->offset);
}

struct wire content_unpack_digest(struct chunk_content *content, const struct chunk_parts *parts,
				  const struct chunk_columns *columns, const struct reader *reader)
{
	g_autoptr(GByteArray) packed = g_byte_array_new();
	struct bytes frame;

	if (!chunk_parts_read(parts, reader, columns->sizes[PART_DIGEST], packed) ||
	    !frame_has_checksum(packed->data, packed->len))
		return (struct wire){ .bad = true };
	frame = (struct bytes){ packed->data, packed->len };
	content->digest = g_realloc(content->digest, frame_content_size(frame) + 1);
	return frame_unpack(content->zstd, frame, content->digest);
}
