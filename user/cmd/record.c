// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "cmd/request.h"
#include "formats/recording/recording.h"
#include "formats/recording/recording_file.h"

enum {
	OPTION_RAW = OPTION_OWN,
	OPTION_MAX_SIZE
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct recording_options *options = state->input;

	if (key == 'o')
		options->path = arg;
	else if (key == OPTION_RAW)
		options->raw = true;
	else if (key != OPTION_MAX_SIZE)
		return ARGP_ERR_UNKNOWN;
	else if ((options->max_size = parse_size("--max-size", arg)) < RECORDING_MIN_SIZE)
		usage_error("--max-size: %s is too small; the least is %uK", arg,
			    RECORDING_MIN_SIZE / 1024);
	return 0;
}

static const struct argp_option record_options[] = {
	{ "output", 'o', "FILE", 0, "Write to FILE, and keep one that is there as FILE.old" },
	{ "raw", OPTION_RAW, NULL, 0,
	  "Keep the hardware's own bytes, and decode them when reading" },
	{ "max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop before FILE grows beyond SIZE" },
	{},
};

static const struct argp record_argp = {
	record_options,
	parse_option,
	"-t TARGET -o FILE [-- COMMAND]\n-i FILE -o FILE",
	"Keep a trace, with its maps and names, for tail, report and export on any machine.\v"
	"Examples:\n"
	"  htmtap record -t n0.p2.c0 -C 8 -o run.htmtap -- ./program\n"
	"  htmtap record -t n0.p2.c0 --raw --duration 5s --max-size 2G -o raw.htmtap\n"
	"  htmtap record -i run.htmtap --mode user -o user.htmtap",
};

/* The write then fails, and says why. Unlike SIG_IGN, COMMAND does not inherit this. */
static void on_file_too_large(int signal)
{
}

int cmd_record(int argc, char **argv)
{
	g_autofree char *command_line = g_strjoinv(" ", argv);
	struct recording_options options = { .command_line = command_line };
	struct request request;
	struct sink *sink;
	int status;

	request_parse(&request, &record_argp, &options, argc, argv);
	options.raw |= request.live.type == HTMTAP_NEST;
	if (!options.path)
		usage_error("give the file to write with -o; - is standard output");
	if (options.raw && selection_is_set(&request.pipeline.selection))
		usage_error("a raw or nest capture is not decoded, so it cannot be filtered; "
			    "filter when you read it");
	if (recording_file_check(options.path, request.input))
		return EXIT_FAILED;
	if (selection_is_set(&request.pipeline.selection))
		options.filters = selection_words(&request.pipeline.selection);
	options.symfs = request.pipeline.symbols.symfs;
	request.live.raw = options.raw;
	request.live.stdout_is_free = !recording_file_is_stdout(options.path);

	signal(SIGXFSZ, on_file_too_large);
	sink = recording_sink_new(&options);
	status = request_run(&request, sink);
	recording_sink_free(sink);
	return status;
}
