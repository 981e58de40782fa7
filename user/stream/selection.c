// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/selection.h"

#include <inttypes.h>

#include "stream/field.h"

bool selection_has_memory(const struct selection *selection)
{
	return selection->from.text || selection->until.text || selection->inside ||
	       selection->vars || selection->at.text;
}

bool selection_is_set(const struct selection *selection)
{
	return selection->filter.tests || task_selection_is_set(&selection->tasks) ||
	       selection->syms || selection->dsos || selection->marks || selection->by_seq ||
	       selection->last || selection_has_memory(selection);
}

bool selection_is_by_task(const struct selection *selection)
{
	struct selection rest = *selection;

	rest.tasks = (struct task_selection){};
	return !selection_is_set(&rest) && !selection->limit;
}

struct htmtap_filter selection_source_filter(const struct selection *selection, bool needs_all)
{
	struct htmtap_filter filter = selection->filter;

	if (needs_all)
		filter.tests &= HTMTAP_TEST_LP;
	if (selection->observed)
		filter.tests = 0;
	return filter;
}

unsigned int selection_needs(const struct selection *selection)
{
	unsigned int needs = 0;

	if (selection->syms || selection->inside || selection->subject ||
	    landmark_function(&selection->from) || landmark_function(&selection->until))
		needs |= NEED_SYM | NEED_INLINED;
	if (selection->dsos)
		needs |= NEED_SYM;
	if (selection->inside)
		needs |= NEED_FRAMES;
	if (selection->by_marks)
		needs |= NEED_TIME;
	for (const char **var = selection->vars; var && *var; var++)
		needs |= NEED_SYM | NEED_ADDR_SYM | (strpbrk(*var, ".[") ? NEED_ADDR_TYPE : 0);
	return needs;
}

static void add_text(GString *words, const char *option, const char *text)
{
	if (text)
		g_string_append_printf(words, " %s %s", option, text);
}

static void add_list(GString *words, const char *option, const char **list)
{
	for (; list && *list; list++)
		add_text(words, option, *list);
}

static void add_set(GString *words, const char *option, uint32_t set, const char *const *names)
{
	for (int i = 0; set; i++, set >>= 1)
		if (set & 1)
			add_text(words, option, names[i]);
}

static void add_number(GString *words, const char *option, uint64_t number, bool given)
{
	if (given)
		g_string_append_printf(words, " %s %" PRIu64, option, number);
}

static void add_span(GString *words, const char *option, const struct htmtap_span *span, bool given)
{
	if (given)
		g_string_append_printf(words, " %s 0x%llx-0x%llx", option, span->first, span->last);
}

static void add_filter(GString *words, const struct htmtap_filter *filter)
{
	if (filter->tests & HTMTAP_TEST_LP)
		g_string_printf(words, "--lp %u", filter->lp);
	add_set(words, "--op", filter->ops, op_names);
	add_set(words, "--mode", filter->modes, mode_names);
	add_span(words, "--ip", &filter->ip, filter->tests & HTMTAP_TEST_IP);
	add_span(words, "--addr", &filter->addr, filter->tests & HTMTAP_TEST_ADDR);
	add_span(words, "--logical", &filter->logical, filter->tests & HTMTAP_TEST_LOGICAL);
}

const char *selection_words(const struct selection *selection)
{
	g_autoptr(GString) words = g_string_new("--all-partitions");
	const struct task_selection *tasks = &selection->tasks;

	add_filter(words, &selection->filter);
	add_list(words, "--label", selection->labels);
	add_number(words, "--pid", tasks->pid, tasks->by_pid);
	add_number(words, "--tid", tasks->tid, tasks->by_tid);
	add_text(words, "--comm", tasks->comm);
	add_list(words, "--sym", selection->syms);
	add_list(words, "--dso", selection->dsos);
	add_list(words, "--var", selection->vars);
	if (selection->marks)
		g_string_append(words, " --marks");
	if (selection->by_seq)
		g_string_append_printf(words, " --seq %llu-%llu", selection->seq.first,
				       selection->seq.last);
	add_text(words, "--from", selection->from.text);
	add_text(words, "--until", selection->until.text);
	add_text(words, "--at", selection->at.text);
	add_number(words, "--context", selection->context, selection->context);
	add_text(words, "--inside", selection->inside);
	add_number(words, "--longer-than", selection->longer_than, selection->by_cost);
	if (selection->slower_than_ns)
		g_string_append_printf(words, " --slower-than %" PRIu64 "ns",
				       selection->slower_than_ns);
	add_number(words, "--last", selection->last, selection->last);
	return intern(words->str);
}

bool filters_keep_code(const char *filters)
{
	return filters &&
	       !g_regex_match_simple("--(?!all-partitions|(lp|mode|pid|tid|comm|seq|last) )",
				     filters, G_REGEX_RAW, 0);
}
