// SPDX-License-Identifier: GPL-2.0-or-later
#include <htmtap/map_parse.h>

#include "core/message.h"
#include "input/input.h"

/* A full map, even if each entry has a block of its own */
#define MAP_FILE_LIMIT (2UL * HTMTAP_MAP_UNIT * (HTMTAP_MAX_RANGES + 1))

GByteArray *input_map_blocks(const char *path)
{
	struct reader *reader = reader_open(path, NULL);
	GByteArray *blocks;
	const uint8_t *data;
	ssize_t size;

	if (!reader)
		return NULL;
	blocks = g_byte_array_new();
	while ((size = reader_next(reader, &data)) > 0 && blocks->len <= MAP_FILE_LIMIT)
		g_byte_array_append(blocks, data, size);
	if (blocks->len > MAP_FILE_LIMIT)
		size = fail("%s: too large for a memory map within the limit of 1,048,576 ranges",
			    reader_name(reader));
	else if (!size && !blocks->len)
		size = fail("%s: the file is empty; expected a memory map", reader_name(reader));
	reader_close(reader);
	if (!size)
		return blocks;
	g_byte_array_unref(blocks);
	return NULL;
}
