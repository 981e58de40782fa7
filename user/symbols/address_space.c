// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/address_space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/proc.h"
#include "symbols/code.h"

/* An entry of /proc/PID/pagemap */
#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

/* A loader makes fewer mappings than this of one file. */
#define MOST_SEGMENTS 8

struct address_space *address_space_new(pid_t pid)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->pid = pid;
	space->mappings = g_array_new(false, false, sizeof(struct mapping));
	space->frames = g_hash_table_new(NULL, NULL);
	return space;
}

void address_space_free(struct address_space *space)
{
	perf_map_clear(&space->perf_map);
	g_hash_table_unref(space->frames);
	g_array_unref(space->mappings);
	g_free(space);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static void mappings_add(GArray *mappings, const char *line)
{
	struct mapping mapping = {};
	unsigned int major, minor;
	char rights[5];
	int path = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping.extent.start, &mapping.extent.end, rights, &mapping.offset, &major,
		   &minor, &mapping.inode, &path) != 7)
		return;
	mapping.device = (uint64_t)major << 32 | minor;
	mapping.executable = strchr(rights, 'x');
	mapping.path = mapping.executable && line[path] ? intern(line + path) : NULL;
	g_array_append_val(mappings, mapping);
}

static void address_space_read_from(struct address_space *space, pid_t tid)
{
	g_autofree char *text = proc_file(tid, "maps");

	for (char *rest = text; rest;)
		mappings_add(space->mappings, strsep(&rest, "\n"));
	space->tid = space->mappings->len ? tid : 0;
}

void address_space_read(struct address_space *space)
{
	g_autoptr(GArray) tids = NULL;

	g_array_set_size(space->mappings, 0);
	g_hash_table_remove_all(space->frames);
	space->has_read_perf_map = false;
	space->current = true;
	address_space_read_from(space, space->pid);
	if (space->tid)
		return;
	/* The first thread may have ended before the others. */
	tids = proc_threads(space->pid);
	for (unsigned int i = 0; i < tids->len && !space->tid; i++)
		address_space_read_from(space, g_array_index(tids, pid_t, i));
}

static int mapping_compare(const void *address, const void *mapping)
{
	const struct extent *extent = &((const struct mapping *)mapping)->extent;
	uint64_t wanted = *(const uint64_t *)address;

	return wanted < extent->start ? -1 : wanted >= extent->end;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	if (!space->mappings->len)
		return NULL;
	return bsearch(&address, space->mappings->data, space->mappings->len,
		       sizeof(struct mapping), mapping_compare);
}

static bool address_space_pread(const struct address_space *space, const char *proc_file,
				void *data, size_t size, uint64_t offset)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", space->tid, proc_file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool whole;

	if (fd < 0)
		return false;
	whole = pread(fd, data, size, (off_t)offset) == (ssize_t)size;
	close(fd);
	return whole;
}

/* 0 if the page is not present, and for a reader without CAP_SYS_ADMIN. */
static uint64_t address_space_read_frame(const struct address_space *space, uint64_t page)
{
	uint64_t entry;

	if (!address_space_pread(space, "pagemap", &entry, sizeof(entry), page * sizeof(entry)))
		return 0;
	return entry & PAGEMAP_PRESENT ? entry & PAGEMAP_FRAME : 0;
}

bool address_space_has_page(struct address_space *space, const struct htmtap_address *at)
{
	uint64_t size = getpagesize(), page = at->ea / size;
	void *frame;

	if (!g_hash_table_lookup_extended(space->frames, GSIZE_TO_POINTER(page), NULL, &frame)) {
		frame = GSIZE_TO_POINTER(address_space_read_frame(space, page));
		g_hash_table_insert(space->frames, GSIZE_TO_POINTER(page), frame);
	}
	return frame && at->known & HTMTAP_HAS_LOGICAL &&
	       GPOINTER_TO_SIZE(frame) == at->logical / size;
}

bool address_space_has_insn(const struct address_space *space, uint64_t address, uint64_t insn)
{
	uint32_t words[2] = {};

	return address_space_pread(space, "mem", words, insn >> 32 ? 8 : 4, address) &&
	       code_is_insn(words, G_N_ELEMENTS(words), insn);
}

char *address_space_route(const struct address_space *space, const struct mapping *mapping)
{
	return g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->tid,
			       mapping->extent.start, mapping->extent.end);
}

struct object *address_space_object(const struct address_space *space, struct mapping *mapping,
				    struct programs *programs)
{
	g_autofree char *link = NULL;
	struct elf_file file;

	if (mapping->opened || !mapping->inode || !mapping->path)
		return mapping->object;
	mapping->opened = true;
	link = address_space_route(space, mapping);
	if (elf_file_open(&file, link))
		mapping->object = programs_adopt(programs, mapping->path, &file);
	return mapping->object;
}

static bool mapping_is_code_of(const struct mapping *code, const struct mapping *data)
{
	return code->executable && code->inode == data->inode && code->device == data->device;
}

struct mapping *address_space_code_of(const struct address_space *space, struct mapping *mapping)
{
	struct mapping *first = (struct mapping *)space->mappings->data;
	struct mapping *last = first + space->mappings->len - 1;

	if (!mapping->inode && mapping > first && mapping[-1].extent.end == mapping->extent.start)
		mapping--;
	for (int away = 0; mapping->inode && away < MOST_SEGMENTS; away++) {
		if (away <= mapping - first && mapping_is_code_of(mapping - away, mapping))
			return mapping - away;
		if (away <= last - mapping && mapping_is_code_of(mapping + away, mapping))
			return mapping + away;
	}
	return NULL;
}

/* The process names the file by the id that it has in its own pid namespace, which is the last. */
const struct perf_map *address_space_perf_map(struct address_space *space)
{
	g_autofree char *ids = NULL, *root = NULL, *path = NULL;
	const char *blank;

	if (space->has_read_perf_map || !space->tid)
		return &space->perf_map;
	space->has_read_perf_map = true;
	ids = proc_status(space->tid, "NStgid") ?: g_strdup_printf("%d", space->pid);
	blank = strrchr(ids, '\t');
	root = g_strdup_printf("/proc/%d/root", space->tid);
	path = g_strdup_printf("/tmp/perf-%s.map", blank ? blank + 1 : ids);
	perf_map_update(&space->perf_map, root, path);
	return &space->perf_map;
}
