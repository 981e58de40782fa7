// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/stand_in.h"

#include <inttypes.h>

#include "stream/names.h"
#include "symbols/eh_frame.h"
#include "symbols/plt.h"

static bool extent_has_no_symbol(const GArray *symtab, struct extent extent)
{
	struct extent around;

	return !symtab_find(symtab, extent.start, &around) && extent.end <= around.end;
}

GArray *stand_ins_read(const struct elf_file *file, const GArray *code, const GArray *symtab)
{
	g_autoptr(GArray) extents = eh_frame_functions(file);
	GArray *functions = symtab_new();

	for (unsigned int i = 0; i < extents->len; i++) {
		struct symbol function = { g_array_index(extents, struct extent, i) };

		/* The linker describes all of its stubs as one function. */
		if (!code_segment(code, function.extent) ||
		    plt_begins_at(code, function.extent.start) ||
		    !extent_has_no_symbol(symtab, function.extent))
			continue;
		function.local_entry = code_local_entry(code, function.extent.start);
		g_array_append_val(functions, function);
	}
	symtab_settle(functions);
	return functions;
}

/* Most calls arrive at the local entry, so its address means the function too. */
struct symbol *stand_in_name(struct symbol *function, const char *dso)
{
	g_autofree char *file = NULL, *name = NULL, *aliases = NULL;
	uint64_t start = function->extent.start;

	if (function->name)
		return function;
	file = g_path_get_basename(dso);
	name = g_strdup_printf("%s+0x%" PRIx64, file, start);
	if (function->local_entry)
		aliases = g_strdup_printf("%s" ALIAS_SEPARATOR "%s+0x%" PRIx64, name, file,
					  start + function->local_entry);
	function->name = name;
	function->aliases = aliases;
	symbol_name(function);
	return function;
}
