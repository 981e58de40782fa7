// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/intern.h"
#include "symbols/debuginfod.h"

#define DEBUG_FOLDER "/usr/lib/debug"

#define paths_add(paths, ...) g_ptr_array_add(paths, g_build_filename(__VA_ARGS__, NULL))

static GPtrArray *paths_new(const char *build_id)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	if (build_id)
		g_ptr_array_add(paths, g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
						       build_id, build_id + 2));
	return paths;
}

/* Returns the whole path, with @found open; or NULL. */
static char *search_try(struct debug_search *search, struct elf_file *found, const char *root,
			const char *path, const struct debug_wanted *wanted)
{
	g_autofree char *whole = g_build_filename(root, path, NULL);

	if (!elf_file_open(found, whole))
		return NULL;
	if (wanted->accept ? wanted->accept(found, wanted->key)
			   : found->build_id == wanted->build_id)
		return g_steal_pointer(&whole);
	if (!g_str_equal(path, search->path))
		search->rejected = intern(whole);
	elf_file_close(found);
	return NULL;
}

static char *search_paths(struct debug_search *search, struct elf_file *found,
			  const GPtrArray *paths, const struct debug_wanted *wanted)
{
	char *whole = NULL;

	search->rejected = NULL;
	for (unsigned int i = 0; i < paths->len && !whole; i++) {
		if (search->symfs)
			whole = search_try(search, found, search->symfs, paths->pdata[i], wanted);
		whole = whole ?: search_try(search, found, "", paths->pdata[i], wanted);
	}
	return whole;
}

static bool file_has_crc(const struct elf_file *file, uint32_t expected)
{
	uint8_t block[65536];
	uint32_t crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(file->fd, block, sizeof(block), at)) > 0; at += size)
		crc = crc32(crc, block, size);
	return !size && crc == expected;
}

static bool debug_file_accept(struct elf_file *debug, const void *key)
{
	const struct elf_file *file = key;
	GElf_Word crc;

	if (!elf_file_has_dwarf(debug) &&
	    (!elf_file_has(debug, ".symtab") || elf_file_has(file, ".symtab")))
		return false;
	if (file->build_id)
		return debug->build_id == file->build_id;
	return dwelf_elf_gnu_debuglink(file->elf, &crc) && file_has_crc(debug, crc);
}

/* Where gdb looks, and the program's own path, at which --symfs may have an unstripped copy. */
bool debug_file_open(struct elf_file *debug, const struct elf_file *file,
		     struct debug_search *search)
{
	struct debug_wanted wanted = { file->build_id, debug_file_accept, file };
	g_autofree char *folder = g_path_get_dirname(search->path), *found = NULL;
	g_autoptr(GPtrArray) paths = paths_new(file->build_id);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &crc);

	if (link) {
		paths_add(paths, folder, link);
		paths_add(paths, folder, ".debug", link);
		paths_add(paths, DEBUG_FOLDER, folder, link);
	}
	paths_add(paths, search->path);
	found = search_paths(search, debug, paths, &wanted);
	if (found)
		search->debug_path = intern(found);
	return found;
}

/* A relative @name counts from the debug file itself, not from a link to it in .build-id. */
static void paths_add_beside(GPtrArray *paths, const char *file, const char *name)
{
	g_autofree char *real = realpath(file, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: file);

	paths_add(paths, g_path_is_absolute(name) ? "" : folder, name);
}

bool debug_file_open_shared(struct elf_file *shared, const char *name,
			    const struct debug_wanted *wanted, struct debug_search *search)
{
	g_autoptr(GPtrArray) paths = paths_new(wanted->build_id);
	g_autofree char *found = NULL;

	paths_add_beside(paths, search->debug_path, name);
	found = search_paths(search, shared, paths, wanted);
	return found ||
	       debuginfod_open(shared, DEBUGINFOD_DEBUG_FILE, wanted->build_id, search->path);
}

bool debug_file_find_split(const char *name, const char *folder, const struct debug_wanted *wanted,
			   struct debug_search *search)
{
	g_autofree char *built =
		g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
	g_autofree char *base = g_path_get_basename(name), *found = NULL;
	g_autoptr(GPtrArray) paths = paths_new(NULL);
	struct elf_file split;

	paths_add_beside(paths, search->debug_path, built);
	paths_add_beside(paths, search->debug_path, name);
	paths_add_beside(paths, search->debug_path, base);
	paths_add_beside(paths, search->path, base);
	found = search_paths(search, &split, paths, wanted);
	if (found)
		elf_file_close(&split);
	return found;
}
