// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/clones.h"

#include <glib.h>
#include <string.h>

#include "base/word.h"

/* Go's names have dots too, so only these count. */
static const struct suffix {
	const char *text;
	bool numbered; /* a dot and a number must follow */
	enum clone_kind kind;
} suffixes[] = {
	{ ".cold", false, CLONE_COLD },
	{ ".part", true, CLONE_PART },
	{ ".constprop", true },
	{ ".isra", true },
	{ ".lto_priv", true },
	{ ".localalias", false },
	/* clang's */
	{ ".llvm", true },
	{ ".specialized", true },
	{ ".__uniq", true },
};

/* Takes the last suffix off @name. NULL if it has none. */
static const struct suffix *suffix_take(struct word *name)
{
	struct word rest = *name;

	while (rest.size && g_ascii_isdigit(rest.text[rest.size - 1]))
		rest.size--;
	if (rest.size < name->size && word_ends(rest, "."))
		rest.size--;
	else
		rest = *name;
	for (const struct suffix *at = suffixes; at < suffixes + G_N_ELEMENTS(suffixes); at++) {
		if (rest.size > strlen(at->text) && word_ends(rest, at->text) &&
		    (!at->numbered || rest.size < name->size)) {
			name->size = rest.size - strlen(at->text);
			return at;
		}
	}
	return NULL;
}

size_t clone_strip(const char *sym, size_t length)
{
	struct word name = { sym, length };

	suffix_take(&name);
	return name.size;
}

size_t clone_origin(const char *sym)
{
	struct word name = { sym, strlen(sym) };

	while (memchr(sym, '.', name.size) && suffix_take(&name))
		;
	return name.size;
}

enum clone_kind clone_kind(const char *sym)
{
	struct word name = { sym, sym ? strlen(sym) : 0 };
	enum clone_kind kind = CLONE_WHOLE;
	const struct suffix *suffix;

	while (name.size && (suffix = suffix_take(&name)))
		kind = MAX(kind, suffix->kind);
	return kind;
}
