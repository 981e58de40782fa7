// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/intern.h"
#include "symbols/vdso.h"

const char *build_id_string(const void *bytes, size_t size)
{
	g_autoptr(GString) hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
	return intern(hex->str);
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

bool elf_file_adopt(struct elf_file *file, int fd)
{
	*file = (struct elf_file){ .fd = fd };
	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	if (!fstat(fd, &file->stat))
		file->elf = elf_begin(fd, ELF_C_READ, NULL);
	return elf_file_identify(file);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	*file = (struct elf_file){ .fd = -1 };
	/* The path may come from a recording, and just opening a device can do harm. */
	if (stat(path, &file->stat))
		return false;
	if (!S_ISREG(file->stat.st_mode))
		return elf_file_identify(file);
	return elf_file_adopt(file, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

bool elf_file_open_image(struct elf_file *file, char *image, size_t size)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = image ? elf_memory(image, size) : NULL, .fd = -1 };
	return elf_file_identify(file);
}

bool elf_file_open_vdso(struct elf_file *file)
{
	size_t size = 0;
	char *image = vdso_image(&size);

	return elf_file_open_image(file, image, size);
}

void elf_file_keep(struct elf_file *file, void *buffer)
{
	file->buffers = g_slist_prepend(file->buffers, buffer);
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
	g_slist_free_full(g_steal_pointer(&file->buffers), g_free);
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

Elf_Data *elf_file_data(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);

	return data && data->d_buf ? data : NULL;
}

/* libdw reads the older .zdebug sections too. */
bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_has(file, ".debug_info") || elf_file_has(file, ".zdebug_info");
}

bool elf_file_is_big_endian(Elf *elf)
{
	return elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
}
