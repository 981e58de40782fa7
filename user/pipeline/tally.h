/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the summary from the events. */
#ifndef PIPELINE_TALLY_H
#define PIPELINE_TALLY_H

#include "stream/stream.h"

struct tally {
	const char *first_source;
	unsigned int last_window;
	uint64_t start_ns; /* of that window */
	uint64_t length_ns;
	uint64_t traced_ns; /* the part of it that all of its buffers hold */
	uint64_t mark_ns;   /* of the current source's last mark behind the start, or 0 */
};

void tally_event(struct tally *tally, struct summary *summary, const struct event *event);

#endif
