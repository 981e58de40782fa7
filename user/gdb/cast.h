/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who runs in each chapter: the cores, processes and threads of a trace. */
#ifndef GDB_CAST_H
#define GDB_CAST_H

#include "gdb/scene.h"

/* What gdb takes for a thread: a core with all its code, or a thread with its user code */
struct strand {
	uint32_t id;
	GArray *chapters; /* that have such code */
};

/* Chapters between which a thread may have run unseen */
struct absence {
	uint32_t before; /* the last in which all was seen */
	uint32_t after;	 /* the first in which it is back, or NO_CHAPTER */
};

/* From one exec to the next. Code without a task is that of process 0. */
struct cast_process {
	uint32_t pid;
	uint32_t space;
	uint64_t user_instructions;
	GArray *chapters; /* that have its user code */
	GPtrArray *threads;
	GArray *absences; /* in which one of those ran on a core that is not traced */
};

struct cast_thread {
	struct strand strand;
	struct cast_process *process;
	GArray *chapters; /* with the kernel's code too */
	GArray *absences; /* that its stack has not outlasted */

	uint64_t root; /* the serial of its last bottom frame */
	uint32_t switches;
	bool has_switches;
	bool was_elsewhere; /* since its last chapter */
};

struct cast_core {
	struct strand strand;
	const char *source;
	GArray *switches; /* struct event */
	unsigned int switches_taken;
	const struct cast_thread *thread;
	uint32_t slice;
};

struct cast_chapter {
	struct cast_core *core;
	struct cast_thread *thread;
	uint32_t count;	      /* of its instructions */
	uint32_t slice;	      /* the chapter since which the thread has been on this core */
	uint32_t least_depth; /* of its frames */
	bool was_elsewhere;   /* the thread, on a core that is not traced */
};

struct cast {
	const struct history *history;
	GPtrArray *cores;
	GPtrArray *processes;
	GHashTable *running; /* processes by pid */
	GHashTable *threads; /* by tid; each belongs to its process */
	GArray *chapters;
};

void cast_init(struct cast *cast, const struct history *history);
void cast_release(struct cast *cast);

/* Each event comes before the chapters that follow it. */
void cast_take_event(struct cast *cast, const struct event *event);
/* Chapters come in order. */
const struct cast_chapter *cast_add(struct cast *cast, const struct chapter *chapter,
				    const struct batch *batch);
void cast_finish(struct cast *cast);

static inline const struct cast_chapter *cast_chapter(const struct cast *cast, uint32_t chapter)
{
	return &g_array_index(cast->chapters, struct cast_chapter, chapter);
}

/* Whether some of an absence lies between the two chapters, of which @first is no later */
bool absences_meet(const GArray *absences, uint32_t first, uint32_t last);

#endif
