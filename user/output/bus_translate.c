// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/bus_translate.h"

#include "core/message.h"
#include "input/bus_line.h"

static bool look_up(struct bus_translation *translation, const struct bus_address *address,
		    uint64_t *logical)
{
	const struct htmtap_range *range = map_index_find(translation->index, address->value);
	bool found = address->fits && range && (range->known & HTMTAP_HAS_LOGICAL) &&
		     (translation->lp == HTMTAP_NO_LP || range->lp == translation->lp);

	*logical = found ? range->logical + (address->value - range->phys) : 0;
	translation->translated += found;
	translation->untranslated += !found;
	return found;
}

/* perf puts a tab behind an address. That would split one from a comma, which only perf drops. */
static void write_address(struct bus_translation *translation, const struct bus_address *address,
			  struct out *out)
{
	uint64_t logical;
	char *at = out_room(out);

	if (look_up(translation, address, &logical) || translation->perf_compat) {
		at = put_hex(put_literal(at, "addr:"), logical);
	} else if (address->fits) {
		at = put_hex(put_literal(at, "phys:"), address->value);
	} else {
		const char *number = address->start + strlen("addr:");

		out_commit(out, put_literal(at, "phys:"));
		out_bytes(out, number, address->end - number);
		at = out_room(out);
	}
	if (translation->perf_compat || g_ascii_isspace(*address->end))
		at = put_literal(at, "\t");
	out_commit(out, at);
}

static void write_line(struct bus_translation *translation, const struct line *line,
		       struct out *out)
{
	struct bus_address address;
	const char *from = line->start;
	bool more;

	do {
		const char *to;

		more = bus_line_address(line, from, &address);
		to = more ? address.start : line->end;
		if (translation->perf_compat && from != line->start)
			from = memchr(from, ' ', to - from) ?: to;
		out_bytes(out, from, to - from);
		if (more) {
			write_address(translation, &address, out);
			from = address.end;
		}
	} while (more);
	out_commit(out, put_literal(out_room(out), "\n"));
}

static int write_lines(struct bus_translation *translation, struct lines *lines, struct out *out)
{
	struct line line, label;
	int more;

	while ((more = lines_next(lines, &line)) > 0) {
		translation->lines++;
		if (translation->perf_compat || !translation->has_records) {
			bool is_record = bus_line_label(&line, &label);

			translation->has_records |= is_record;
			if (translation->perf_compat && !is_record) {
				translation->dropped++;
				continue;
			}
		}
		write_line(translation, &line, out);
	}
	/* The next block may be long in coming. */
	return out_flush(out) ?: more;
}

int bus_translate(struct bus_translation *translation, struct reader *reader, struct out *out)
{
	const uint8_t *data;
	struct lines lines;
	ssize_t size = 0;
	int status = 0;

	lines_init(&lines, reader_name(reader));
	while (!status && (size = reader_next(reader, &data)) > 0) {
		lines_feed(&lines, data, size);
		status = write_lines(translation, &lines, out);
	}
	status = status ?: size < 0 ? -1 : reader_check(reader);
	if (!status && reader_whole(reader)) {
		lines_end(&lines);
		status = write_lines(translation, &lines, out);
		if (!status && !translation->has_records && !translation->translated &&
		    !translation->untranslated)
			status = bus_lines_missing(reader_name(reader));
	}
	lines_release(&lines);
	return status;
}
