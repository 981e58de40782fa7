// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/entries.h"

#include <htmtap/branch.h>

#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/kernel.h"
#include "symbols/match.h"

void entry_search_init(struct entry_search *search, const char *pattern)
{
	*search = (struct entry_search){ pattern,
					 g_array_new(false, false, sizeof(struct function_entry)),
					 g_hash_table_new(NULL, NULL) };
}

void entry_search_release(struct entry_search *search)
{
	g_array_unref(search->entries);
	g_hash_table_unref(search->names);
}

static bool search_matches(struct entry_search *search, struct symbol *symbol, const char *dso)
{
	const char *sym = symbol_name(symbol);

	g_hash_table_add(search->names, (void *)demangle_bare(sym));
	return function_matches(search->pattern,
				&(struct code_names){ sym, dso, .name = demangle(sym) });
}

static bool function_loops(const struct symbol *symbol, const uint32_t *words)
{
	const struct extent *extent = &symbol->extent;

	for (uint64_t ip = extent->start; ip + 4 <= extent->end; ip += 4, words++) {
		uint32_t opcode = htmtap_bits32(*words, 0, 5);

		if ((opcode == 16 || opcode == 18) && !(*words & 1) &&
		    htmtap_direct_target(*words, ip) == extent->start + symbol->local_entry)
			return true;
	}
	return false;
}

void entries_of_file(struct entry_search *search, const char *route, const char *dso,
		     const char *symfs)
{
	struct function_entry entry = { .dso = g_intern_string(dso),
					.route = g_intern_string(route) };
	struct object *object;
	struct elf_file file;

	if (!elf_file_open(&file, route))
		return;
	object = object_new(&file, entry.dso, symfs, NEED_SYM);
	for (unsigned int i = 0; i < object_symtab(object)->len; i++) {
		struct symbol *symbol = symtab_at(object_symtab(object), i);
		const struct segment *segment = code_segment(object_code(object), symbol->extent);

		if (!symbol->is_function || !segment || !search_matches(search, symbol, entry.dso))
			continue;
		entry.sym = symbol->name;
		entry.global = segment->offset + symbol->extent.start - segment->address;
		entry.local = entry.global + symbol->local_entry;
		entry.size = symbol->unsized ? 0 : symbol->extent.end - symbol->extent.start;
		entry.loops =
			function_loops(symbol, code_words(object_code(object), symbol->extent));
		g_array_append_val(search->entries, entry);
	}
	object_free(object);
}

void entries_of_kernel(struct entry_search *search)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	struct kernel kernel = {};

	kernel_follow_running(&kernel);
	for (unsigned int i = 0; kernel.kallsyms && i < kernel.kallsyms->symtab->len; i++) {
		struct symbol *symbol = symtab_at(kernel.kallsyms->symtab, i);
		struct function_entry entry = { .dso = symbol->data };

		if (!search_matches(search, symbol, entry.dso))
			continue;
		entry.sym = symbol->name;
		entry.shadowed = !g_hash_table_add(found, (void *)entry.sym);
		g_array_append_val(search->entries, entry);
	}
	kernel_clear(&kernel);
}
