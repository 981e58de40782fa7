// SPDX-License-Identifier: GPL-2.0-or-later
/* Values on the command line. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/threads.h"
#include "cmd/cmd.h"
#include "device/device.h"

struct unit {
	const char *suffix;
	uint64_t factor;
};

static const char *command_title = "htmtap";

void usage_error(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	complain("%s; see '%s --help'", text, command_title);
	g_free(text);
	exit(EXIT_USAGE);
}

static error_t parse_common(int key, char *arg, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->input;
	else if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	else if (key == 'q')
		console_quiet();
	else if (key == 'v')
		console_verbose();
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

void cmd_parse(const struct argp *argp, void *own, int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "quiet", 'q', NULL, 0, "Only errors and warnings on standard error", -1 },
		{ "verbose", 'v', NULL, 0, "Also a recording's origin, and each window and gap",
		  -1 },
		{ "help", 'h', NULL, 0, "Show this help", -1 },
		{},
	};
	const struct argp_child children[] = { { argp }, {} };
	const struct argp common = { options, parse_common, .children = children };
	int stray;

	command_title = argv[0];
	argp_err_exit_status = EXIT_USAGE;
	argp_parse(&common, argc, argv, ARGP_NO_HELP, &stray, own);
	if (stray < argc)
		usage_error("what is '%s'? A file goes after -i, and a command after --",
			    argv[stray]);
}

void parse_once(const char *option, bool given)
{
	if (given)
		usage_error("%s is given twice", option);
}

static bool has_hex_prefix(const char *text)
{
	return !g_ascii_strncasecmp(text, "0x", 2);
}

uint64_t parse_number(const char *option, const char *text, uint64_t min, uint64_t max)
{
	bool hex = has_hex_prefix(text);
	guint64 value;

	if (!g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, min, max, &value,
					NULL))
		usage_error("%s: '%s' is no number from %" PRIu64 " to %" PRIu64, option, text, min,
			    max);
	return value;
}

uint64_t parse_address(const char *option, const char *text)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(has_hex_prefix(text) ? text + 2 : text, 16, 0, UINT64_MAX,
					&value, NULL))
		usage_error("%s: '%s' is no hexadecimal address", option, text);
	return value;
}

/* 0 unless @text is a positive number with one of @units. */
static uint64_t parse_quantity(const char *text, const struct unit *units)
{
	char *suffix;
	double value = g_ascii_strtod(text, &suffix);

	while (*suffix == ' ')
		suffix++;
	for (; units->suffix; units++)
		if (!g_ascii_strcasecmp(suffix, units->suffix) && value > 0 &&
		    value * (double)units->factor < 0x1p62)
			return llround(value * (double)units->factor);
	return 0;
}

uint64_t parse_size(const char *option, const char *text)
{
	/* clang-format off */
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 },
		{ "K", 1ULL << 10 }, { "KB", 1ULL << 10 }, { "KiB", 1ULL << 10 },
		{ "M", 1ULL << 20 }, { "MB", 1ULL << 20 }, { "MiB", 1ULL << 20 },
		{ "G", 1ULL << 30 }, { "GB", 1ULL << 30 }, { "GiB", 1ULL << 30 },
		{ "T", 1ULL << 40 }, { "TB", 1ULL << 40 }, { "TiB", 1ULL << 40 },
		{},
	};
	/* clang-format on */
	uint64_t size = parse_quantity(text, units);

	if (!size)
		usage_error("%s: '%s' is no size such as 512K, 256M or 8G", option, text);
	return size;
}

uint64_t parse_duration(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", 1000 },
		{ "ms", 1000000 },
		{ "s", 1000000000 },
		{ "m", 60000000000 },
		{ "min", 60000000000 },
		{ "h", 3600000000000 },
		{},
	};
	uint64_t ns = parse_quantity(text, units);

	if (!ns)
		usage_error("%s: '%s' is no time with a unit, such as 500us, 10ms or 5s", option,
			    text);
	return ns;
}

unsigned int parse_word(const char *option, const char *text, const char *const *words,
			unsigned int count)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (unsigned int i = 0; i < count; i++) {
		if (!words[i])
			continue;
		if (!g_ascii_strcasecmp(text, words[i]))
			return i;
		g_string_append_printf(all, "%s%s", all->len ? ", " : "", words[i]);
	}
	usage_error("%s: '%s' is none of %s", option, text, all->str);
}

unsigned int parse_threads(const char *text)
{
	return parse_number("--threads", text, 1, MAX_THREADS);
}

struct htmtap_target parse_target(const char *text)
{
	g_auto(GStrv) parts = g_regex_split_simple("^n(\\d+)\\.p(\\d+)\\.c(\\d+)$", text,
						   G_REGEX_CASELESS | G_REGEX_RAW, 0);

	if (g_strv_length(parts) < 4)
		usage_error(
			"-t: '%s' is no target such as n0.p2.c0 (node, chip, core); 'htmtap targets' lists them",
			text);
	return (struct htmtap_target){
		.node = parse_number("-t", parts[1], 0, UINT16_MAX),
		.chip = parse_number("-t", parts[2], 0, UINT16_MAX),
		.core = parse_number("-t", parts[3], 0, UINT16_MAX),
		.type = HTMTAP_CORE,
	};
}

void parse_only_target(struct htmtap_target *target, const char *text)
{
	if (target->type)
		usage_error("-t is given twice, and this command takes one target");
	*target = parse_target(text);
}

enum htmtap_trace_type parse_trace_type(const char *text)
{
	return parse_word("--type", text, trace_type_names, G_N_ELEMENTS(trace_type_names));
}
