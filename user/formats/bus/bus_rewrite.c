// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/bus/bus_rewrite.h"

#include "base/out.h"
#include "formats/bus/bus_line.h"

/* The look-ups of so many lines are made in one go, so that their cache misses overlap. */
#define GROUP ((size_t)32)

/* A line, and how far it has been read */
struct job {
	const struct line *line;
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

/*
 * perf puts a tab after an address, and drops text that touches it, such as a comma. We keep that
 * text, and then write no tab.
 */
static char *put_address(char *at, struct bus_translation *translation, const struct job *job)
{
	const struct bus_address *address = &job->address;
	const char *number = address->start + strlen("addr:");
	uint64_t logical;

	if (job_logical(translation, job, &logical) || translation->perf_compat)
		at = put_hex(put_literal(at, "addr:"), logical);
	else if (address->fits)
		at = put_hex(put_literal(at, "phys:"), address->value);
	else
		at = put_bytes(put_literal(at, "phys:"), number, address->end - number);
	if (translation->perf_compat || g_ascii_isspace(*address->end))
		at = put_literal(at, "\t");
	return at;
}

static char *put_line(char *at, struct bus_translation *translation, struct job *job)
{
	const struct line *line = job->line;

	for (const char *from = line->start;;) {
		const char *to = job->has_address ? job->address.start : line->end;

		if (translation->perf_compat && from != line->start)
			from = memchr(from, ' ', to - from) ?: to;
		at = put_bytes(at, from, to - from);
		if (!job->has_address)
			return put_literal(at, "\n");
		at = put_address(at, translation, job);
		from = job->address.end;
		job->has_address = bus_line_address(line, from, &job->address);
		job_look_up(translation, job);
	}
}

static bool keeps_line(struct bus_translation *translation, const struct line *line)
{
	struct line label;

	if (!translation->perf_compat && translation->has_records)
		return true;
	if (bus_line_label(line, &label)) {
		translation->has_records = true;
		return true;
	}
	translation->dropped += translation->perf_compat;
	return !translation->perf_compat;
}

static char *put_group(char *at, struct bus_translation *translation, const struct line *lines,
		       size_t count)
{
	struct job jobs[GROUP], *end = jobs;

	for (const struct line *line = lines; line < lines + count; line++) {
		end->line = line;
		end->has_address = bus_line_address(line, line->start, &end->address);
		end += keeps_line(translation, line);
	}
	for (struct job *job = jobs; job < end; job++)
		job_look_up(translation, job);
	for (struct job *job = jobs; job < end; job++)
		at = put_line(at, translation, job);
	return at;
}

char *bus_rewrite(struct bus_translation *translation, const struct line *lines, size_t count,
		  char *to)
{
	translation->lines += count;
	for (size_t done = 0; done < count; done += GROUP)
		to = put_group(to, translation, lines + done, MIN(count - done, GROUP));
	return to;
}
