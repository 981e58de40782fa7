// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/perf/overlap.h"

#include <string.h>

#define TAIL_SIZE ((size_t)64 * 1024)
#define CONTEXT_SIZE ((size_t)4096)
#define MOST_PADDING 7 /* zeros that perf adds to a buffer */

void overlap_remember(GByteArray *tail, const uint8_t *data, size_t size)
{
	size_t fresh = MIN(size, TAIL_SIZE);

	if (tail->len + fresh > 2 * TAIL_SIZE || fresh == TAIL_SIZE)
		g_byte_array_remove_range(tail, 0, tail->len + fresh - TAIL_SIZE);
	g_byte_array_append(tail, data + size - fresh, fresh);
}

/* Returns where the last @sync mark is, or 0. A time stamp usually follows such a mark. */
static size_t last_sync(const uint8_t *data, size_t size, const char *sync)
{
	size_t length = strlen(sync);

	for (size_t end = size; end >= length; end--)
		if (!memcmp(data + end - length, sync, length))
			return end - length;
	return 0;
}

size_t overlap_find(const GByteArray *tail, const char *sync, const uint8_t *data, size_t size)
{
	size_t end = tail->len, start, done;
	const uint8_t *at = data;

	while (end && !tail->data[end - 1] && tail->len - end < MOST_PADDING)
		end--;
	if (end < strlen(sync))
		return 0;
	start = last_sync(tail->data, end, sync);

	/* Without time stamps a loop repeats its bytes, so what comes before must agree too. */
	for (; (at = memmem(at, data + size - at, tail->data + start, end - start));
	     at += end - start) {
		size_t context = MIN(MIN(start, (size_t)(at - data)), CONTEXT_SIZE);

		if (!memcmp(at - context, tail->data + start - context, context))
			break;
	}
	if (!at)
		return 0;
	/* Zeros that were data, and not padding, are repeated in the new snapshot. */
	for (done = at - data + end - start; end < tail->len && done < size && !data[done]; end++)
		done++;
	return done;
}
