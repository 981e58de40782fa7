// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/object.h"

#include "base/message.h"
#include "symbols/aliases.h"
#include "symbols/compressed.h"
#include "symbols/debug_info.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_symbols.h"
#include "symbols/ifunc.h"
#include "symbols/plt.h"
#include "symbols/stand_in.h"
#include "symbols/vdso.h"

struct object {
	struct elf_file file;
	struct elf_file debug;	      /* the separate one, if there is one */
	struct elf_file mini;	      /* MiniDebugInfo, if there are no other symbols */
	const struct elf_file *named; /* the one with the symbols */
	struct debug_search search;
	bool stripped;
	bool explained; /* why it lacks names or lines */
	bool lacks;	/* some instruction has gone without, for want of a debug file */
	unsigned int needs;
	GArray *code;
	GArray *symtab; /* a variable's data is its type, once asked for */
	GArray *stand_ins;
	GStringChunk *names;
	struct debug_info *info;
	/* Asking DWARF is slow. This grows with the code, not with the trace. */
	GHashTable *places; /* address to struct known_place */
};

struct known_place {
	uint64_t insn; /* the kernel patches its code */
	struct place place;
};

static bool object_open_debug(struct object *object)
{
	const struct elf_file *file = &object->file;

	if (elf_file_has_dwarf(file))
		return false;
	if (debug_file_open(&object->debug, file, &object->search))
		return true;
	return (object->needs & NEED_DWARF || !elf_file_has(file, ".symtab")) &&
	       debuginfod_open(&object->debug, DEBUGINFOD_DEBUG_FILE, file->build_id,
			       object->search.path);
}

static void object_read_symbols(struct object *object, const struct elf_file *richer)
{
	bool whole;

	object->named = elf_file_has(richer, ".symtab") ? richer : &object->file;
	whole = elf_file_has(object->named, ".symtab");
	elf_symbols_read(object->symtab, object->names, object->named, whole);
	if (!whole && compressed_open_mini(&object->mini, &object->file))
		elf_symbols_read(object->symtab, object->names, &object->mini, false);
	object->stripped = !whole && !object->mini.elf;
	plt_read(object->symtab, object->names, &object->file, object->code);
	ifunc_resolve(object->symtab, object->names, &object->file, object->code);
	if (g_str_equal(object->search.path, VDSO_PATH))
		ifunc_name_vdso(object->symtab);
	aliases_settle(object->symtab, object->names);
	object->stand_ins = stand_ins_read(&object->file, object->code, object->symtab);
}

static void object_read(struct object *object)
{
	struct elf_file *richer = object_open_debug(object) ? &object->debug : &object->file;

	object->code = code_read(&object->file);
	object_read_symbols(object, richer);
	if (!(object->needs & (NEED_DWARF | NEED_INLINED)) || !elf_file_has_dwarf(richer))
		return;
	object->info = debug_info_new(richer, &object->search, object->code, object->symtab);
	if (object->info)
		return;
	note("%s: libdw cannot read the DWARF in %s (%s), so it gets no source lines or types",
	     object->search.path, object->search.debug_path, dwarf_errmsg(-1));
	object->explained = true;
}

struct object *object_new(struct elf_file *file, const char *path, const char *symfs,
			  unsigned int needs)
{
	struct object *object = g_new0(struct object, 1);

	object->file = *file;
	object->debug.fd = object->mini.fd = -1;
	object->search = (struct debug_search){ symfs, path, path };
	object->needs = needs;
	object->symtab = symtab_new();
	object->names = g_string_chunk_new(4096);
	object->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	object_read(object);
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
	g_array_unref(object->stand_ins);
	g_array_unref(object->symtab);
	g_array_unref(object->code);
	elf_file_close(&object->mini);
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

const GArray *object_symtab(const struct object *object)
{
	return object->symtab;
}

const GArray *object_code(const struct object *object)
{
	return object->code;
}

struct debug_info *object_debug_info(const struct object *object)
{
	return object->info;
}

bool object_locate(const struct object *object, uint64_t offset, uint64_t insn, uint64_t *address)
{
	return code_locate(object->code, offset, insn, address);
}

bool object_mapped_at(const struct object *object, uint64_t offset, uint64_t size,
		      uint64_t *address)
{
	return code_mapped_at(object->code, offset, size, address);
}

const char *object_function(struct object *object, uint64_t address)
{
	struct symbol *symbol = symtab_find(object->symtab, address, NULL);

	return symbol ? symbol_name(symbol) : NULL;
}

const char *object_own_line(struct object *object, uint64_t address)
{
	return object->info ? debug_info_own_line(object->info, address) : NULL;
}

void object_find_inlined(struct object *object, const struct inlined_search *search)
{
	if (object->info)
		debug_info_find_inlined(object->info, search);
}

static struct symbol *object_stand_in(struct object *object, uint64_t address)
{
	struct symbol *function = symtab_find(object->stand_ins, address, NULL);

	return function ? stand_in_name(function, object->search.path) : NULL;
}

bool object_find_function(struct object *object, bool (*is_wanted)(struct symbol *, void *),
			  void *data)
{
	for (unsigned int i = 0; i < object->symtab->len; i++)
		if (is_wanted(symtab_at(object->symtab, i), data))
			return true;
	for (unsigned int i = 0; i < object->stand_ins->len; i++)
		if (is_wanted(stand_in_name(symtab_at(object->stand_ins, i), object->search.path),
			      data))
			return true;
	return false;
}

/* A debug file of another build is a mistake, which is told at once. Having none is usual. */
static void object_note_lack(struct object *object, const struct place *place)
{
	bool no_lines = object->needs & NEED_DWARF && !object->info;

	if (object->explained || !(no_lines || (object->stripped && !sym_if_true(place->sym))))
		return;
	object->explained = true;
	object->lacks = !object->search.rejected;
	if (!object->lacks)
		inform("%s: %s is of another build, so it gets no %s from there; put the right debug file under --symfs",
		       object->search.path, object->search.rejected,
		       object->stripped ? "names or source lines" : "source lines or types");
}

const char *object_lacking_debug_file(const struct object *object)
{
	return object && object->lacks ? object->search.path : NULL;
}

static struct place object_find_place(struct object *object, uint64_t address,
				      const struct htmtap_record *rec)
{
	struct symbol *symbol =
		symtab_find(object->symtab, address, NULL) ?: object_stand_in(object, address);
	struct place place = { .dso_ip = address, .has_dso_ip = true };

	if (symbol) {
		place.sym = symbol_name(symbol);
		place.aliases = symbol->aliases;
		place.symoff = address - symbol->extent.start;
	}
	if (object->info && object->needs & NEED_SRCLINE) {
		struct source_place source =
			debug_info_source(object->info, address, rec->type == HTMTAP_MARK);

		place.srcline = source.srcline;
		place.srcfile = source.srcfile;
		place.srcsum = source.srcsum;
		place.inlined = source.inlined;
	} else if (object->info && object->needs & NEED_INLINED) {
		place.inlined = debug_info_inlined(object->info, address);
	}
	if (object->info && object->needs & NEED_ADDR_TYPE && record_insn(rec))
		place.addr_type = debug_info_access(object->info, address, rec->insn, &rec->facts);
	object_note_lack(object, &place);
	return place;
}

struct place object_place(struct object *object, uint64_t address, const struct htmtap_record *rec)
{
	/*
	 * A mark has the address of its last load, but another line. Instructions are aligned, so
	 * bit 0 of the key tells the two apart.
	 */
	void *key = GSIZE_TO_POINTER(address ^ (rec->type == HTMTAP_MARK));
	struct known_place *known = g_hash_table_lookup(object->places, key);

	if (known && known->insn == record_insn(rec))
		return known->place;
	known = g_new(struct known_place, 1);
	*known = (struct known_place){ record_insn(rec), object_find_place(object, address, rec) };
	g_hash_table_insert(object->places, key, known);
	return known->place;
}

struct place object_site_place(struct object *object, uint64_t address,
			       const struct htmtap_record *rec)
{
	struct place place = object_place(object, address, rec);

	if (record_has_near_target(rec))
		place.target_sym = object_function(object, address + rec->target - rec->ip.ea);
	return place;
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
	variable.start = symbol->extent.start;
	if (!object->info || !(object->needs & NEED_ADDR_TYPE))
		return variable;
	if (!symbol->data)
		symbol->data =
			(void *)debug_info_global(object->info, symbol->extent.start) ?: &untyped;
	variable.type = symbol->data == &untyped ? NULL : symbol->data;
	return variable;
}
