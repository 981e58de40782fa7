/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program, library or kernel as gdb needs to know it. Addresses are as it was linked. */
#ifndef GDB_IMAGE_H
#define GDB_IMAGE_H

#include <htmtap/filter.h>

#include "base/base.h"
#include "symbols/debug_info.h"
#include "symbols/elf_file.h"

struct image {
	struct elf_file file;
	char *path; /* on this machine */
	bool is_program;
	uint64_t entry;
	uint64_t dynamic;
	uint64_t first; /* of its segments */
	uint64_t end;
	GArray *constants;
	struct object *object; /* NULL until image_result() needs it */
};

/* Each returns NULL if that file is not at hand. @build_id and @symfs may be NULL. */
struct image *image_find(const char *path, const char *build_id, const char *symfs);
struct image *image_open(const char *path);
void image_free(struct image *image);

/* Of code and constants, which the loader does not change. Returns how many bytes it has. */
size_t image_read(const struct image *image, uint64_t address, void *bytes, size_t size);

bool image_has_unwind_table(const struct image *image, uint64_t address);

enum result_kind image_result(struct image *image, const char *symfs, uint64_t address);

/* False unless @text, as NAME[.MEMBER], is one global variable. */
struct symbols;
bool image_find_variable(const struct image *image, struct symbols *symbols, const char *text,
			 struct htmtap_span *bytes);

#endif
