// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/out.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/message.h"

static struct out *out_new_sized(int fd, const char *name, size_t size)
{
	struct out *out = g_new(struct out, 1);
	char *buffer = g_malloc(size + OUT_ROOM + OUT_BLOCK);

	*out = (struct out){ fd, name, 0, buffer, buffer, buffer + size };
	return out;
}

struct out *out_new(int fd, const char *name)
{
	return out_new_sized(fd, name, OUT_SIZE);
}

struct out *out_new_memory(void)
{
	return out_new_sized(-1, NULL, OUT_ROOM);
}

void out_free(struct out *out)
{
	if (out)
		g_free(out->buffer);
	g_free(out);
}

static int out_write(struct out *out, const char *at, const char *end)
{
	while (at < end && !out->status) {
		ssize_t done = write(out->fd, at, end - at);

		if (done >= 0)
			at += done;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ out->fd, POLLOUT }, 1, -1);
		else if (errno == EPIPE)
			out->status = STOP;
		else if (errno != EINTR)
			out->status = fail("%s: cannot write: %s", out->name, strerror(errno));
	}
	return out->status;
}

int out_flush(struct out *out)
{
	out_write(out, out->buffer, out->end);
	out->end = out->buffer;
	return out->status;
}

void out_make_room(struct out *out)
{
	size_t size = out_size(out), capacity = size * 3 / 2;

	if (out->name) {
		out_flush(out);
		return;
	}
	out->buffer = g_realloc(out->buffer, capacity + OUT_ROOM + OUT_BLOCK);
	out->end = out->buffer + size;
	out->limit = out->buffer + capacity;
}

int out_at_once(struct out *out, const char *bytes, size_t size)
{
	return out_flush(out) ?: out_write(out, bytes, bytes + size);
}

/* Eight digits at once, a byte each: split in halves three times, all parts in step. */
static uint64_t decimal8(uint64_t value)
{
	uint64_t x = value / 10000 << 32 | value % 10000;
	uint64_t hundreds = x * 5243 >> 19 & 0x0000007f0000007f, tens;

	x = hundreds << 16 | (x - 100 * hundreds);
	tens = x * 103 >> 10 & 0x000f000f000f000f;
	return tens << 8 | (x - 10 * tens);
}

char *put_decimal(char *at, uint64_t value, unsigned int width)
{
	const uint64_t group = 100000000;
	uint64_t digits = decimal8(value % group);
	unsigned int count = 8;

	if (value >= group) {
		at = put_decimal(at, value / group, width > 8 ? width - 8 : 0);
	} else {
		count -= __builtin_clzll(digits | 1) / 8;
		at = put_blanks(at, width > count ? at + width - count : at);
	}
	digits = htobe64((digits + 0x3030303030303030) << (64 - 8 * count));
	memcpy(at, &digits, sizeof(digits));
	return at + count;
}

void out_many_bytes(struct out *out, const void *bytes, size_t size)
{
	while (size) {
		char *at = out_room(out);
		size_t part = MIN(size, (size_t)(out->limit + OUT_ROOM - at));

		out_commit(out, put_bytes(at, bytes, part));
		bytes = (const char *)bytes + part;
		size -= part;
	}
}

void out_printf(struct out *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	out_bytes(out, text, strlen(text));
}

size_t out_string(struct out *out, const char *text)
{
	g_autofree char *safe = NULL;
	char *at = out_room(out);
	size_t length;

	for (length = 0; length < OUT_ROOM && g_ascii_isprint(text[length]); length++)
		at[length] = text[length];
	if (!text[length]) {
		out_commit(out, at + length);
		return length;
	}
	safe = printable(text);
	out_bytes(out, safe, strlen(safe));
	return g_utf8_strlen(safe, -1);
}
