/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The arguments and results of one function's calls. No prototype is needed: an argument is a
 * register that the call reads before it writes it.
 */
#ifndef ANALYSIS_CALL_VALUES_H
#define ANALYSIS_CALL_VALUES_H

#include "pipeline/call_scope.h"
#include "analysis/history.h"

#define CALL_ARGUMENTS 8

struct passed {
	uint64_t numbers[CALL_ARGUMENTS + 1]; /* the last is the result */
	uint8_t certainties[CALL_ARGUMENTS + 1];
	uint8_t count;	   /* of the arguments, up to the last that is read */
	uint8_t untouched; /* a bit for each that may yet be */
	uint32_t holes;	   /* of the stream, when the call began */
};

struct call_values {
	struct call_scope *scope;
	struct replay replay;
	GHashTable *calls; /* struct passed, by the frame's serial */
	uint32_t holes;	   /* how often registers have been lost */
};

void call_values_init(struct call_values *values, struct call_scope *scope);
void call_values_release(struct call_values *values);
/* For consumer.see() */
void call_values_see(struct call_values *values, const struct batch *batch,
		     const struct register_values *registers);
/* For a frame that retires. Free it. NULL if nothing is known. */
struct passed *call_values_take(struct call_values *values, const struct frame *frame);

#endif
