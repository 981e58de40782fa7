/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a recording's records, and decodes those of versions 1 and 2. */
#ifndef FORMATS_RECORDING_REPLAY_RECORDS_H
#define FORMATS_RECORDING_REPLAY_RECORDS_H

#include <stdatomic.h>

#include "formats/recording/predictor.h"

#define CHUNK_NONSENSE "the rest of a chunk makes no sense"

/* Of a whole recording. All zeros is its start. */
struct replay_progress {
	atomic_ullong reached; /* the most records that are known to have been written */
	atomic_ullong decoded;
};

struct replay_records {
	struct replay_progress *progress;
	struct predictor *predictor; /* NULL until it is needed */
	uint64_t position;	     /* how many records the writer had written before the next */
	bool bad;
};

void replay_records_init(struct replay_records *records, struct replay_progress *progress);
void replay_records_release(struct replay_records *records);

/* For a chunk that @position records came before */
void replay_records_begin(struct replay_records *records, uint64_t position);
/* So many more are accounted for. */
void replay_records_pass(struct replay_records *records, uint64_t count);
/* A deferred_fn. @items are record items of the chunk at items.offset. */
void replay_records_deliver(struct worker *worker, void *context, struct bytes items);

/* Those in damaged chunks that a whole one follows */
uint64_t replay_progress_lost(const struct replay_progress *progress);

#endif
