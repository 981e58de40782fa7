/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the ring's entries into the pipeline's batches and events. */
#ifndef LIVE_RELAY_H
#define LIVE_RELAY_H

#include "base/counts.h"
#include "device/device.h"
#include "device/mirror.h"
#include "formats/raw_window.h"
#include "live/faults.h"
#include "live/frozen.h"

struct relay {
	uint64_t seen; /* records that BPF has accepted, before its filter */
	int status;    /* not 0 once nothing more is wanted; entries are then only counted */

	/* What the context marks say of the targets */
	int wanted_cpu;		  /* for the caller to set */
	const char *other_source; /* a target that is another CPU, or NULL */
	unsigned int other_cpu;
	int cpus[HTMTAP_MAX_TARGETS]; /* as each dump begins, or NO_CPU */
	int marked_cpu;		      /* by the last mark of this piece, or NO_CPU */
	bool saw_wanted_cpu;
	bool cpus_changed; /* for the caller to clear */
	bool located;	   /* the dump at hand has set its entry of cpus[] */

	struct stream *stream;
	struct device *device;
	struct raw_window *raw;
	struct page_finder finder;
	bool is_raw;
	GByteArray *slices[2];
	struct frozen *frozen; /* with --freeze */
	struct faults *faults; /* with WAIT_FOR_HANDLER */
	unsigned int target_count;
	uint32_t pinned_pid; /* as in struct window */
	struct event window; /* the last BEGIN */
	bool in_window;
	struct htmtap_nonce nonce; /* of the next raw window */
	struct htmtap_part part;   /* for the next BEGIN */
	uint32_t dump;		   /* as in struct htmtap_piece */
	struct counts pages;	   /* of that dump. Each worker tells of those that it meets. */
};

void relay_init(struct relay *relay, struct stream *stream, struct device *device, bool raw);
/* As the entry() of an entry_sink */
void relay_entry(struct relay *relay, const struct htmtap_entry *entry, struct mirror *mirror);
/* A failure outweighs a STOP, and both outweigh 0. */
void relay_note_status(struct relay *relay, int status);
/* Ends a window that the module could not. Returns the status. */
int relay_finish(struct relay *relay);

#endif
