/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening ELF files, and finding their debug files. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct elf_file {
	Elf *elf;
	const char *build_id; /* hex and interned, or NULL */
	struct stat stat;
	int fd;
};

/*
 * False, with errno, unless @path is a regular file and ELF. It is read, not mapped: a mapped
 * program that is built again meanwhile would end htmtap with SIGBUS.
 */
bool elf_file_open(struct elf_file *file, const char *path);
/* The same for the image of this process's vDSO. */
bool elf_file_open_vdso(struct elf_file *file);
/* Gives up the descriptor. What has been read stays valid. */
void elf_file_detach(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* The separate file with the same build id as @file, which was traced as @path. */
bool elf_file_open_debug(struct elf_file *debug, const struct elf_file *file, const char *path,
			 const char *symfs);

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Hex, and interned. */
const char *build_id_string(const void *bytes, size_t size);

#endif
