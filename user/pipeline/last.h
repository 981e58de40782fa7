/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage for --last N: keeps the records that are the last in time, whichever cores ran them,
 * and the events around them. They go on in the order in which they came.
 */
#ifndef PIPELINE_LAST_H
#define PIPELINE_LAST_H

#include "pipeline/stage.h"

/* It keeps N for each owner. */
enum last_owner {
	OWNER_NONE,
	OWNER_PROCESS, /* of the variable that the record accesses */
	OWNER_THREAD,
};

/* 0 for the kernel's variables, and where @task is NULL */
uint64_t last_owner(enum last_owner kind, const struct task *task, uint64_t address);

/* @option is for messages. */
struct stage *last_new(uint64_t count, enum last_owner kind, const char *option);
/* Rejects the records of @owner that it holds. */
void last_drop_owner(struct stage *stage, uint64_t owner);
/* Before its finish(): it passes on only the records of this one. */
void last_choose_owner(struct stage *stage, uint64_t owner);

#endif
