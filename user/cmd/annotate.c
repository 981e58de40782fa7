// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/annotate.h"

#include <unistd.h>

#include "cmd/cache_options.h"
#include "cmd/request.h"

enum {
	OPTION_JSON = OPTION_OWN
};

struct annotate_options {
	const char *function;
	bool json;
	struct cache_options cache;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct annotate_options *options = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &options->cache;
	else if (key == OPTION_JSON)
		options->json = true;
	else if (key == ARGP_KEY_ARG && !options->function)
		options->function = g_strstrip(arg);
	else if (key == ARGP_KEY_NO_ARGS)
		usage_error("give the function to list");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option annotate_options[] = {
	{ "json", OPTION_JSON, NULL, 0, "One JSON object an instruction" },
	{},
};

static const struct argp_child annotate_children[] = { { &cache_argp }, {} };

static const struct argp annotate_argp = {
	annotate_options,
	parse_option,
	"FUNC -t TARGET [-- COMMAND]\nFUNC -i FILE",
	"List a function's source and instructions, with how often each one ran.\v"
	"Examples:\n"
	"  htmtap annotate lookup -t n0.p2.c0 -C 8 -- ./program\n"
	"  htmtap annotate geo::hash -i run.htmtap --symfs root",
	annotate_children,
};

int cmd_annotate(int argc, char **argv)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	struct annotate_options options = {};
	struct annotate annotate;
	struct request request;
	int status;

	request_parse(&request, &annotate_argp, &options, argc, argv);
	request.pipeline.selection.subject = options.function;
	annotate_init(&annotate, options.function, request.pipeline.symbols.symfs, out,
		      options.json);
	if (options.cache.wanted)
		annotate_add_cache(&annotate, &options.cache.config);
	status = request_run(&request, &annotate.report.sink);
	annotate_release(&annotate);
	return status;
}
