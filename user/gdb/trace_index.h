/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All of a history, with what it takes to find a thread, an instruction or an access at once */
#ifndef GDB_TRACE_INDEX_H
#define GDB_TRACE_INDEX_H

#include "analysis/crashes.h"
#include "gdb/access_index.h"
#include "gdb/cast.h"
#include "gdb/code_index.h"
#include "gdb/translations.h"
#include "symbols/symbols.h"

struct trace_index {
	struct consumer consumer;
	struct history history;
	struct history_observer observer;
	struct scenes scenes;
	struct cast cast;
	struct code_index code;
	struct access_index accesses;
	struct translations translations;

	struct listing *listing;
	struct crashes crashes;
	struct event last_end;
	GArray *pages; /* struct page, of files */
	int signal;    /* that has ended the command, or 0 */
};

/* Its consumer goes into a sink, which passes each event on, and loads it as it finishes. */
void trace_index_init(struct trace_index *index, const struct symbol_options *symbols);
void trace_index_release(struct trace_index *index);
void trace_index_take_event(struct trace_index *index, const struct event *event);
/* Returns 0 or -1. */
int trace_index_load(struct trace_index *index, struct position_form form);

/* Of the file that @site is from, or NULL */
const char *trace_index_build_id(const struct trace_index *index, const struct site *site);

/* False if @instant is a chapter's end. */
bool trace_index_instruction(struct trace_index *index, uint64_t instant, struct scene_insn *insn);
/* At a chapter's end, it is that which would come next. */
struct position trace_index_position(struct trace_index *index, uint64_t instant);
/* Returns NULL, or why there is no such instruction, to be freed. */
char *trace_index_find_position(struct trace_index *index, struct position position,
				uint64_t *instant);

/* The first instruction at @ip that @sweep comes to, or NEVER. @space is a process's, or any. */
uint64_t trace_index_find_ip(struct trace_index *index, uint32_t space, uint64_t ip,
			     struct sweep sweep);

struct found_access {
	uint64_t instant;
	uint32_t visit;
	struct scene_access access;
};

/* The first that @sweep comes to */
bool trace_index_find_access(struct trace_index *index, struct wanted_access wanted,
			     struct sweep sweep, struct found_access *found);

/* The address space in which the code of @chapter finds @ea */
static inline uint32_t trace_index_space(const struct trace_index *index, uint32_t chapter,
					 uint64_t ea)
{
	return is_user_address(ea) ? cast_chapter(&index->cast, chapter)->thread->process->space
				   : KERNEL_SPACE;
}

#endif
