/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose an instruction is: what the module's context marks say. */
#ifndef STREAM_TASK_H
#define STREAM_TASK_H

#include "base/base.h"

/* The kernel keeps so many bytes of a task's name. */
#define COMM_LENGTH 15

/*
 * A thread, under one name and on one CPU. Tasks are interned as names are: they live for ever, and
 * equal tasks are equal pointers. The ids are those of the kernel's first pid namespace, in which
 * the idle tasks of all CPUs are 0.
 */
struct task {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
	uint32_t cpu;
};

enum switch_cause {
	SWITCH_SCHEDULE,
	SWITCH_START, /* of the window */
	SWITCH_EXEC,
	SWITCH_RENAME,
	SWITCH_STOP,   /* of the window */
	SWITCH_TICK,   /* the task stays, and only the time is new */
	SWITCH_CALL,   /* it stays, and a trigger sees it enter a function */
	SWITCH_RETURN, /* and leave it */
	SWITCH_WAKE,   /* it stays, and wakes woken_tid; or an interrupt in it does */
};

/*
 * @task is current from record @seq on. The scheduler writes its mark before it changes stacks, so
 * the next task's records begin inside the last one's call of __schedule().
 */
struct task_switch {
	const struct task *task;
	enum switch_cause cause;
	uint64_t seq;
	uint64_t time_ns;  /* on the clock of the window's times, or 0 if unknown */
	uint32_t switches; /* as htmtap_context.switches, with has_switches */
	bool has_switches;
	bool resumes;	    /* as HTMTAP_CONTEXT_RESUMES */
	uint32_t woken_tid; /* with SWITCH_WAKE */
};

/* --pid, --tid and --comm. A task must pass all that are given. */
struct task_selection {
	bool by_pid;
	bool by_tid;
	uint32_t pid;
	uint32_t tid;
	const char *comm; /* interned, or NULL */
};

/* task.comm need not be interned. */
const struct task *task_intern(struct task task);

/* Whether it is one of htmtap's own. @task may be NULL. */
bool task_is_tracer(const struct task *task);

static inline bool task_selection_is_set(const struct task_selection *selection)
{
	return selection->by_pid || selection->by_tid || selection->comm;
}

/* @task is NULL where it is unknown. */
static inline bool task_selected(const struct task_selection *selection, const struct task *task)
{
	if (!task)
		return !task_selection_is_set(selection);
	return (!selection->by_pid || task->pid == selection->pid) &&
	       (!selection->by_tid || task->tid == selection->tid) &&
	       (!selection->comm || task->comm == selection->comm);
}

#endif
