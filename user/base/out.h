/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Buffered output that is fast enough for a line per instruction.
 *
 * out_room() lends OUT_ROOM bytes for the put_*() calls, which return the new end, and
 * out_commit() takes that back. Strings of any length go through out_string() and its kin.
 */
#ifndef BASE_OUT_H
#define BASE_OUT_H

#include <endian.h>
#include <string.h>

#include "base/base.h"

#define OUT_ROOM 512
#define OUT_BLOCK 64
#define OUT_SIZE ((size_t)128 * 1024)

struct out {
	int fd;
	const char *name; /* or NULL: the text stays in the buffer, which grows */
	int status; /* STOP once the pipe has closed, -1 after an error; then output is discarded */
	char *buffer;
	char *end;
	char *limit; /* OUT_ROOM, and a block, before the buffer's end */
};

/* @name is for messages. */
struct out *out_new(int fd, const char *name);
struct out *out_new_memory(void);
/* It does not flush. */
void out_free(struct out *out);

static inline void out_cleanup(struct out **out)
{
	out_free(*out);
}

/* For a local struct out *, which is then freed with its scope */
#define auto_out __attribute__((cleanup(out_cleanup)))

/* Returns out->status. */
int out_flush(struct out *out);
/* The same, and then writes @bytes without a copy. */
int out_at_once(struct out *out, const char *bytes, size_t size);
/* For out_room(): flushes, or grows. */
void out_make_room(struct out *out);

static inline char *out_room(struct out *out)
{
	if (htmtap_unlikely(out->end >= out->limit))
		out_make_room(out);
	return out->end;
}

/* Of what is in the buffer */
static inline size_t out_size(const struct out *out)
{
	return out->end - out->buffer;
}

/* The same as a string, until the next write */
static inline const char *out_text(struct out *out)
{
	*out_room(out) = '\0';
	return out->buffer;
}

static inline void out_discard(struct out *out)
{
	out->end = out->buffer;
}

static inline void out_commit(struct out *out, char *end)
{
	out->end = end;
}

static inline char *put_bytes(char *at, const char *bytes, size_t size)
{
	memcpy(at, bytes, size);
	return at + size;
}

#define put_literal(at, literal) put_bytes(at, "" literal, sizeof(literal) - 1)

static inline unsigned int hex_digits(uint64_t value)
{
	return (67 - __builtin_clzll(value | 1)) / 4;
}

/* Eight digits at once: spread the nibbles over bytes, then add '0' or 'a' - 10 to each. */
static inline void put_hex8(char *at, uint32_t value)
{
	uint64_t x = value;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
	x += 0x3030303030303030 + ((x + 0x0606060606060606) >> 4 & 0x0101010101010101) * 39;
	x = htobe64(x);
	memcpy(at, &x, sizeof(x));
}

/* "0x" and lower case without leading zeros. It may scribble on 18 bytes. */
static inline char *put_hex(char *at, uint64_t value)
{
	unsigned int digits = hex_digits(value);

	value <<= 64 - 4 * digits;
	at = put_literal(at, "0x");
	put_hex8(at, value >> 32);
	if (digits > 8)
		put_hex8(at + 8, value);
	return at + digits;
}

/* Right-aligned in @width, which may be 0. It may scribble on 48 bytes. */
char *put_decimal(char *at, uint64_t value, unsigned int width);

/* For POWER, gcc makes a short memcpy() a few stores, but calls memset() unless it fills with 0. */
#define BLANKS_32 "                                "

/* Blanks up to @column, if that is ahead, and at most 32. It may scribble on 32 bytes. */
static inline char *put_blanks(char *at, char *column)
{
	put_literal(at, BLANKS_32);
	return column > at ? column : at;
}

/* After @length characters of a column: fills it up to @width, at most 63, and adds a blank. */
static inline void out_pad(struct out *out, size_t length, size_t width)
{
	char *at = out_room(out);

	put_literal(at, BLANKS_32 BLANKS_32);
	out_commit(out, at + 1 + (length < width ? width - length : 0));
}

/* Turns the blank behind the last column into the line's end. */
static inline void out_end_line(struct out *out)
{
	if (out->end > out->buffer && out->end[-1] == ' ')
		out->end[-1] = '\n';
	else
		out_commit(out, put_literal(out_room(out), "\n"));
}

void out_many_bytes(struct out *out, const void *bytes, size_t size);

static inline void out_bytes(struct out *out, const void *bytes, size_t size)
{
	if (size && size <= OUT_ROOM)
		out_commit(out, put_bytes(out_room(out), bytes, size));
	else
		out_many_bytes(out, bytes, size);
}

/* The same for @bytes in a memory out, which can be read to the end of their last block. */
static inline void out_blocks(struct out *out, const char *bytes, size_t size)
{
	char *at = out_room(out);

	if (htmtap_unlikely(size > OUT_ROOM)) {
		out_many_bytes(out, bytes, size);
		return;
	}
	for (size_t done = 0; done < size; done += OUT_BLOCK)
		memcpy(at + done, bytes + done, OUT_BLOCK);
	out_commit(out, at + size);
}

#define out_literal(out, literal) out_bytes(out, "" literal, sizeof(literal) - 1)

void out_printf(struct out *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Safe for a terminal. Returns its length. */
size_t out_string(struct out *out, const char *text);

#endif
