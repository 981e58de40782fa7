/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stage keeps state from record to record. Stages form a chain, through which one thread at a
 * time takes batches and events in the order of the stream. chain.c puts it together.
 */
#ifndef PIPELINE_STAGE_H
#define PIPELINE_STAGE_H

#include <stdatomic.h>

#include "stream/selection.h"
#include "stream/sink.h"

/* What all stages of a chain keep account of */
struct ledger {
	struct summary *summary;
	uint64_t limit;	   /* -n, or 0 */
	atomic_int status; /* not 0 once the sink wants no more, or a stage has failed */
};

/* A failure outweighs a STOP. */
static inline void ledger_note(struct ledger *ledger, int status)
{
	if (status && ledger->status >= 0)
		ledger->status = status;
}

/* 0 to go on; STOP also once -n is reached. */
static inline int ledger_status(const struct ledger *ledger)
{
	int status = ledger->status;

	if (status || !ledger->limit)
		return status;
	return ledger->summary->delivered >= ledger->limit ? STOP : 0;
}

/* Embed it. What a stage is given lasts for the call; held.h and spool.h keep it for longer. */
struct stage {
	/* It has visits, perhaps with no record selected. The stage may change it. */
	void (*batch)(struct stage *stage, struct batch *batch);
	void (*event)(struct stage *stage, const struct event *event);
	/* If not NULL: the stream has ended, so it passes on all that it holds. */
	void (*finish)(struct stage *stage);
	void (*free)(struct stage *stage);
	struct stage *next;
	struct ledger *ledger;
};

static inline void stage_pass(struct stage *stage, struct batch *batch)
{
	stage->next->batch(stage->next, batch);
}

/* It also serves as the event() of a stage that has no use for events. */
static inline void stage_pass_event(struct stage *stage, const struct event *event)
{
	stage->next->event(stage->next, event);
}

/* Accounts for so many selected records that @stage does not pass on as such. */
static inline void stage_reject(struct stage *stage, uint64_t count)
{
	stage->ledger->summary->filtered += count;
	stage->ledger->summary->rejected += count;
}

#endif
