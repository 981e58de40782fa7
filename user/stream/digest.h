/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What some records hold, in short: enough to tell that a selection keeps none of them. */
#ifndef STREAM_DIGEST_H
#define STREAM_DIGEST_H

#include <htmtap/filter.h>

#include "stream/names.h"
#include "stream/task.h"

/* Its parts */
#define DIGEST_CODE (1U << 0)
#define DIGEST_MARKS (1U << 1)
#define DIGEST_TASKS (1U << 2)
#define DIGEST_DATA (1U << 3) /* the files and places of the tasks */

/* Code that ran. All digests of a stream share these. */
struct digest_code {
	struct code_names names; /* sym, aliases, inlined and dso */
	const char *build_id;	 /* of the dso, or NULL */
	uint8_t mode;
	uint8_t matches; /* the pipeline's; 0 until it has looked */
};

/* An instruction that accessed memory. It shows where the task has that instruction's file. */
struct digest_file {
	const struct task *task;
	struct htmtap_site site; /* its mode, and its addresses as they were traced */
	struct code_names names; /* dso and dso_ip */
	const char *build_id;
};

/* Effective addresses that hold all that some accesses have touched */
struct digest_place {
	const struct task *task;
	const char *sym; /* the variable in which they began, or NULL */
	struct htmtap_span bytes;
	uint32_t ops; /* a bit for each enum htmtap_op */
};

struct digest_task {
	const struct task *task; /* or NULL */
	uint64_t records;
};

struct digest {
	bool named;	 /* names were looked for in all of the records */
	GPtrArray *code; /* struct digest_code */
	GArray *marks;	 /* their payloads */
	GArray *tasks;
	GArray *files; /* a task's in the order in which it last used them */
	GArray *places;
	GPtrArray *variables; /* their syms, as far as no earlier digest has them */
};

#endif
