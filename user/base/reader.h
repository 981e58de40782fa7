/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of a file or pipe, decompressed, front to back. */
#ifndef BASE_READER_H
#define BASE_READER_H

#include <sys/types.h>

#include "base/base.h"

struct reader;

/*
 * "-" is standard input. NULL after a message. @idle may be NULL. It is called while a pipe is
 * silent, and ends the input unless it returns 0. With it, progress is reported too.
 */
struct reader *reader_open(const char *path, int (*idle)(void *context), void *context);
/* Ctrl-C does not end this one: it is for a file that is needed whole, even while stopping. */
struct reader *reader_open_uninterruptible(const char *path);
/* Each reference is closed. */
struct reader *reader_ref(struct reader *reader);
void reader_close(struct reader *reader);

void reader_show_progress(struct reader *reader);

/*
 * These return a size, 0 at the end or after Ctrl-C, and -1 after a message. Compressed data ends
 * where it breaks off, without a message.
 */

/* The next block, of any size, without a copy. It lasts until the next call. */
ssize_t reader_next(struct reader *reader, const uint8_t **data);
/* The same, but no more than @most bytes. */
ssize_t reader_take(struct reader *reader, const uint8_t **data, size_t most);
/* The same into @buffer, which a plain file is read straight into. Use no other call after it. */
ssize_t reader_next_into(struct reader *reader, void *buffer, size_t most);
/* At least @size bytes, unless the input ends first. They stay unread. */
ssize_t reader_peek(struct reader *reader, const uint8_t **data, size_t size);
/* @size bytes, unless the input ends first. With @buffer NULL they are skipped. */
ssize_t reader_read(struct reader *reader, void *buffer, size_t size);

/* Neither a pipe nor compressed */
bool reader_is_plain_file(const struct reader *reader);
/* Of a plain file or a seekable reader, from any thread. It leaves the reader's place alone. */
ssize_t reader_read_at(const struct reader *reader, void *buffer, size_t size, uint64_t offset);

/* Why the compressed data broke off, or NULL. */
const char *reader_fault(const struct reader *reader);
/* Fails if it did. */
int reader_check(const struct reader *reader);
/* Neither broken off nor ended by Ctrl-C */
bool reader_whole(const struct reader *reader);

/* Of a file, else 0; once seekable, of all the input. */
uint64_t reader_size(const struct reader *reader);
/*
 * Allows reader_seek(), for what is still unread. Unless the input is a plain file, that
 * is copied to a temporary one.
 */
int reader_make_seekable(struct reader *reader);
void reader_seek(struct reader *reader, uint64_t offset);

/* For messages */
const char *reader_name(const struct reader *reader);
/* How many bytes were read, after decompression */
uint64_t reader_offset(const struct reader *reader);

#endif
