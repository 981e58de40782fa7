/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What gdb debugs, which is a process or the kernel, and the instant at which that stands */
#ifndef GDB_TARGET_H
#define GDB_TARGET_H

#include "gdb/description.h"
#include "gdb/loaded_files.h"

struct target_options {
	struct symbol_options symbols;
	bool is_kernel;
	bool has_pid;
	uint32_t pid;
	bool has_position;
	struct position position;
};

struct target {
	struct trace_index *index;
	const struct cast_process *process; /* NULL for the kernel */
	struct loaded_files files;
	GPtrArray *strands;
	GArray *chapters; /* of any of those */
	GArray *gaps;	  /* the chapters before which records are missing */
	uint64_t first;	  /* the instant of its first instruction, and that after its last */
	uint64_t end;
	const struct crash *crash; /* or NULL */
	uint64_t crashed;	   /* or NEVER */

	uint64_t now;
	const struct strand *current; /* that has stopped there */
	bool assumes;
};

/* Returns 0 or -1. It is to be released either way. */
int target_open(struct target *target, struct trace_index *index,
		const struct target_options *options);
void target_release(struct target *target);

/* A process steps over the kernel. */
static inline bool target_sees(const struct target *target, const struct site *site)
{
	return !target->process || site->traced.mode == HTMTAP_MODE_USER;
}

/* The first instruction of @strand, or of any if that is NULL, that @sweep comes to; or NEVER */
uint64_t target_find(const struct target *target, const struct strand *strand, struct sweep sweep);
/* Whose turn it is at @instant, or NULL if that is none of the target's */
const struct strand *target_strand_at(const struct target *target, uint64_t instant);
/* NULL if there is none */
const struct strand *target_strand(const struct target *target, uint32_t id);

/* Returns NULL, or why it cannot go there, to be freed. */
char *target_go_to(struct target *target, struct position position);

/* Returns @text. */
const char *target_position_text(const struct target *target, uint64_t instant,
				 char text[POSITION_SIZE]);

#endif
