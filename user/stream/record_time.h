/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When a record ran. It lies between two context marks of its core, or an edge of its window. That
 * proves some orders between cores, and even spacing between the marks estimates the others.
 */
#ifndef STREAM_RECORD_TIME_H
#define STREAM_RECORD_TIME_H

#include "stream/stream.h"

/* The records between two marks. It is a GRcBox, and its end is set when the second mark comes. */
struct mark_span {
	uint64_t window; /* counts the windows of the stream */
	uint64_t dump;	 /* and its dumps */
	uint64_t first_seq;
	uint64_t first_ns; /* 0 if unknown */
	uint64_t end_seq;
	uint64_t end_ns; /* UINT64_MAX if unknown */
	bool has_first;	 /* that is a mark, and not the window's edge */
	bool has_end;
};

struct record_time {
	const struct mark_span *span;
	uint64_t seq;
};

/* Follows the events of a stream that has one dump after the other. */
struct mark_clock {
	struct mark_span *span; /* of the records that come now */
	unsigned int window;
};

void mark_clock_init(struct mark_clock *clock);
void mark_clock_release(struct mark_clock *clock);
void mark_clock_event(struct mark_clock *clock, const struct event *event);

static inline bool span_is_timed(const struct mark_span *span)
{
	return span->has_first || span->has_end;
}

/* The estimate for record @seq. Where the span has only one mark, all its records stand at that. */
uint64_t span_time(const struct mark_span *span, uint64_t seq);
/* The first seq whose estimate is after @time_ns, or UINT64_MAX */
uint64_t span_seq_after(const struct mark_span *span, uint64_t time_ns);

bool record_is_surely_before(struct record_time one, struct record_time other);
/* It never contradicts the former. With no times, it goes by the order of the stream. */
bool record_seems_before(struct record_time one, struct record_time other);

#endif
