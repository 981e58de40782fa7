// SPDX-License-Identifier: GPL-2.0-or-later
/* gdb and gdbserver, which take the same options */
#include <unistd.h>

#include "cmd/request.h"
#include "gdb/launch.h"
#include "gdb/server.h"

enum {
	OPTION_AT = OPTION_OWN,
	OPTION_PID,
	OPTION_KERNEL,
};

struct debugging {
	struct request request;
	struct target_options target;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct debugging *debugging = state->input;
	struct target_options *target = &debugging->target;

	switch (key) {
	case 'i':
		parse_once("-i", debugging->request.input);
		debugging->request.input = arg;
		break;
	case ARGP_KEY_END:
		if (!debugging->request.input)
			usage_error("give a file with -i");
		break;
	case OPTION_AT:
		parse_once("--at", target->has_position);
		target->has_position = true;
		if (!position_parse(&target->position, arg))
			usage_error("--at: '%s' is no position; give [SOURCE:][WINDOW:]SEQ", arg);
		break;
	case OPTION_PID:
		parse_once("--pid", target->has_pid);
		target->has_pid = true;
		target->pid = parse_number("--pid", arg, 0, INT32_MAX);
		break;
	case OPTION_KERNEL:
		target->is_kernel = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option gdb_options[] = {
	{ "input", 'i', "FILE", 0, "A recording, or a dump of a core" },
	{ "at", OPTION_AT, "POS", 0,
	  "Begin at [SOURCE:][WINDOW:]SEQ, in the process that ran there" },
	{ "pid", OPTION_PID, "N", 0,
	  "Debug this process (default: the one that crashed, or else has run most)" },
	{ "kernel", OPTION_KERNEL, NULL, 0, "Debug the kernel, with a thread for each core" },
	{},
};

static const struct argp gdb_argp = {
	gdb_options,
	parse_option,
	"-i FILE [-- GDB-ARGUMENTS]",
	"Start gdb on a trace, at the crash or else the end. It runs both ways: try watch and "
	"reverse-continue, and 'monitor help'.\v"
	"Examples:\n"
	"  htmtap gdb -i run.htmtap\n"
	"  htmtap gdb -i run.htmtap --symfs root --at 708630 -- -batch -ex bt\n"
	"  htmtap gdb -i run.htmtap --kernel --vmlinux vmlinux",
};

static const struct argp gdbserver_argp = {
	gdb_options,
	parse_option,
	"-i FILE",
	"Serve a trace in gdb's remote protocol, on standard input and output.\v"
	"Example:\n"
	"  gdb-multiarch -ex 'target remote | htmtap gdbserver -i run.htmtap'",
};

static void debugging_parse(struct debugging *debugging, const struct argp *argp, int argc,
			    char **argv)
{
	*debugging = (struct debugging){};
	request_parse_unfiltered(&debugging->request, argp, debugging, argc, argv);
	debugging->target.symbols = debugging->request.pipeline.symbols;
	if (debugging->target.is_kernel && debugging->target.has_pid)
		usage_error("give only one of --pid and --kernel");
	if (!g_strcmp0(debugging->request.input, "-") || !g_strcmp0(debugging->request.map, "-"))
		usage_error("standard input is gdb's, so -i and --map take files");
}

int cmd_gdb(int argc, char **argv)
{
	g_autofree char **given = NULL;
	struct debugging debugging;
	int count = 1;

	while (count < argc && !g_str_equal(argv[count], "--"))
		count++;
	given = g_new0(char *, count);
	memcpy(given, argv + 1, (count - 1) * sizeof(*given));
	debugging_parse(&debugging, &gdb_argp, count, argv);
	gdb_launch(given, argv + MIN(count + 1, argc), debugging.target.symbols.symfs);
	return EXIT_FAILED;
}

int cmd_gdbserver(int argc, char **argv)
{
	auto_out struct out *out = out_new(STDOUT_FILENO, "standard output");
	struct debugging debugging;
	struct gdb_server *server;
	int status;

	debugging_parse(&debugging, &gdbserver_argp, argc, argv);
	server = gdb_server_new(&debugging.target, STDIN_FILENO, out);
	status = request_run(&debugging.request, &server->sink);
	gdb_server_free(server);
	return status;
}
