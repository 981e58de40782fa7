/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has run, so that it can be read in any order.
 *
 * A history has only the volumes that a search has come to. Each is some sections of the catalog,
 * taken through the stages for stacks and values from a little way before them. Its batches are the
 * chapters. They wait in a spool with the registers at their start, and are run again when needed.
 *
 * A way that only repeats its steps needs no values, and so goes through *bare* volumes. Those lie
 * in memory, are not run, and go as soon as the way has left them.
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
#define JOINT_KEY_WORDS 3

/* Its chapters have numbers in a row, in the merged order. */
struct volume {
	struct sections sections;
	unsigned int lead; /* the section where its stages began */
	uint32_t first;
	uint32_t end;
	bool is_bare;
	size_t bytes; /* of the batches of a bare one */
};

/* What stays in memory of a batch */
struct chapter {
	const struct spool_item *item;
	/* In place of that in a bare volume, until it is dropped: the batch, and its note */
	struct held *bare;
	void *stacks;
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
	struct held *held;		/* a bare chapter only lends it */
	const struct call_path **paths; /* by visit */
	struct access_value *values;	/* of `held` */
	struct machine machine;
	struct core start;
	GArray *ops;	/* struct replayed; none of a bare chapter */
	GArray *firsts; /* by visit: the index of its first one */
	bool has_unplaced;
	bool is_bare;
	GArray *unplaced; /* a bare one's stores without an address; NULL until needed */
};

/*
 * Sees each chapter once, as it is loaded, perhaps on another thread. @batch has its frames and
 * values. The chapter may still lack its `item` and `effects`, and cannot be read yet. Embed it.
 */
struct history_observer {
	void (*chapter)(struct history_observer *observer, uint32_t index,
			const struct batch *batch);
};

/* What search_has_rivals() has found */
struct rivals {
	/* The last stretch of time that was asked about, and the sections of that time */
	uint64_t first_ns;
	uint64_t end_ns;
	unsigned int origin;
	struct sections sections;
	struct counts clear; /* by a range and a core: the sections in which no other writes it */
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
	unsigned int stride;  /* of the next outlines */
	bool falls_short;     /* a whole volume could tell a search more: see history_widen() */
	struct counts joints; /* by position: those that history_joint() has come by */

	GPtrArray *bare;	    /* the volumes that are */
	unsigned int bare_sections; /* so far, less those that leads have been paid with */
	bool may_be_bare;	    /* the next volume */
	bool lacks_values;	    /* values have been wanted while some volume was bare */
	unsigned int wanted_at;	    /* the number of volumes when values were last wanted */

	GPtrArray *volumes;
	GPtrArray *chapters;
	struct spool *spool;
	struct counts lines; /* by line of memory: a GArray of its writers */
	struct counts pages; /* by the key of one that a way has loaded from: 1 if private */
	GArray *unplaced;    /* the writers where the trace has no address */
	struct rivals rivals;
	struct replay replays[HISTORY_REPLAYS];
	struct held *copy; /* of history_batch() */
};

/* The moment before an operation of a visit's program. `op` may be the number of those. */
struct moment {
	uint32_t chapter;
	uint16_t visit;
	uint16_t op;
};

static inline struct moment moment_after(uint32_t chapter)
{
	return (struct moment){ chapter, BATCH_RECORDS };
}

static inline const struct op *batch_op(const struct batch *batch, struct moment moment)
{
	return &batch->visits[moment.visit].run->program->ops[moment.op];
}

void history_init(struct history *history);
/* While the sink finishes */
void history_open(struct history *history, struct catalog *catalog);
void history_release(struct history *history);

/* Makes all of the stream one volume, in place of any others. Returns 0 or -1. */
int history_load_all(struct history *history);
/* The volume that has @section, or NULL if reading has failed */
const struct volume *history_volume(struct history *history, unsigned int section);
/* Making one is not worth it while a way has steps in one bare volume after the other. */
bool history_needs_outline(const struct history *history, unsigned int section);
/* NULL if reading has failed. Sections before it get theirs too, since a search goes that way. */
const struct outline *history_outline(struct history *history, unsigned int section);
/*
 * Replaces all volumes by one that reaches from the origin of @section up to it. Returns false if
 * there is such a one already.
 */
bool history_widen(struct history *history, unsigned int section);

/* Says that what comes next depends on values, which may set `lacks_values`. */
static inline void history_want_values(struct history *history)
{
	history->lacks_values |= history->bare->len > 0;
	history->wanted_at = history->volumes->len;
	history->may_be_bare = false;
}

/* Of the bare volumes, only @kept stays. It may be any volume, or NULL. */
void history_drop_bare(struct history *history, const struct volume *kept);

/* Of the line of @ea in the page @key, in their order and without the bare ones; or NULL */
const GArray *history_writers(struct history *history, uint64_t key, uint64_t ea);

static inline const struct chapter *history_chapter(const struct history *history, uint32_t index)
{
	return history->chapters->pdata[index];
}

static inline bool chapter_follows_loss(const struct history *history, uint32_t index,
					enum loss loss)
{
	return history_chapter(history, index)->joint.memory >= loss;
}

/* volume.c */

/* Adds the chapters of @volume, and sets its `first` and `end`. */
void volume_load(struct volume *volume, struct history *history);

/* replay.c */

/* These last until the next call. If the spool has failed, they give no operations, or NULL. */
const struct replay *history_replay(struct history *history, uint32_t chapter);
/* The same without a replay, if the chapter is bare. If the spool has failed, it has no visits. */
const struct batch *history_visits(struct history *history, uint32_t chapter);
/* The one that follows @moment. Its values go with history_replay() of that chapter. */
struct replayed history_op(struct history *history, struct moment moment);
/* It lacks its values. */
const struct held *history_batch(struct history *history, uint32_t chapter);
/* @replay is all zeros, or one to be used again. It gets no `held` and no `paths`. */
void replay_batch(struct replay *replay, const struct batch *batch,
		  const struct register_values *registers);
void replay_release(struct replay *replay);
/* These two are before its operation number @op. */
struct known replay_register(const struct replay *replay, uint32_t op, unsigned int slot);
struct moment replay_moment(const struct replay *replay, uint32_t op);
/* In a chapter that is not bare */
struct known history_register(struct history *history, struct moment moment, unsigned int slot);

/* bridge.c */

/* That of @chapter, as stages would find it that had seen all before */
struct joint history_joint(struct history *history, const struct chapter *chapter);

/* moment.c */

/* Moves *@moment on to the next visit that has an operation, if need be. False if none has. */
bool batch_has_op(const struct batch *batch, struct moment *moment);
/*
 * Sets *@moment to before the instruction at @position, or to after it. Returns false if there is
 * none. @position is in its full form. No chapter that follows the moment's in its volume counts.
 */
bool history_find(struct history *history, struct position position, bool after,
		  struct moment *moment);
/*
 * Drops all bare volumes, and moves *@moment to the same operation in a volume with values. Returns
 * false if reading has failed.
 */
bool history_leave_bare(struct history *history, struct moment *moment);
/* Of the operation that follows @moment */
struct position history_position(struct history *history, struct moment moment);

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
