/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes the pieces of the module's workers out of the ring, and puts them back in order. Each goes
 * to the pipeline's worker of the same number, which has met the same sites.
 */
#ifndef LIVE_COLLECTOR_H
#define LIVE_COLLECTOR_H

#include "base/cpu.h"
#include "base/latch.h"
#include "device/mirror.h"
#include "device/ring.h"
#include "stream/source.h"

/* Its calls come one at a time, in the stream's order, and may write to the stream. Embed it. */
struct entry_sink {
	/* A BATCH has its @mirror. Both last until the pipeline has worked on the piece. */
	void (*entry)(struct entry_sink *sink, const struct htmtap_entry *entry,
		      struct mirror *mirror);
	/* After each piece; and with @idle when nothing more is there, and then every so often. */
	void (*pause)(struct entry_sink *sink, bool idle);
};

struct collector;

struct collector *collector_new(unsigned int workers);
void collector_free(struct collector *collector);
/* A ring_handler */
void collector_entry(void *context, const struct htmtap_entry *entry);

/* Runs the pipeline's workers until @done is set and @ring is empty. Returns as stream_read(). */
int collector_run(struct collector *collector, struct ring *ring, const struct latch *done,
		  struct stream *stream, struct entry_sink *sink);
/* For the sink: has those workers run on @cpus. */
void collector_place(struct collector *collector, const struct cpus *cpus);
/* Afterwards: the records of pieces that a dump which was given up has left without a place */
uint64_t collector_stranded(const struct collector *collector);

#endif
