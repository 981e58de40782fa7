// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/object.h"

#include "symbols/debug_info.h"
#include "symbols/elf_symbols.h"
#include "symbols/plt.h"

struct object {
	struct elf_file file;
	struct elf_file debug;	      /* the separate one, if there is one */
	const struct elf_file *named; /* the one with the symbols */
	unsigned int needs;
	GArray *code;
	GArray *symtab; /* a variable's data is its type, once asked for */
	GStringChunk *names;
	struct debug_info *info;
	/* Asking DWARF is slow. This grows with the code, not with the trace. */
	GHashTable *places; /* address to struct known_place */
};

struct known_place {
	uint64_t insn; /* the kernel patches its code */
	struct place place;
};

static void object_read(struct object *object, const char *path, const char *symfs)
{
	const struct elf_file *richer = &object->file;
	GElf_Shdr header;

	if (!elf_file_section(richer, ".debug_info", &header) &&
	    elf_file_open_debug(&object->debug, &object->file, path, symfs))
		richer = &object->debug;
	object->named = elf_file_section(richer, ".symtab", &header) ? richer : &object->file;
	object->code = code_read(&object->file);
	elf_symbols_read(object->symtab, object->names, object->named);
	plt_read(object->symtab, object->names, &object->file, object->code);
	symtab_settle(object->symtab);
	if (object->needs & NEED_DWARF)
		object->info = debug_info_new(richer->elf);
}

struct object *object_new(struct elf_file *file, const char *path, const char *symfs,
			  unsigned int needs)
{
	struct object *object = g_new0(struct object, 1);

	object->file = *file;
	object->debug.fd = -1;
	object->needs = needs;
	object->symtab = symtab_new();
	object->names = g_string_chunk_new(4096);
	object->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	object_read(object, path, symfs);
	elf_file_detach(&object->file);
	elf_file_detach(&object->debug);
	return object;
}

void object_free(struct object *object)
{
	if (!object)
		return;
	g_hash_table_unref(object->places);
	debug_info_free(object->info);
	g_string_chunk_free(object->names);
	g_array_unref(object->symtab);
	g_array_unref(object->code);
	elf_file_close(&object->debug);
	elf_file_close(&object->file);
	g_free(object);
}

const char *object_build_id(const struct object *object)
{
	return object->file.build_id;
}

struct extent object_extent(const struct object *object)
{
	const GArray *symtab = object->symtab;

	if (!symtab->len)
		return (struct extent){};
	return (struct extent){ symtab_at(symtab, 0)->extent.start,
				symtab_at(symtab, symtab->len - 1)->extent.end };
}

uint64_t object_marker(const struct object *object, const char *name)
{
	return elf_symbols_value(object->named, name);
}

bool object_locate(const struct object *object, uint64_t offset, uint64_t insn, uint64_t *address)
{
	return code_locate(object->code, offset, insn, address);
}

static struct place object_find_place(struct object *object, uint64_t address,
				      const struct htmtap_record *rec)
{
	struct symbol *symbol = symtab_find(object->symtab, address, NULL);
	struct place place = {};

	if (symbol) {
		place.sym = symbol_name(symbol);
		place.symoff = address - symbol->extent.start;
	}
	if (object->info && object->needs & NEED_SRCLINE)
		place.srcline = debug_info_line(object->info, address);
	if (object->info && object->needs & NEED_ADDR_TYPE && record_insn(rec))
		place.addr_type = debug_info_access(object->info, address, &rec->facts);
	return place;
}

struct place object_place(struct object *object, uint64_t address, const struct htmtap_record *rec)
{
	struct known_place *known = g_hash_table_lookup(object->places, GSIZE_TO_POINTER(address));

	if (known && (known->insn == record_insn(rec) || rec->type == HTMTAP_MARK))
		return known->place;
	known = g_new(struct known_place, 1);
	*known = (struct known_place){ record_insn(rec), object_find_place(object, address, rec) };
	g_hash_table_insert(object->places, GSIZE_TO_POINTER(address), known);
	return known->place;
}

struct variable object_variable(struct object *object, uint64_t address)
{
	static char untyped;
	struct variable variable = {};
	struct symbol *symbol = symtab_find(object->symtab, address, &variable.extent);

	/* Tables of constants follow some unsized code. */
	if (!symbol || symbol->unsized)
		return variable;
	variable.name = symbol_name(symbol);
	if (!object->info || !(object->needs & NEED_ADDR_TYPE))
		return variable;
	if (!symbol->data)
		symbol->data =
			(void *)debug_info_global(object->info, symbol->extent.start) ?: &untyped;
	variable.type = symbol->data == &untyped ? NULL : symbol->data;
	return variable;
}
