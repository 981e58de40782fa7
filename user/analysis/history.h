/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has run, so that it can be read in any order.
 *
 * A history has only the volumes that a search has come to. Each is some sections of the catalog,
 * taken through the stages for stacks and values from a little way before them. Its batches are the
 * chapters. They wait in a spool with the registers at their start, and are run again when needed.
 */
#ifndef ANALYSIS_HISTORY_H
#define ANALYSIS_HISTORY_H

#include "analysis/lines.h"
#include "analysis/outline.h"
#include "pipeline/allocators.h"
#include "pipeline/spool.h"
#include "pipeline/values.h"
#include "stream/record_time.h"

/* What a consumer needs whose catalog is to serve a history */
#define HISTORY_NEEDS (NEED_CATALOG | NEED_SYM | NEED_SRCLINE | NEED_ASM | NEED_ADDR_SYM)
/* With page owners, a way can tell private memory from shared. */
#define WAY_NEEDS (HISTORY_NEEDS | NEED_OWNER)

#define NO_CHAPTER UINT32_MAX
#define HISTORY_REPLAYS 4

/* Its chapters have numbers in a row, in the merged order. */
struct volume {
	struct sections sections;
	unsigned int lead; /* the section where its stages began */
	uint32_t first;
	uint32_t end;
};

/* What stays in memory of a batch */
struct chapter {
	const struct spool_item *item;
	const struct volume *volume;
	unsigned int section;
	struct position first;
	uint64_t end_seq;
	const struct task *thread;
	struct mark_span *span; /* a reference, or NULL */
	struct joint joint;
	bool is_alone;
	bool is_pinned;	 /* as COMPANY_TRACED */
	bool is_first;	 /* no code of the partition comes before it */
	bool opens_core; /* nothing of its core does */
	bool is_partial; /* its stages have missed records that bear on it, so they know less */

	/* These are within its volume. */
	uint32_t previous;	/* of the same core, or NO_CHAPTER */
	uint32_t since[LOSSES]; /* the latest up to this one after such a loss, or else the first */
	struct effects effects;
};

/* A chapter that may write some bytes of a line */
struct writer {
	uint64_t bytes;
	uint32_t chapter;
} __attribute__((packed));

static inline GArray *writers_new(void)
{
	return g_array_new(false, false, sizeof(struct writer));
}

static inline struct writer *writer_at(const GArray *writers, unsigned int index)
{
	return &g_array_index(writers, struct writer, index);
}

/* An operation that has run */
struct replayed {
	struct op op;
	uint16_t visit;
	struct value a;
	struct value b;
	struct value c; /* or the address of a clearing that the trace has none for */
	struct value result;
	struct known ea; /* of its instruction's access */
};

struct replay {
	uint32_t chapter;
	struct held *held;
	const struct call_path **paths; /* by visit */
	struct access_value *values;	/* of `held` */
	struct machine machine;
	struct core start;
	GArray *ops; /* struct replayed */
	bool has_unplaced;
};

/*
 * Sees each chapter once, as it is loaded, perhaps on another thread. @batch has its frames and
 * values. The chapter may still lack its `item` and `effects`, and cannot be read yet. Embed it.
 */
struct history_observer {
	void (*chapter)(struct history_observer *observer, uint32_t index,
			const struct batch *batch);
};

struct history {
	struct catalog *catalog;
	struct history_observer *observer; /* or NULL; its owner sets these three */
	struct position_form form;	   /* for messages */
	bool is_thorough;		   /* a volume reaches back to its origin, or to another */
	struct summary summary;
	struct ledger ledger; /* its status is negative if reading or the spool has failed */
	struct call_paths paths;
	struct allocators allocators;

	unsigned int sections;
	/* By section; NULL until they are made */
	struct volume **volume_of;
	struct outline **outlines;
	unsigned int stride; /* of the next outlines */
	uint64_t sought_ea;  /* of the bytes that the last volume was loaded for */
	bool falls_short;    /* a whole volume could tell a search more: see history_widen() */

	GPtrArray *volumes;
	GPtrArray *chapters;
	struct spool *spool;
	struct counts lines; /* by line of memory: a GArray of its writers */
	GArray *unplaced;    /* the writers where the trace has no address */
	struct replay replays[HISTORY_REPLAYS];
	struct held *copy; /* of history_batch() */
};

/* The moment before an operation. `op` may be the number of the chapter's operations. */
struct moment {
	uint32_t chapter;
	uint32_t op;
};

void history_init(struct history *history);
/* While the sink finishes */
void history_open(struct history *history, struct catalog *catalog);
void history_release(struct history *history);

/* Makes all of the stream one volume, in place of any others. Returns 0 or -1. */
int history_load_all(struct history *history);
/* The volume that has @section. A new one reaches back to @wanted. NULL if reading has failed. */
const struct volume *history_volume_from(struct history *history, unsigned int section,
					 unsigned int wanted);

static inline const struct volume *history_volume(struct history *history, unsigned int section)
{
	return history_volume_from(history, section, section);
}

/* NULL if reading has failed. Sections before it get theirs too, since a search goes that way. */
const struct outline *history_outline(struct history *history, unsigned int section);
/*
 * Replaces all volumes by one that reaches from the origin of @section up to it. Returns false if
 * there is such a one already.
 */
bool history_widen(struct history *history, unsigned int section);

/* Of the line of @ea in the page @key, by their chapters' numbers; or NULL */
const GArray *history_writers(struct history *history, uint64_t key, uint64_t ea);

static inline const struct chapter *history_chapter(const struct history *history, uint32_t index)
{
	return history->chapters->pdata[index];
}

/* volume.c */

/* Adds the chapters of @volume, and sets its `first` and `end`. */
void volume_load(struct volume *volume, struct history *history);

/* replay.c */

/* These last until the next call. If the spool has failed, they give no operations, or NULL. */
const struct replay *history_replay(struct history *history, uint32_t chapter);
/* It lacks its values. */
const struct held *history_batch(struct history *history, uint32_t chapter);
/* @replay is all zeros, or one to be used again. It gets no `held` and no `paths`. */
void replay_batch(struct replay *replay, const struct batch *batch,
		  const struct register_values *registers);
void replay_release(struct replay *replay);
/* Before its operation number @op */
struct known replay_register(const struct replay *replay, uint32_t op, unsigned int slot);
/*
 * Sets *@moment to before the instruction at @position, or to after it. Returns false if there is
 * none. @position is in its full form. No chapter that follows the moment's in its volume counts.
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
