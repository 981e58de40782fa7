// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/bus_line.h"

#include <string.h>

#include "core/message.h"

#define PREFIX_SIZE (sizeof(BUS_ADDRESS_PREFIX) - 1)

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && g_ascii_isspace(*at))
		at++;
	return at;
}

static const char *skip_word(const char *at)
{
	while (!g_ascii_isspace(*at))
		at++;
	return at;
}

bool bus_line_label(const struct line *line, struct line *label)
{
	const char *number = skip_blanks(line->start, line->end), *at = number;

	while (g_ascii_isxdigit(*at))
		at++;
	if (at == number || at[0] != ' ' || at[1] != ':' || at[2] != ' ' || g_ascii_isspace(at[3]))
		return false;
	label->start = skip_blanks(skip_word(at + 3), line->end);
	label->end = skip_word(label->start);
	return label->end > label->start;
}

/* Without a branch on the digit, which no CPU could predict. Letters have bit 6. */
static void bus_address_parse(struct bus_address *address, const char *start)
{
	const char *at = start + PREFIX_SIZE;
	uint64_t value = 0, lost = 0;

	for (; g_ascii_isxdigit(*at); at++) {
		lost |= value >> 60;
		value = value << 4 | ((*at & 0xf) + 9 * (*at >> 6));
	}
	*address = (struct bus_address){ start, at, value, !lost };
}

/* Looks for the prefix's "r": colons and zeros are all over these lines. */
bool bus_line_address(const struct line *line, const char *from, struct bus_address *address)
{
	while (line->end - from > (ptrdiff_t)PREFIX_SIZE) {
		const char *r = memchr(from + 3, 'r', line->end - from - PREFIX_SIZE);

		if (!r)
			break;
		from = r - 3;
		if (!memcmp(from, BUS_ADDRESS_PREFIX, PREFIX_SIZE - 1) &&
		    (from[PREFIX_SIZE - 1] | 0x20) == 'x' && g_ascii_isxdigit(from[PREFIX_SIZE])) {
			bus_address_parse(address, from);
			return true;
		}
		from++;
	}
	return false;
}

int bus_lines_check_name(const char *name)
{
	if (!g_regex_match_simple("\\.out\\.l(\\.(gz|xz|zst))?$", name, G_REGEX_RAW, 0))
		return 0;
	return fail(
		"%s: by its name, this file has logical addresses already; give the .out file that it was made from",
		name);
}

int bus_lines_missing(const char *name)
{
	return fail(
		"%s: this is text, but no decoded bus trace: expected htmdecode's lines, such as '1A : WORD LABEL addr:0x6fd567fe0'",
		name);
}
