// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/image.h"

#include <unistd.h>

#include "symbols/eh_frame.h"
#include "symbols/programs.h"
#include "symbols/variable_place.h"

struct constants {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

/* Only a program has a place for the loader's list of libraries. */
static bool dynamic_is_of_program(Elf *elf, const GElf_Phdr *segment)
{
	Elf_Data *data =
		elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_DEBUG)
			return true;
	return false;
}

static void image_read_segments(struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
		struct constants constants = { segment.p_vaddr, segment.p_offset,
					       segment.p_filesz };

		if (segment.p_type == PT_DYNAMIC) {
			image->dynamic = segment.p_vaddr;
			image->is_program |= dynamic_is_of_program(image->file.elf, &segment);
		}
		if (segment.p_type != PT_LOAD)
			continue;
		image->first = MIN(image->first, segment.p_vaddr);
		image->end = MAX(image->end, segment.p_vaddr + segment.p_memsz);
		if (!(segment.p_flags & PF_W))
			g_array_append_val(image->constants, constants);
	}
}

/* A kernel is one writable segment, and relocates its constants. */
static void image_read_sections(struct image *image)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->file.elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & (SHF_EXECINSTR | SHF_WRITE)) == SHF_EXECINSTR)
			g_array_append_vals(image->constants,
					    &(struct constants){ header.sh_addr, header.sh_offset,
								 header.sh_size },
					    1);
	}
}

static struct image *image_new(struct elf_file file)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file.fd);
	struct image *image = g_new(struct image, 1);
	GElf_Ehdr header = {};

	gelf_getehdr(file.elf, &header);
	*image = (struct image){ file,
				 g_file_read_link(link, NULL),
				 header.e_type == ET_EXEC,
				 header.e_entry,
				 .first = UINT64_MAX,
				 .constants = g_array_new(false, false, sizeof(struct constants)) };
	image_read_segments(image);
	if (!image->constants->len)
		image_read_sections(image);
	if (!image->path)
		g_clear_pointer(&image, image_free);
	return image;
}

struct image *image_find(const char *path, const char *build_id, const char *symfs)
{
	struct elf_file file;

	return programs_open_file(&file, path, build_id, symfs) ? image_new(file) : NULL;
}

struct image *image_open(const char *path)
{
	struct elf_file file;

	return elf_file_open(&file, path) ? image_new(file) : NULL;
}

void image_free(struct image *image)
{
	object_free(image->object);
	elf_file_close(&image->file);
	g_array_unref(image->constants);
	g_free(image->path);
	g_free(image);
}

size_t image_read(const struct image *image, uint64_t address, void *bytes, size_t size)
{
	for (unsigned int i = 0; i < image->constants->len; i++) {
		const struct constants *part =
			&g_array_index(image->constants, struct constants, i);
		uint64_t skipped = address - part->address;
		ssize_t done;

		if (skipped >= part->size)
			continue;
		done = pread(image->file.fd, bytes, MIN(size, part->size - skipped),
			     (off_t)(part->offset + skipped));
		return MAX(done, 0);
	}
	return 0;
}

bool image_has_unwind_table(const struct image *image, uint64_t address)
{
	return eh_frame_covers(&image->file, address) || elf_file_has(&image->file, ".debug_frame");
}

enum result_kind image_result(struct image *image, const char *symfs, uint64_t address)
{
	struct debug_info *info;
	struct elf_file file;

	if (!image->object && elf_file_open(&file, image->path))
		image->object = object_new(&file, image->path, symfs, NEED_SYM | NEED_SRCLINE);
	info = image->object ? object_debug_info(image->object) : NULL;
	return info ? debug_info_result(info, address) : RESULT_NONE;
}

bool image_find_variable(const struct image *image, struct symbols *symbols, const char *text,
			 struct htmtap_span *bytes)
{
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct variable_place));
	g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
	const struct variable_place *place;
	struct variable_scope scope = {};
	struct elf_file file;

	if (!elf_file_open(&file, image->path))
		return false;
	scope.object = object_new(&file, image->path, symbols_symfs(symbols),
				  NEED_ADDR_SYM | (strchr(text, '.') ? NEED_ADDR_TYPE : 0));
	variable_places_find(symbols, &scope, text, places, members);
	object_free(scope.object);
	if (places->len != 1)
		return false;
	place = (const void *)places->data;
	*bytes = place->span;
	for (unsigned int i = 0; i < place->depth; i++) {
		bytes->first += place->steps[i].offset;
		bytes->last = bytes->first + place->steps[i].size - 1;
	}
	return true;
}
