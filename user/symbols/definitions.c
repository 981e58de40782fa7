// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/definitions.h"

/* A name that is defined with two sizes keeps an empty entry. */
static void definitions_add(GHashTable *by_name, const char *name, Dwarf_Die *die)
{
	Dwarf_Die *known = g_hash_table_lookup(by_name, name);

	if (!known) {
		known = g_new(Dwarf_Die, 1);
		*known = *die;
		g_hash_table_insert(by_name, g_strdup(name), known);
	} else if (known->addr && dwarf_bytesize(known) != dwarf_bytesize(die)) {
		known->addr = NULL;
	}
}

static void definitions_add_scope(GHashTable *by_name, Dwarf_Die *scope, const char *prefix,
				  int depth)
{
	Dwarf_Die die;

	die_for_each_child(&die, scope) {
		g_autofree char *name = NULL, *inner = NULL;

		/* No other unit can refer to an anonymous scope, or to anything in it. */
		if (!die_qualifies_names(&die) || !die_name(&die))
			continue;
		name = dwarf_hasattr(&die, DW_AT_specification)
			       ? die_qualified_name(&die)
			       : g_strconcat(prefix, die_name(&die), NULL);
		inner = g_strconcat(name, "::", NULL);
		if (depth < DIE_MAX_DEPTH)
			definitions_add_scope(by_name, &die, inner, depth + 1);
		if (die_is_record(&die) && dwarf_hasattr(&die, DW_AT_byte_size))
			definitions_add(by_name, name, &die);
	}
}

static void definitions_add_unit(Dwarf_Die *root, void *by_name)
{
	if (!die_is_in_c(root))
		definitions_add_scope(by_name, root, "", 0);
}

/* In C, two units may give one tag to different structs. */
void definitions_complete(struct definitions *definitions, Dwarf_Die *die)
{
	g_autofree char *name = NULL;
	const Dwarf_Die *found;

	if (!die_is_record(die) || !dwarf_hasattr(die, DW_AT_declaration) || die_is_in_c(die))
		return;
	if (!definitions->by_name) {
		definitions->by_name =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		dwarf_file_for_each_unit(definitions->file, definitions_add_unit,
					 definitions->by_name);
	}
	name = die_qualified_name(die);
	found = name ? g_hash_table_lookup(definitions->by_name, name) : NULL;
	if (found && found->addr)
		*die = *found;
}

void definitions_clear(struct definitions *definitions)
{
	g_clear_pointer(&definitions->by_name, g_hash_table_unref);
}
