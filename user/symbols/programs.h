/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind traced pages, each opened only if it is the very one that ran. */
#ifndef SYMBOLS_PROGRAMS_H
#define SYMBOLS_PROGRAMS_H

#include "symbols/object.h"

struct programs;
struct program;

struct programs *programs_new(const char *symfs, unsigned int needs);
/* Adds to the needs of the programs that are opened from now on. */
void programs_need(struct programs *programs, unsigned int needs);
void programs_free(struct programs *programs);

/* Both strings are interned, and @build_id may be NULL. Nothing is opened yet. */
struct program *programs_find(struct programs *programs, const char *path, const char *build_id);

/* Live only: the file at @path has no build id, but while it is as in @stat it is the one. */
void programs_vouch(struct programs *programs, const char *path, const struct stat *stat);

/* Live only: its path is that of another mount namespace, and @route opens it from here. */
void program_set_route(struct program *program, const char *route);

/* Only the file, wherever programs_open() would find it. It gives no message. */
bool programs_open_file(struct elf_file *file, const char *path, const char *build_id,
			const char *symfs);

/* NULL if the file cannot be had. */
struct object *programs_open(struct programs *programs, struct program *program);
/* Live only: takes over @file, which a process has mapped as @path. */
struct object *programs_adopt(struct programs *programs, const char *path, struct elf_file *file);

/* Appends to @paths as object_lacking_debug_file() says. */
void programs_lacking_debug_files(const struct programs *programs, GPtrArray *paths);

#endif
