// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/trigger.h"

#include <errno.h>
#include <stdlib.h>

#include "base/message.h"
#include "base/nearest.h"
#include "live/trigger_probe.h"
#include "live/workload_files.h"
#include "symbols/match.h"

#define MAX_FUNCTIONS 32

struct resolver {
	struct trigger *trigger;
	const char *symfs;
	GArray *files;
	bool needs_wrap; /* the probes of the last function cannot start a window at its entry */
};

/* A trace names a file by its real path, so the pattern must too. Returns that path, or NULL. */
static const char *pattern_make_real(const char **pattern)
{
	g_autofree char *file = pattern_file(*pattern), *whole = NULL;
	g_autofree char *real = file ? realpath(file, NULL) : NULL;

	if (!real)
		return NULL;
	whole = g_strconcat(real, *pattern + strlen(file), NULL);
	*pattern = intern(whole);
	return intern(real);
}

/* The workload comes first, then a file that the pattern names, then the kernel. */
static void resolver_search(struct resolver *resolver, struct entry_search *search)
{
	const char *symfs = resolver->symfs, *path;

	for (unsigned int i = 0; i < resolver->files->len; i++) {
		const struct workload_file *file =
			&g_array_index(resolver->files, struct workload_file, i);

		entries_of_file(search, file->route, file->path, symfs);
	}
	path = search->entries->len ? NULL : pattern_make_real(&search->pattern);
	if (path)
		entries_of_file(search, path, path, symfs);
	if (!search->entries->len && !path)
		entries_of_kernel(search);
}

static int resolver_add_entry(struct resolver *resolver, const struct function_entry *entry,
			      uint32_t role, const char *option)
{
	struct trigger *trigger = resolver->trigger;
	struct trigger_probe probe = { *entry, role, option };

	if (trigger_probe_plan(&probe, trigger->selection->slower_than_ns))
		return -1;
	resolver->needs_wrap |= !entry->route || probe.sites.late;
	trigger->roles |= role;
	for (unsigned int i = 0; i < trigger->probes->len; i++) {
		struct trigger_probe *same =
			&g_array_index(trigger->probes, struct trigger_probe, i);

		if (same->entry.sym == entry->sym && same->entry.route == entry->route &&
		    same->entry.local == entry->local) {
			same->roles |= role;
			return 0;
		}
	}
	g_array_append_val(trigger->probes, probe);
	return 0;
}

static int search_check(const struct entry_search *search, const char *option, bool has_workload)
{
	g_autofree char *nearest = NULL;

	if (search->entries->len > MAX_FUNCTIONS)
		return fail("%s: '%s' matches %u functions, and the limit for a live capture is %d",
			    option, search->pattern, search->entries->len, MAX_FUNCTIONS);
	if (search->entries->len)
		return 0;
	nearest = nearest_words(search->pattern, search->names);
	return fail("%s: %s no function '%s'%s; for one of %s, write PATH:FUNC", option,
		    has_workload ? "the workload and the kernel have" : "the kernel has",
		    search->pattern, nearest,
		    has_workload ? "a child process or a library that is loaded later"
				 : "a program");
}

static int resolver_add(struct resolver *resolver, const char *option, const char **pattern,
			uint32_t role)
{
	struct entry_search search;
	int status;

	resolver->needs_wrap = false;
	entry_search_init(&search, *pattern);
	resolver_search(resolver, &search);
	entry_search_warn(&search, option);
	status = search_check(&search, option, resolver->files->len);
	*pattern = search.pattern;
	for (unsigned int i = 0; !status && i < search.entries->len; i++) {
		const struct function_entry *entry =
			&g_array_index(search.entries, struct function_entry, i);

		if (entry->shadowed)
			note("warning: %s: the kernel has several functions %s, and only the first is probed",
			     option, entry->sym);
		status = resolver_add_entry(resolver, entry, role, option);
	}
	entry_search_release(&search);
	return status;
}

static int resolver_add_landmark(struct resolver *resolver, const char *option,
				 struct landmark *landmark, uint32_t role)
{
	if (landmark->kind == LANDMARK_MARK)
		note("%s %s: the kernel cannot see a mark as it is made, so it does not aim the hardware, and only cuts what is traced anyway; name a function, or trace the whole run with --freeze",
		     option, landmark->text);
	if (landmark->kind != LANDMARK_FUNCTION)
		return 0;
	return resolver_add(resolver, option, &landmark->text, role);
}

/* Of several selections, the outermost is the trigger, and the others only cut. */
static int resolver_run(struct resolver *resolver, struct selection *selection)
{
	bool *wrap = &resolver->trigger->needs_wrap;
	int status = 0;

	if (selection->inside && !selection->from.text && !selection->until.text &&
	    !selection->last) {
		/* The module cannot count instructions, and would miss most calls. */
		if (selection->by_cost && !selection->slower_than_ns)
			return 0;
		status = resolver_add(resolver, "--inside", &selection->inside, HTMTAP_PROBE_CALL);
		*wrap = selection->by_return = resolver->needs_wrap || selection->slower_than_ns;
		return status;
	}
	status = resolver_add_landmark(resolver, "--from", &selection->from, HTMTAP_PROBE_FROM);
	resolver->trigger->stops_by_time = resolver->needs_wrap && !selection->last;
	*wrap = resolver->needs_wrap;
	/* Only a function behind the mark is meant, and the module cannot tell which is. */
	if (status || (selection->from.text && selection->from.kind != LANDMARK_FUNCTION))
		return status;
	return resolver_add_landmark(resolver, "--until", &selection->until, HTMTAP_PROBE_UNTIL);
}

int trigger_resolve(struct trigger **result, const struct live_options *options,
		    struct selection *selection, const char *symfs)
{
	struct resolver resolver = { .symfs = symfs };
	struct trigger *trigger;
	int status;

	if (options->freeze || options->type != HTMTAP_CORE ||
	    (!selection->inside && !selection->from.text && !selection->until.text))
		return 0;
	resolver.trigger = trigger = g_new(struct trigger, 1);
	*trigger =
		(struct trigger){ .probes = g_array_new(false, false, sizeof(struct trigger_probe)),
				  .selection = selection };
	resolver.files = workload_files(options);
	status = resolver_run(&resolver, selection);
	g_array_unref(resolver.files);
	trigger->stops_by_time &= !(trigger->roles & HTMTAP_PROBE_UNTIL);
	selection->probed = trigger->roles;
	if (status || !trigger->roles)
		trigger_free(trigger);
	else
		*result = trigger;
	return status;
}

void trigger_free(struct trigger *trigger)
{
	if (trigger)
		g_array_unref(trigger->probes);
	g_free(trigger);
}

int trigger_place(const struct live_options *options, struct device *device, pid_t pid)
{
	const struct trigger *trigger = options->plan.trigger;
	struct htmtap_aim request = { options->command ? HTMTAP_AIM_CHILDREN : 0, pid,
				      trigger->selection->slower_than_ns, options->windows };
	struct device_error error;
	int status = 0;

	if (!(device->info.features & HTMTAP_FEATURE_TRIGGERS))
		return fail(
			"triggers need context marks, for which this kernel lacks the scheduler's tracepoints; cut a recording of the whole run instead");
	if (!device_try(device, HTMTAP_IOC_AIM, &request, &error))
		return error.number != ENXIO
			       ? device_error_report(&error)
			       : fail("no target runs a CPU of this partition, so no trigger can be traced; 'htmtap targets --probe -C CPU' finds one");
	for (unsigned int i = 0; !status && i < trigger->probes->len; i++)
		status = trigger_probe_place(
			&g_array_index(trigger->probes, struct trigger_probe, i), device);
	return status;
}

static const char *elsewhere_hint(const struct htmtap_triggers *triggers)
{
	return triggers->elsewhere
		       ? ", except on CPUs that are not traced; -C CPU keeps the workload on one"
		       : "";
}

void trigger_explain_wait(const struct trigger *trigger, const struct htmtap_triggers *triggers)
{
	const char *function = trigger->selection->inside;

	if (!(trigger->roles & HTMTAP_PROBE_CALL) || triggers->calls > triggers->running)
		return;
	if (triggers->calls)
		note("--inside: still waiting for a call of %s to return; Ctrl-C delivers it as far as the buffer has it",
		     function);
	else
		note("--inside: still waiting, as no call of %s has begun since the capture did%s",
		     function, elsewhere_hint(triggers));
}

static void trigger_explain_times(const struct trigger *trigger,
				  const struct htmtap_triggers *triggers)
{
	const char *function = trigger->selection->inside;
	unsigned long long timed = triggers->calls - triggers->untimed;

	if (!triggers->fired && timed)
		note("--slower-than: the slowest of %llu call%s of %s took %.3f ms", timed,
		     timed == 1 ? "" : "s", function, (double)triggers->slowest_ns / 1e6);
	if (triggers->untimed)
		note("warning: --slower-than: %llu of %llu calls of %s could not be timed, since no probe saw a return: an exception or longjmp() leaves a call without one, and so does the capture's end",
		     triggers->untimed, triggers->calls, function);
}

void trigger_explain(const struct trigger *trigger, const struct htmtap_triggers *triggers)
{
	const struct selection *selection = trigger->selection;
	uint32_t missing = trigger->roles & ~triggers->reached;
	const char *option = "--until", *function = selection->until.text;

	if (selection->slower_than_ns)
		trigger_explain_times(trigger, triggers);
	if (!missing || triggers->calls)
		return;
	if (missing != HTMTAP_PROBE_UNTIL) {
		option = missing & HTMTAP_PROBE_CALL ? "--inside" : "--from";
		function = missing & HTMTAP_PROBE_CALL ? selection->inside : selection->from.text;
	}
	note("%s: no call of %s came before the capture ended%s", option, function,
	     elsewhere_hint(triggers));
}
