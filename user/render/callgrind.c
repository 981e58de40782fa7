// SPDX-License-Identifier: GPL-2.0-or-later
/* Callgrind's profile format, which KCachegrind and callgrind_annotate read. */
#include "analysis/call_graph.h"
#include "render/export.h"

#define UNKNOWN "???"

/* A function as the format knows it: by its file and name */
struct listed {
	const char *dso;
	const char *name; /* interned */
	const char *file; /* that of its first instruction that is not inlined */
	uint64_t line;
	GPtrArray *lines;
};

struct callgrind {
	struct exporter exporter;
	struct call_graph graph;
	struct out *out;
	GHashTable *by_function;
	GPtrArray *listed;
	struct counts twins; /* how many functions have a file and name */
	struct counts ids;   /* of the names that were written, by kind and name */
};

static struct callgrind *callgrind_of(struct sink *sink)
{
	return container_of(sink, struct callgrind, exporter.sink);
}

static uint64_t line_number(const struct graph_line *line)
{
	const char *colon = line->srcline ? strrchr(line->srcline, ':') : NULL;

	return colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
}

static void listed_free(void *data)
{
	g_ptr_array_unref(((struct listed *)data)->lines);
	g_free(data);
}

static struct listed *callgrind_list(struct callgrind *callgrind, const struct graph_line *line)
{
	struct listed *listed = g_hash_table_lookup(callgrind->by_function, line->function);
	g_autofree char *name = NULL, *numbered = NULL;
	uint64_t key[2], twins;

	if (listed)
		return listed;
	name = line->function ? function_words(line->function, true) : g_strdup("(unknown)");
	key[0] = (uintptr_t)line->srcfile;
	key[1] = (uintptr_t)intern(name);
	twins = ++*counts_at(&callgrind->twins, key, 2);
	numbered = twins > 1 ? g_strdup_printf("%s #%" PRIu64, name, twins) : NULL;
	listed = g_new(struct listed, 1);
	*listed = (struct listed){ line->function ? line->function->dso : NULL,
				   intern(numbered ?: name), line->srcfile, line_number(line),
				   g_ptr_array_new() };
	g_hash_table_insert(callgrind->by_function, (void *)line->function, listed);
	g_ptr_array_add(callgrind->listed, listed);
	return listed;
}

/* A name is written once, and is a number from then on. @kind is the set that numbers it. */
static void callgrind_name(struct callgrind *callgrind, const char *key, char kind,
			   const char *name)
{
	uint64_t words[] = { kind, (uintptr_t)name };
	size_t known = callgrind->ids.count, id = counts_find(&callgrind->ids, words, 2);

	out_printf(callgrind->out, "%s=(%zu)%s", key, id + 1, id == known ? " " : "");
	if (id == known)
		out_string(callgrind->out, name ?: UNKNOWN);
	out_literal(callgrind->out, "\n");
}

static void callgrind_call(struct callgrind *callgrind, const struct graph_line *line)
{
	const struct listed *callee = g_hash_table_lookup(callgrind->by_function, line->callee);

	callgrind_name(callgrind, "cob", 'o', callee->dso);
	callgrind_name(callgrind, "cfi", 'f', callee->file);
	callgrind_name(callgrind, "cfn", 'n', callee->name);
	/*
	 * With calls=0, readers would count the cost as the caller's own, so a partial call is 1.
	 */
	out_printf(callgrind->out, "calls=%" PRIu64 " %" PRIu64 "\n", line->calls ?: 1,
		   callee->line);
}

static void callgrind_function(struct callgrind *callgrind, const struct listed *listed)
{
	const char *file = listed->file;

	out_literal(callgrind->out, "\n");
	callgrind_name(callgrind, "ob", 'o', listed->dso);
	callgrind_name(callgrind, "fl", 'f', file);
	callgrind_name(callgrind, "fn", 'n', listed->name);
	for (unsigned int i = 0; i < listed->lines->len; i++) {
		const struct graph_line *line = listed->lines->pdata[i];
		const char *next = line->srcfile ?: listed->file;

		if (next != file)
			callgrind_name(callgrind, next == listed->file ? "fe" : "fi", 'f', next);
		file = next;
		if (line->callee)
			callgrind_call(callgrind, line);
		out_printf(callgrind->out, "%" PRIu64 " %" PRIu64 "\n", line_number(line),
			   line->cost);
	}
}

static int callgrind_finish(struct sink *sink, const struct summary *summary)
{
	struct callgrind *callgrind = callgrind_of(sink);
	struct out *out = callgrind->out;
	uint64_t total = 0;

	call_graph_finish(&callgrind->graph);
	for (size_t i = 0; i < callgrind->graph.lines.count; i++)
		if (call_graph_line(&callgrind->graph, i)->is_own)
			callgrind_list(callgrind, call_graph_line(&callgrind->graph, i));
	for (size_t i = 0; i < callgrind->graph.lines.count; i++) {
		struct graph_line *line = call_graph_line(&callgrind->graph, i);

		g_ptr_array_add(callgrind_list(callgrind, line)->lines, line);
		total += line->callee ? 0 : line->cost;
	}
	out_literal(out, "# callgrind format\nversion: 1\ncreator: htmtap\n");
	if (!summary_complete(summary))
		out_literal(out, "desc: Trace: partial\n");
	out_printf(out, "positions: line\nevents: Ir\nsummary: %" PRIu64 "\n", total);
	for (unsigned int i = 0; i < callgrind->listed->len && !out->status; i++)
		callgrind_function(callgrind, callgrind->listed->pdata[i]);
	return out_flush(out);
}

static void callgrind_free(struct exporter *exporter)
{
	struct callgrind *callgrind = callgrind_of(&exporter->sink);

	call_graph_release(&callgrind->graph);
	g_hash_table_unref(callgrind->by_function);
	g_ptr_array_unref(callgrind->listed);
	counts_release(&callgrind->twins);
	counts_release(&callgrind->ids);
	g_free(callgrind);
}

struct exporter *callgrind_new(struct out *out)
{
	struct callgrind *callgrind = g_new(struct callgrind, 1);

	*callgrind = (struct callgrind){
		{ { .finish = callgrind_finish }, callgrind_free },
		.out = out,
		.by_function = g_hash_table_new(NULL, NULL),
		.listed = g_ptr_array_new_with_free_func(listed_free),
	};
	call_graph_init(&callgrind->graph);
	counts_init(&callgrind->twins, 2, 1);
	counts_init(&callgrind->ids, 2, 0);
	sink_add(&callgrind->exporter.sink, &callgrind->graph.consumer);
	return &callgrind->exporter;
}
