// SPDX-License-Identifier: GPL-2.0-or-later
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "cmd/cmd.h"
#include "live/pin.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *help;
} commands[] = {
	{ "tail", cmd_tail, "Print a trace, a line for each record" },
	{ "record", cmd_record, "Keep a trace in a file, to read it later on any machine" },
	{ "report", cmd_report, "Say which code and memory are hot, and who fights over it" },
	{ "annotate", cmd_annotate, "List a function, with how often each instruction ran" },
	{ "why", cmd_why, "Follow a value back to where it came from" },
	{ "gdb", cmd_gdb, "Step through a trace in gdb, forwards and backwards" },
	{ "gdbserver", cmd_gdbserver, "Be gdb's remote target, on standard input and output" },
	{ "diff", cmd_diff, "Say what changed between two traces" },
	{ "top", cmd_top, "Show the report while the trace comes in" },
	{ "export", cmd_export,
	  "Write a trace for Perfetto, flame graphs, coverage or a spreadsheet" },
	{ "translate", cmd_translate, "Rewrite a decoded bus trace with logical addresses" },
	{ "map", cmd_map, "Show the partition memory map, or look up physical addresses" },
	{ "check", cmd_check, "Test that a trace agrees with itself" },
	{ "doctor", cmd_doctor, "Check what live tracing needs, and say how to mend it" },
	{ "targets", cmd_targets, "List what can be traced, or find the core that a CPU is" },
	{ "setup", cmd_setup, "Set the size of the machine's trace buffers" },
	{ "reset", cmd_reset, "Free a target that another tool left configured" },
};

static void usage(FILE *to)
{
	fputs("Usage: htmtap COMMAND [OPTION...]\n"
	      "POWER hardware traces, with the addresses and names of your own partition.\n\n",
	      to);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(to, "  %-10s %s\n", commands[i].name, commands[i].help);
	fputs("\nExamples:\n"
	      "  htmtap doctor\n"
	      "  htmtap tail -t n0.p2.c0 -C 8 -- ./program\n"
	      "  htmtap report -i htm.bin.n0.p2.c0 --map translation.n0.p2.c0\n\n"
	      "'htmtap COMMAND --help' lists a command's options.\n",
	      to);
}

static int run(const char *name, int argc, char **argv)
{
	static char title[32];

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (strcmp(name, commands[i].name) != 0)
			continue;
		snprintf(title, sizeof(title), "htmtap %s", name);
		argv[0] = title;
		return commands[i].run(argc, argv);
	}
	complain("%s: no such command; see 'htmtap --help'", name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	const char *name = argv[1];

	if (argc == 3 && !strcmp(argv[0], GUARD_NAME))
		return pin_guard_main(argv);
	/* Left to itself, malloc() would come to keep what a growing table frees. */
	mallopt(M_MMAP_THRESHOLD, 1024 * 1024);
	/* Batches that wait come and go by the megabyte, and new pages take long to get. */
	mallopt(M_TRIM_THRESHOLD, 64 * 1024 * 1024);
	console_init();
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(name, "help") && argc > 2)
		return run(argv[2], 2, (char *[]){ NULL, "--help", NULL });
	if (!strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h")) {
		usage(stdout);
		return EXIT_DONE;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
		printf("htmtap %s (module ABI %d)\n", HTMTAP_VERSION, HTMTAP_ABI_VERSION);
		return EXIT_DONE;
	}
	return run(name, argc - 1, argv + 1);
}
