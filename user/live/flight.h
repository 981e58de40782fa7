/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out how much of a flight recorder's buffer holds the last N records.
 *
 * Only decoding tells what a selection keeps, and the stream takes nothing back. So ever longer
 * ends of the window are previewed, which only counts, until one is enough.
 */
#ifndef LIVE_FLIGHT_H
#define LIVE_FLIGHT_H

#include "live/relay.h"

struct flight {
	struct relay *relay;
	struct htmtap_dump_end request; /* the one under way */
	GAsyncQueue *requests;		/* for the windows' thread */
};

void flight_init(struct flight *flight, struct relay *relay);
/* After the relay has had it */
void flight_see_entry(struct flight *flight, const struct htmtap_entry *entry);
/* In place of HTMTAP_IOC_DUMP, on the windows' thread. False, with @error set, if it failed. */
bool flight_dump(struct flight *flight, struct device_error *error);
/* After relay_finish() */
void flight_finish(struct flight *flight);

#endif
