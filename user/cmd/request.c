// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/request.h"

#include <sched.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "cmd/flight_recorder.h"
#include "cmd/selection_options.h"
#include "cmd/workload.h"
#include "device/probe.h"

enum {
	OPTION_TYPE = 0x100,
	OPTION_WINDOW,
	OPTION_WINDOWS,
	OPTION_DURATION,
	OPTION_DELAY,
	OPTION_FREEZE,
	OPTION_MAP,
	OPTION_INPUT_FORMAT,
	OPTION_THREADS,
	OPTION_VMLINUX,
	OPTION_KALLSYMS,
	OPTION_SYMFS,
	OPTION_SYMBOLS_LP,
};

static const struct argp_option source_options[] = {
	{ .doc = "Live source:", .group = 10 },
	{ "target", 't', "nX.pX.cX", 0, "Trace this node, chip and core; up to 16 times" },
	{ "type", OPTION_TYPE, "core|nest", 0, "Instructions (default), or bus traffic" },
	{ "window", OPTION_WINDOW, "TIME", 0,
	  "Length of a window (default 10ms; with a COMMAND, all of its run)" },
	{ "windows", OPTION_WINDOWS, "N", 0, "Stop after N windows" },
	{ "duration", OPTION_DURATION, "TIME", 0, "Stop after TIME" },
	{ "delay", OPTION_DELAY, "TIME", 0, "Wait before the first window" },
	{ "process", 'p', "PID", 0, "Trace this running process, with all its threads" },
	{ "cpu", 'C', "CPU", 0,
	  "Run COMMAND or PID on this CPU, and htmtap on the others; needs no -t after 'targets --probe'" },
	{ "freeze", OPTION_FREEZE, NULL, 0,
	  "Hold COMMAND or PID while a buffer drains, so that none of its instructions is missed" },
	{ .doc = "File source:", .group = 11 },
	{ "input", 'i', "FILE", 0, "A recording, dump, decoded text or perf.data; - is stdin" },
	{},
};

static const struct argp_option reading_options[] = {
	{ "map", OPTION_MAP, "FILE", 0, "The memory map that belongs to a dump", 11 },
	{ "input-format", OPTION_INPUT_FORMAT, "htm|spe|pt", 0, "What a raw stream is" },
	{ "threads", OPTION_THREADS, "N", 0, THREADS_HELP },
	{ .doc = "Symbols:", .group = 13 },
	{ "vmlinux", OPTION_VMLINUX, "FILE", 0, "The traced kernel's ELF file" },
	{ "kallsyms", OPTION_KALLSYMS, "FILE", 0, "A copy of its /proc/kallsyms" },
	{ "symfs", OPTION_SYMFS, "DIR", 0, "Look for programs and libraries under DIR" },
	{ "symbols-lp", OPTION_SYMBOLS_LP, "N", 0, "The partition that these belong to" },
	{},
};

struct parsing {
	struct request *request;
	void *own;
	const char *live_option; /* one that was given */
};

static void add_target(struct live_options *live, const char *text)
{
	struct htmtap_target target = parse_target(text);

	for (unsigned int i = 0; i < live->target_count; i++)
		if (!memcmp(&live->targets[i], &target, sizeof(target)))
			usage_error("-t: %s is given twice", text);
	if (live->target_count == HTMTAP_MAX_TARGETS)
		usage_error("-t: the limit is %d targets", HTMTAP_MAX_TARGETS);
	live->targets[live->target_count++] = target;
}

/* Returns the option's name, or NULL if it is not one of the live source. */
static const char *parse_live(struct live_options *live, int key, const char *arg)
{
	switch (key) {
	case 't':
		add_target(live, arg);
		return "-t";
	case 'p':
		if (live->process.pid)
			usage_error("-p is given twice");
		live->process.pid = (pid_t)parse_number("-p", arg, 1, INT32_MAX);
		return "-p";
	case 'C':
		live->cpu = (int)parse_number("-C", arg, 0, MAX_CPUS - 1);
		return "-C";
	case OPTION_TYPE:
		live->type = parse_trace_type(arg);
		return "--type";
	case OPTION_WINDOW:
		live->window_ns = parse_duration("--window", arg);
		return "--window";
	case OPTION_WINDOWS:
		live->windows = parse_number("--windows", arg, 1, UINT32_MAX);
		return "--windows";
	case OPTION_DURATION:
		live->duration_ns = parse_duration("--duration", arg);
		return "--duration";
	case OPTION_DELAY:
		live->delay_ns = strcmp(arg, "0") ? parse_duration("--delay", arg) : 0;
		return "--delay";
	case OPTION_FREEZE:
		live->freeze = true;
		return "--freeze";
	}
	return NULL;
}

static error_t parse_reading(int key, char *arg, struct argp_state *state)
{
	struct parsing *parsing = state->input;
	struct request *request = parsing->request;
	struct symbol_options *symbols = &request->pipeline.symbols;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = request;
		state->child_inputs[1] = parsing->own;
		break;
	case OPTION_MAP:
		request->map = arg;
		break;
	case OPTION_INPUT_FORMAT:
		request->format = input_format_find(arg);
		if (!request->format)
			exit(EXIT_USAGE);
		break;
	case OPTION_THREADS:
		request->pipeline.threads = request->live.threads = parse_threads(arg);
		break;
	case OPTION_VMLINUX:
		symbols->vmlinux = arg;
		break;
	case OPTION_KALLSYMS:
		symbols->kallsyms = arg;
		break;
	case OPTION_SYMFS:
		symbols->symfs = arg;
		break;
	case OPTION_SYMBOLS_LP:
		symbols->lp = parse_number("--symbols-lp", arg, 0, HTMTAP_NO_LP - 1);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static error_t parse_source(int key, char *arg, struct argp_state *state)
{
	struct parsing *parsing = state->input;
	struct request *request = parsing->request;
	const char *live_option = parse_live(&request->live, key, arg);

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = parsing;
	} else if (key == 'i') {
		parse_once("-i", request->input);
		request->input = arg;
	} else if (live_option) {
		parsing->live_option = live_option;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void request_check(const struct request *request, const char *live_option)
{
	const struct live_options *live = &request->live;

	if (request->input) {
		if (live_option || live->command)
			usage_error("%s is for live captures, and -i reads a file",
				    live_option ?: "a COMMAND");
		if (request->map && !strcmp(request->input, "-") && !strcmp(request->map, "-"))
			usage_error("-i and --map cannot both be standard input");
		return;
	}
	if (!live->target_count && live->cpu == NO_CPU)
		usage_error(
			"give a target with -t ('htmtap targets' lists them), or a file with -i");
	if (request->map || request->format)
		usage_error(
			"--map and --input-format go with -i; a live capture reads the hypervisor's map");
	if (live->command && !live->command[0])
		usage_error("no COMMAND follows --");
}

static void request_parse_with(struct parsing parsing, const struct argp *argp, bool has_source,
			       const struct argp *filter, int argc, char **argv)
{
	const struct argp_child children[] = { { filter }, { argp }, {} };
	const struct argp reading = { reading_options, parse_reading, .children = children };
	const struct argp_child rest[] = { { &reading }, {} };
	const struct argp source = { source_options, parse_source, .children = rest };
	struct request *request = parsing.request;
	int count = 0;

	*request = (struct request){
		.live = { .type = HTMTAP_CORE, .cpu = NO_CPU },
		.pipeline.symbols = { .lp = HTMTAP_NO_LP, .selected_lp = HTMTAP_NO_LP },
	};
	while (count < argc && strcmp(argv[count], "--") != 0)
		count++;
	if (count < argc)
		request->live.command = argv + count + 1;
	cmd_parse(has_source ? &source : &reading, &parsing, count, argv);
	request_check(request, parsing.live_option);
	request->stored_target = !request->input && !request->live.target_count;
	workload_resolve(&request->live, &request->pipeline.selection.tasks);

	for (unsigned int i = 0; i < request->live.target_count; i++)
		request->live.targets[i].type = request->live.type;
}

void request_parse(struct request *request, const struct argp *argp, void *own, int argc,
		   char **argv)
{
	request_parse_with((struct parsing){ request, own }, argp, true, &selection_argp, argc,
			   argv);
}

void request_parse_files(struct request *request, const struct argp *argp, void *own, int argc,
			 char **argv)
{
	request_parse_with((struct parsing){ request, own }, argp, false, &selection_argp, argc,
			   argv);
}

void request_parse_unfiltered(struct request *request, const struct argp *argp, void *own, int argc,
			      char **argv)
{
	request_parse_with((struct parsing){ request, own }, argp, false, &(struct argp){}, argc,
			   argv);
}

/* Whether the run has an end of its own. If not, a signal is the normal way to end it. */
static bool request_has_end(const struct request *request)
{
	const struct live_options *live = &request->live;

	if (live->plan.flight)
		return false;
	return request->input || live->command || live->windows || live->duration_ns;
}

/* The last dump is time that was not traced, unless the last window was the end asked for. */
static void count_last_dump(const struct live_options *live, struct summary *summary)
{
	uint64_t spent = g_get_monotonic_time() * 1000 - summary->start_ns;

	if (!summary->windows || summary->last_dump_cut || summary->windows == live->windows ||
	    live->plan.whole_run)
		return;
	summary->elapsed_ns = MAX(summary->elapsed_ns, MIN(spent, live->duration_ns ?: UINT64_MAX));
}

/* Runs the source, and completes the summary with how it ended. */
static int request_source(struct request *request, struct live *live, struct stream *stream)
{
	struct summary *summary = &stream->summary;
	int status = live ? live_capture(live, stream)
			  : input_run(request->input, request->map, request->format, stream);

	if (live)
		count_last_dump(&request->live, summary);
	request->interrupted = interrupted_by_signal() && (!live || !summary->windows);
	if (status < 0)
		summary->early_end = EARLY_END_FAILURE;
	else if (interrupted_by_signal() && request_has_end(request))
		summary->early_end = EARLY_END_SIGNAL;
	else if (!summary->early_end &&
		 (status || (!live && interrupted()) || summary->last_dump_cut))
		summary->early_end = EARLY_END_STOPPED;
	return status;
}

static int request_stream(struct request *request, struct live *live, struct sink *sink)
{
	struct pipeline_options stages = request->pipeline;
	struct outcome outcome;
	struct stream *stream;
	int status = -1;

	outcome_init(&outcome, sink, &stages.selection, live);
	stages.monitor = &outcome.monitor;
	stream = pipeline_new(&stages, sink);
	if (stream)
		status = request_source(request, live, stream);
	/* A signal is a normal end for tail, top and a live record, but leaves a report partial. */
	outcome.unfinished = interrupted_by_signal() && request_has_end(request) &&
			     !sink->interactive && (!live || sink->reports);
	/* The targets are free before the sink finishes, which can take long. */
	if (live)
		workload_close(live, &request->live, stream);
	return stream ? outcome_finish(&outcome, stream, status) : EXIT_FAILED;
}

int request_run(struct request *request, struct sink *sink)
{
	struct live *live = NULL;
	int status = 0;

	interrupt_catch();
	request->pipeline.selection.observed = sink->model;
	request->live.own_partition &= !request->all_partitions;
	if (request->stored_target)
		status = cpu_avoid(request->live.cpu)
				 ?: probe_confirm(request->live.targets[0], request->live.cpu);
	if (!status && !request->input)
		status = workload_open(&live, &request->live,
				       sink->needs | selection_needs(&request->pipeline.selection),
				       &request->pipeline);
	request->interrupted = status == STOP;
	if (status)
		return status < 0 ? EXIT_FAILED : EXIT_DONE;
	return request_stream(request, live, sink);
}
