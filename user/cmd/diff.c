// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/diff.h"

#include <unistd.h>

#include "cmd/answer.h"

enum {
	OPTION_SORT = OPTION_OWN,
	OPTION_ROWS,
	OPTION_JSON,
};

struct diff_options {
	struct request request;
	struct diff diff;
	bool json;
};

/* Counts one of the two traces */
struct side_sink {
	struct sink sink;
	struct summary *summary;
};

static void diff_check_files(struct diff_options *options)
{
	const char **names = options->diff.names;

	if (!names[AFTER])
		usage_error("give the two files to compare");
	if (!strcmp(names[BEFORE], "-") && !strcmp(names[AFTER], "-"))
		usage_error("only one of the files can be standard input");
	options->request.input = names[BEFORE];
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct diff_options *options = state->input;

	if (key == OPTION_SORT)
		parse_keys(&options->diff.keys, arg);
	else if (key == OPTION_ROWS)
		options->diff.rows = parse_number("--rows", arg, 1, INT32_MAX);
	else if (key == OPTION_JSON)
		options->json = true;
	else if (key == ARGP_KEY_ARG && state->arg_num >= SIDES)
		usage_error("'%s' is a third file, and two can be compared", arg);
	else if (key == ARGP_KEY_ARG)
		options->diff.names[state->arg_num] = arg;
	else if (key == ARGP_KEY_END)
		diff_check_files(options);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option diff_options[] = {
	{ "sort", OPTION_SORT, "KEYS", 0, "Compare by these fields (default: sym)" },
	{ "rows", OPTION_ROWS, "N", 0, "Show the N largest changes" },
	{ "json", OPTION_JSON, NULL, 0, "One JSON object a row" },
	{},
};

static const struct argp diff_argp = {
	diff_options,
	parse_option,
	"BEFORE AFTER",
	"Compare two traces, also of different builds. All options hold for both files.\v"
	"Examples:\n"
	"  htmtap diff old.htmtap new.htmtap --mode user\n"
	"  htmtap diff old.htmtap new.htmtap --op load,store --sort sym,addr_type",
};

static bool field_moves(enum field field)
{
	return (field_info[field].origin == OF_ADDRESS && field != FIELD_ADDR_SYMOFF &&
		field != FIELD_ALLOC_OFFSET) ||
	       field == FIELD_IP || field == FIELD_IP_PHYS || field == FIELD_IP_LOGICAL ||
	       field == FIELD_TARGET;
}

static int side_finish(struct sink *sink, const struct summary *summary)
{
	*container_of(sink, struct side_sink, sink)->summary = *summary;
	return 0;
}

static int side_count(struct diff_options *options, enum side side)
{
	struct side_sink counted = { { .reports = true, .finish = side_finish },
				     &options->diff.summaries[side] };

	sink_add(&counted.sink, &options->diff.difference.counters[side].consumer);
	options->request.input = options->diff.names[side];
	return request_run(&options->request, &counted.sink);
}

static int diff_run(struct diff_options *options)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	int worst = EXIT_DONE;

	for (enum side side = 0; side < SIDES; side++) {
		int status = side_count(options, side);

		if (status == EXIT_FAILED || options->request.interrupted)
			return status;
		worst = status ?: worst;
	}
	out_diff(out, &options->diff, options->json);
	return out_flush(out) < 0 ? EXIT_FAILED : worst;
}

int cmd_diff(int argc, char **argv)
{
	struct diff_options options = { .diff.rows = SIZE_MAX };
	int status;

	request_parse_files(&options.request, &diff_argp, &options, argc, argv);
	if (!options.diff.keys.count)
		field_list_add(&options.diff.keys, FIELD_SYM);
	for (unsigned int i = 0; i < options.diff.keys.count; i++)
		if (field_moves(options.diff.keys.fields[i]))
			note("--sort: %s is an address, which may differ in every run; names and their offsets do not",
			     field_info[options.diff.keys.fields[i]].name);
	difference_init(&options.diff.difference, &options.diff.keys);
	status = diff_run(&options);
	difference_release(&options.diff.difference);
	return status;
}
