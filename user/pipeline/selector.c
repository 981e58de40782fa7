// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/selector.h"

#include "base/message.h"
#include "pipeline/interval.h"
#include "pipeline/watch.h"
#include "symbols/demangle.h"
#include "symbols/match.h"

struct selector {
	const struct selection *selection;
	struct interval *interval; /* or NULL */
	GPtrArray *watches;

	GMutex lock;	       /* for these sets of interned strings */
	GHashTable *functions; /* that ran */
	GHashTable *files;
	GHashTable *matched_functions; /* patterns */
	GHashTable *matched_files;
	GHashTable *hosts; /* by pattern: the set of functions in which it ran inlined */
};

struct selector_state {
	struct selector *selector;
	uint8_t landmarks[MAX_SITES];
	bool keep[HTMTAP_STEPS];
};

struct selector *selector_new(const struct selection *selection, struct symbols *symbols)
{
	struct selector *selector;

	if (!selection_needs(selection) && !selection_has_memory(selection) && !selection->marks &&
	    !selection->by_seq)
		return NULL;
	selector = g_new0(struct selector, 1);
	selector->selection = selection;
	if (selection->from.text || selection->until.text)
		selector->interval = interval_new(selection);
	selector->watches = g_ptr_array_new_with_free_func(watch_free);
	for (const char **var = selection->vars; var && *var; var++)
		g_ptr_array_add(selector->watches, watch_new(symbols, *var));
	selector->functions = g_hash_table_new(NULL, NULL);
	selector->files = g_hash_table_new(NULL, NULL);
	selector->matched_functions = g_hash_table_new(NULL, NULL);
	selector->matched_files = g_hash_table_new(NULL, NULL);
	selector->hosts =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	return selector;
}

void selector_free(struct selector *selector)
{
	if (!selector)
		return;
	g_ptr_array_unref(selector->watches);
	interval_free(selector->interval);
	g_hash_table_unref(selector->functions);
	g_hash_table_unref(selector->files);
	g_hash_table_unref(selector->matched_functions);
	g_hash_table_unref(selector->matched_files);
	g_hash_table_unref(selector->hosts);
	g_free(selector);
}

struct selector_state *selector_state_new(struct selector *selector)
{
	struct selector_state *state = g_new0(struct selector_state, 1);

	state->selector = selector;
	return state;
}

void selector_state_free(struct selector_state *state)
{
	g_free(state);
}

static void selector_add_host(struct selector *selector, const char *pattern, const char *sym)
{
	GHashTable *hosts = g_hash_table_lookup(selector->hosts, pattern);

	if (!hosts) {
		hosts = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(selector->hosts, (void *)pattern, hosts);
	}
	g_hash_table_add(hosts, (void *)demangle_bare(sym));
}

static bool selector_match_function(struct selector *selector, const char *pattern,
				    const struct code_names *names)
{
	if (!pattern)
		return false;
	if (function_matches(pattern, names)) {
		g_hash_table_add(selector->matched_functions, (void *)pattern);
		return true;
	}
	if (names->sym && inlined_matches(pattern, names))
		selector_add_host(selector, pattern, names->sym);
	return false;
}

static bool selector_match_file(struct selector *selector, const char *pattern, const char *dso)
{
	if (!dso_matches(pattern, dso))
		return false;
	g_hash_table_add(selector->matched_files, (void *)pattern);
	return true;
}

static bool selector_keeps_names(struct selector *selector, const struct code_names *names)
{
	const struct selection *selection = selector->selection;
	bool in_function = !selection->syms, in_file = !selection->dsos;

	for (const char **sym = selection->syms; sym && *sym; sym++)
		in_function |= selector_match_function(selector, *sym, names);
	for (const char **dso = selection->dsos; dso && *dso; dso++)
		in_file |= selector_match_file(selector, *dso, names->dso);
	return in_function && in_file;
}

static const char *landmark_function(const struct landmark *landmark)
{
	return landmark->is_mark ? NULL : landmark->text;
}

bool selector_site(struct selector_state *state, uint32_t number, const struct htmtap_site *site,
		   const struct code_names *names)
{
	struct selector *selector = state->selector;
	const struct selection *selection = selector->selection;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&selector->lock);

	if (names->sym)
		g_hash_table_add(selector->functions, (void *)demangle_bare(names->sym));
	if (names->dso)
		g_hash_table_add(selector->files, (void *)names->dso);
	selector_match_function(selector, selection->inside, names);
	selector_match_function(selector, selection->subject, names);
	state->landmarks[number] = 0;
	if (selector_match_function(selector, landmark_function(&selection->from), names))
		state->landmarks[number] |= LANDMARK_FROM;
	if (selector_match_function(selector, landmark_function(&selection->until), names))
		state->landmarks[number] |= LANDMARK_UNTIL;
	return selector_keeps_names(selector, names) &&
	       (!selection->marks || site->type == HTMTAP_MARK);
}

const bool *selector_run(struct selector_state *state, const struct batch *batch)
{
	const struct selector *selector = state->selector;
	const struct selection *selection = selector->selection;

	if (!selection->by_seq && !selection_has_memory(selection))
		return NULL;
	memset(state->keep, !selection->vars, batch->records.count);
	for (unsigned int i = 0; i < selector->watches->len; i++)
		watch_run(selector->watches->pdata[i], batch, state->keep);
	for (unsigned int i = 0; selection->by_seq && i < batch->records.count; i++)
		state->keep[i] &= htmtap_span_holds(&selection->seq, batch_seq(batch, i));
	if (selector->interval)
		interval_run(selector->interval, batch, state->landmarks, state->keep);
	return state->keep;
}

static void tell_no_match(const char *option, const char *pattern, const char *kind,
			  GHashTable *names)
{
	g_autofree char *words = no_match_words(pattern, kind, names, "this trace");

	note("%s: %s", option, words);
}

static void selector_tell_hosts(struct selector *selector, const char *option, const char *pattern)
{
	GHashTable *hosts = g_hash_table_lookup(selector->hosts, pattern);
	g_autofree char *words = NULL;

	if (!hosts)
		return;
	words = inlined_words(pattern, hosts,
			      g_hash_table_contains(selector->matched_functions, pattern));
	note("%s%s%s", option ?: "", option ? ": " : "", words);
}

/* False after a message that it did not run. */
static bool selector_check_function(struct selector *selector, const char *option,
				    const char *pattern)
{
	selector_tell_hosts(selector, option, pattern);
	if (!pattern || g_hash_table_contains(selector->matched_functions, pattern))
		return true;
	if (!g_hash_table_contains(selector->hosts, pattern))
		tell_no_match(option, pattern, "function", selector->functions);
	return false;
}

void selector_finish(struct selector *selector)
{
	const struct selection *selection = selector->selection;
	bool known;

	selector_tell_hosts(selector, NULL, selection->subject);
	for (const char **sym = selection->syms; sym && *sym; sym++)
		selector_check_function(selector, "--sym", *sym);
	for (const char **dso = selection->dsos; dso && *dso; dso++)
		if (!g_hash_table_contains(selector->matched_files, *dso))
			tell_no_match("--dso", *dso, "file", selector->files);
	for (unsigned int i = 0; i < selector->watches->len; i++)
		watch_finish(selector->watches->pdata[i]);
	/* Of a function that is probed, the module knows better whether it ran. */
	if (!(selection->probed & HTMTAP_PROBE_CALL))
		selector_check_function(selector, "--inside", selection->inside);
	if (selection->probed & HTMTAP_PROBE_UNTIL ||
	    (selection->probed & HTMTAP_PROBE_FROM && !selection->until.text))
		return;
	known = selector_check_function(selector, "--from", landmark_function(&selection->from));
	known &= selector_check_function(selector, "--until", landmark_function(&selection->until));
	if (selector->interval && known)
		interval_finish(selector->interval);
}
