// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/calls_options.h"

#include "cmd/cmd.h"

enum {
	OPTION_CALLS = 0x100 + CALLS_FUNCTIONS,
	OPTION_CALLERS = 0x100 + CALLS_CALLERS,
	OPTION_TREE = 0x100 + CALLS_TREE,
	OPTION_SYSCALLS = 0x100 + CALLS_ENTRIES,
	OPTION_EACH = 0x100 + CALLS_EACH,
	OPTION_OUTLIER = 0x100 + CALLS_OUTLIER,
	OPTION_WAITS = 0x100 + CALLS_WAITS,
	OPTION_DEPTH,
};

static const struct argp_option options[] = {
	{ "calls", OPTION_CALLS, "GLOB", OPTION_ARG_OPTIONAL,
	  "How often each function was called, and at what cost", REPORT_GROUP_CALLS },
	{ "callers", OPTION_CALLERS, "FUNC", 0, "Who called this function" },
	{ "tree", OPTION_TREE, "FUNC", OPTION_ARG_OPTIONAL, "The call tree, or that under FUNC" },
	{ "depth", OPTION_DEPTH, "N", 0,
	  "At most N calls below the tree's roots, or above FUNC of --callers" },
	{ "syscalls", OPTION_SYSCALLS, NULL, 0,
	  "The same as --calls for system calls, faults and interrupts" },
	{ "each", OPTION_EACH, "FUNC", 0, "List the calls of this function" },
	{ "outlier", OPTION_OUTLIER, "FUNC", 0, "Compare its costliest call with the median one" },
	{ "waits", OPTION_WAITS, NULL, 0, "Who slept, where, how long, and who woke it" },
	{},
};

static void query_ask(struct calls_query *query, enum calls_question question, const char *function)
{
	if (query->question)
		usage_error(
			"give only one of --calls, --callers, --tree, --syscalls, --each, --outlier and --waits");
	query->question = question;
	query->function = function;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct calls_query *query = state->input;

	if (key >= OPTION_CALLS && key <= OPTION_WAITS)
		query_ask(query, key - OPTION_CALLS + CALLS_FUNCTIONS, arg);
	else if (key == OPTION_DEPTH)
		query->levels = parse_number("--depth", arg, 0, INT32_MAX) + 1;
	else if (key == ARGP_KEY_ARG && query->question == CALLS_TREE && !query->function)
		usage_error("to name the tree's root, write --tree=%s", arg);
	else if (key == ARGP_KEY_ARG && query->question == CALLS_FUNCTIONS && !query->function)
		usage_error("to choose rows, write --calls=%s", arg);
	else if (key == ARGP_KEY_END && query->levels == 1 && query->question == CALLS_CALLERS)
		usage_error("--depth of --callers is at least 1, which is the direct callers");
	else if (key == ARGP_KEY_END && query->levels && query->question != CALLS_TREE &&
		 query->question != CALLS_CALLERS)
		usage_error("--depth goes with --tree or --callers");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp calls_argp = { options, parse_option };

void calls_parse_keys(struct calls_query *query, const char *text)
{
	g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);

	if (query->question != CALLS_FUNCTIONS && query->question != CALLS_ENTRIES)
		usage_error("of the reports on calls, only --calls and --syscalls take --sort");
	for (char **name = names; *name; name++) {
		if (!**name)
			continue;
		if (query->key_count == CALL_KEYS)
			usage_error("--sort: '%s' repeats a column", text);
		query->keys[query->key_count++] =
			parse_word("--sort", *name, call_key_names, CALL_KEYS);
	}
	if (!query->key_count)
		usage_error("--sort: '%s' names no key", text);
}

/* A wait is no record, so only its thread and its stack can choose it. */
static void waits_check(const struct selection *selection)
{
	struct selection rest = *selection;

	rest.filter.tests &= ~(HTMTAP_TEST_LP | HTMTAP_TEST_MODE);
	rest.tasks = (struct task_selection){};
	rest.inside = NULL;
	if (selection_is_set(&rest))
		usage_error(
			"of the filters, --waits takes only --pid, --tid, --comm, --inside and --mode");
}

struct view *calls_question_view(struct calls_query query, const struct selection *selection)
{
	switch (query.question) {
	case CALLS_EACH:
		return each_view_new(query.function);
	case CALLS_OUTLIER:
		return outlier_view_new(query.function);
	case CALLS_WAITS:
		waits_check(selection);
		return waits_view_new(selection);
	default:
		query.inside = selection->inside;
		return calls_view_new(query);
	}
}
