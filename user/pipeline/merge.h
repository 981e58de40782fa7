/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sources give the dumps of a window one after the other. These stages turn that into one order of
 * time, and back. They keep each dump in a spool, on which they have a cursor.
 */
#ifndef PIPELINE_MERGE_H
#define PIPELINE_MERGE_H

#include "pipeline/stage.h"
#include "stream/source.h"

/*
 * All dumps begin, and then their batches and events take turns. That never contradicts what the
 * context marks prove, and goes by even spacing between them. A turn has at least @least_turn
 * records, unless a mark ends it. With NEED_TIME, a window of one dump waits for its end too.
 */
struct stage *merge_new(uint64_t least_turn, const struct stream *stream);
/* Whether it has kept records back */
bool merge_is_gathering(struct stage *stage);

/* Batches lose their frames. */
struct stage *unmerge_new(void);

#endif
