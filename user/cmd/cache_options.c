// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/cache_options.h"

#include <string.h>

#define MAX_ENTRIES (1U << 23) /* the lines of 1 GiB */
#define MAX_WAYS 4096
#define MIN_PAGE (1ULL << 12)
#define MAX_PAGE (1ULL << 34)

enum {
	OPTION_CACHE = 0x1c00,
	OPTION_CACHE_MODEL,
	OPTION_PAGE_SIZE,
};

/* LEVEL=SIZE/WAYS. Without ways, the level keeps its own. */
static void parse_shape(struct cache_config *config, const char *text)
{
	g_auto(GStrv) halves = g_strsplit(text, "=", 2);
	g_auto(GStrv) values = halves[0] && halves[1] ? g_strsplit(halves[1], "/", 2) : NULL;
	enum cache_level level;
	uint64_t size, unit, ways;

	if (!values || !values[0])
		usage_error("--cache-model: '%s' is not LEVEL=SIZE/WAYS, as l1=32K/8 is", text);
	level = parse_word("--cache-model", g_strstrip(halves[0]), level_names, LEVELS);
	size = parse_size("--cache-model", g_strstrip(values[0]));
	ways = values[1] ? parse_number("--cache-model", g_strstrip(values[1]), 1, MAX_WAYS)
			 : config->shapes[level].ways;
	unit = level == LEVEL_TLB ? 1 : CACHE_LINE;
	if (size % (ways * unit))
		usage_error("--cache-model: '%s' makes no whole sets; with %" PRIu64
			    " ways the size is a multiple of %" PRIu64,
			    text, ways, ways * unit);
	if (size / unit > MAX_ENTRIES)
		usage_error("--cache-model: '%s' is too large; the most is %s", text,
			    level == LEVEL_TLB ? "8M entries" : "1G");
	config->shapes[level] = (struct cache_shape){ size / unit, ways };
}

static void parse_model(struct cache_config *config, const char *text)
{
	g_auto(GStrv) shapes = g_strsplit(text, ",", -1);

	parse_shape(config, shapes[0] ?: "");
	for (unsigned int i = 1; shapes[i]; i++)
		parse_shape(config, shapes[i]);
}

static unsigned int parse_page_shift(const char *text)
{
	uint64_t size = parse_size("--page-size", text);

	if (size & (size - 1) || size < MIN_PAGE || size > MAX_PAGE)
		usage_error("--page-size: '%s' is no power of two from 4K to 16G", text);
	return __builtin_ctzll(size);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct cache_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		*options = (struct cache_options){ .config = power10_caches };
		break;
	case OPTION_CACHE:
		options->wanted = true;
		break;
	case OPTION_CACHE_MODEL:
		parse_model(&options->config, arg);
		options->shaped_by = "--cache-model";
		break;
	case OPTION_PAGE_SIZE:
		options->config.page_shift = parse_page_shift(arg);
		options->shaped_by = "--page-size";
		break;
	case ARGP_KEY_END:
		if (options->shaped_by && !options->wanted)
			usage_error("%s goes with --cache", options->shaped_by);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option cache_options[] = {
	{ "cache", OPTION_CACHE, NULL, 0, "Count misses in a model of the caches and the TLB",
	  REPORT_GROUP_MEMORY },
	{ "cache-model", OPTION_CACHE_MODEL, "LEVELS", 0,
	  "Its sizes and ways (default: l1=32K/8,l1i=48K/6,l2=1M/8,l3=4M/16,tlb=4096/4)" },
	{ "page-size", OPTION_PAGE_SIZE, "SIZE", 0, "The page of its TLB (default: 64K)" },
	{},
};

const struct argp cache_argp = { cache_options, parse_option };
