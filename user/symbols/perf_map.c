// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/message.h"
#include "symbols/elf_file.h"

#define MOST_MIB 512
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Extents that overlap are equal. */
static int extents_compare(const void *left, const void *right, void *unused)
{
	const struct extent *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

/* The newer symbol replaces all that it overlaps, as the code there has been replaced. */
static void perf_map_add(struct perf_map *map, struct extent extent, const char *name)
{
	size_t size = strlen(name) + 1;
	struct symbol *symbol = g_malloc(sizeof(*symbol) + size);

	*symbol = (struct symbol){ extent, memcpy(symbol + 1, name, size) };
	while (g_tree_remove(map->symbols, &extent))
		continue;
	g_tree_insert(map->symbols, &symbol->extent, symbol);
}

/* Takes a number in hex, with or without 0x, and the blanks after it. */
static bool take_hex(char **text, uint64_t *value)
{
	if (!g_ascii_isxdigit(**text))
		return false;
	errno = 0;
	*value = g_ascii_strtoull(*text, text, 16);
	if (errno || !g_ascii_isspace(**text))
		return false;
	g_strchug(*text);
	return true;
}

/* "START SIZE NAME" */
static bool perf_map_parse(struct perf_map *map, char *line)
{
	uint64_t start, size;

	if (g_str_has_prefix(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	if (!*g_strstrip(line))
		return true;
	if (!take_hex(&line, &start) || !take_hex(&line, &size) || start + size < start)
		return false;
	if (size)
		perf_map_add(map, (struct extent){ start, start + size }, line);
	return true;
}

static void perf_map_read(struct perf_map *map, int fd)
{
	g_autofree char *text = g_malloc(map->stat.st_size + 1);
	ssize_t size = read(fd, text, map->stat.st_size);
	unsigned int bad = 0;

	text[MAX(size, 0)] = '\0';
	map->symbols = g_tree_new_full(extents_compare, NULL, NULL, g_free);
	for (char *rest = text; rest;)
		bad += !perf_map_parse(map, strsep(&rest, "\n"));
	if (bad)
		note("%s: left out %u lines that are not 'START SIZE NAME', in hex", map->path,
		     bad);
}

/* Anybody can write to /tmp, so perf too takes only root's file or the user's own. */
static bool perf_map_is_usable(const struct perf_map *map, bool quietly)
{
	const struct stat *file = &map->stat;
	const char *cause = NULL;

	if (!S_ISREG(file->st_mode))
		cause = "it is no regular file";
	else if (file->st_uid && file->st_uid != geteuid())
		cause = "it belongs neither to root nor to you; chown it if you trust it";
	else if (file->st_size > (off_t)MOST_MIB << 20)
		cause = "it is larger than " G_STRINGIFY(MOST_MIB) " MiB";
	if (cause && !quietly)
		note("%s: no names are taken from it, as %s", map->path, cause);
	return !cause;
}

void perf_map_update(struct perf_map *map, const char *root, const char *path)
{
	g_autofree char *whole = g_build_filename(root, path, NULL);
	/* O_PATH opens no device, and the very file that is checked is then read. */
	int handle = open(whole, O_PATH | O_NOFOLLOW | O_CLOEXEC), fd;
	g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", handle);
	struct stat now = {};
	bool refused = map->path && !map->symbols;

	if (handle < 0) {
		perf_map_clear(map);
		return;
	}
	if (fstat(handle, &now) || !file_unchanged(&map->stat, &now)) {
		perf_map_clear(map);
		*map = (struct perf_map){ intern(path), now };
		fd = perf_map_is_usable(map, refused) ? open(again, O_RDONLY | O_CLOEXEC) : -1;
		if (fd >= 0) {
			perf_map_read(map, fd);
			close(fd);
		}
	}
	close(handle);
}

void perf_map_clear(struct perf_map *map)
{
	g_clear_pointer(&map->symbols, g_tree_unref);
	*map = (struct perf_map){};
}

struct symbol *perf_map_find(const struct perf_map *map, uint64_t address)
{
	struct extent byte = { address, address + 1 };

	return map->symbols ? g_tree_lookup(map->symbols, &byte) : NULL;
}
