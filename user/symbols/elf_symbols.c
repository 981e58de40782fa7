// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_symbols.h"

#include <string.h>

#include "symbols/symtab.h"

#define STUB_INFIX ".plt_call."

/*
 * Of aliases, the one that a program calls: puts, not _IO_puts; and free, not cfree.
 * Of IFUNCs, strchr and not the weak index.
 */
static uint32_t elf_symbol_rank(const GElf_Sym *sym, const char *name)
{
	bool label = GELF_ST_TYPE(sym->st_info) == STT_NOTYPE;
	bool weak_ifunc = sym->st_info == GELF_ST_INFO(STB_WEAK, STT_GNU_IFUNC);
	struct word word = { name, strlen(name) };

	return label << 24 | (label && symbol_is_border(word)) << 23 |
	       MIN(strspn(name, "_"), 7) << 20 |
	       (GELF_ST_BIND(sym->st_info) == STB_LOCAL || weak_ifunc) << 16 |
	       MIN(word.size, 0xffff);
}

/*
 * Returns the name without its version. The linker names a stub like
 * 00000018.plt_call.puts@@GLIBC_2.17, which becomes puts@plt.
 */
static const char *elf_symbol_name(GStringChunk *names, const char *name)
{
	const char *stub = strstr(name, STUB_INFIX);
	g_autofree char *plain = NULL;

	if (stub)
		name = stub + strlen(STUB_INFIX);
	else if (!strchr(name, '@'))
		return name;
	plain = g_strdup_printf("%.*s%s", (int)strcspn(name, "@"), name, stub ? "@plt" : "");
	return g_string_chunk_insert(names, plain);
}

/* False if @sym names no code or data. Only a @whole table tells where unsized code ends. */
static bool elf_symbol_place(struct symbol *symbol, Elf *elf, const GElf_Sym *sym, bool whole)
{
	int type = GELF_ST_TYPE(sym->st_info);
	GElf_Shdr section;

	if (type != STT_NOTYPE && type != STT_OBJECT && type != STT_FUNC && type != STT_GNU_IFUNC)
		return false;
	if (sym->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, sym->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC) || sym->st_value < section.sh_addr)
		return false;
	symbol->unsized = !sym->st_size;
	symbol->is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	symbol->is_ifunc = type == STT_GNU_IFUNC;
	symbol->local_entry = PPC64_LOCAL_ENTRY_OFFSET(sym->st_other);
	symbol->extent.start = sym->st_value;
	symbol->extent.end =
		symbol->unsized ? section.sh_addr + section.sh_size : sym->st_value + sym->st_size;
	return !symbol->unsized || (whole && section.sh_flags & SHF_EXECINSTR);
}

void elf_symbols_read(GArray *symtab, GStringChunk *names, const struct elf_file *file, bool whole)
{
	GElf_Shdr header;
	Elf_Scn *table = elf_file_section(file, ".symtab", &header);
	Elf_Data *data = elf_getdata(table ?: elf_file_section(file, ".dynsym", &header), NULL);
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, sym.st_name);
		struct symbol symbol = {};

		/* Arm's $x and $d only tell code from data. */
		if (!name || !*name || *name == '$' ||
		    !elf_symbol_place(&symbol, file->elf, &sym, whole))
			continue;
		symbol.name = elf_symbol_name(names, name);
		symbol.rank = elf_symbol_rank(&sym, symbol.name);
		g_array_append_val(symtab, symbol);
	}
}

uint64_t elf_symbols_value(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".symtab", &header), NULL);
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++)
		if (!g_strcmp0(elf_strptr(file->elf, header.sh_link, sym.st_name), name))
			return sym.st_value;
	return 0;
}
