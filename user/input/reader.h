/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of a file or pipe, decompressed, front to back. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include <sys/types.h>

#include "core/pipeline.h"

struct reader;

/*
 * "-" is standard input. NULL after a message. With a @pipeline, that idles before each read,
 * and progress shows on a terminal.
 */
struct reader *reader_open(const char *path, struct pipeline *pipeline);
void reader_close(struct reader *reader);

/* These return a size, 0 at the end or after Ctrl-C, and -1 after a message. */

/* The next block, of any size, without a copy. It lasts until the next call. */
ssize_t reader_next(struct reader *reader, const uint8_t **data);
/* At least @size bytes, unless the input ends first. They stay unread. */
ssize_t reader_peek(struct reader *reader, const uint8_t **data, size_t size);
/* @size bytes, unless the input ends first. With @buffer NULL they are skipped. */
ssize_t reader_read(struct reader *reader, void *buffer, size_t size);

/* For messages */
const char *reader_name(const struct reader *reader);
/* How many bytes were read, after decompression */
uint64_t reader_offset(const struct reader *reader);

#endif
