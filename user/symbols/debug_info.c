// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_info.h"

#include <dwarf.h>

#include "symbols/symtab.h"

#define SCOPE_MAX_DEPTH 128

#define dwarf_for_each_child(child, parent)                                                        \
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))

/* A compilation unit or a function */
struct scope {
	Dwarf_Die die;
	GArray *functions; /* of a unit; a symtab of scopes, read when first needed */
};

struct debug_info {
	Dwarf *dwarf;
	GArray *units;	     /* a symtab of scopes: not every compiler writes .debug_aranges */
	GPtrArray *scopes;   /* owns them */
	GHashTable *globals; /* address to a GArray of DIEs; read when first needed */
	GHashTable *types;
};

static void scope_free(void *data)
{
	struct scope *scope = data;

	if (scope->functions)
		g_array_unref(scope->functions);
	g_free(scope);
}

static void scope_add(struct debug_info *info, GArray *symtab, Dwarf_Die *die)
{
	struct scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		/* The linker leaves code that it has discarded at 0 or 1. */
		if (start <= 1)
			continue;
		if (!scope) {
			scope = g_new0(struct scope, 1);
			scope->die = *die;
			g_ptr_array_add(info->scopes, scope);
		}
		g_array_append_vals(symtab, &(struct symbol){ { start, end }, .data = scope }, 1);
	}
}

static struct scope *scope_find(const GArray *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab_find(symtab, address, NULL);

	return symbol ? symbol->data : NULL;
}

struct debug_info *debug_info_new(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	struct debug_info *info;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf)
		return NULL;
	info = g_new0(struct debug_info, 1);
	info->dwarf = dwarf;
	info->units = symtab_new();
	info->scopes = g_ptr_array_new_with_free_func(scope_free);
	info->types = types_new();
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		scope_add(info, info->units, &die);
	symtab_settle(info->units);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	g_clear_pointer(&info->globals, g_hash_table_unref);
	g_hash_table_unref(info->types);
	g_ptr_array_unref(info->scopes);
	g_array_unref(info->units);
	dwarf_end(info->dwarf);
	g_free(info);
}

const char *debug_info_line(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	const char *path = dwarf_linesrc(line, NULL, NULL);
	g_autofree char *file = NULL, *text = NULL;
	int number;

	if (!path || dwarf_lineno(line, &number) || !number)
		return NULL;
	file = g_path_get_basename(path);
	text = g_strdup_printf("%s:%d", file, number);
	return g_intern_string(text);
}

/* The location of @variable while @address runs, if that is a single operation. */
static const Dwarf_Op *variable_location(Dwarf_Die *variable, uint64_t address,
					 Dwarf_Attribute *attribute)
{
	Dwarf_Op *op;
	size_t length;

	if (!dwarf_attr(variable, DW_AT_location, attribute) ||
	    dwarf_getlocation_addr(attribute, address, &op, &length, 1) != 1 || length != 1)
		return NULL;
	return op;
}

/* An access through a register, and what the variables in that register make of it */
struct access {
	uint64_t address; /* of the instruction */
	unsigned int reg;
	int64_t offset;
	unsigned int size;
	const char *member;
	bool disputed;
};

static void access_try(struct access *access, struct debug_info *info, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	const Dwarf_Op *op = variable_location(variable, access->address, &attribute);
	const char *member;

	if (!op || op->atom != DW_OP_reg0 + access->reg)
		return;
	member = type_member(type_pointed_to(info->types, variable), access->offset, access->size);
	if (!member)
		return;
	access->disputed |= access->member && access->member != member;
	access->member = member;
}

static void access_search(struct access *access, struct debug_info *info, Dwarf_Die *scope,
			  int depth)
{
	Dwarf_Die die;

	dwarf_for_each_child(&die, scope)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			access_try(access, info, &die);
		else if (depth < SCOPE_MAX_DEPTH && dwarf_haspc(&die, access->address) == 1)
			access_search(access, info, &die, depth + 1);
	}
}

static void functions_read(struct debug_info *info, GArray *symtab, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	dwarf_for_each_child(&die, parent)
	{
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			scope_add(info, symtab, &die);
		else if (dwarf_tag(&die) == DW_TAG_namespace && depth < SCOPE_MAX_DEPTH)
			functions_read(info, symtab, &die, depth + 1);
	}
}

static struct scope *function_find(struct debug_info *info, uint64_t address)
{
	struct scope *unit = scope_find(info->units, address);

	if (!unit)
		return NULL;
	if (!unit->functions) {
		unit->functions = symtab_new();
		functions_read(info, unit->functions, &unit->die, 0);
		symtab_settle(unit->functions);
	}
	return scope_find(unit->functions, address);
}

const char *debug_info_access(struct debug_info *info, uint64_t address,
			      const struct htmtap_facts *facts)
{
	struct access access = { address, .size = facts->size };
	struct scope *function;

	/* With RA = 0, as larx and stcx. mostly have it, the index register is the pointer. */
	switch (facts->flags & (HTMTAP_HAS_BASE | HTMTAP_HAS_INDEX)) {
	case HTMTAP_HAS_BASE:
		access.reg = facts->base;
		access.offset = facts->flags & HTMTAP_HAS_OFFSET ? facts->offset : 0;
		break;
	case HTMTAP_HAS_INDEX:
		access.reg = facts->index;
		break;
	default:
		return NULL;
	}
	function = function_find(info, address);
	if (function)
		access_search(&access, info, &function->die, 0);
	return access.disputed ? NULL : access.member;
}

static void globals_add(GHashTable *globals, Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	const Dwarf_Op *op = variable_location(variable, 0, &location);
	Dwarf_Addr address;
	GArray *dies;

	if (op && op->atom == DW_OP_addr)
		address = op->number;
	else if (!op || op->atom != DW_OP_addrx ||
		 dwarf_getlocation_attr(&location, op, &indexed) ||
		 dwarf_formaddr(&indexed, &address))
		return;
	dies = g_hash_table_lookup(globals, GSIZE_TO_POINTER(address));
	if (!dies) {
		dies = g_array_new(false, false, sizeof(*variable));
		g_hash_table_insert(globals, GSIZE_TO_POINTER(address), dies);
	}
	g_array_append_val(dies, *variable);
}

static void globals_read(GHashTable *globals, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	dwarf_for_each_child(&die, parent)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable)
			globals_add(globals, &die);
		else if (depth < SCOPE_MAX_DEPTH &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			globals_read(globals, &die, depth + 1);
	}
}

static GArray *globals_find(struct debug_info *info, uint64_t address)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!info->globals) {
		info->globals =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
		while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL))
			globals_read(info->globals, &die, 0);
	}
	return g_hash_table_lookup(info->globals, GSIZE_TO_POINTER(address));
}

struct type *debug_info_global(struct debug_info *info, uint64_t address)
{
	GArray *dies = globals_find(info, address);
	struct type *type = NULL;

	for (unsigned int i = 0; dies && i < dies->len; i++) {
		struct type *its = type_of(info->types, &g_array_index(dies, Dwarf_Die, i));

		if (i && !type_equal(type, its))
			return NULL;
		type = its;
	}
	return type;
}
