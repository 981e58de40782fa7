/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A record's place in a stream, written [SOURCE:][WINDOW:]SEQ. */
#ifndef STREAM_POSITION_H
#define STREAM_POSITION_H

#include "base/base.h"

struct position {
	const char *source; /* interned; NULL if it is left out, or the stream names none */
	unsigned int window;
	uint64_t seq;
	bool any_window; /* the window is left out */
};

/* What a position must say to be unambiguous in a stream. All zeros asks for its full form. */
struct position_form {
	bool one_source;
	bool one_window;
};

#define POSITION_SIZE 128

/* False if @text is none. */
bool position_parse(struct position *position, const char *text);
/* Returns @text. A source that is too long for it is cut short. */
const char *position_to_string(struct position position, struct position_form form,
			       char text[POSITION_SIZE]);

/* Whether @position can be one in this dump */
static inline bool position_is_in(const struct position *position, const char *source,
				  unsigned int window)
{
	return (!position->source || position->source == source) &&
	       (position->any_window || position->window == window);
}

/* For two in their full forms */
static inline bool position_equal(const struct position *one, const struct position *other)
{
	return one->source == other->source && one->window == other->window &&
	       one->seq == other->seq;
}

/* Follows the dumps that have a position, to refuse one that is ambiguous. Zero it. */
struct position_match {
	bool found;
	struct position first;
};

/* Takes the record @at, which @text stands for. Fails if an earlier one was in another dump. */
int position_match(struct position_match *match, struct position at, const char *option,
		   const char *text);

#endif
