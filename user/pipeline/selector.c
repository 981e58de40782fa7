// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/selector.h"

#include "base/message.h"
#include "symbols/demangle.h"
#include "symbols/match.h"

struct selector {
	const struct selection *selection;

	GMutex lock;	       /* for these sets of interned strings */
	GHashTable *functions; /* that ran */
	GHashTable *files;
	GHashTable *matched_functions; /* patterns */
	GHashTable *matched_files;
	GHashTable *hosts; /* by pattern: the set of functions in which it ran inlined */
};

struct selector *selector_new(const struct selection *selection)
{
	struct selector *selector;

	if (!selection_needs(selection))
		return NULL;
	selector = g_new0(struct selector, 1);
	selector->selection = selection;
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
	g_hash_table_unref(selector->functions);
	g_hash_table_unref(selector->files);
	g_hash_table_unref(selector->matched_functions);
	g_hash_table_unref(selector->matched_files);
	g_hash_table_unref(selector->hosts);
	g_free(selector);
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

unsigned int selector_match(struct selector *selector, const struct code_names *names)
{
	const struct selection *selection = selector->selection;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&selector->lock);
	unsigned int matches = MATCH_KNOWN;

	if (names->sym)
		g_hash_table_add(selector->functions, (void *)demangle_bare(names->sym));
	if (names->dso)
		g_hash_table_add(selector->files, (void *)names->dso);
	selector_match_function(selector, selection->subject, names);
	if (selector_match_function(selector, selection->inside, names))
		matches |= MATCH_INSIDE;
	if (selector_match_function(selector, landmark_function(&selection->from), names))
		matches |= MATCH_FROM;
	if (selector_match_function(selector, landmark_function(&selection->until), names))
		matches |= MATCH_UNTIL;
	return matches | (selector_keeps_names(selector, names) ? MATCH_KEPT : 0);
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

static bool selector_lacks(const struct selector *selector, const char *pattern)
{
	return pattern && !g_hash_table_contains(selector->matched_functions, pattern);
}

/* True after a message that it did not run. */
static bool selector_tell_function(struct selector *selector, const char *option,
				   const char *pattern)
{
	selector_tell_hosts(selector, option, pattern);
	if (!selector_lacks(selector, pattern))
		return false;
	if (!g_hash_table_contains(selector->hosts, pattern))
		tell_no_match(option, pattern, "function", selector->functions);
	return true;
}

static bool selector_tell_file(struct selector *selector, const char *pattern)
{
	if (g_hash_table_contains(selector->matched_files, pattern))
		return false;
	tell_no_match("--dso", pattern, "file", selector->files);
	return true;
}

static bool landmarks_are_probed(const struct selection *selection)
{
	return selection->probed & HTMTAP_PROBE_UNTIL ||
	       (selection->probed & HTMTAP_PROBE_FROM && !selection->until.text);
}

bool selector_tell(struct selector *selector)
{
	const struct selection *selection = selector->selection;
	bool no_sym = selection->syms && *selection->syms,
	     no_dso = selection->dsos && *selection->dsos;
	bool lacks = false;

	selector_tell_hosts(selector, NULL, selection->subject);
	for (const char **sym = selection->syms; sym && *sym; sym++)
		no_sym &= selector_tell_function(selector, "--sym", *sym);
	for (const char **dso = selection->dsos; dso && *dso; dso++)
		no_dso &= selector_tell_file(selector, *dso);
	/* Of a function that is probed, the module knows better whether it ran. */
	if (!(selection->probed & HTMTAP_PROBE_CALL))
		lacks |= selector_tell_function(selector, "--inside", selection->inside);
	if (!landmarks_are_probed(selection)) {
		lacks |= selector_tell_function(selector, "--from",
						landmark_function(&selection->from));
		selector_tell_function(selector, "--until", landmark_function(&selection->until));
	}
	return no_sym || no_dso || lacks;
}

bool selector_settles_landmarks(const struct selector *selector)
{
	const struct selection *selection = selector->selection;

	return landmarks_are_probed(selection) ||
	       selector_lacks(selector, landmark_function(&selection->from)) ||
	       selector_lacks(selector, landmark_function(&selection->until));
}
