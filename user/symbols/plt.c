// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/plt.h"

#include <htmtap/facts.h>

#include "symbols/symtab.h"

/*
 * A stub jumps to the address in a slot of the PLT, and that slot's relocation has the name:
 *
 *	[std r2,24(r1)]
 *	ld r12,N(r2)  or  addis r12,r2,N; ld r12,N(r12)  or  pld r12,N
 *	mtctr r12
 *	bctr
 */
#define STD_R2 0xf8410018
#define ADDIS_R12_R2 0x3d82
#define LD_R12_R2 0xe982
#define LD_R12_R12 0xe98c
#define PLD_RELATIVE 0x041
#define PLD_R12 0xe580
#define MTCTR_R12 0x7d8903a6
#define BCTR 0x4e800420
#define MFLR_R0 0x7c0802a6
#define MFLR_R12 0x7d8802a6
#define BCL_NEXT 0x429f0005
#define TOC_REACH 0x8000

struct plt {
	GHashTable *slots; /* address to name */
	uint64_t toc;	   /* r2; or 0 where the file may have several */
};

static void plt_read_slots(GHashTable *slots, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *relocations = elf_getdata(elf_file_section(file, ".rela.plt", &header), NULL);
	Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &header), NULL);
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; relocations && symbols && gelf_getrela(relocations, i, &rela); i++)
		if (GELF_R_TYPE(rela.r_info) == R_PPC64_JMP_SLOT &&
		    gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &sym))
			g_hash_table_insert(slots, GSIZE_TO_POINTER(rela.r_offset),
					    elf_strptr(file->elf, header.sh_link, sym.st_name));
}

/* How many words before @mtctr, which is at @address, load r12 from @slot; or 0. */
static unsigned int plt_load(const struct plt *plt, const uint32_t *mtctr, uint64_t address,
			     uint64_t *slot)
{
	struct htmtap_facts facts;

	if (mtctr[-2] >> 20 == PLD_RELATIVE && mtctr[-1] >> 16 == PLD_R12) {
		htmtap_facts_find(&facts, (uint64_t)mtctr[-2] << 32 | mtctr[-1]);
		*slot = address - 8 + facts.offset;
		return 2;
	}
	if (!plt->toc)
		return 0;
	*slot = plt->toc + (int16_t)mtctr[-1];
	if (mtctr[-1] >> 16 == LD_R12_R2)
		return 1;
	*slot += (int16_t)mtctr[-2] * 0x10000LL;
	return mtctr[-2] >> 16 == ADDIS_R12_R2 && mtctr[-1] >> 16 == LD_R12_R12 ? 2 : 0;
}

static void plt_scan(GArray *symtab, GStringChunk *names, const struct plt *plt,
		     const struct segment *segment)
{
	for (size_t i = 3; i + 1 < segment->size / 4; i++) {
		const uint32_t *mtctr = &segment->words[i];
		uint64_t address = segment->address + 4 * i, slot;
		struct symbol stub = { .extent.end = address + 8 };
		const char *callee;
		long length;
		char *name;

		if (mtctr[0] != MTCTR_R12 || mtctr[1] != BCTR)
			continue;
		length = plt_load(plt, mtctr, address, &slot);
		callee = length ? g_hash_table_lookup(plt->slots, GSIZE_TO_POINTER(slot)) : NULL;
		if (!callee)
			continue;
		stub.extent.start = address - 4 * (length + (mtctr[-length - 1] == STD_R2));
		name = g_strconcat(callee, "@plt", NULL);
		stub.name = g_string_chunk_insert(names, name);
		g_free(name);
		g_array_append_val(symtab, stub);
	}
}

void plt_read(GArray *symtab, GStringChunk *names, const struct elf_file *file, const GArray *code)
{
	g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
	struct plt plt = { slots };
	GElf_Ehdr header;
	GElf_Shdr got;

	if (!gelf_getehdr(file->elf, &header) || header.e_machine != EM_PPC64)
		return;
	plt_read_slots(slots, file);
	if (elf_file_section(file, ".got", &got) && got.sh_size <= 2 * TOC_REACH)
		plt.toc = got.sh_addr + TOC_REACH;
	for (unsigned int i = 0; i < code->len; i++)
		plt_scan(symtab, names, &plt, &g_array_index(code, struct segment, i));
}

bool plt_begins_at(const GArray *code, uint64_t address)
{
	const uint32_t *words = code_words(code, (struct extent){ address, address + 8 });

	if (!words)
		return false;
	/* The linker aligns stubs with zeros. Those that have no TOC read the PC, as glink does. */
	return !words[0] || words[0] == STD_R2 || words[0] >> 16 == ADDIS_R12_R2 ||
	       words[0] >> 16 == LD_R12_R2 ||
	       (words[0] >> 20 == PLD_RELATIVE && words[1] >> 16 == PLD_R12) ||
	       ((words[0] == MFLR_R0 || words[0] == MFLR_R12) && words[1] == BCL_NEXT);
}
