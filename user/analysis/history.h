/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that has run, kept so that it can be read backwards. Each batch waits in a spool with the
 * registers at its start, and is run again when a search comes to it.
 */
#ifndef ANALYSIS_HISTORY_H
#define ANALYSIS_HISTORY_H

#include "pipeline/allocators.h"
#include "pipeline/spool.h"
#include "pipeline/values.h"
#include "stream/record_time.h"

#define NO_CHAPTER UINT32_MAX
#define HISTORY_LINE_SHIFT 7
#define HISTORY_RECENT_LINES 256
#define HISTORY_REPLAYS 4

/* What stays in memory of a batch */
struct chapter {
	const struct spool_item *item;
	struct position first;
	uint64_t end_seq;
	const struct task *thread;
	struct mark_span *span; /* a reference, or NULL */
	struct joint joint;
	bool is_alone;
	uint32_t previous; /* of the same core, or NO_CHAPTER */
	uint32_t
		since[LOSSES]; /* the latest chapter up to this one before which so much was lost */
	uint64_t written[SLOT_WORDS];
};

/* An operation that has run */
struct replayed {
	struct op op;
	uint16_t visit;
	struct value a;
	struct value b;
	struct value c;
	struct value result;
	struct known ea; /* of its instruction's access */
};

struct replay {
	uint32_t chapter;
	struct held *held;
	const struct call_path **paths; /* by visit */
	struct machine machine;
	struct core start;
	GArray *ops; /* struct replayed */
};

struct history {
	struct summary summary;
	struct ledger ledger; /* its status is negative if the spool has failed */
	struct spool *spool;
	struct call_paths paths;
	struct allocators allocators;
	struct programs programs;
	GArray *chapters;
	uint32_t first;	     /* the first of them that has the partition's code, or NO_CHAPTER */
	GHashTable *latest;  /* each core's last chapter, plus 1 */
	struct counts lines; /* by line of memory: a GArray of the chapters that write it */
	uint64_t recent_lines[HISTORY_RECENT_LINES]; /* that the last chapter is listed for */
	GArray *unplaced; /* the chapters that write where the trace has no address */
	struct out *note;
	struct position_form form; /* for messages; its owner sets it */
	struct replay replays[HISTORY_REPLAYS];
};

/* The moment before an operation. `op` may be the number of the chapter's operations. */
struct moment {
	uint32_t chapter;
	uint32_t op;
};

void history_init(struct history *history);
void history_release(struct history *history);
void history_add(struct history *history, const struct batch *batch,
		 const struct register_values *registers);

/* The chapters that may write the line of @ea in the page @key, in order; or NULL */
const GArray *history_writers(struct history *history, uint64_t key, uint64_t ea);

static inline const struct chapter *history_chapter(const struct history *history, uint32_t index)
{
	return &g_array_index(history->chapters, struct chapter, index);
}

/* replay.c */

/* It lasts until the next call. If the spool has failed, it has no operations. */
const struct replay *history_replay(struct history *history, uint32_t chapter);
/* @replay is all zeros, or one to be used again. It gets no `held` and no `paths`. */
void replay_batch(struct replay *replay, struct programs *programs, const struct batch *batch,
		  const struct register_values *registers);
void replay_release(struct replay *replay);
/* Before its operation number @op */
struct known replay_register(const struct replay *replay, uint32_t op, unsigned int slot);
/*
 * Moves *@moment back to before the instruction at @position, or to after it. Returns false if
 * there is none in its chapter or an earlier one.
 */
bool history_find(struct history *history, struct position position, bool after,
		  struct moment *moment);
struct known history_register(struct history *history, struct moment moment, unsigned int slot);

static inline const struct replayed *replay_at(const struct replay *replay, uint32_t op)
{
	return &g_array_index(replay->ops, struct replayed, op);
}

static inline struct known replay_known(const struct replay *replay, struct value value)
{
	return value_known(&replay->machine.unknowns, value);
}

static inline struct record replay_record(const struct replay *replay, const struct replayed *ran)
{
	const struct batch *batch = &replay->held->batch;

	return visit_record(batch, &batch->visits[ran->visit], ran->op.site);
}

#endif
