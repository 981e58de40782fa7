// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/source_place.h"

#include "base/intern.h"
#include "symbols/demangle.h"

/* libdw completes only the names in the unit's own folder. */
static const char *source_path(Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	g_autofree char *whole = NULL;

	if (!folder || g_path_is_absolute(path) ||
	    (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/'))
		return intern(path);
	whole = g_build_filename(folder, path, NULL);
	return intern(whole);
}

static const char *unit_file(Dwarf_Die *unit, uint64_t file)
{
	Dwarf_Files *files;

	return dwarf_getsrcfiles(unit, &files, NULL) ? NULL
						     : dwarf_filesrc(files, file, NULL, NULL);
}

const char *source_canonical_path(Dwarf_Die *unit, uint64_t file)
{
	const char *path = unit_file(unit, file);
	g_autofree char *canonical = NULL;

	path = path ? source_path(unit, path) : NULL;
	if (!path || !g_path_is_absolute(path))
		return path;
	canonical = g_canonicalize_filename(path, NULL);
	return intern(canonical);
}

void source_set_line(struct source_place *source, Dwarf_Die *unit, uint64_t file, uint64_t line)
{
	const char *path = line ? unit_file(unit, file) : NULL;
	g_autofree char *base = NULL, *text = NULL;

	source->srcline = source->srcfile = NULL;
	if (!path)
		return;
	base = g_path_get_basename(path);
	text = g_strdup_printf("%s:%" G_GUINT64_FORMAT, base, line);
	source->srcline = intern(text);
	source->srcfile = source_path(unit, path);
	source->file = file;
}

/* Moves @scope on to the next inlined call within it that holds @address. */
static bool scope_enter_inlined(Dwarf_Die *scope, uint64_t address, int depth)
{
	Dwarf_Die child;

	die_for_each_child(&child, scope) {
		Dwarf_Die inner = child;
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1)
			continue;
		if (tag == DW_TAG_inlined_subroutine ||
		    (depth < DIE_MAX_DEPTH && scope_enter_inlined(&inner, address, depth + 1))) {
			*scope = inner;
			return true;
		}
	}
	return false;
}

Dwarf_Die source_innermost(Dwarf_Die *function, uint64_t address)
{
	Dwarf_Die scope = *function;

	while (scope_enter_inlined(&scope, address, 0))
		;
	return scope;
}

const char *source_function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *sym = dwarf_formstring(
		die_attribute(function, DW_AT_linkage_name, &attribute)
			?: die_attribute(function, DW_AT_MIPS_linkage_name, &attribute));
	const char *name = demangle(sym);
	g_autofree char *qualified = NULL;

	/* In C, a linkage name is an alias that nobody wrote, such as __GI_memcpy. */
	if (name != sym)
		return name;
	qualified = die_qualified_name(function);
	return intern(qualified);
}

static bool function_is_mark(Dwarf_Die *function)
{
	const char *name = die_name(function);

	return !g_strcmp0(name, "htmtap_mark") || !g_strcmp0(name, "htmtap_mark_str");
}

void source_set_inlined(struct source_place *source, Dwarf_Die *unit, Dwarf_Die *function,
			uint64_t address, bool mark)
{
	Dwarf_Die scope = *function, innermost = {};
	Dwarf_Word file, line;

	while (scope_enter_inlined(&scope, address, 0)) {
		if (mark && function_is_mark(&scope)) {
			if (die_number(&scope, DW_AT_call_file, &file) &&
			    die_number(&scope, DW_AT_call_line, &line))
				source_set_line(source, unit, file, line);
			break;
		}
		innermost = scope;
	}
	source->inlined = innermost.addr ? source_function_name(&innermost) : NULL;
}

bool source_is_of_library(const char *path)
{
	return path && (strstr(path, "/include/c++/") || g_str_has_prefix(path, "/rustc/") ||
			(g_str_has_prefix(path, "/usr/") && strstr(path, "/include/") &&
			 !g_str_has_prefix(path, "/usr/src/")));
}

const char *source_own_line(Dwarf_Die *unit, Dwarf_Die *function, uint64_t address)
{
	Dwarf_Die scope = *function;
	struct source_place call = {};
	const char *own = NULL;
	Dwarf_Word file, line;

	while (scope_enter_inlined(&scope, address, 0) &&
	       die_number(&scope, DW_AT_call_file, &file) &&
	       die_number(&scope, DW_AT_call_line, &line)) {
		source_set_line(&call, unit, file, line);
		if (call.srcline && !source_is_of_library(call.srcfile))
			own = call.srcline;
	}
	return own;
}
