// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/programs.h"

#include <errno.h>

#include "base/message.h"
#include "symbols/debuginfod.h"
#include "symbols/vdso.h"

struct program {
	const char *path;
	const char *build_id;
	char *route;	  /* to a file of another mount namespace */
	struct stat stat; /* if vouched for */
	bool vouched;
	bool tried;
	struct object *object;
};

struct programs {
	const char *symfs;
	unsigned int needs;
	GHashTable *current; /* by path and build id */
	GPtrArray *all;	     /* with those since replaced, which pages may still refer to */
};

static guint program_hash(const void *key)
{
	const struct program *program = key;

	return g_direct_hash(program->path) ^ g_direct_hash(program->build_id);
}

static gboolean program_equal(const void *left, const void *right)
{
	const struct program *a = left, *b = right;

	return a->path == b->path && a->build_id == b->build_id;
}

static void program_free(void *data)
{
	struct program *program = data;

	object_free(program->object);
	g_free(program->route);
	g_free(program);
}

struct programs *programs_new(const char *symfs, unsigned int needs)
{
	struct programs *programs = g_new(struct programs, 1);

	*programs = (struct programs){ symfs, needs, g_hash_table_new(program_hash, program_equal),
				       g_ptr_array_new_with_free_func(program_free) };
	return programs;
}

void programs_need(struct programs *programs, unsigned int needs)
{
	programs->needs |= needs;
}

void programs_free(struct programs *programs)
{
	g_hash_table_unref(programs->current);
	g_ptr_array_unref(programs->all);
	g_free(programs);
}

static struct program *programs_add(struct programs *programs, const struct program *model)
{
	struct program *program = g_new(struct program, 1);

	*program = *model;
	g_ptr_array_add(programs->all, program);
	g_hash_table_add(programs->current, program);
	return program;
}

struct program *programs_find(struct programs *programs, const char *path, const char *build_id)
{
	struct program key = { path, build_id };

	return g_hash_table_lookup(programs->current, &key) ?: programs_add(programs, &key);
}

static bool program_unchanged(const struct program *program, const struct stat *now)
{
	return program->vouched && file_unchanged(&program->stat, now);
}

void programs_vouch(struct programs *programs, const char *path, const struct stat *stat)
{
	struct program key = { path, .stat = *stat, .vouched = true };
	const struct program *known = g_hash_table_lookup(programs->current, &key);

	if (!known || !program_unchanged(known, stat))
		programs_add(programs, &key);
}

void program_set_route(struct program *program, const char *route)
{
	g_free(program->route);
	program->route = g_strdup(route);
	program->tried = program->object;
}

/* Keeps @file open if it is the program's. Sets @other if it may be another build of that. */
static bool program_accept(const struct program *program, struct elf_file *file, bool *other)
{
	GElf_Ehdr header;

	if (program->build_id ? file->build_id == program->build_id
			      : program_unchanged(program, &file->stat))
		return true;
	*other |= gelf_getehdr(file->elf, &header) && header.e_machine == EM_PPC64;
	elf_file_close(file);
	errno = ENOENT;
	return false;
}

/* Sets *@other if only another build is there, and else errno. */
static bool program_find_file(const struct program *program, const char *symfs,
			      struct elf_file *file, bool *other)
{
	g_autofree char *copy = symfs ? g_build_filename(symfs, program->path, NULL) : NULL;
	int error;

	if (copy && elf_file_open(file, copy) && program_accept(program, file, other))
		return true;
	if (elf_file_open(file, program->route ?: program->path) &&
	    program_accept(program, file, other))
		return true;
	error = errno;
	if (debuginfod_open(file, DEBUGINFOD_PROGRAM, program->build_id, program->path))
		return true;
	errno = error;
	return false;
}

bool programs_open_file(struct elf_file *file, const char *path, const char *build_id,
			const char *symfs)
{
	bool other = false;

	return build_id &&
	       program_find_file(&(struct program){ path, build_id }, symfs, file, &other);
}

static bool program_open(const struct program *program, const char *symfs, struct elf_file *file)
{
	bool other = false;
	int error;

	if (g_str_equal(program->path, VDSO_PATH))
		return elf_file_open_vdso(file) && program_accept(program, file, &other);
	if (!program->build_id && !program->vouched)
		return false;
	if (program_find_file(program, symfs, file, &other))
		return true;
	error = errno;
	/* A recording brings its names, so a file that is just not here is worth no message. */
	if (!other && (symfs || error != ENOENT))
		inform("%s: %s, so no names are taken from it; put a copy at that path under --symfs",
		       program->path, g_strerror(error));
	if (other)
		note("%s: the file here is not the one that was traced (build id %s), so no names are taken from it; put that one under --symfs",
		     program->path, program->build_id ?: "none");
	return false;
}

struct object *programs_open(struct programs *programs, struct program *program)
{
	struct elf_file file;

	if (!program->tried && program_open(program, programs->symfs, &file))
		program->object =
			object_new(&file, program->path, programs->symfs, programs->needs);
	program->tried = true;
	return program->object;
}

struct object *programs_adopt(struct programs *programs, const char *path, struct elf_file *file)
{
	struct program *program;

	if (!file->build_id)
		programs_vouch(programs, path, &file->stat);
	program = programs_find(programs, path, file->build_id);
	if (program->object)
		elf_file_close(file);
	else
		program->object = object_new(file, path, programs->symfs, programs->needs);
	program->tried = true;
	return program->object;
}

void programs_lacking_debug_files(const struct programs *programs, GPtrArray *paths)
{
	for (unsigned int i = 0; i < programs->all->len; i++) {
		const struct program *program = programs->all->pdata[i];

		if (object_lacking_debug_file(program->object) &&
		    !g_str_equal(program->path, VDSO_PATH))
			g_ptr_array_add(paths, (void *)program->path);
	}
}
