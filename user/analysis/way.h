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
	uint8_t followed;     /* with `other`: the slots of the two inputs */
	uint8_t passed;
	bool is_move;
	bool is_on_stack;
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
	bool in_excursion;
	unsigned int entries;
	unsigned int slot;

	/* Since way_mark() */
	struct way_mark {
		unsigned int steps;
		unsigned int entries;
		bool may_be_shared;
	} mark;
	GArray *counted; /* the indexes of steps */
};

void way_init(struct way *way, size_t most, bool is_unfolded);
void way_release(struct way *way);
/* Takes all steps away. */
void way_clear(struct way *way);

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
/* Notes how the way is, for way_rewind(). It does not, and returns false, amid a fold. */
bool way_mark(struct way *way);
void way_rewind(struct way *way);
/* Gives their value to the steps of @group. */
void way_learn(struct way *way, uint64_t group, struct known value);

/* way_walk.c */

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

struct step step_of_record(const struct batch *batch, const struct record *rec,
			   const struct call_path *path);
/* Sets the walker's slot to whichever of @a and @b is the pointer, and step.other to the other. */
void walker_choose(struct walker *walker, unsigned int a, unsigned int b, struct step *step);
/* Gives @step the value that is followed, which @known may tell, and adds it to the way. */
bool walker_add(struct walker *walker, struct step *step, struct known known);
/* Each goes on to the way's end: from the walker's slot, from memory, or from its access. */
void walker_run(struct walker *walker);
void walker_run_from_memory(struct walker *walker, struct memory_range range);
void walker_run_from_access(struct walker *walker, unsigned int first, unsigned int size);

#endif
