// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/workload_files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "symbols/address_space.h"

static void files_add(GArray *files, const char *path, const char *route)
{
	struct workload_file file = { intern(path), intern(route) };

	for (unsigned int i = 0; i < files->len; i++)
		if (g_array_index(files, struct workload_file, i).path == file.path)
			return;
	g_array_append_val(files, file);
}

static void files_add_real(GArray *files, const char *path)
{
	g_autofree char *real = path ? realpath(path, NULL) : NULL;

	if (real)
		files_add(files, real, real);
}

static void files_of_process(GArray *files, pid_t pid)
{
	struct address_space *space = address_space_new(pid);

	address_space_read(space);
	for (unsigned int i = 0; i < space->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(space->mappings, struct mapping, i);
		g_autofree char *route = address_space_route(space, mapping);

		if (mapping->inode && mapping->path)
			files_add(files, mapping->path, route);
	}
	address_space_free(space);
}

/* Free it. NULL for a static program or a script. */
static char *program_loader(const char *path)
{
	struct elf_file file;
	const Elf_Data *data;
	char *loader;

	if (!elf_file_open(&file, path))
		return NULL;
	data = elf_file_data(&file, ".interp");
	loader = data && data->d_buf ? g_strndup(data->d_buf, data->d_size) : NULL;
	elf_file_close(&file);
	return loader;
}

/* The loader lists each library as "NAME => PATH (0xADDRESS)" or "PATH (0xADDRESS)". */
static void files_of_program(GArray *files, char *path)
{
	g_autoptr(GRegex) line = g_regex_new("^\\s*(?:\\S+ => )?(\\S*/.*) \\(0x\\w+\\)$",
					     G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *loader = program_loader(path), *list = NULL;
	char *argv[] = { loader, "--list", path, NULL };
	g_autoptr(GMatchInfo) match = NULL;

	files_add_real(files, path);
	if (!loader || !g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
				     &list, NULL, NULL, NULL))
		return;
	for (g_regex_match(line, list, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *library = g_match_info_fetch(match, 1);

		files_add_real(files, library);
	}
}

GArray *workload_files(const struct live_options *options)
{
	GArray *files = g_array_new(false, false, sizeof(struct workload_file));
	g_autofree char *program =
		options->command ? g_find_program_in_path(options->command[0]) : NULL;

	if (program)
		files_of_program(files, program);
	else if (options->process.pid)
		files_of_process(files, options->process.pid);
	return files;
}
