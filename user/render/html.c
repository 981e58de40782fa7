// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/html.h"

#include <sys/wait.h>

#include "base/embed.h"
#include "base/message.h"
#include "render/calls_view.h"
#include "render/coverage.h"
#include "render/document_json.h"
#include "render/flame_json.h"
#include "render/heat_json.h"
#include "render/layout.h"
#include "stream/selection.h"
#include "stream/source.h"

#define DEFAULT_ROWS 100

/* Paths are from the top of the source tree; option.mk names the files as prerequisites. */
#define PAGE_FILE(name) EMBEDDED_FILE("user/render/page/" name)

EMBED(page_html, PAGE_FILE("page.html"));
EMBED(page_css, PAGE_FILE("page.css"));
/* The scripts share one scope, so base.js must come first and start.js last. */
EMBED(page_js,
      PAGE_FILE("base.js") PAGE_FILE("flame.js") PAGE_FILE("tables.js") PAGE_FILE("plot.js")
	      PAGE_FILE("heat.js") PAGE_FILE("layout.js") PAGE_FILE("start.js"));

static const char *const part_names[PARTS] = { "asked", "threads", "calls", "listings",
					       "overview" };

static struct html *html_of(struct sink *sink)
{
	return container_of(sink, struct html, report.sink);
}

static void html_add_fact(struct html *html, const char *name, const char *text)
{
	if (text)
		document_add_fact(html->origin, name, printable(text));
}

static void html_origin(struct html *html, const struct origin *origin)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(origin->realtime_ns / 1000000000);
	g_autofree char *date = g_date_time_format(time, "%F %T UTC");

	document_free(html->origin);
	html->origin = document_new();
	html_add_fact(html, "Captured by", origin->command_line);
	html_add_fact(html, "Host", origin->host);
	html_add_fact(html, "Kernel", origin->kernel_release);
	html_add_fact(html, "Date", origin->realtime_ns ? date : NULL);
	html->filters = intern(origin->filters);
}

/* Copies @map, since the pipeline frees its own when an answer reads the stream again. */
static void html_keep_map(struct html *html, const struct htmtap_map *map)
{
	g_free((void *)html->map.ranges);
	html->map.ranges = g_memdup2(map->ranges, map->count * sizeof(*map->ranges));
	html->map.count = map->count;
}

static int html_event(struct sink *sink, const struct event *event)
{
	struct html *html = html_of(sink);

	if (event->kind == EVENT_MAP)
		html_keep_map(html, &event->map);
	else if (event->kind == EVENT_ORIGIN)
		html_origin(html, &event->origin);
	if (html->extra && html->extra->event)
		html->extra->event(html->extra, event);
	heat_event(&html->heat, event);
	listing_event(html->annotate.listing, event);
	return 0;
}

static void html_data(struct html *html, const struct summary *summary, const char *const *warnings)
{
	struct json json = { html->report.out };

	json_open(&json, NULL, '{');
	json_name(&json, "title", html->title);
	json_open(&json, "facts", '[');
	json_facts(&json, html->origin);
	for (enum html_part part = 0; part < PARTS; part++)
		json_facts(&json, html->parts[part]);
	json_close(&json, ']');
	json_open(&json, "warnings", '[');
	for (; *warnings; warnings++)
		json_sentence(&json, NULL, *warnings);
	json_close(&json, ']');
	json_number(&json, "delivered", summary->delivered);
	json_number(&json, "filtered", summary->filtered);
	for (enum html_part part = 0; part < PARTS; part++)
		json_grids(&json, part_names[part], html->parts[part]);
	json_flame(&json, "flame", html->tree.nodes);
	json_heat(&json, "heat", &html->heat);
	json_layout(&json, "layout", &html->map);
	json_close(&json, '}');
}

/* Copies the template from @at up to @marker, and returns what follows that. */
static const char *html_copy_to(struct out *out, const char *at, const char *marker)
{
	const char *end = strstr(at, marker);

	out_bytes(out, at, end - at);
	return end + strlen(marker);
}

static int html_finish(struct sink *sink, const struct summary *summary)
{
	struct html *html = html_of(sink);
	struct extent extent = { .rows = html->report.rows ?: DEFAULT_ROWS,
				 .form = summary->form,
				 .is_page = true };
	struct document **parts = html->parts;

	for (enum html_part part = 0; part < PARTS; part++)
		parts[part] = part == PART_ASKED ? coverage_document(summary) : document_new();
	if (html->extra)
		html->extra->show(html->extra, parts[PART_ASKED], extent);
	else if (summary->has_command && WIFSIGNALED(summary->command.wait_status))
		document_add_fact(parts[PART_ASKED], "Crash",
				  g_strdup("with --crash, this page says what faulted, and why"));
	overview_show_threads(html->report.view, parts[PART_THREADS], extent.rows);
	html->calls->show(html->calls, parts[PART_CALLS], extent);
	annotate_show_hottest(&html->annotate, parts[PART_LISTINGS]);
	html->report.view->show(html->report.view, parts[PART_OVERVIEW], extent);
	heat_shrink(&html->heat);
	return timeline_finish(&html->heat.timeline);
}

static int html_conclude(struct sink *sink, const struct stream *stream,
			 const char *const *warnings)
{
	struct html *html = html_of(sink);
	struct out *out = html->report.out;
	const char *at = html_copy_to(out, page_html, "@STYLE@");

	if (!html->filters && selection_is_set(stream->selection))
		html->filters = selection_words(stream->selection);
	html_add_fact(html, "Filters", html->filters);
	out_printf(out, "%s", page_css);
	at = html_copy_to(out, at, "@DATA@");
	html_data(html, &stream->summary, warnings);
	at = html_copy_to(out, at, "@SCRIPT@");
	out_printf(out, "%s%s", page_js, at);
	return out_flush(out);
}

void html_init(struct html *html, struct view *extra, struct out *out, size_t rows, enum axis axis,
	       const char *title, const char *symfs)
{
	struct sink *sink = &html->report.sink;

	*html = (struct html){ .extra = extra, .title = title, .origin = document_new() };
	report_init(&html->report, overview_new(), out, rows);
	heat_init(&html->heat, axis);
	html->calls = calls_view_new((struct calls_query){ CALLS_FUNCTIONS });
	annotate_init(&html->annotate, NULL, symfs, NULL, false);
	call_tree_init(&html->tree);
	sink_add(sink, &html->tree.consumer);
	sink_add(sink, &html->heat.consumer);
	sink_add(sink, html->calls->consumer);
	sink_add(sink, html->annotate.view.consumer);
	if (extra)
		sink_add(sink, extra->consumer);
	sink->event = html_event;
	sink->finish = html_finish;
	sink->conclude = html_conclude;
}

void html_release(struct html *html)
{
	document_free(html->origin);
	for (enum html_part part = 0; part < PARTS; part++)
		g_clear_pointer(&html->parts[part], document_free);
	html->calls->free(html->calls);
	annotate_release(&html->annotate);
	html->report.view->free(html->report.view);
	heat_release(&html->heat);
	call_tree_release(&html->tree);
	g_free((void *)html->map.ranges);
}
