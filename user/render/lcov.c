// SPDX-License-Identifier: GPL-2.0-or-later
/* lcov's tracefile, which genhtml reads: a record for each source file. */
#include "analysis/counter.h"
#include "analysis/line_coverage.h"
#include "base/message.h"
#include "render/export.h"
#include "symbols/kallsyms.h"
#include "symbols/listing.h"

struct lcov {
	struct exporter exporter;
	struct counter counter;
	struct out *out;
	struct listing *listing;
	const char *vmlinux;
};

static struct lcov *lcov_of(struct sink *sink)
{
	return container_of(sink, struct lcov, exporter.sink);
}

static void out_function(struct out *out, const char *key, uint64_t number, const char *sym)
{
	out_printf(out, "%s:%" PRIu64 ",", key, number);
	out_string(out, sym);
	out_literal(out, "\n");
}

/* @block numbers the branches of a line. Way 0 goes on, and way 1 is taken. */
static void out_branch(struct out *out, const struct covered *branch, uint64_t block)
{
	for (unsigned int way = 0; way < 2; way++) {
		out_printf(out, "BRDA:%" PRIu64 ",%" PRIu64 ",%u,", branch->line, block, way);
		if (branch->is_reached)
			out_printf(out, "%" PRIu64 "\n", way ? branch->taken : branch->count);
		else
			out_literal(out, "-\n");
	}
}

static void out_kind(struct out *out, enum covered_kind kind, const struct covered *first,
		     const struct covered *end)
{
	static const char *const tally_keys[COVERED_KINDS] = { "FN", "BR", "L" };
	uint64_t hit = 0, block = 0;

	for (const struct covered *at = first; kind == COVERED_FUNCTION && at < end; at++)
		out_function(out, "FN", at->line, at->sym);
	for (const struct covered *at = first; at < end; at++) {
		block = at > first && at[-1].line == at->line ? block + 1 : 0;
		hit += !!at->count + !!at->taken;
		if (kind == COVERED_FUNCTION)
			out_function(out, "FNDA", at->count, at->sym);
		else if (kind == COVERED_BRANCH)
			out_branch(out, at, block);
		else
			out_printf(out, "DA:%" PRIu64 ",%" PRIu64 "\n", at->line, at->count);
	}
	out_printf(out, "%sF:%td\n%sH:%" PRIu64 "\n", tally_keys[kind],
		   (end - first) * (kind == COVERED_BRANCH ? 2 : 1), tally_keys[kind], hit);
}

/* Returns the first entry of the next file. */
static const struct covered *out_source_file(struct out *out, const struct covered *at,
					     const struct covered *end)
{
	const char *path = at->path;

	out_literal(out, "TN:\nSF:");
	out_string(out, path);
	out_literal(out, "\n");
	for (enum covered_kind kind = 0; kind < COVERED_KINDS; kind++) {
		const struct covered *first = at;

		while (at < end && at->path == path && at->kind == kind)
			at++;
		out_kind(out, kind, first, at);
	}
	out_literal(out, "end_of_record\n");
	return at;
}

static void lcov_add_files(struct lcov *lcov, struct line_coverage *coverage)
{
	g_autoptr(GString) lacking = g_string_new(NULL);

	for (unsigned int i = 0; i < coverage->dsos->len; i++) {
		const char *dso = coverage->dsos->pdata[i];
		struct object *object;

		/* Its instructions have a dso_ip only if vmlinux is the traced kernel. */
		if (lcov->vmlinux && g_str_equal(dso, KERNEL_DSO))
			listing_vouch(lcov->listing, dso, lcov->vmlinux);
		object = listing_object(lcov->listing, dso);
		if (!object || !line_coverage_add(coverage, dso, object))
			list_append(lacking, g_path_get_basename(dso));
	}
	if (lacking->len)
		inform("left out, as the file or its DWARF is not here or under --symfs: %s",
		       lacking->str);
}

static int lcov_write(struct lcov *lcov, struct line_coverage *coverage)
{
	const struct covered *at = line_coverage_sort(coverage),
			     *end = at + coverage->covered.count;

	if (at == end)
		return fail(
			"no code with source lines ran, so there is no coverage; build with -g, and give the program under --symfs, or the kernel as --vmlinux");
	while (at < end && !lcov->out->status)
		at = out_source_file(lcov->out, at, end);
	return out_flush(lcov->out);
}

static int lcov_finish(struct sink *sink, const struct summary *summary)
{
	struct lcov *lcov = lcov_of(sink);
	struct line_coverage coverage;
	int status;

	line_coverage_init(&coverage, lcov->counter.tables[0]);
	lcov_add_files(lcov, &coverage);
	status = lcov_write(lcov, &coverage);
	line_coverage_release(&coverage);
	if (!status && !summary_complete(summary))
		note("the trace lacks parts, so code with a count of 0 may have run; --freeze traces a whole run");
	return status;
}

static int lcov_event(struct sink *sink, const struct event *event)
{
	listing_event(lcov_of(sink)->listing, event);
	return 0;
}

static void lcov_free(struct exporter *exporter)
{
	struct lcov *lcov = lcov_of(&exporter->sink);

	counter_release(&lcov->counter);
	listing_free(lcov->listing);
	g_free(lcov);
}

struct exporter *lcov_new(struct out *out, const char *symfs, const char *vmlinux)
{
	struct lcov *lcov = g_new(struct lcov, 1);

	*lcov = (struct lcov){ { { .event = lcov_event, .finish = lcov_finish }, lcov_free },
			       .out = out,
			       .listing = listing_new(symfs),
			       .vmlinux = vmlinux };
	counter_init(&lcov->counter);
	counter_add(&lcov->counter, line_coverage_table_new());
	sink_add(&lcov->exporter.sink, &lcov->counter.consumer);
	return &lcov->exporter;
}
