// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/why.h"

#include <unistd.h>

#include "cmd/request.h"
#include "render/report.h"
#include "values/op.h"

enum {
	OPTION_CRASH = OPTION_OWN,
	OPTION_REG,
	OPTION_UNFOLD,
	OPTION_WHOLE,
	OPTION_ROWS,
	OPTION_JSON,
};

struct why {
	struct report report;
	struct why_query query;
	size_t rows;
	bool json;
};

static void why_ask(struct why *why, enum why_subject subject)
{
	if (why->query.subject)
		usage_error("give only one of --crash, --at and --var");
	why->query.subject = subject;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct why *why = state->input;

	switch (key) {
	case OPTION_CRASH:
		why_ask(why, WHY_CRASH);
		break;
	case OPTION_REG:
		parse_once("--reg", why->query.slot != SLOT_ZERO);
		if (!slot_parse(g_strstrip(arg), &why->query.slot))
			usage_error(
				"--reg: '%s' is no register; write r3, f1, v2, vs34, cr0, lr or ctr",
				arg);
		break;
	case OPTION_UNFOLD:
		why->query.is_unfolded = true;
		break;
	case OPTION_WHOLE:
		why->query.is_whole = true;
		break;
	case OPTION_ROWS:
		why->rows = parse_number("--rows", arg, 1, INT32_MAX);
		break;
	case OPTION_JSON:
		why->json = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option why_options[] = {
	{ "crash", OPTION_CRASH, NULL, 0, "Follow the pointer that the program crashed on" },
	{ "reg", OPTION_REG, "REG", 0, "With --at: follow this register, before that instruction" },
	{ "unfold", OPTION_UNFOLD, NULL, 0, "Show moves, spills and each round of a loop too" },
	{ "whole", OPTION_WHOLE, NULL, 0,
	  "Read a long trace from its start, for all callers, heap blocks and values" },
	{ "rows", OPTION_ROWS, "N", 0, "Show at most N steps (default 200)" },
	{ "json", OPTION_JSON, NULL, 0, "One JSON object a step, with its whole stack" },
	{},
};

static const struct argp why_argp = {
	why_options,
	parse_option,
	"--crash|--at POS|--var NAME -t TARGET [-- COMMAND]\n--crash|--at POS|--var NAME -i FILE",
	"Follow a value backwards, through registers, memory, the kernel and other threads. "
	"--at follows the address of a load, store or indirect branch, and --var a variable's last value.\v"
	"Examples:\n"
	"  htmtap why --crash -t n0.p2.c0 -C 8 -- ./program\n"
	"  htmtap why -i run.htmtap --var config.path\n"
	"  htmtap why -i run.htmtap --at 708630 --reg r4",
};

/* --at says where the way begins, and so must not select. */
static void why_check(struct why *why, struct selection *selection)
{
	if (selection->context)
		usage_error("--context does not go with why");
	if (selection->at.text)
		why_ask(why, WHY_POSITION);
	why->query.position = selection->at.position;
	selection->at = (struct landmark){};
	if (selection->vars)
		why_ask(why, WHY_VARIABLE);
	if (selection->vars && selection->vars[1])
		usage_error("--var is given twice");
	if (!why->query.subject)
		usage_error("say which value to follow, with --crash, --at or --var");
	if (why->query.slot != SLOT_ZERO && why->query.subject != WHY_POSITION)
		usage_error("--reg goes with --at");
}

static int why_finish(struct sink *sink, const struct summary *summary)
{
	struct why *why = container_of(report_of(sink), struct why, report);

	return why_view_answer(why->report.view, why->rows, summary->form)
		       ?: (why->json ? report_finish_json : report_finish_text)(sink, summary);
}

int cmd_why(int argc, char **argv)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	struct why why = { .query.slot = SLOT_ZERO };
	struct request request;
	struct view *view;
	int status;

	request_parse(&request, &why_argp, &why, argc, argv);
	why_check(&why, &request.pipeline.selection);
	request.live.wants_end = why.query.subject != WHY_POSITION;
	view = why_view_new(why.query, &request.pipeline.selection, &request.pipeline.symbols);
	report_init(&why.report, view, out, why.rows);
	why.report.sink.reports = true;
	why.report.sink.finish = why_finish;
	status = request_run(&request, &why.report.sink);
	view->free(view);
	return status;
}
