// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/code.h"

#define ADDIS_R2_R12 0x3c4c
#define LIS_R2 0x3c40
#define ADDI_R2_R2 0x3842
#define TOC_SETUP_SIZE 8

GArray *code_read(const struct elf_file *file)
{
	GArray *code = g_array_new(false, false, sizeof(struct segment));
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset,
					   header.p_filesz & ~3ULL };
		Elf_Data *data;

		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) || header.p_offset % 4)
			continue;
		data = elf_getdata_rawchunk(file->elf, segment.offset, segment.size, ELF_T_WORD);
		if (!data)
			continue;
		segment.words = data->d_buf;
		g_array_append_val(code, segment);
	}
	return code;
}

bool code_is_insn(const uint32_t *words, uint64_t count, uint64_t insn)
{
	if (insn >> 32)
		return count >= 2 && insn == ((uint64_t)words[0] << 32 | words[1]);
	return !insn || insn == words[0];
}

bool code_locate(const GArray *code, uint64_t offset, uint64_t insn, uint64_t *address)
{
	for (unsigned int i = 0; i < code->len; i++) {
		const struct segment *segment = &g_array_index(code, struct segment, i);
		uint64_t at = offset - segment->offset;

		if (at < segment->size) {
			*address = segment->address + at;
			return code_is_insn(&segment->words[at / 4], (segment->size - at) / 4,
					    insn);
		}
	}
	return false;
}

bool code_mapped_at(const GArray *code, uint64_t offset, uint64_t size, uint64_t *address)
{
	for (unsigned int i = 0; i < code->len; i++) {
		const struct segment *segment = &g_array_index(code, struct segment, i);

		if (offset < segment->offset + segment->size && segment->offset < offset + size) {
			*address = segment->address + offset - segment->offset;
			return true;
		}
	}
	return false;
}

const struct segment *code_segment(const GArray *code, struct extent extent)
{
	for (unsigned int i = 0; i < code->len; i++) {
		const struct segment *segment = &g_array_index(code, struct segment, i);
		uint64_t at = extent.start - segment->address;

		if (at < segment->size && extent.end - extent.start <= segment->size - at)
			return segment;
	}
	return NULL;
}

const uint32_t *code_words(const GArray *code, struct extent extent)
{
	const struct segment *segment = code_segment(code, extent);

	return segment ? &segment->words[(extent.start - segment->address) / 4] : NULL;
}

uint8_t code_local_entry(const GArray *code, uint64_t address)
{
	const uint32_t *words =
		code_words(code, (struct extent){ address, address + TOC_SETUP_SIZE });

	return words && (words[0] >> 16 == ADDIS_R2_R12 || words[0] >> 16 == LIS_R2) &&
			       words[1] >> 16 == ADDI_R2_R2
		       ? TOC_SETUP_SIZE
		       : 0;
}
