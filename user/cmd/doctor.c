// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/doctor/doctor.h"

#include "base/cpu.h"
#include "base/interrupt.h"
#include "cmd/cmd.h"
#include "cmd/doctor/bundle.h"

enum {
	OPTION_BUNDLE = OPTION_OWN,
	OPTION_TYPE
};

struct doctor_options {
	const char *bundle;
	struct htmtap_target target;
	enum htmtap_trace_type type;
	int cpu;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct doctor_options *options = state->input;

	if (key == OPTION_BUNDLE)
		options->bundle = arg;
	else if (key == 't')
		parse_only_target(&options->target, arg);
	else if (key == OPTION_TYPE)
		options->type = parse_trace_type(arg);
	else if (key == 'C')
		options->cpu = (int)parse_number("-C", arg, 0, MAX_CPUS - 1);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option doctor_options[] = {
	{ "bundle", OPTION_BUNDLE, "FILE", 0,
	  "Save the report and the hypervisor's raw replies in a new tar file" },
	{ "target", 't', "nX.pX.cX", 0,
	  "Also trace this target for a moment; the bundle gets the dump" },
	{ "type", OPTION_TYPE, "core|nest", 0, "With -t: instructions (default), or bus traffic" },
	{ "cpu", 'C', "CPU", 0,
	  "With -t: run a loop of marks on this CPU meanwhile, and see if its trace outlasts a sleep" },
	{},
};

static const struct argp doctor_argp = {
	doctor_options,
	parse_option,
	NULL,
	"Check all that live tracing needs, and say how to mend what is missing. "
	"It changes nothing. The exit status is 1 if a check fails.\v"
	"Examples:\n"
	"  htmtap doctor\n"
	"  htmtap doctor --bundle machine.tar.gz -t n0.p2.c0 -C 8",
};

static void doctor_examine(struct doctor *doctor)
{
	if (!check_machine(doctor))
		return;
	check_hypervisor(doctor);
	check_kernel(doctor);
	check_htm(doctor);
	check_smt(doctor);
	check_processors(doctor);
	check_memory(doctor);
	if (doctor->dump.target.type && !interrupted())
		check_trace(doctor);
	check_decoding(doctor);
	check_walks(doctor);
	check_idle(doctor);
}

static void doctor_conclude(struct findings *findings)
{
	unsigned int failures = findings->failures;

	findings_say(findings, "%s", "");
	if (failures)
		findings_say(findings, "Not ready to trace: %u %s failed.", failures,
			     failures == 1 ? "check" : "checks");
	else
		findings_say(
			findings,
			"Ready to trace. 'htmtap targets --probe -C CPU' finds a CPU's target.");
}

static void doctor_destroy(struct doctor *doctor)
{
	if (doctor->device.fd >= 0)
		device_close(&doctor->device);
	survey_free(&doctor->cores);
	survey_free(&doctor->nests);
	g_clear_pointer(&doctor->map, g_byte_array_unref);
	g_clear_pointer(&doctor->dump.bytes, g_byte_array_unref);
	g_clear_pointer(&doctor->dump.map, g_byte_array_unref);
	findings_destroy(&doctor->findings);
}

int cmd_doctor(int argc, char **argv)
{
	struct doctor_options options = { .cpu = NO_CPU };
	struct doctor doctor = { .device.fd = -1 };
	struct bundle *bundle = NULL;
	bool failed;

	cmd_parse(&doctor_argp, &options, argc, argv);
	if (!options.target.type && (options.type || options.cpu != NO_CPU))
		usage_error("--type and -C go with -t");
	if (!g_strcmp0(options.bundle, "-"))
		usage_error("--bundle needs a file's name: standard output has the report");
	options.target.type = options.type ?: options.target.type;
	if (options.cpu != NO_CPU && cpu_avoid(options.cpu))
		return EXIT_FAILED;
	interrupt_catch();
	if (options.bundle) {
		bundle = bundle_create(options.bundle);
		if (!bundle)
			return EXIT_FAILED;
	}

	doctor.dump = (struct dump){ options.target, options.cpu };
	findings_init(&doctor.findings);
	doctor_examine(&doctor);
	doctor_conclude(&doctor.findings);
	failed = bundle && bundle_finish(bundle, &doctor);
	failed |= doctor.findings.failures || doctor.findings.out->status < 0;
	doctor_destroy(&doctor);
	return failed ? EXIT_FAILED : EXIT_DONE;
}
