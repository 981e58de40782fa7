// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/selection_options.h"

#include "cmd/request.h"
#include "cmd/task_options.h"
#include "stream/field.h"

#define MARK_PREFIX "mark:"
#define AT_PREFIX "at:"

enum {
	OPTION_LP = 0x100,
	OPTION_ALL_PARTITIONS,
	OPTION_OP,
	OPTION_MODE,
	OPTION_IP,
	OPTION_ADDR,
	OPTION_LOGICAL,
	OPTION_LABEL,
	OPTION_SYM,
	OPTION_DSO,
	OPTION_VAR,
	OPTION_SEQ,
	OPTION_AT,
	OPTION_CONTEXT,
	OPTION_MARKS,
	OPTION_FROM,
	OPTION_UNTIL,
	OPTION_INSIDE,
	OPTION_LONGER_THAN,
	OPTION_SLOWER_THAN,
	OPTION_LAST,
	OPTION_ALLOCATOR,
};

static const struct argp_option options[] = {
	{ .doc = "Filter (a range includes both ends):", .group = 12 },
	{ "lp", OPTION_LP, "N", 0, "Only this partition" },
	{ "all-partitions", OPTION_ALL_PARTITIONS, NULL, 0, "Every partition" },
	{ "op", OPTION_OP, "LIST", 0, "Of load, store, branch, cache, other" },
	{ "mode", OPTION_MODE, "LIST", 0, "Of user, kernel, hypervisor" },
	{ "ip", OPTION_IP, "A-B", 0, "The instruction's effective address" },
	{ "addr", OPTION_ADDR, "A-B", 0, "Accesses that overlap these effective addresses" },
	{ "logical", OPTION_LOGICAL, "A-B", 0, "Either of those, by logical address" },
	{ "label", OPTION_LABEL, "NAME", 0, "Bus records with this label; may be repeated" },
	{ "sym", OPTION_SYM, "GLOB", 0, "Instructions in these functions; may be repeated" },
	{ "dso", OPTION_DSO, "GLOB", 0, "Instructions in these files; may be repeated" },
	{ "var", OPTION_VAR, "NAME", 0,
	  "Accesses that overlap this global variable, or a part such as table[5].key" },
	{ "seq", OPTION_SEQ, "A-B", 0, "These positions in each window" },
	{ "at", OPTION_AT, "POS", 0, "The record at [SOURCE:][WINDOW:]SEQ" },
	{ "context", OPTION_CONTEXT, "N", 0, "And N of its thread before and after it" },
	{ "marks", OPTION_MARKS, NULL, 0, "Only marks" },
	{ "from", OPTION_FROM, "WHAT", 0,
	  "From the first call of a function, mark:VALUE or at:POS" },
	{ "until", OPTION_UNTIL, "WHAT", 0, "Up to the next, which is left out" },
	{ "inside", OPTION_INSIDE, "FUNC", 0, "Each call of FUNC, with all that it calls" },
	{ "longer-than", OPTION_LONGER_THAN, "N", 0,
	  "Only such calls of more than N instructions" },
	{ "slower-than", OPTION_SLOWER_THAN, "TIME", 0,
	  "Only such calls that take more than TIME" },
	{ "last", OPTION_LAST, "N", 0,
	  "The last N records that the rest would keep; live, a flight recorder that SIGUSR2 ends too" },
	{ .doc = "Heap:", .group = 14 },
	{ "allocator", OPTION_ALLOCATOR, "ALLOC,FREE", 0,
	  "These functions are the program's own allocator; may be repeated" },
	{},
};

static uint32_t parse_set(const char *option, const char *text, const char *const *words,
			  unsigned int count)
{
	g_auto(GStrv) parts = g_strsplit(*text ? text : " ", ",", -1);
	uint32_t set = 0;

	for (char **part = parts; *part; part++)
		set |= 1U << parse_word(option, g_strstrip(*part), words, count);
	return set;
}

static uint64_t parse_seq(const char *option, const char *text)
{
	return parse_number(option, text, 0, UINT64_MAX);
}

static struct htmtap_span parse_span(const char *option, const char *text,
				     uint64_t (*parse_end)(const char *, const char *))
{
	g_auto(GStrv) ends = g_strsplit(*text ? text : " ", "-", 2);
	struct htmtap_span span;

	span.first = parse_end(option, g_strstrip(ends[0]));
	span.last = ends[1] ? parse_end(option, g_strstrip(ends[1])) : span.first;
	if (span.last < span.first)
		usage_error("%s: the range %s ends before it begins", option, text);
	return span;
}

/* Interned, and without the blanks that pasting brings along */
static const char *parse_name(const char *option, const char *text)
{
	g_autofree char *name = g_strstrip(g_strdup(text));

	if (!*name)
		usage_error("%s: the name is empty", option);
	return intern(name);
}

/* A list lasts as long as the program. */
static void list_add(const char ***list, const char *name)
{
	static GSList *lists;
	unsigned int count = *list ? g_strv_length((char **)*list) : 0;

	lists = g_slist_remove(lists, *list);
	*list = g_renew(const char *, *list, count + 2);
	(*list)[count] = name;
	(*list)[count + 1] = NULL;
	lists = g_slist_prepend(lists, *list);
}

static void parse_allocator(const char ***pools, const char *text)
{
	g_auto(GStrv) names = g_strsplit(text, ",", -1);

	if (g_strv_length(names) != 2)
		usage_error("--allocator: '%s' is not two functions; write ALLOC,FREE", text);
	for (char **name = names; *name; name++)
		list_add(pools, parse_name("--allocator", *name));
}

/* A number, or else text as htmtap_mark_str() packs it */
static uint64_t parse_payload(const char *option, const char *value)
{
	uint64_t payload = 0;

	if (g_regex_match_simple("^(\\d+|0x[0-9a-f]+)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return parse_number(option, value, 0, UINT64_MAX);
	if (!*value)
		usage_error("%s: a number or a text must follow " MARK_PREFIX, option);
	memcpy(&payload, value, MIN(strlen(value), sizeof(payload)));
	return GUINT64_FROM_LE(payload);
}

static void parse_position(struct landmark *landmark, const char *option, const char *text)
{
	landmark->kind = LANDMARK_POSITION;
	if (!position_parse(&landmark->position, text))
		usage_error(
			"%s: '%s' is no position; give [SOURCE:][WINDOW:]SEQ, as in 708630 or n0.p0.c1:33:2673762",
			option, text);
}

/* What follows "at:" or "mark:", or NULL. "mark::f" is a function in a C++ namespace. */
static const char *text_after_prefix(const char *text, const char *prefix)
{
	return g_str_has_prefix(text, prefix) && text[strlen(prefix)] != ':' ? text + strlen(prefix)
									     : NULL;
}

static void parse_landmark(struct landmark *landmark, const char *option, const char *text)
{
	parse_once(option, landmark->text);
	landmark->text = text = parse_name(option, text);
	landmark->kind = LANDMARK_FUNCTION;
	if (text_after_prefix(text, AT_PREFIX)) {
		parse_position(landmark, option, text_after_prefix(text, AT_PREFIX));
	} else if (text_after_prefix(text, MARK_PREFIX)) {
		landmark->kind = LANDMARK_MARK;
		landmark->payload = parse_payload(option, text_after_prefix(text, MARK_PREFIX));
	}
}

/* Returns the test that the option asks for, or 0 if it is not one of the filter. */
static uint32_t parse_filter(struct selection *selection, int key, const char *arg)
{
	struct htmtap_filter *filter = &selection->filter;

	switch (key) {
	case OPTION_LP:
		filter->lp = parse_number("--lp", arg, 0, HTMTAP_NO_LP - 1);
		return HTMTAP_TEST_LP;
	case OPTION_OP:
		filter->ops |= parse_set("--op", arg, op_names, HTMTAP_OPS);
		return HTMTAP_TEST_OP;
	case OPTION_MODE:
		filter->modes |= parse_set("--mode", arg, mode_names, HTMTAP_MODES);
		return HTMTAP_TEST_MODE;
	case OPTION_IP:
		filter->ip = parse_span("--ip", arg, parse_address);
		return HTMTAP_TEST_IP;
	case OPTION_ADDR:
		filter->addr = parse_span("--addr", arg, parse_address);
		return HTMTAP_TEST_ADDR;
	case OPTION_LOGICAL:
		filter->logical = parse_span("--logical", arg, parse_address);
		return HTMTAP_TEST_LOGICAL;
	case OPTION_LABEL:
		list_add(&selection->labels, intern(arg));
		return HTMTAP_TEST_LABEL;
	}
	return 0;
}

static error_t parse_selection(struct selection *selection, int key, const char *arg)
{
	switch (key) {
	case OPTION_SYM:
		list_add(&selection->syms, parse_name("--sym", arg));
		break;
	case OPTION_DSO:
		list_add(&selection->dsos, parse_name("--dso", arg));
		break;
	case OPTION_VAR:
		list_add(&selection->vars, parse_name("--var", arg));
		break;
	case OPTION_SEQ:
		parse_once("--seq", selection->by_seq);
		selection->by_seq = true;
		selection->seq = parse_span("--seq", arg, parse_seq);
		break;
	case OPTION_AT:
		parse_once("--at", selection->at.text);
		selection->at.text = parse_name("--at", arg);
		parse_position(&selection->at, "--at", selection->at.text);
		break;
	case OPTION_CONTEXT:
		parse_once("--context", selection->context);
		selection->context = parse_number("--context", arg, 0, INT64_MAX);
		break;
	case OPTION_MARKS:
		selection->marks = true;
		break;
	case OPTION_FROM:
		parse_landmark(&selection->from, "--from", arg);
		break;
	case OPTION_UNTIL:
		parse_landmark(&selection->until, "--until", arg);
		break;
	case OPTION_INSIDE:
		parse_once("--inside", selection->inside);
		selection->inside = parse_name("--inside", arg);
		break;
	case OPTION_LONGER_THAN:
		parse_once("--longer-than", selection->by_cost);
		selection->by_cost = true;
		selection->longer_than = parse_number("--longer-than", arg, 0, INT64_MAX);
		break;
	case OPTION_SLOWER_THAN:
		parse_once("--slower-than", selection->slower_than_ns);
		selection->slower_than_ns = parse_duration("--slower-than", arg);
		break;
	case OPTION_ALLOCATOR:
		parse_allocator(&selection->pools, arg);
		break;
	case OPTION_LAST:
		parse_once("--last", selection->last);
		selection->last = parse_number("--last", arg, 1, INT64_MAX);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void slower_than_check(struct request *request)
{
	struct selection *selection = &request->pipeline.selection;

	if (!selection->inside)
		usage_error("--slower-than goes with --inside");
	selection->by_marks = request->input;
	if (!request->input && (selection->from.text || selection->until.text || selection->last ||
				request->live.freeze))
		usage_error(
			"--slower-than decides when the hardware stops, so it excludes --from, --until, --last and --freeze");
}

static void selection_complete(struct request *request)
{
	const struct selection *selection = &request->pipeline.selection;

	if (selection->by_cost && !selection->inside)
		usage_error("--longer-than goes with --inside");
	if (selection->context && !selection->at.text)
		usage_error("--context goes with --at");
	if (!request->input && (selection->at.text || selection->from.kind == LANDMARK_POSITION ||
				selection->until.kind == LANDMARK_POSITION))
		usage_error(
			"a position is one in a file; make that with 'htmtap record', and give it to -i");
	if (selection->slower_than_ns)
		slower_than_check(request);
	if (!(selection->filter.tests & HTMTAP_TEST_LP))
		return;
	if (request->all_partitions)
		usage_error("--lp and --all-partitions exclude each other");
	request->pipeline.symbols.selected_lp = selection->filter.lp;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	/* A second value of these would silently replace the first. */
	const uint32_t once =
		HTMTAP_TEST_LP | HTMTAP_TEST_IP | HTMTAP_TEST_ADDR | HTMTAP_TEST_LOGICAL;
	struct request *request = state->input;
	struct selection *selection = &request->pipeline.selection;
	uint32_t test = parse_filter(selection, key, arg);

	if (selection->filter.tests & test & once)
		usage_error("--lp, --ip, --addr and --logical may each be given once");
	selection->filter.tests |= test;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &selection->tasks;
	else if (key == ARGP_KEY_SUCCESS)
		selection_complete(request);
	else if (key == OPTION_ALL_PARTITIONS)
		request->all_partitions = true;
	else if (!test)
		return parse_selection(selection, key, arg);
	return 0;
}

static const struct argp_child children[] = { { &task_argp }, {} };
const struct argp selection_argp = { options, parse_option, .children = children };
