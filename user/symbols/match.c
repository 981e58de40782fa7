// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/match.h"

#include <fnmatch.h>
#include <string.h>

#include "base/nearest.h"
#include "symbols/clones.h"
#include "symbols/demangle.h"

#define HOSTS_NAMED 3
#define MAX_SUFFIXES 16 /* a symbol from a file may have any number */

/* As globs, [kernel] and operator[] would not match themselves. */
static bool name_matches(const char *pattern, const char *name)
{
	return name && (!strcmp(pattern, name) || !fnmatch(pattern, name, 0));
}

bool dso_matches(const char *pattern, const char *dso)
{
	const char *slash = dso ? strrchr(dso, '/') : NULL;

	return name_matches(pattern, dso) || (slash && name_matches(pattern, slash + 1));
}

/* Of a name that ends in template arguments, all before them; else NULL. Free it. */
static char *name_of_template(const char *name)
{
	size_t length = strlen(name);
	int depth = 0;

	if (!g_str_has_suffix(name, ">"))
		return NULL;
	do {
		length--;
		depth += (name[length] == '>') - (name[length] == '<');
	} while (length && depth);
	return length ? g_strndup(name, length) : NULL;
}

/* @bare is a demangled name without parameters. */
static bool bare_matches(const char *pattern, const char *bare)
{
	g_autofree char *template = name_of_template(bare);

	return name_matches(pattern, bare) || name_matches(pattern, template);
}

/* @name is @sym demangled. It is tried without up to @suffixes of its suffixes too. */
static bool sym_matches(const char *pattern, const char *sym, const char *name, int suffixes)
{
	size_t length = strlen(sym), shorter = suffixes ? clone_strip(sym, length) : length;
	g_autofree char *origin = shorter < length ? g_strndup(sym, shorter) : NULL;

	if (name_matches(pattern, sym) || (name != sym && name_matches(pattern, name)))
		return true;
	if (origin)
		return sym_matches(pattern, origin, demangle(origin), suffixes - 1);
	/* The demangler drops any suffix along with the parameters. */
	return name && name != sym && !g_str_has_suffix(sym, RESOLVER_SUFFIX) &&
	       bare_matches(pattern, demangle_bare(sym));
}

static bool symbol_matches(const char *pattern, const struct code_names *names)
{
	g_auto(GStrv) aliases = NULL;

	if (!names->aliases)
		return names->sym && sym_matches(pattern, names->sym, names->name, MAX_SUFFIXES);
	aliases = g_strsplit(names->aliases, ALIAS_SEPARATOR, 0);
	for (char **alias = aliases; *alias; alias++)
		if (sym_matches(pattern, *alias, demangle(*alias), MAX_SUFFIXES))
			return true;
	return false;
}

/* Of "long geo::area<int>(int) const", "geo::area<int>". Free it. */
static char *name_without_signature(const char *name)
{
	const char *end = strrchr(name, ')'), *start;
	int depth = 1;

	if (!end || strstr(end, "::"))
		return g_strdup(name);
	while (depth && end > name) {
		end--;
		depth += (*end == ')') - (*end == '(');
	}
	/* Only a template's name has a return type. */
	if (end == name || end[-1] != '>' || strstr(name, "operator"))
		return g_strndup(name, end - name);
	for (start = end; start > name && (depth || start[-1] != ' '); start--)
		depth += !!strchr(">)", start[-1]) - !!strchr("<(", start[-1]);
	return g_strndup(start, end - start);
}

static bool inlined_name_matches(const char *pattern, const struct code_names *names)
{
	g_autofree char *bare = name_without_signature(names->inlined);

	return name_matches(demangle(pattern), names->inlined) || bare_matches(pattern, bare);
}

char *pattern_file(const char *pattern)
{
	const char *colon = strchr(pattern, ':');

	return colon && colon[1] != ':' ? g_strndup(pattern, colon - pattern) : NULL;
}

static bool pattern_matches(const char *pattern, const struct code_names *names,
			    bool (*matches)(const char *pattern, const struct code_names *names))
{
	g_autofree char *file = pattern_file(pattern);

	return matches(pattern, names) || (file && matches(pattern + strlen(file) + 1, names) &&
					   dso_matches(file, names->dso));
}

bool function_matches(const char *pattern, const struct code_names *names)
{
	return pattern_matches(pattern, names, symbol_matches);
}

bool inlined_matches(const char *pattern, const struct code_names *names)
{
	return names->inlined && pattern_matches(pattern, names, inlined_name_matches);
}

char *inlined_words(const char *pattern, GHashTable *hosts, bool also)
{
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(hosts), (GCompareFunc)strcmp);
	GString *words = g_string_new(NULL);
	unsigned int count = 0;

	g_string_printf(words, "%s is %sinlined in ", pattern, also ? "also " : "");
	for (const GList *host = sorted; host && count < HOSTS_NAMED; host = host->next)
		g_string_append_printf(words, "%s%s", count++ ? ", " : "", (char *)host->data);
	if (g_hash_table_size(hosts) > count)
		g_string_append_printf(words, " and %u more", g_hash_table_size(hosts) - count);
	g_string_append(words, ", where its code counts as the caller's; "
			       "to include those calls, build it with __attribute__((noinline))");
	return g_string_free(words, false);
}

char *no_match_words(const char *pattern, const char *kind, GHashTable *names, const char *where)
{
	g_autofree char *nearest = nearest_words(pattern, names);

	return g_strdup_printf(
		"no %s '%s' ran in %s%s", kind, pattern, where,
		*nearest ? nearest : ", which has no names; give --kallsyms, --vmlinux or --symfs");
}
