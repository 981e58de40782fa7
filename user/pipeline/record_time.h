/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When a record ran. It lies between two context marks of its core, or an edge of its window. That
 * proves some orders between cores, and even spacing between the marks estimates the others.
 */
#ifndef PIPELINE_RECORD_TIME_H
#define PIPELINE_RECORD_TIME_H

#include "stream/stream.h"

/* The records between two marks. It is a GRcBox, and its end is set when the second mark comes. */
struct mark_span {
	uint64_t window; /* counts the windows of the stream */
	uint64_t dump;	 /* and its dumps */
	uint64_t first_seq;
	uint64_t first_ns; /* 0 if unknown */
	uint64_t end_seq;  /* 0 if unknown */
	uint64_t end_ns;   /* UINT64_MAX if unknown */
};

struct record_time {
	const struct mark_span *span;
	uint64_t seq;
};

/* Follows a stream's events. */
struct mark_clock {
	struct mark_span *span; /* of the records that come now */
	unsigned int window;
};

void mark_clock_init(struct mark_clock *clock);
void mark_clock_release(struct mark_clock *clock);
void mark_clock_event(struct mark_clock *clock, const struct event *event);

bool record_is_surely_before(struct record_time one, struct record_time other);
/* It never contradicts the former. With no times, it goes by the order of the stream. */
bool record_seems_before(struct record_time one, struct record_time other);

#endif
