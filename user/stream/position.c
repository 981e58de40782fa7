// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/position.h"

#include "base/message.h"
#include "base/out.h"

/* What the two numbers and put_decimal() leave of POSITION_SIZE */
#define MAX_SOURCE 64

static bool parse_decimal(const char *text, uint64_t most, guint64 *value)
{
	return g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL);
}

bool position_parse(struct position *position, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 3);
	unsigned int count = g_strv_length(parts);
	guint64 window = 0, seq;
	bool has_window;

	for (unsigned int i = 0; i < count; i++)
		g_strstrip(parts[i]);
	if (!count || !parse_decimal(parts[--count], UINT64_MAX, &seq))
		return false;
	has_window = count && parse_decimal(parts[count - 1], UINT_MAX, &window);
	count -= has_window;
	if (count > 1 || (count && !g_ascii_isalpha(*parts[0])))
		return false;
	*position = (struct position){ count ? intern(parts[0]) : NULL, window, seq, !has_window };
	return true;
}

const char *position_to_string(struct position position, struct position_form form,
			       char text[POSITION_SIZE])
{
	char *at = text;

	if (position.source && !form.one_source) {
		at = put_bytes(at, position.source, strnlen(position.source, MAX_SOURCE));
		*at++ = ':';
	}
	if (!form.one_window)
		at = put_literal(put_decimal(at, position.window, 0), ":");
	*put_decimal(at, position.seq, 0) = '\0';
	return text;
}

int position_match(struct position_match *match, struct position at, const char *option,
		   const char *text)
{
	char first[POSITION_SIZE], second[POSITION_SIZE];

	if (!match->found)
		*match = (struct position_match){ true, at };
	if (position_is_in(&match->first, at.source, at.window))
		return 0;
	return fail("%s: %s is both %s and %s; give one of those", option, text,
		    position_to_string(match->first, (struct position_form){}, first),
		    position_to_string(at, (struct position_form){}, second));
}
