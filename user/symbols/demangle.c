// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Without this, libiberty.h declares a basename() that conflicts with glibc's. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/intern.h"

/* What follows the underscore: C++, Rust, and a constructor of globals */
#define MANGLINGS "ZRG"
#define ELLIPSIS "..."
#define ANONYMOUS "(anonymous namespace)"
#define OPERATOR "operator"

static const char *demangle_with(const char *sym, int options)
{
	g_autofree char *mangled = NULL, *plain = NULL, *whole = NULL;
	size_t length;

	if (!sym || *sym != '_' || !strchr(MANGLINGS, sym[1]))
		return sym;
	length = strcspn(sym, "@"); /* as in "@plt" */
	mangled = g_strndup(sym, length);
	plain = cplus_demangle(mangled, options);
	if (!plain)
		return sym;
	whole = g_strconcat(plain, sym + length, NULL);
	return intern(whole);
}

const char *demangle(const char *sym)
{
	return demangle_with(sym, DMGL_PARAMS | DMGL_ANSI);
}

const char *demangle_bare(const char *sym)
{
	return demangle_with(sym, DMGL_NO_OPTS);
}

/* The length of what begins at @at and belongs together, such as "operator<<"; at least 1. */
static size_t token_length(const char *at)
{
	size_t length = strlen(OPERATOR);

	if (!strncmp(at, ANONYMOUS, strlen(ANONYMOUS)))
		return strlen(ANONYMOUS);
	if (strncmp(at, OPERATOR, length) != 0)
		return 1;
	length += strncmp(at + length, "()", 2) ? strspn(at + length, "<=>-") : 2;
	return length + (at[length] == ' ');
}

/* Replaces what stands between @open and @close with an ellipsis. */
static void name_fold(GString *name, char open, char close)
{
	size_t depth = 0, start = 0;

	for (size_t i = 0; i < name->len; i += token_length(name->str + i)) {
		if (token_length(name->str + i) > 1)
			continue;
		if (name->str[i] == open && !depth++)
			start = i + 1;
		if (name->str[i] != close || !depth || --depth || i - start <= strlen(ELLIPSIS))
			continue;
		g_string_insert(g_string_erase(name, start, i - start), start, ELLIPSIS);
		i = start + strlen(ELLIPSIS);
	}
}

/* Only a template has one. Its brackets have been folded, so its last blank ends it. */
static void name_drop_return_type(GString *name)
{
	size_t start = 0, i;

	for (i = 0; i < name->len; i += token_length(name->str + i)) {
		if (name->str[i] == '(' && token_length(name->str + i) == 1)
			break;
		if (name->str[i] == ' ')
			start = i + 1;
	}
	if (i && name->str[i] == '(' && name->str[i - 1] == '>')
		g_string_erase(name, 0, start);
}

static size_t name_width(const GString *name)
{
	size_t width = 0;

	for (size_t i = 0; i < name->len; i++)
		width += (name->str[i] & 0xc0) != 0x80;
	return width;
}

static void name_keep_end(GString *name, size_t width)
{
	const char *start = name->str + name->len;

	while (width--)
		start = g_utf8_find_prev_char(name->str, start);
	g_string_prepend(g_string_erase(name, 0, start - name->str), ELLIPSIS);
}

char *name_shorten(const char *name, size_t width)
{
	GString *text = g_string_new(name);

	if (name_width(text) > width)
		name_fold(text, '(', ')');
	if (name_width(text) > width)
		name_fold(text, '<', '>');
	if (name_width(text) > width)
		name_drop_return_type(text);
	if (name_width(text) > width)
		name_keep_end(text, width - MIN(width, strlen(ELLIPSIS)));
	return g_string_free(text, false);
}
