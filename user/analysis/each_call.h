/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of one function, one by one */
#ifndef ANALYSIS_EACH_CALL_H
#define ANALYSIS_EACH_CALL_H

#include "analysis/call_values.h"

struct listed_call {
	const struct function *function;
	const struct function *caller; /* or NULL */
	const struct task *task;       /* or NULL */
	struct position at;
	uint64_t serial;
	uint64_t self;
	uint64_t total;
	struct off_cpu off_cpu;
	bool partial;
	struct passed *passed; /* or NULL */
};

struct each_call {
	struct consumer consumer;
	struct call_scope scope;
	GHashTable *rounds; /* by the frame that they return for: a GArray of their indexes in
			       `calls` */
	struct call_values values;
	GArray *calls; /* struct listed_call */
};

void each_call_init(struct each_call *each, const char *pattern);
void each_call_release(struct each_call *each);
/* Puts the calls in the order in which they began. */
void each_call_finish(struct each_call *each);

#endif
