// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/memory_options.h"

#include "cmd/cmd.h"
#include "render/memory.h"

enum {
	OPTION_LOCKS = 0x1c80,
	OPTION_WALKS,
	OPTION_HEAP,
	OPTION_HEAP_ERRORS,
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct memory_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->cache;
		break;
	case OPTION_LOCKS:
		options->locks = true;
		break;
	case OPTION_WALKS:
		options->walks = true;
		break;
	case OPTION_HEAP:
		options->heap = true;
		break;
	case OPTION_HEAP_ERRORS:
		options->heap_errors = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option memory_options[] = {
	{ "locks", OPTION_LOCKS, NULL, 0, "Count attempts, failures and spins of larx and stcx.",
	  REPORT_GROUP_MEMORY },
	{ "walks", OPTION_WALKS, NULL, 0, "Count the hardware's page-table walks" },
	{ "heap", OPTION_HEAP, NULL, 0, "Count blocks and their accesses by allocation site" },
	{ "heap-errors", OPTION_HEAP_ERRORS, NULL, 0,
	  "Find uses after free, double frees and overflows" },
	{},
};

static const struct argp_child memory_children[] = { { &cache_argp }, {} };

const struct argp memory_argp = { memory_options, parse_option, .children = memory_children };

/* Returns the question that has been asked: @option or the one @before. Both is wrong usage. */
static const char *ask(const char *before, bool asked, const char *option)
{
	if (before && asked)
		usage_error("%s and %s exclude each other", before, option);
	return asked ? option : before;
}

struct view *memory_view_new(const struct memory_options *options, const struct field_list *keys,
			     const char *other, const char *symfs)
{
	other = ask(other, options->cache.wanted, "--cache");
	other = ask(other, options->locks, "--locks");
	other = ask(other, options->walks, "--walks");
	other = ask(other, options->heap, "--heap");
	other = ask(other, options->heap_errors, "--heap-errors");
	if (options->heap || options->heap_errors) {
		ask(other, keys->count, "--sort");
		return heap_view_new(options->heap_errors, symfs);
	}
	if (options->walks)
		return walks_view_new(keys);
	if (options->locks) {
		ask(other, keys->count, "--sort");
		return locks_view_new();
	}
	return options->cache.wanted ? cache_view_new(keys, &options->cache.config) : NULL;
}
