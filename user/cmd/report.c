// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/report.h"

#include <unistd.h>

#include "cmd/answer.h"
#include "cmd/memory_options.h"
#include "cmd/calls_options.h"
#include "render/crash.h"
#include "render/html.h"

enum {
	OPTION_SORT = OPTION_OWN,
	OPTION_SHARING,
	OPTION_CRASH,
	OPTION_ROWS,
	OPTION_JSON,
	OPTION_HTML,
	OPTION_AXIS,
};

struct report_options {
	GPtrArray *sorts; /* each --sort, which means columns in a report on calls */
	struct field_list keys;
	bool sharing;
	bool crash;
	bool json;
	const char *html;
	size_t rows;
	enum axis axis;
	struct memory_options memory;
	struct calls_query calls;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct report_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->memory;
		state->child_inputs[1] = &options->calls;
		break;
	case OPTION_SORT:
		g_ptr_array_add(options->sorts, arg);
		break;
	case OPTION_SHARING:
		options->sharing = true;
		break;
	case OPTION_CRASH:
		options->crash = true;
		break;
	case OPTION_ROWS:
		options->rows = parse_number("--rows", arg, 1, INT32_MAX);
		break;
	case OPTION_JSON:
		options->json = true;
		break;
	case OPTION_HTML:
		options->html = arg;
		break;
	case OPTION_AXIS:
		options->axis = parse_word("--axis", arg, axis_names, AXES);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option report_options[] = {
	{ .doc = "Questions (without one, an overview):", .group = 1 },
	{ "sort", OPTION_SORT, "KEYS", 0,
	  "Count records by these fields, or by line or page; sort --calls by these columns" },
	{ "crash", OPTION_CRASH, NULL, 0, "Show what faulted, its stack and the last branches" },
	{ .doc = "Calls:", .group = REPORT_GROUP_CALLS },
	{ .doc = "Memory:", .group = REPORT_GROUP_MEMORY },
	{ "sharing", OPTION_SHARING, NULL, 0, "Find the cache lines that traced cores fight over" },
	{ .doc = "Output:", .group = 4 },
	{ "rows", OPTION_ROWS, "N", 0, "Show at most N rows of each table" },
	{ "json", OPTION_JSON, NULL, 0, "One JSON object a row" },
	{ "html", OPTION_HTML, "FILE", 0, "Write a web page: flame graph, source, heat maps" },
	{ "axis", OPTION_AXIS, "seq|cycles|time", 0,
	  "The page's time axis (default: cycles, if stamped)" },
	{},
};

static const struct argp_child report_children[] = { { &memory_argp }, { &calls_argp }, {} };

static const struct argp report_argp = {
	report_options,
	parse_option,
	"-t TARGET [-- COMMAND]\n-i FILE",
	"Say which code is hot, which memory is hot, and who fights over it.\v"
	"Examples:\n"
	"  htmtap report -t n0.p2.c0 -C 8 -- ./program\n"
	"  htmtap report -i run.htmtap --op load,store --sort sym,addr_type\n"
	"  htmtap report -t n0.p2.c0 -t n0.p2.c1 --duration 2s --sharing\n"
	"  htmtap report -i run.htmtap --cache --sort srcline\n"
	"  htmtap report -i run.htmtap --tree=main --depth 2\n"
	"  htmtap report -i run.htmtap --html report.html",
	report_children,
};

static void report_parse_sorts(struct report_options *options)
{
	for (unsigned int i = 0; i < options->sorts->len; i++) {
		if (options->calls.question)
			calls_parse_keys(&options->calls, options->sorts->pdata[i]);
		else
			parse_keys(&options->keys, options->sorts->pdata[i]);
	}
}

static void report_check(const struct request *request, const struct report_options *options)
{
	if (options->sharing && request->live.target_count == 1)
		usage_error("--sharing shows only between traced cores, so repeat -t");
	if (options->json && options->html)
		usage_error("--json and --html exclude each other");
	if (options->sharing && options->keys.count)
		usage_error("--sharing and --sort exclude each other");
	if (options->calls.question && options->sharing)
		usage_error("a report on calls does not go with --sharing");
	if (options->crash && (options->sharing || options->keys.count || options->calls.question))
		usage_error("--crash goes with no other report");
	if (options->axis && !options->html)
		usage_error("--axis goes with --html");
}

static int report_print(struct request *request, const struct report_options *options,
			struct view *view)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	struct report report;

	report_init(&report, view, out, options->rows);
	report.sink.reports = true;
	report.sink.finish = options->json ? report_finish_json : report_finish_text;
	return request_run(request, &report.sink);
}

static char *report_title(const struct request *request)
{
	if (request->input)
		return g_path_get_basename(request->input);
	if (request->live.process.pid)
		return g_strdup_printf("process %d", request->live.process.pid);
	return request->live.command ? g_strjoinv(" ", request->live.command) : g_strdup("live");
}

static int report_page(struct request *request, const struct report_options *options,
		       struct view *extra)
{
	struct outfile *file = request_open(request, options->html);
	g_autofree char *title = report_title(request);
	struct html html;
	int status;

	if (!file)
		return EXIT_FAILED;
	html_init(&html, extra, file->out, options->rows, options->axis, title,
		  request->pipeline.symbols.symfs);
	status = request_write(request, &html.report.sink, file);
	html_release(&html);
	return status;
}

int cmd_report(int argc, char **argv)
{
	g_autoptr(GPtrArray) sorts = g_ptr_array_new();
	struct report_options options = { .sorts = sorts };
	struct request request;
	struct view *view;
	int status;

	request_parse(&request, &report_argp, &options, argc, argv);
	report_parse_sorts(&options);
	report_check(&request, &options);
	request.live.wants_end = options.crash;
	request.pipeline.selection.subject = options.calls.function;
	view = memory_view_new(&options.memory, &options.keys,
			       options.crash		? "--crash"
			       : options.sharing	? "--sharing"
			       : options.calls.question ? "a report on calls"
							: NULL,
			       request.pipeline.symbols.symfs);
	if (options.sharing)
		view = sharing_view_new();
	else if (options.crash)
		view = crash_view_new(&request.pipeline.symbols);
	else if (options.calls.question)
		view = calls_question_view(options.calls, &request.pipeline.selection);
	else if (!view && options.keys.count)
		view = sorted_view_new(&options.keys);
	else if (!view && !options.html)
		view = overview_new();

	status = options.html ? report_page(&request, &options, view)
			      : report_print(&request, &options, view);
	if (view)
		view->free(view);
	return status;
}
