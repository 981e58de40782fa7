/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of a source file, and whether it is what was compiled */
#ifndef SYMBOLS_SOURCE_TEXT_H
#define SYMBOLS_SOURCE_TEXT_H

#include "stream/stream.h"

enum source_state {
	SOURCE_MISSING,
	SOURCE_VERIFIED,
	SOURCE_UNVERIFIED,  /* no checksum is known */
	SOURCE_NEWER,	    /* likewise, and it was written after the program */
	SOURCE_AS_RECORDED, /* but it may have changed between the build and the recording */
	SOURCE_CHANGED,	    /* so it has no lines */
	SOURCE_STATES
};

struct source_text {
	enum source_state state;
	GPtrArray *lines; /* without their indents */
};

struct source_search {
	const char *symfs; /* or NULL */
	int64_t built_ns;  /* when the program was written, or 0 if unknown */
};

/* Reads @wanted->path, and checks it against @wanted->md5 unless that is NULL. */
struct source_text *source_text_read(const struct source_checksum *wanted,
				     struct source_search search);
void source_text_free(struct source_text *text);

/* Fills @checksum in from the file at its path. False if that cannot be read. */
bool source_checksum_take(struct source_checksum *checksum, struct source_search search);

/* Whether @path is named as code is, such as "main.c" */
bool source_is_code(const char *path);

static inline int64_t time_to_ns(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

#endif
