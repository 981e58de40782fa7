// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/eh_frame.h"

#include <dwarf.h>
#include <string.h>

/* .eh_frame_hdr has the version, three encodings, a pointer, a count, and then the table. */
#define HEADER_COUNT 8
#define HEADER_TABLE 12
#define ENTRY_SIZE 8 /* a function's address and its FDE's, both from the header's */
/* An FDE has its length, a pointer to its CIE, and then these. */
#define FDE_START 8
#define FDE_SIZE 12

struct section {
	uint64_t address;
	const Elf_Data *data;
	bool big_endian;
};

static bool section_open(struct section *section, const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	section->data = elf_getdata(elf_file_section(file, name, &header), NULL);
	if (!section->data || !section->data->d_buf || section->data->d_size < HEADER_TABLE)
		return false;
	section->address = header.sh_addr;
	section->big_endian = elf_file_is_big_endian(file->elf);
	return true;
}

/* 0 outside the section */
static int32_t section_word(const struct section *section, uint64_t offset)
{
	uint32_t word = 0;

	if (offset <= section->data->d_size - sizeof(word))
		memcpy(&word, (const char *)section->data->d_buf + offset, sizeof(word));
	return (int32_t)(section->big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word));
}

/* The address of the FDE of the last function that begins at or before @address */
static uint64_t table_find(const struct section *table, uint64_t address)
{
	uint64_t low = 0, high = MIN((uint32_t)section_word(table, HEADER_COUNT),
				     (table->data->d_size - HEADER_TABLE) / ENTRY_SIZE);

	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (table->address + section_word(table, HEADER_TABLE + middle * ENTRY_SIZE) <=
		    address)
			low = middle;
		else
			high = middle;
	}
	return table->address + section_word(table, HEADER_TABLE + low * ENTRY_SIZE + 4);
}

uint64_t eh_frame_function_size(const struct elf_file *file, uint64_t address)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct section table, frames;
	uint64_t fde;

	if (!section_open(&table, file, ".eh_frame_hdr") ||
	    !section_open(&frames, file, ".eh_frame") ||
	    memcmp(table.data->d_buf, usual, sizeof(usual)) != 0)
		return 0;
	fde = table_find(&table, address);
	/* This also fails unless the FDE's addresses have the usual form: 4 bytes, relative. */
	if (fde + FDE_START + section_word(&frames, fde - frames.address + FDE_START) != address)
		return 0;
	return (uint32_t)section_word(&frames, fde - frames.address + FDE_SIZE);
}
