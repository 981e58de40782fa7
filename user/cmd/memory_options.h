/* SPDX-License-Identifier: GPL-2.0-or-later */
/* report's questions about memory, as a child of its parser. */
#ifndef CMD_MEMORY_OPTIONS_H
#define CMD_MEMORY_OPTIONS_H

#include "cmd/cache_options.h"
#include "render/view.h"

struct memory_options {
	struct cache_options cache;
	bool locks;
	bool walks;
	bool heap;
	bool heap_errors;
};

/* Its input is a struct memory_options. */
extern const struct argp memory_argp;

/* The view that @options ask for, or NULL. @other is the option of any other question asked. */
struct view *memory_view_new(const struct memory_options *options, const struct field_list *keys,
			     const char *other, const char *symfs);

#endif
