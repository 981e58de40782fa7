// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "symbols/vdso.h"

#define DEBUG_FOLDER "/usr/lib/debug"

const char *build_id_string(const void *bytes, size_t size)
{
	g_autoptr(GString) hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
	return g_intern_string(hex->str);
}

static bool elf_file_identify(struct elf_file *file)
{
	const void *id;
	ssize_t size;

	if (elf_kind(file->elf) != ELF_K_ELF) {
		elf_file_close(file);
		errno = ENOEXEC;
		return false;
	}
	size = dwelf_elf_gnu_build_id(file->elf, &id);
	file->build_id = size > 0 ? build_id_string(id, size) : NULL;
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	*file = (struct elf_file){ .fd = -1 };
	/* The path may come from a recording, and just opening a device can do harm. */
	if (stat(path, &file->stat))
		return false;
	if (S_ISREG(file->stat.st_mode)) {
		file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (file->fd < 0)
			return false;
		elf_version(EV_CURRENT);
		if (!fstat(file->fd, &file->stat))
			file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	}
	return elf_file_identify(file);
}

bool elf_file_open_vdso(struct elf_file *file)
{
	size_t size;
	char *image = vdso_image(&size);

	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = image ? elf_memory(image, size) : NULL, .fd = -1 };
	return elf_file_identify(file);
}

void elf_file_detach(struct elf_file *file)
{
	if (file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
	elf_file_detach(file);
	elf_end(file->elf);
	file->elf = NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

/* Where gdb looks, and the program's own path, at which --symfs may have an unstripped copy. */
static GPtrArray *elf_file_debug_paths(const struct elf_file *file, const char *path)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(path);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &crc);

	g_ptr_array_add(paths, g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
					       file->build_id, file->build_id + 2));
	if (link) {
		g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
		g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
		g_ptr_array_add(paths, g_build_filename(DEBUG_FOLDER, folder, link, NULL));
	}
	g_ptr_array_add(paths, g_strdup(path));
	return paths;
}

static bool elf_file_try_debug(struct elf_file *debug, const struct elf_file *file,
			       const char *root, const char *path)
{
	g_autofree char *whole = g_build_filename(root, path, NULL);
	GElf_Shdr header;

	if (!elf_file_open(debug, whole))
		return false;
	if (debug->build_id == file->build_id && (elf_file_section(debug, ".debug_info", &header) ||
						  (elf_file_section(debug, ".symtab", &header) &&
						   !elf_file_section(file, ".symtab", &header))))
		return true;
	elf_file_close(debug);
	return false;
}

bool elf_file_open_debug(struct elf_file *debug, const struct elf_file *file, const char *path,
			 const char *symfs)
{
	g_autoptr(GPtrArray) paths = NULL;

	*debug = (struct elf_file){ .fd = -1 };
	if (!file->build_id)
		return false;
	paths = elf_file_debug_paths(file, path);
	for (unsigned int i = 0; i < paths->len; i++)
		if ((symfs && elf_file_try_debug(debug, file, symfs, paths->pdata[i])) ||
		    elf_file_try_debug(debug, file, "", paths->pdata[i]))
			return true;
	return false;
}
