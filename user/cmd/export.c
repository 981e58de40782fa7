// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export.h"

#include "cmd/answer.h"
#include "render/perf_files.h"

enum {
	OPTION_FORMAT = OPTION_OWN,
	OPTION_AXIS,
	OPTION_DEMANGLE,
	OPTION_INTERVAL,
	OPTION_MIN_COST,
};

#define DEFAULT_INTERVAL 10000000

enum format {
	FORMAT_NONE,
	FORMAT_PERFETTO,
	FORMAT_FOLDED,
	FORMAT_CALLGRIND,
	FORMAT_LCOV,
	FORMAT_CSV,
	FORMAT_QTRACE,
	FORMAT_BBV,
	FORMAT_AUTOFDO,
	FORMAT_PERF_FILES,
	FORMATS,
};

static const char *const format_names[FORMATS] = {
	NULL,  "perfetto", "folded", "callgrind", "lcov",
	"csv", "qtrace",   "bbv",    "autofdo",	  "perf-files",
};

struct export_options {
	enum format format;
	const char *path;
	struct field_list fields;
	bool has_fields;
	enum axis axis;
	bool demangle;
	uint64_t interval;
	uint64_t min_cost;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct export_options *options = state->input;

	switch (key) {
	case OPTION_FORMAT:
		options->format = parse_word("--format", arg, format_names, FORMATS);
		break;
	case 'o':
		options->path = arg;
		break;
	case 'F':
		if (field_list_parse(&options->fields, arg))
			exit(EXIT_USAGE);
		options->has_fields = true;
		break;
	case OPTION_AXIS:
		options->axis = parse_word("--axis", arg, axis_names, AXES);
		break;
	case OPTION_DEMANGLE:
		options->demangle = true;
		break;
	case OPTION_INTERVAL:
		options->interval = parse_number("--interval", arg, 1, INT64_MAX);
		break;
	case OPTION_MIN_COST:
		options->min_cost = parse_number("--min-cost", arg, 0, INT64_MAX);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option export_options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0,
	  "perfetto (calls as slices), folded (stacks for flame graphs), callgrind (for KCachegrind), lcov (coverage, for genhtml), csv (records), qtrace (for IBM's simulators), bbv (for SimPoint), autofdo (for create_gcov) or perf-files (raw dumps, into the folder PATH)" },
	{ "output", 'o', "PATH", 0, "Where to write; - is standard output" },
	{ "fields", 'F', "FIELDS", 0, "The columns of csv; +name and -name change the default" },
	{ "axis", OPTION_AXIS, "seq|cycles|time", 0,
	  "The time of perfetto (default: cycles, if stamped)" },
	{ "min-cost", OPTION_MIN_COST, "N", 0,
	  "In perfetto, fold calls of fewer than N instructions into their callers" },
	{ "demangle", OPTION_DEMANGLE, NULL, 0, "Write C++ and Rust names in folded as people do" },
	{ "interval", OPTION_INTERVAL, "N", 0,
	  "Instructions in each vector of bbv (default: " G_STRINGIFY(DEFAULT_INTERVAL) ")" },
	{},
};

static const struct argp export_argp = {
	export_options,
	parse_option,
	"-t TARGET --format FORMAT -o PATH [-- COMMAND]\n-i FILE --format FORMAT -o PATH",
	"Write a trace in another tool's format.\v"
	"Examples:\n"
	"  htmtap export -i run.htmtap --format perfetto -o run.json\n"
	"  htmtap export -i run.htmtap --format folded -o - | flamegraph.pl >run.svg\n"
	"  htmtap export -i run.htmtap --format csv -F seq,sym,op,addr -o run.csv",
};

static void export_check(const struct export_options *options)
{
	if (!options->format)
		usage_error("choose a format with --format");
	if (!options->path)
		usage_error("say where to write with -o; '-o -' is standard output");
	if (options->has_fields && options->format != FORMAT_CSV)
		usage_error("-F goes with --format csv");
	if (options->axis && options->format != FORMAT_PERFETTO)
		usage_error("--axis goes with --format perfetto");
	if (options->min_cost && options->format != FORMAT_PERFETTO)
		usage_error("--min-cost goes with --format perfetto");
	if (options->demangle && options->format != FORMAT_FOLDED)
		usage_error("--demangle goes with --format folded");
	if (options->interval && options->format != FORMAT_BBV)
		usage_error("--interval goes with --format bbv");
}

static struct exporter *exporter_new(const struct request *request,
				     const struct export_options *options, struct out *out)
{
	switch (options->format) {
	case FORMAT_PERFETTO:
		return perfetto_new(out, options->axis, options->min_cost);
	case FORMAT_FOLDED:
		return folded_new(out, options->demangle);
	case FORMAT_CALLGRIND:
		return callgrind_new(out);
	case FORMAT_LCOV:
		return lcov_new(out, request->pipeline.symbols.symfs,
				request->pipeline.symbols.vmlinux);
	case FORMAT_QTRACE:
		return qtrace_new(out);
	case FORMAT_BBV:
		return bbv_new(out, options->interval ?: DEFAULT_INTERVAL);
	case FORMAT_AUTOFDO:
		return autofdo_new(out, request->pipeline.symbols.symfs);
	default:
		return csv_new(out, &options->fields);
	}
}

static int export_perf_files(struct request *request, const char *folder)
{
	struct sink *sink;
	int status;

	if (selection_is_set(&request->pipeline.selection))
		usage_error(
			"--format perf-files holds the hardware's bytes, which cannot be filtered");
	sink = perf_files_sink_new(folder);
	if (!sink)
		return EXIT_FAILED;
	request->live.raw = true;
	request->live.stdout_is_free = true;
	status = request_run(request, sink);
	perf_files_sink_free(sink);
	return status;
}

int cmd_export(int argc, char **argv)
{
	struct export_options options = { .fields = field_list_all() };
	struct request request;
	struct outfile *file;
	struct exporter *exporter;
	int status;

	request_parse(&request, &export_argp, &options, argc, argv);
	export_check(&options);
	if (options.format == FORMAT_PERF_FILES)
		return export_perf_files(&request, options.path);
	file = request_open(&request, options.path);
	if (!file)
		return EXIT_FAILED;
	exporter = exporter_new(&request, &options, file->out);
	status = request_write(&request, &exporter->sink, file);
	exporter->free(exporter);
	return status;
}
