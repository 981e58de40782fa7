/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files whose code has run in one address space, and where they lay */
#ifndef GDB_LOADED_FILES_H
#define GDB_LOADED_FILES_H

#include "gdb/image.h"
#include "gdb/trace_index.h"

struct loaded_file {
	const char *dso;
	const char *build_id;
	uint64_t bias;
	struct image *image; /* NULL if the file is not at hand */
	GPtrArray *runs;     /* struct indexed_run */
	GSList *rivals;	     /* that lay at some of its addresses, at another time */
};

struct loaded_files {
	GPtrArray *all;
	const struct loaded_file *program; /* or the kernel; NULL if it is not at hand */
};

/* A message names each file that is missing. */
void loaded_files_init(struct loaded_files *files, const struct trace_index *index, uint32_t space,
		       const struct symbol_options *options);
void loaded_files_release(struct loaded_files *files);

/* Whether @file is at hand, and no rival has run nearer to @instant */
bool loaded_file_is_there(const struct loaded_file *file, uint64_t instant);
/* The one that is there at @ea, or NULL */
const struct loaded_file *loaded_files_find(const struct loaded_files *files, uint64_t instant,
					    uint64_t ea);

#endif
