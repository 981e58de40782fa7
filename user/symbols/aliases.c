// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/aliases.h"

#include <string.h>

#include "stream/batch.h"
#include "symbols/clones.h"

static bool symbol_may_be_code(const struct symbol *symbol)
{
	return (symbol->is_function || symbol->unsized) &&
	       symbol->extent.start < symbol->extent.end;
}

/* Gives the symbol at @first the names of all at its address. Returns the index after them. */
static unsigned int aliases_gather(GArray *symtab, unsigned int first, GStringChunk *names,
				   GHashTable *lists)
{
	struct symbol *head = symtab_at(symtab, first);
	g_autoptr(GString) list = NULL;
	unsigned int end = first + 1;

	for (; end < symtab->len && symtab_at(symtab, end)->extent.start == head->extent.start;
	     end++) {
		const struct symbol *other = symtab_at(symtab, end);

		head->unresolved |= other->unresolved;
		if (!symbol_may_be_code(other) || g_str_equal(other->name, head->name))
			continue;
		list = list ?: g_string_new(head->name);
		g_string_append_printf(list, ALIAS_SEPARATOR "%s", other->name);
	}
	if (!list)
		return end;
	head->aliases = g_string_chunk_insert(names, list->str);
	for (unsigned int i = first; i < end; i++)
		g_hash_table_insert(lists, (void *)symtab_at(symtab, i)->name,
				    g_memdup2(head, sizeof(*head)));
	return end;
}

/* _IO_puts.part.0 is also puts.part.0. @lists has a copy of the symbol that each name means. */
static void aliases_inherit(struct symbol *clone, GStringChunk *names, GHashTable *lists)
{
	const char *suffix = clone->name + clone_origin(clone->name);
	g_autofree char *origin = *suffix ? g_strndup(clone->name, suffix - clone->name) : NULL;
	const struct symbol *function = origin ? g_hash_table_lookup(lists, origin) : NULL;
	g_autoptr(GString) list = NULL;
	g_auto(GStrv) aliases = NULL;

	/* In kallsyms, data is the module. */
	if (!function || function->data != clone->data)
		return;
	list = g_string_new(clone->aliases ?: clone->name);
	aliases = g_strsplit(function->aliases, ALIAS_SEPARATOR, 0);
	for (char **alias = aliases; *alias; alias++)
		if (!g_str_equal(*alias, origin))
			g_string_append_printf(list, ALIAS_SEPARATOR "%s%s", *alias, suffix);
	clone->aliases = g_string_chunk_insert(names, list->str);
}

void aliases_settle(GArray *symtab, GStringChunk *names)
{
	g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	symtab_sort(symtab);
	for (unsigned int i = 0; i < symtab->len;)
		i = symbol_may_be_code(symtab_at(symtab, i))
			    ? aliases_gather(symtab, i, names, lists)
			    : i + 1;
	symtab_settle(symtab);
	for (unsigned int i = 0; i < symtab->len; i++)
		aliases_inherit(symtab_at(symtab, i), names, lists);
}
