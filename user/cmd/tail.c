// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/request.h"
#include "render/print.h"

enum {
	OPTION_JSON = OPTION_OWN
};

struct tail_options {
	bool json;
	uint64_t count;
	GPtrArray *fields; /* each -F, as what it changes depends on --json */
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct tail_options *options = state->input;

	if (key == 'F')
		g_ptr_array_add(options->fields, arg);
	else if (key == 'n')
		options->count = parse_number("-n", arg, 1, INT64_MAX);
	else if (key == OPTION_JSON)
		options->json = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option tail_options[] = {
	{ "fields", 'F', "FIELDS", 0, "Print these fields; +name and -name change the default" },
	{ "json", OPTION_JSON, NULL, 0, "One JSON object a line" },
	{ "count", 'n', "COUNT", 0, "Stop after COUNT records" },
	{},
};

static const struct argp tail_argp = {
	tail_options,
	parse_option,
	"-t TARGET [-- COMMAND]\n-i FILE",
	"Print a trace, a line for each record. Live, it shows your own partition.\v"
	"Examples:\n"
	"  htmtap tail -t n0.p2.c0 -C 8 -- ./program\n"
	"  htmtap tail -t n0.p2.c0 --mode kernel --op store -F +srcline -n 100\n"
	"  htmtap tail -i htm.bin.n0.p2.c0 --map translation.n0.p2.c0 --json",
};

int cmd_tail(int argc, char **argv)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new();
	struct tail_options options = { .fields = changes };
	enum print_style style = PRINT_LINES;
	struct field_list fields;
	struct printer printer;
	struct request request;
	int status;

	request_parse(&request, &tail_argp, &options, argc, argv);
	request.live.own_partition = true;
	request.pipeline.selection.limit = options.count;

	fields = options.json ? field_list_all() : line_default_fields();
	if (!options.json && request.pipeline.selection.tasks.by_tid)
		field_list_parse(&fields, "-comm,-tid");
	for (unsigned int i = 0; i < changes->len; i++) {
		const char *text = changes->pdata[i];

		if (field_list_parse(&fields, text))
			return EXIT_USAGE;
		if (!strpbrk(text, "+-"))
			style = PRINT_COLUMNS;
	}

	printer_init(&printer, options.json ? PRINT_JSON : style, &fields);
	if (isatty(STDOUT_FILENO))
		progress_disable();
	status = request_run(&request, &printer.sink);
	printer_destroy(&printer);
	return status;
}
