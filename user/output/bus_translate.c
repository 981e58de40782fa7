// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/bus_translate.h"

#include "core/message.h"
#include "input/bus_line.h"

/* The look-ups of so many lines are made in one go, so that their cache misses overlap. */
#define GROUP 32

/* A line, and how far it has been read */
struct job {
	struct line line;
	bool has_address;
	struct bus_address address;
	const struct htmtap_range *range;
};

static void job_look_up(const struct bus_translation *translation, struct job *job)
{
	if (job->has_address)
		job->range = map_index_find(translation->index, job->address.value);
}

static bool job_logical(struct bus_translation *translation, const struct job *job,
			uint64_t *logical)
{
	const struct htmtap_range *range = job->range;
	bool found = job->address.fits && range && (range->known & HTMTAP_HAS_LOGICAL) &&
		     (translation->lp == HTMTAP_NO_LP || range->lp == translation->lp);

	*logical = found ? range->logical + (job->address.value - range->phys) : 0;
	translation->translated += found;
	translation->untranslated += !found;
	return found;
}

/* perf puts a tab behind an address. That would split one from a comma, which only perf drops. */
static void write_address(struct bus_translation *translation, const struct job *job,
			  struct out *out)
{
	const struct bus_address *address = &job->address;
	uint64_t logical;
	char *at = out_room(out);

	if (job_logical(translation, job, &logical) || translation->perf_compat) {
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

static void write_line(struct bus_translation *translation, struct job *job, struct out *out)
{
	const struct line *line = &job->line;

	for (const char *from = line->start;;) {
		const char *to = job->has_address ? job->address.start : line->end;

		if (translation->perf_compat && from != line->start)
			from = memchr(from, ' ', to - from) ?: to;
		out_bytes(out, from, to - from);
		if (!job->has_address)
			break;
		write_address(translation, job, out);
		from = job->address.end;
		job->has_address = bus_line_address(line, from, &job->address);
		job_look_up(translation, job);
	}
	out_commit(out, put_literal(out_room(out), "\n"));
}

static bool keeps_line(struct bus_translation *translation, const struct line *line)
{
	struct line label;

	translation->lines++;
	if (!translation->perf_compat && translation->has_records)
		return true;
	if (bus_line_label(line, &label)) {
		translation->has_records = true;
		return true;
	}
	translation->dropped += translation->perf_compat;
	return !translation->perf_compat;
}

/* Returns like lines_next(). */
static int write_group(struct bus_translation *translation, struct lines *lines, struct out *out)
{
	struct job jobs[GROUP], *end = jobs;
	int more;

	while ((more = lines_next(lines, &end->line)) > 0) {
		end->has_address = bus_line_address(&end->line, end->line.start, &end->address);
		end += keeps_line(translation, &end->line);
		if (end == jobs + GROUP || lines->carry_given)
			break;
	}
	for (struct job *job = jobs; job < end; job++)
		job_look_up(translation, job);
	for (struct job *job = jobs; job < end; job++)
		write_line(translation, job, out);
	return more;
}

static int write_lines(struct bus_translation *translation, struct lines *lines, struct out *out)
{
	int more;

	do
		more = write_group(translation, lines, out);
	while (more > 0);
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
