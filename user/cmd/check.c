// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/check.h"

#include <unistd.h>

#include "cmd/request.h"
#include "render/report.h"

enum {
	OPTION_JSON = OPTION_OWN
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key != OPTION_JSON)
		return ARGP_ERR_UNKNOWN;
	*(bool *)state->input = true;
	return 0;
}

static const struct argp_option check_options[] = {
	{ "json", OPTION_JSON, NULL, 0, "One JSON object a check" },
	{},
};

static const struct argp check_argp = {
	check_options,
	parse_option,
	"-t TARGET [-- COMMAND]\n-i FILE",
	"Test that a trace agrees with itself: its flow, addresses, pages and marks. "
	"The exit status is 3 if it does not.\v"
	"Examples:\n"
	"  htmtap check -t n0.p2.c0 -C 8 -- ./program\n"
	"  htmtap check -i htm.bin.n0.p2.c0 --map translation.n0.p2.c0",
};

int cmd_check(int argc, char **argv)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	struct check_view view;
	struct request request;
	struct report report;
	bool json = false;
	int status;

	request_parse(&request, &check_argp, &json, argc, argv);
	check_view_init(&view);
	report_init(&report, &view.view, out, 0);
	report.sink.reports = true;
	report.sink.finish = json ? report_finish_json : report_finish_text;
	status = request_run(&request, &report.sink);
	if (!status && self_check_failures(&view.check))
		status = EXIT_DAMAGED;
	self_check_release(&view.check);
	return status;
}
