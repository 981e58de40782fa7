// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/coverage.h"

#include <sys/wait.h>

#include "stream/words.h"

static char *duration_to_string(uint64_t ns)
{
	if (ns >= 1000000000)
		return g_strdup_printf("%.2f s", ns / 1e9);
	return g_strdup_printf("%.2f ms", ns / 1e6);
}

static char *coverage_time(const struct summary *summary)
{
	g_autofree char *share = share_words(summary->traced_ns, summary->elapsed_ns);
	g_autofree char *elapsed = duration_to_string(summary->elapsed_ns);

	return g_strdup_printf(
		"%s%s of %s",
		summary_knows_share(summary) && summary->traced_at_least ? "at least " : "",
		summary_knows_share(summary) ? share : "an unknown share",
		summary->elapsed_ns ? elapsed : "the time");
}

static void list_append_count(GString *list, uint64_t count, const char *what)
{
	g_autofree char *number = count_words(count);

	list_append(list, g_strconcat(number, " ", what, NULL));
}

static char *coverage_traced(const struct summary *summary)
{
	GString *list = g_string_new(NULL);

	list_append(list, coverage_time(summary));
	list_append(list, count_noun(summary->windows, "window"));
	list_append(list, count_noun(summary->gaps, "gap"));
	if (summary->hardware_drops)
		list_append(list, count_noun(summary->hardware_drops, "hardware drop"));
	if (summary->full_buffers)
		list_append(list, count_noun(summary->full_buffers, "full buffer"));
	if (summary->overwritten)
		list_append(list, count_noun(summary->overwritten, "wrapped buffer"));
	if (summary->stalls)
		list_append(list, count_noun(summary->stalls, "stall"));
	if (summary->damaged)
		list_append(list, count_noun(summary->damaged, "damaged part"));
	return g_string_free(list, false);
}

static char *coverage_records(const struct summary *summary)
{
	GString *list = g_string_new(NULL);

	list_append_count(list, summary->delivered, "counted");
	list_append_count(list, summary->filtered, "filtered");
	list_append_count(list, summary->lost, "lost");
	if (!summary->unread)
		list_append_count(list, summary->untranslated, "untranslated");
	return g_string_free(list, false);
}

static char *coverage_failure(int wait_status)
{
	if (WIFEXITED(wait_status))
		return g_strdup_printf("failed with status %d", WEXITSTATUS(wait_status));
	return g_strdup_printf("killed by signal %d", WTERMSIG(wait_status));
}

struct document *coverage_document(const struct summary *summary)
{
	struct document *document = document_new();

	document_add_fact(document, "Traced", coverage_traced(summary));
	document_add_fact(document, "Records", coverage_records(summary));
	if (summary->freeze)
		document_add_fact(document, "Workload", g_strdup(freeze_words(summary)));
	if (summary->has_triggers)
		document_add_fact(document, "Aim", trigger_words(&summary->triggers));
	if (summary->walk_conflicts)
		document_add_fact(document, "Map",
				  g_strdup_printf("page-table walks disagree with it in %" PRIu64
						  " of %" PRIu64 " places",
						  summary->walk_conflicts, summary->walk_pairs));
	if (summary_outran_buffer(summary))
		document_add_fact(document, "Partial",
				  g_strdup("the command outran the buffer, so its end is missing"));
	else if (summary->early_end)
		document_add_fact(document, "Partial",
				  g_strdup(early_end_words(summary->early_end)));
	if (summary->has_command && summary->command.wait_status)
		document_add_fact(document, "Command",
				  coverage_failure(summary->command.wait_status));
	return document;
}
