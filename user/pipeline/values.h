/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage for NEED_VALUES and NEED_HEAP. A value is often given away only by a
 * later address, so batches wait here for a while.
 */
#ifndef PIPELINE_VALUES_H
#define PIPELINE_VALUES_H

#include "pipeline/held.h"
#include "pipeline/tracker.h"
#include "stream/source.h"

/* For consumer.see(): the core before the batch's first visit. No other visit has a joint. */
struct register_values {
	struct joint joint;
	enum company company;
	uint64_t numbers[SLOT_TEMP];
	uint8_t certainties[SLOT_TEMP];
};

/* During consumer.see(): takes its batch over, which saves a copy. No later stage gets it. */
struct held *values_take_batch(const struct register_values *registers);

struct stage *values_new(const struct sink *sink, const struct stream *stream);
/* A reference, for heap_findings_unref(). @stage was made with NEED_HEAP. */
struct heap_findings *values_findings(struct stage *stage);

#endif
