// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/entries.h"

#include "base/message.h"
#include "symbols/clones.h"
#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/kernel.h"
#include "symbols/match.h"

void entry_search_init(struct entry_search *search, const char *pattern)
{
	*search =
		(struct entry_search){ pattern,
				       g_array_new(false, false, sizeof(struct function_entry)),
				       g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL) };
}

void entry_search_release(struct entry_search *search)
{
	g_array_unref(search->entries);
	g_hash_table_unref(search->names);
	g_hash_table_unref(search->hosts);
}

static bool symbol_is(struct symbol *symbol, const char *pattern, const char *dso)
{
	const char *sym = symbol_name(symbol);

	return function_matches(pattern, &(struct code_names){ sym, dso, .aliases = symbol->aliases,
							       .name = demangle(sym) });
}

static bool search_matches(struct entry_search *search, struct symbol *symbol, const char *dso)
{
	if (clone_kind(symbol->name) == CLONE_COLD)
		return false;
	g_hash_table_add(search->names, (void *)demangle_bare(symbol_name(symbol)));
	return symbol_is(symbol, search->pattern, dso);
}

/* @entry has the file's names. */
static void search_add(struct entry_search *search, struct function_entry entry,
		       struct object *object, const struct symbol *symbol)
{
	const struct segment *segment = code_segment(object_code(object), symbol->extent);

	if (!segment)
		return;
	entry.sym = symbol->name;
	entry.global = segment->offset + symbol->extent.start - segment->address;
	entry.local = entry.global + symbol->local_entry;
	entry.size = symbol->unsized ? 0 : symbol->extent.end - symbol->extent.start;
	g_array_append_val(search->entries, entry);
}

struct host_search {
	struct entry_search *search;
	struct object *object;
	const char *dso;
};

static bool host_search_wants(const char *name, void *data)
{
	const struct host_search *hosts = data;

	return inlined_matches(hosts->search->pattern,
			       &(struct code_names){ .dso = hosts->dso, .inlined = name });
}

static void host_search_add(uint64_t address, void *data)
{
	const struct host_search *hosts = data;
	struct symbol *host = symtab_find(object_symtab(hosts->object), address, NULL);

	if (host && !symbol_is(host, hosts->search->pattern, hosts->dso))
		g_hash_table_add(hosts->search->hosts, (void *)demangle_bare(symbol_name(host)));
}

static struct object *object_open(const struct function_entry *entry, const char *symfs,
				  unsigned int needs)
{
	struct elf_file file;

	return elf_file_open(&file, entry->route) ? object_new(&file, entry->dso, symfs, needs)
						  : NULL;
}

static void search_hosts(struct entry_search *search, const struct function_entry *file,
			 const char *symfs)
{
	struct host_search hosts = { search, object_open(file, symfs, NEED_INLINED), file->dso };

	if (hosts.object)
		object_find_inlined(
			hosts.object,
			&(struct inlined_search){ host_search_wants, host_search_add, &hosts });
	object_free(hosts.object);
}

void entries_of_file(struct entry_search *search, const char *route, const char *dso,
		     const char *symfs)
{
	struct function_entry file = { .dso = intern(dso), .route = intern(route) };
	g_autofree char *resolver = g_strconcat(search->pattern, RESOLVER_SUFFIX, NULL);
	struct object *object = object_open(&file, symfs, NEED_SYM);
	unsigned int before = search->entries->len;

	if (!object)
		return;
	for (unsigned int i = 0; i < object_symtab(object)->len; i++) {
		struct symbol *symbol = symtab_at(object_symtab(object), i);

		if (symbol->is_function && search_matches(search, symbol, file.dso))
			search_add(search, file, object, symbol);
		if (symbol->unresolved && symbol_is(symbol, resolver, file.dso))
			search->unresolved = file.dso;
	}
	object_free(object);
	/* DWARF is slow to read, so a library that lacks the function is left out. */
	if (!search->files++ || search->entries->len > before)
		search_hosts(search, &file, symfs);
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

void entry_search_warn(const struct entry_search *search, const char *option)
{
	if (g_hash_table_size(search->hosts)) {
		g_autofree char *words =
			inlined_words(search->pattern, search->hosts, search->entries->len);

		note("%s: %s", option, words);
	}
	if (search->unresolved)
		note("%s: %s is an IFUNC of %s, and may resolve to code that cannot be probed, such as the vDSO's; such calls are missed, so name the function that it chooses, or trace with --freeze",
		     option, search->pattern, search->unresolved);
}
