/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A batch or an event that owns its memory, so that it can wait in a queue. */
#ifndef PIPELINE_HELD_H
#define PIPELINE_HELD_H

#include "base/slabs.h"
#include "pipeline/stage.h"

struct held {
	GList link; /* for a GQueue; its data is this */
	size_t size;
	bool is_event;
	bool is_in_slab;
	union {
		struct event event;
		struct batch batch; /* it has references to its table, span and frames */
	};
	struct frame **frames; /* those references, however the batch is cut */
	unsigned int frame_count;
};

/* With @only_selected, visits that have no selected record are left out. */
struct held *held_batch(const struct batch *from, bool only_selected);
/* The same in @slabs, whose thread alone may free it */
struct held *held_batch_in(struct slabs *slabs, const struct batch *from, bool only_selected);
/* Likewise all of it, but with `eas` in place of its addresses. It has visits. */
struct held *held_narrow_in(struct slabs *slabs, const struct batch *from);
struct held *held_event(const struct event *event);
void held_free(struct held *held);
/* Gives @held to the stage after @stage, and frees it. */
void held_pass(struct stage *stage, struct held *held);

/* NULL if @queue is empty */
static inline struct held *held_pop(GQueue *queue)
{
	GList *link = g_queue_pop_head_link(queue);

	return link ? link->data : NULL;
}

static inline void held_clear(GQueue *queue)
{
	while (queue->length)
		held_free(held_pop(queue));
}

#endif
