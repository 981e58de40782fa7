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

struct unwind_tables {
	struct section table;
	struct section frames;
	uint64_t count;
};

static bool tables_open(struct unwind_tables *tables, const struct elf_file *file)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const struct section *table = &tables->table;

	if (!section_open(&tables->table, file, ".eh_frame_hdr") ||
	    !section_open(&tables->frames, file, ".eh_frame") ||
	    memcmp(table->data->d_buf, usual, sizeof(usual)) != 0)
		return false;
	tables->count = MIN((uint32_t)section_word(table, HEADER_COUNT),
			    (table->data->d_size - HEADER_TABLE) / ENTRY_SIZE);
	return true;
}

/* It is empty unless the FDE's addresses have the usual form: 4 bytes, relative. */
static struct extent tables_function(const struct unwind_tables *tables, uint64_t index)
{
	const struct section *table = &tables->table, *frames = &tables->frames;
	uint64_t entry = HEADER_TABLE + index * ENTRY_SIZE;
	uint64_t start = table->address + section_word(table, entry);
	uint64_t fde = table->address + section_word(table, entry + 4), at = fde - frames->address;

	if (fde + FDE_START + section_word(frames, at + FDE_START) != start)
		return (struct extent){ start, start };
	return (struct extent){ start, start + (uint32_t)section_word(frames, at + FDE_SIZE) };
}

/* The last that begins at or before @address, or else the first */
static struct extent eh_frame_find(const struct elf_file *file, uint64_t address)
{
	struct unwind_tables tables;
	uint64_t low = 0;

	if (!tables_open(&tables, file))
		return (struct extent){};
	for (uint64_t high = tables.count; high - low > 1;) {
		uint64_t middle = (low + high) / 2;

		if (tables_function(&tables, middle).start <= address)
			low = middle;
		else
			high = middle;
	}
	return tables_function(&tables, low);
}

uint64_t eh_frame_function_size(const struct elf_file *file, uint64_t address)
{
	struct extent found = eh_frame_find(file, address);

	return found.start == address ? found.end - address : 0;
}

bool eh_frame_covers(const struct elf_file *file, uint64_t address)
{
	struct extent found = eh_frame_find(file, address);

	return address >= found.start && address < found.end;
}

GArray *eh_frame_functions(const struct elf_file *file)
{
	GArray *functions = g_array_new(false, false, sizeof(struct extent));
	struct unwind_tables tables;

	if (!tables_open(&tables, file))
		return functions;
	g_array_set_size(functions, tables.count);
	for (uint64_t i = 0; i < tables.count; i++)
		g_array_index(functions, struct extent, i) = tables_function(&tables, i);
	return functions;
}
