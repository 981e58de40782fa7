// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_info.h"

#include "symbols/globals.h"
#include "symbols/line_table.h"
#include "symbols/type_flow.h"

/* A compilation unit or a function. All but its DIE is read when first needed. */
struct scope {
	Dwarf_Die die;
	/* Of a unit */
	GArray *lines;
	GPtrArray *checksums;
	GArray *functions; /* a symtab of scopes */
	/* Of a function */
	GArray *locals;
	GHashTable *accesses;
};

struct debug_info {
	struct dwarf_file file;
	const Elf_Data *line_section;
	const GArray *code; /* NULL unless it is 64-bit PowerPC */
	const GArray *symtab;
	GArray *units;	     /* a symtab of scopes: not every compiler writes .debug_aranges */
	GPtrArray *scopes;   /* owns them */
	GHashTable *globals; /* read when first needed */
	struct types *types;
};

static void scope_free(void *data)
{
	struct scope *scope = data;

	g_clear_pointer(&scope->lines, g_array_unref);
	g_clear_pointer(&scope->checksums, g_ptr_array_unref);
	g_clear_pointer(&scope->functions, g_array_unref);
	g_clear_pointer(&scope->locals, g_array_unref);
	g_clear_pointer(&scope->accesses, g_hash_table_unref);
	g_free(scope);
}

static void scope_add(struct debug_info *info, GArray *symtab, Dwarf_Die *die)
{
	g_autoptr(GArray) ranges = die_ranges(die);
	struct scope *scope;

	if (!ranges->len)
		return;
	scope = g_new0(struct scope, 1);
	scope->die = *die;
	g_ptr_array_add(info->scopes, scope);
	for (unsigned int i = 0; i < ranges->len; i++) {
		struct symbol symbol = { g_array_index(ranges, struct extent, i), .data = scope };

		g_array_append_val(symtab, symbol);
	}
}

static struct scope *scope_find(const GArray *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab_find(symtab, address, NULL);

	return symbol ? symbol->data : NULL;
}

struct debug_info *debug_info_new(struct elf_file *file, const struct debug_search *search,
				  const GArray *code, const GArray *symtab)
{
	g_autofree struct debug_info *info = g_new0(struct debug_info, 1);
	Dwarf_CU *unit = NULL;
	GElf_Ehdr header;
	Dwarf_Die die;

	if (!dwarf_file_open(&info->file, file, search))
		return NULL;
	info->line_section =
		elf_file_data(file, ".debug_line") ?: elf_file_data(file, ".zdebug_line");
	info->code = gelf_getehdr(file->elf, &header) && header.e_machine == EM_PPC64 ? code : NULL;
	info->symtab = symtab;
	info->units = symtab_new();
	info->scopes = g_ptr_array_new_with_free_func(scope_free);
	info->types = types_new(&info->file);
	while (!dwarf_get_units(info->file.dwarf, unit, &unit, NULL, NULL, &die, NULL))
		scope_add(info, info->units, &die);
	symtab_settle(info->units);
	return g_steal_pointer(&info);
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	g_clear_pointer(&info->globals, g_hash_table_unref);
	types_free(info->types);
	g_ptr_array_unref(info->scopes);
	g_array_unref(info->units);
	dwarf_file_close(&info->file);
	g_free(info);
}

/* gcc puts the code of a lambda within its class, and that within the enclosing function. */
static void functions_read(struct debug_info *info, GArray *symtab, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	die_for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			scope_add(info, symtab, &die);
		if (depth < DIE_MAX_DEPTH &&
		    (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_module || die_qualifies_names(&die)))
			functions_read(info, symtab, &die, depth + 1);
	}
}

static struct scope *function_find(struct debug_info *info, struct scope *unit, uint64_t address)
{
	Dwarf_Die root;

	if (!unit->functions) {
		unit->functions = symtab_new();
		if (dwarf_file_unit(&info->file, &unit->die, &root))
			functions_read(info, unit->functions, &root, 0);
		symtab_settle(unit->functions);
	}
	return scope_find(unit->functions, address);
}

struct source_place debug_info_source(struct debug_info *info, uint64_t address, bool mark)
{
	struct scope *unit = scope_find(info->units, address), *function;
	struct source_place source = {};
	const struct line_row *row;

	if (!unit)
		return source;
	if (!unit->lines)
		unit->lines = line_table_read(info->line_section, &unit->die);
	row = line_table_find(unit->lines, address);
	if (row)
		source_set_line(&source, &unit->die, row->file, row->line);
	function = function_find(info, unit, address);
	if (function)
		source_set_inlined(&source, &unit->die, &function->die, address, mark);
	if (!unit->checksums)
		unit->checksums = line_table_checksums(info->line_section, &unit->die);
	if (source.srcfile && source.file < unit->checksums->len)
		source.srcsum = unit->checksums->pdata[source.file];
	return source;
}

const char *debug_info_inlined(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);
	struct scope *function = unit ? function_find(info, unit, address) : NULL;
	struct source_place source = {};

	if (function)
		source_set_inlined(&source, &unit->die, &function->die, address, false);
	return source.inlined;
}

const char *debug_info_own_line(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);
	struct scope *function = unit ? function_find(info, unit, address) : NULL;

	return function ? source_own_line(&unit->die, &function->die, address) : NULL;
}

static void unit_for_each_line(struct debug_info *info, Dwarf_Die *unit, line_fn *each, void *data)
{
	g_autoptr(GArray) rows = line_table_read(info->line_section, unit);
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct line_row *row = &g_array_index(rows, struct line_row, i);
		void *file = GUINT_TO_POINTER(row->file), *path;

		if (!g_hash_table_lookup_extended(paths, file, NULL, &path)) {
			path = (void *)source_canonical_path(unit, row->file);
			g_hash_table_insert(paths, file, path);
		}
		if (path && row->line)
			each(path, row->line, (struct extent){ row->start, row->end }, data);
	}
}

void debug_info_for_each_line(struct debug_info *info, line_fn *each, void *data)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < info->units->len; i++) {
		struct scope *unit = symtab_at(info->units, i)->data;

		if (g_hash_table_add(seen, unit))
			unit_for_each_line(info, &unit->die, each, data);
	}
}

/* A declaration in another unit, as with LTO, has that unit's file numbers. */
bool debug_info_declared(struct debug_info *info, uint64_t address, const char **path,
			 uint64_t *line)
{
	struct scope *unit = scope_find(info->units, address);
	struct scope *function = unit ? function_find(info, unit, address) : NULL;
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Die owner;

	if (!function ||
	    dwarf_formudata(die_attribute(&function->die, DW_AT_decl_line, &attribute), &number) ||
	    dwarf_formudata(die_attribute(&function->die, DW_AT_decl_file, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL))
		return false;
	*path = source_canonical_path(&owner, file);
	*line = number;
	return *path && number;
}

enum result_kind debug_info_result(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);
	struct scope *function = unit ? function_find(info, unit, address) : NULL;
	Dwarf_Word encoding = 0;
	Dwarf_Die type;

	if (!function || !die_type(&function->die, &type) || dwarf_peel_type(&type, &type))
		return RESULT_NONE;
	if (die_is_pointer(&type) || dwarf_tag(&type) == DW_TAG_enumeration_type)
		return RESULT_INTEGER;
	if (dwarf_tag(&type) != DW_TAG_base_type || dwarf_bytesize(&type) > 8 ||
	    !die_number(&type, DW_AT_encoding, &encoding) || encoding == DW_ATE_complex_float ||
	    encoding == DW_ATE_decimal_float)
		return RESULT_OTHER;
	return encoding == DW_ATE_float ? RESULT_FLOAT : RESULT_INTEGER;
}

uint64_t debug_info_copy(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);
	struct scope *function = unit ? function_find(info, unit, address) : NULL;

	return function ? (uintptr_t)source_innermost(&function->die, address).addr : 0;
}

void debug_info_find_inlined(struct debug_info *info, const struct inlined_search *search)
{
	inlined_find(&info->file, search);
}

struct type *debug_info_global(struct debug_info *info, uint64_t address)
{
	if (!info->globals)
		info->globals = globals_read(&info->file);
	return globals_type(info->globals, info->types, address);
}

static struct type *global_around(void *owner, uint64_t *address)
{
	struct debug_info *info = owner;
	const struct symbol *symbol = symtab_find(info->symtab, *address, NULL);

	if (!symbol)
		return NULL;
	*address -= symbol->extent.start;
	return debug_info_global(info, symbol->extent.start);
}

static const struct typed_access *function_access(struct debug_info *info, struct scope *function,
						  uint64_t address)
{
	if (!function->accesses) {
		struct memory_types memory = { info->types, global_around, info };
		g_autoptr(GArray) ranges = die_ranges(&function->die);

		function->accesses = type_flow_run(info->code, ranges, function->locals, &memory);
	}
	return g_hash_table_lookup(function->accesses, GSIZE_TO_POINTER(address));
}

const char *debug_info_access(struct debug_info *info, uint64_t address, uint64_t insn,
			      const struct htmtap_facts *facts)
{
	struct scope *unit = scope_find(info->units, address), *function;
	const struct typed_access *access;
	const char *member;

	if (!unit || !(facts->flags & (HTMTAP_HAS_BASE | HTMTAP_HAS_INDEX)))
		return NULL;
	function = function_find(info, unit, address);
	if (!function)
		return NULL;
	if (!function->locals)
		function->locals = locals_read(info->types, &function->die);
	if (locals_access(function->locals, address, facts, &member))
		return member;
	access = info->code ? function_access(info, function, address) : NULL;
	/* The kernel patches its code. */
	if (!access || access->insn != insn)
		return NULL;
	return type_member(access->pointee.type, access->pointee.offset, facts->size);
}
