/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value's way backwards, from where it is used to where it came from */
#ifndef ANALYSIS_WAY_H
#define ANALYSIS_WAY_H

#include "analysis/crash.h"
#include "analysis/search.h"

enum step_kind {
	STEP_USE,
	STEP_LOAD,
	STEP_STORE,
	STEP_COMPUTE,
	/* A way ends in one of these. */
	STEP_CONSTANT,
	STEP_OUTSIDE,
	STEP_BEFORE,
};

struct step {
	enum step_kind kind;
	bool has_instruction;
	bool is_partial; /* as its chapter, so its stack may lack callers, and its block be unknown
			  */
	struct position at;
	const struct task *task;
	const struct call_path *path;
	uint64_t ip;
	struct listed listed;
	/* That is empty until step_list(), since most steps are only counted or folded. */
	const struct site *unlisted;
	struct run_table *table;

	struct known value;
	struct known addr;
	const char *addr_sym;
	struct access_value block;
	const char *reg;    /* that has the value, or NULL */
	const char *other;  /* a register with a second input, or NULL */
	const char *reason; /* why the way ends */
	uint64_t count;	    /* how often the way comes through here */

	/* Of a store, or of an end in memory */
	bool is_unproven;
	bool has_rival;
	struct position rival;
	bool spans_hole; /* records are missing between it and the load */

	/* For folding */
	unsigned int slot; /* that it writes or stores */
	unsigned int size;
	unsigned int entries; /* interrupts and system calls on its stack */
	uint8_t followed;     /* the slot of the input by which the way goes on, and of the other */
	uint8_t passed;
	bool is_move;
	bool is_on_stack;
	bool is_in_paca;
	bool is_save;	/* or a restore, as in _savegpr0_14() and its kin */
	uint64_t group; /* steps of one group have the same value, less their deltas */
	uint64_t delta;
};

struct way {
	GArray *steps; /* newest first */
	size_t most;   /* steps, or 0 for any number */
	bool is_unfolded;
	bool is_cut;	    /* by `most` */
	bool may_be_shared; /* an untraced thread could have written between a store and its load */

	GArray *pending; /* steps that may yet be folded away */
	struct depth {
		unsigned int entries; /* outside the excursion */
		bool in_excursion;
		unsigned int slot; /* by which that began */
	} depth;

	/* Since way_mark() */
	struct way_mark {
		unsigned int steps;
		struct depth depth;
		bool may_be_shared;
	} mark;
	GArray *counted; /* the indexes of steps */
};

void way_init(struct way *way, size_t most, bool is_unfolded);
void way_release(struct way *way);
/* Takes all steps away. */
void way_clear(struct way *way);

static inline bool way_is_folding(const struct way *way)
{
	return way->pending->len;
}

/* way_start.c. Each returns NULL, or why there is no way, to be freed. */

/* @slot is SLOT_ZERO for the address of an access or indirect branch. */
char *way_from_position(struct way *way, struct history *history, struct position position,
			unsigned int slot);
/* From what the load or store at @position moves of these effective addresses */
char *way_from_variable(struct way *way, struct history *history, struct position position,
			struct htmtap_span bytes);
/* From the last store to @range before @moment, in a history that has loaded all */
char *way_from_memory(struct way *way, struct history *history, struct moment moment,
		      struct memory_range range);
char *way_from_crash(struct way *way, struct history *history, const struct crash *crash,
		     struct listing *listing);

/* way_fold.c */

void step_list(struct step *step);
/* Takes the next older step. Returns false if no more are wanted. */
bool way_add(struct way *way, const struct step *step);
/* The step that way_add() would only count for one at this instruction and stack, or NULL */
const struct step *way_find(const struct way *way, const struct step *step);
/* Notes how a way is that is not folding, for way_rewind(). */
void way_mark(struct way *way);
void way_rewind(struct way *way);
/* Gives their value to the steps of @group. */
void way_learn(struct way *way, uint64_t group, struct known value);

#define IN_MEMORY SLOTS /* as walker.slot */

struct walker {
	struct way *way;
	struct history *history;
	struct moment moment;
	/* The bytes that are followed: in a slot, or else in memory */
	unsigned int slot;
	unsigned int first;
	unsigned int size;
	struct memory_range range;
	struct followed_load {
		uint32_t chapter;
		enum certainty certainty; /* of its address */
		const char *addr_sym;
		bool is_private;      /* its page is known to be the process's own */
	} load;			      /* of those in memory */
	const struct call_path *path; /* these two of the last step */
	unsigned int entries;

	uint64_t group;
	struct known value; /* of the group */
	uint64_t delta;
	bool has_skipped; /* it has gone through a bare chapter since it has known that */
};

static inline void walker_regroup(struct walker *walker, struct known value)
{
	walker->group++;
	walker->value = value;
	walker->delta = 0;
}

/* way_input.c */

/* Sets the walker's slot to whichever of @a and @b is the pointer, and step.other to the other. */
void walker_choose(struct walker *walker, unsigned int a, unsigned int b, struct step *step);
/* Values decide what some operations move. One that has been a computation once stays one. */
bool walker_may_move(struct walker *walker, const struct op *op, const struct step *step);
/* Sets the slot and the bytes that it moves. False if it computes the first that is followed. */
bool walker_take_move(struct walker *walker, const struct replay *replay,
		      const struct replayed *ran);

/* way_walk.c */

struct step step_of_record(const struct batch *batch, const struct record *rec,
			   const struct call_path *path);
/* Gives @step the value that is followed, which @known may tell, and adds it to the way. */
bool walker_add(struct walker *walker, struct step *step, struct known known);
/* Takes one step. False where the way ends, or the history lacks what that needs. */
bool walker_advance(struct walker *walker);
/* These two go on to the way's end: from memory, or from the walker's access. */
void walker_run_from_memory(struct walker *walker, struct memory_range range);
void walker_run_from_access(struct walker *walker, unsigned int first, unsigned int size);

/* way_run.c */

/* The same from the walker's slot */
void walker_run(struct walker *walker);

#endif
