// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/ifunc.h"

#include "symbols/clones.h"
#include "symbols/eh_frame.h"
#include "symbols/resolver.h"

#define RANK_BORROWED (1U << 30) /* any name of the function's own is better */
#define VDSO_PREFIX "__kernel_"

struct ifuncs {
	GArray *symtab;
	const struct elf_file *file;
	const GArray *code;
	GHashTable *functions; /* by address: the index in symtab */
};

/* False unless a function begins at @address. */
static bool ifuncs_add_target(struct ifuncs *ifuncs, const struct symbol *ifunc, uint64_t address)
{
	struct symbol target = { { address, address }, .is_function = true };
	void *index;

	if (g_hash_table_lookup_extended(ifuncs->functions, GSIZE_TO_POINTER(address), NULL,
					 &index)) {
		target = *symtab_at(ifuncs->symtab, GPOINTER_TO_SIZE(index));
	} else {
		target.extent.end += eh_frame_function_size(ifuncs->file, address);
		target.local_entry = code_local_entry(ifuncs->code, address);
	}
	if (target.extent.end <= address || !code_segment(ifuncs->code, target.extent))
		return false;
	target.name = ifunc->name;
	target.rank = ifunc->rank | RANK_BORROWED;
	g_array_append_val(ifuncs->symtab, target);
	return true;
}

/* False if @ifunc may resolve to something else too. */
static bool ifuncs_add_targets(struct ifuncs *ifuncs, const struct symbol *ifunc)
{
	g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	GElf_Ehdr header;
	void *address;
	bool complete;

	if (!gelf_getehdr(ifuncs->file->elf, &header) || header.e_machine != EM_PPC64)
		return false;
	complete = resolver_results(ifuncs->file, ifuncs->code, ifunc->extent.start, results);
	g_hash_table_iter_init(&each, results);
	while (g_hash_table_iter_next(&each, &address, NULL))
		complete &= ifuncs_add_target(ifuncs, ifunc, GPOINTER_TO_SIZE(address));
	return complete;
}

static GHashTable *functions_by_address(const GArray *symtab)
{
	GHashTable *functions = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < symtab->len; i++)
		if (symtab_at(symtab, i)->is_function && !symtab_at(symtab, i)->is_ifunc)
			g_hash_table_insert(functions,
					    GSIZE_TO_POINTER(symtab_at(symtab, i)->extent.start),
					    GSIZE_TO_POINTER(i));
	return functions;
}

void ifunc_resolve(GArray *symtab, GStringChunk *names, const struct elf_file *file,
		   const GArray *code)
{
	struct ifuncs ifuncs = { symtab, file, code };

	for (unsigned int i = 0, count = symtab->len; i < count; i++) {
		struct symbol symbol = *symtab_at(symtab, i);
		g_autofree char *name = NULL;

		if (!symbol.is_ifunc)
			continue;
		ifuncs.functions = ifuncs.functions ?: functions_by_address(symtab);
		symbol.unresolved = !ifuncs_add_targets(&ifuncs, &symbol);
		name = g_strconcat(symbol.name, RESOLVER_SUFFIX, NULL);
		symbol.name = g_string_chunk_insert(names, name);
		symbol.rank |= RANK_BORROWED;
		*symtab_at(symtab, i) = symbol;
	}
	g_clear_pointer(&ifuncs.functions, g_hash_table_unref);
}

void ifunc_name_vdso(GArray *symtab)
{
	for (unsigned int i = 0, count = symtab->len; i < count; i++) {
		struct symbol symbol = *symtab_at(symtab, i);

		if (!g_str_equal(symbol.name, VDSO_PREFIX "gettimeofday") &&
		    !g_str_equal(symbol.name, VDSO_PREFIX "time"))
			continue;
		symbol.name += strlen(VDSO_PREFIX);
		symbol.rank |= RANK_BORROWED;
		g_array_append_val(symtab, symbol);
	}
}
