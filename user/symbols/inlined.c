// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/inlined.h"

#include "symbols/source_place.h"

struct scan {
	const struct inlined_search *search;
	GHashTable *wanted; /* by the place of a function's name, so that each is judged once */
};

static bool scan_wants(struct scan *scan, Dwarf_Die *copy)
{
	Dwarf_Attribute attribute;
	const char *name;
	void *wanted;

	if (!die_attribute(copy, DW_AT_name, &attribute))
		return false;
	if (!g_hash_table_lookup_extended(scan->wanted, attribute.valp, NULL, &wanted)) {
		name = source_function_name(copy);
		wanted = GINT_TO_POINTER(name && scan->search->wants(name, scan->search->data));
		g_hash_table_insert(scan->wanted, attribute.valp, wanted);
	}
	return wanted;
}

static void scan_scope(struct scan *scan, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	die_for_each_child(&die, scope) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && scan_wants(scan, &die)) {
			g_autoptr(GArray) ranges = die_ranges(&die);

			if (ranges->len)
				scan->search->found(g_array_index(ranges, struct extent, 0).start,
						    scan->search->data);
		} else if (depth < DIE_MAX_DEPTH &&
			   (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
			    tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
			    die_qualifies_names(&die))) {
			scan_scope(scan, &die, depth + 1);
		}
	}
}

static void scan_unit(Dwarf_Die *root, void *scan)
{
	scan_scope(scan, root, 0);
}

void inlined_find(struct dwarf_file *dwarf, const struct inlined_search *search)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);

	dwarf_file_for_each_unit(dwarf, scan_unit, &(struct scan){ search, wanted });
}
