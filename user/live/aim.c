// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/aim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "base/nearest.h"
#include "live/workload_files.h"
#include "symbols/entries.h"
#include "symbols/match.h"

struct aim_probe {
	struct function_entry entry;
	uint32_t roles;
	const char *option;
};

struct resolver {
	struct aim *aim;
	const char *symfs;
	GArray *files;
	bool in_kernel; /* the last function */
};

/* A trace names a file by its real path, so the pattern must too. Returns that path, or NULL. */
static const char *pattern_make_real(const char **pattern)
{
	g_autofree char *file = pattern_file(*pattern), *whole = NULL;
	g_autofree char *real = file ? realpath(file, NULL) : NULL;

	if (!real)
		return NULL;
	whole = g_strconcat(real, *pattern + strlen(file), NULL);
	*pattern = g_intern_string(whole);
	return g_intern_string(real);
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
	resolver->in_kernel = !search->entries->len && !path;
	if (resolver->in_kernel)
		entries_of_kernel(search);
}

static void aim_add(struct aim *aim, const struct function_entry *entry, uint32_t role,
		    const char *option)
{
	struct aim_probe probe = { *entry, role, option };

	aim->roles |= role;
	for (unsigned int i = 0; i < aim->probes->len; i++) {
		struct aim_probe *same = &g_array_index(aim->probes, struct aim_probe, i);

		if (same->entry.sym == entry->sym && same->entry.route == entry->route &&
		    same->entry.local == entry->local) {
			same->roles |= role;
			return;
		}
	}
	g_array_append_val(aim->probes, probe);
}

static int search_check(const struct entry_search *search, const char *option, bool has_workload)
{
	g_autofree char *nearest = NULL;

	if (search->entries->len > HTMTAP_MAX_PROBES / 2)
		return fail("%s: '%s' matches %u functions, and the limit for a live capture is %d",
			    option, search->pattern, search->entries->len, HTMTAP_MAX_PROBES / 2);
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
		aim_add(resolver->aim, entry, role, option);
	}
	entry_search_release(&search);
	return status;
}

static int resolver_add_landmark(struct resolver *resolver, const char *option,
				 struct landmark *landmark, uint32_t role)
{
	if (landmark->is_mark)
		note("%s %s: the kernel cannot see a mark as it is made, so it does not aim the hardware, and only cuts what is traced anyway; name a function, or trace the whole run with --freeze",
		     option, landmark->text);
	if (!landmark->text || landmark->is_mark)
		return 0;
	return resolver_add(resolver, option, &landmark->text, role);
}

/* Of several selections, the outermost aims, and the others only cut. */
static int resolver_run(struct resolver *resolver, struct selection *selection, bool *wrap)
{
	int status = 0;

	if (selection->inside && !selection->from.text && !selection->until.text &&
	    !selection->last) {
		/* The module cannot count instructions, and would miss most calls. */
		if (selection->by_cost && !selection->slower_than_ns)
			return 0;
		status = resolver_add(resolver, "--inside", &selection->inside, HTMTAP_PROBE_CALL);
		*wrap = selection->by_return = resolver->in_kernel || selection->slower_than_ns;
		return status;
	}
	status = resolver_add_landmark(resolver, "--from", &selection->from, HTMTAP_PROBE_FROM);
	resolver->aim->follows_kernel = resolver->in_kernel && !selection->last;
	*wrap |= resolver->in_kernel;
	/* Only a function behind the mark is meant, and the module cannot tell which is. */
	if (status || selection->from.is_mark)
		return status;
	return resolver_add_landmark(resolver, "--until", &selection->until, HTMTAP_PROBE_UNTIL);
}

int aim_resolve(struct live_options *options, struct selection *selection, const char *symfs)
{
	struct resolver resolver = { .symfs = symfs };
	struct aim *aim;
	int status;

	if (options->freeze || options->type != HTMTAP_CORE ||
	    (!selection->inside && !selection->from.text && !selection->until.text))
		return 0;
	resolver.aim = aim = g_new(struct aim, 1);
	*aim = (struct aim){ .probes = g_array_new(false, false, sizeof(struct aim_probe)),
			     .selection = selection };
	resolver.files = workload_files(options);
	status = resolver_run(&resolver, selection, &options->wrap);
	g_array_unref(resolver.files);
	aim->starts = !options->wrap && aim->roles & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM);
	aim->follows_kernel &= !(aim->roles & HTMTAP_PROBE_UNTIL);
	selection->probed = aim->roles;
	if (status || !aim->roles)
		aim_free(aim);
	else
		options->aim = aim;
	return status;
}

void aim_free(struct aim *aim)
{
	if (aim)
		g_array_unref(aim->probes);
	g_free(aim);
}

static const char *probe_failure(const struct aim_probe *probe, int number)
{
	if (number == EOPNOTSUPP)
		return probe->entry.route ? "this kernel has no uprobes (CONFIG_UPROBES)"
					  : "this kernel has no kretprobes (CONFIG_KRETPROBES)";
	if (number == EINVAL && !probe->entry.route)
		return "the kernel allows no probe there; name its caller";
	return g_strerror(number);
}

static int probe_place(const struct aim_probe *probe, struct device *device)
{
	const struct function_entry *entry = &probe->entry;
	struct htmtap_probe request = { probe->roles | (entry->loops ? HTMTAP_PROBE_LOOPS : 0), -1,
					entry->global, entry->local };
	struct device_error error = {};

	if (!entry->route)
		g_strlcpy(request.name, entry->sym, sizeof(request.name));
	else if ((request.fd = open(entry->route, O_RDONLY | O_CLOEXEC)) < 0)
		error.number = errno;
	if (!error.number)
		device_try(device, HTMTAP_IOC_PROBE, &request, &error);
	if (request.fd >= 0)
		close(request.fd);
	if (!error.number)
		return 0;
	return fail("%s: cannot probe %s in %s: %s", probe->option, entry->sym, entry->dso,
		    probe_failure(probe, error.number));
}

int aim_place(const struct live_options *options, struct device *device, pid_t pid)
{
	const struct aim *aim = options->aim;
	struct htmtap_aim request = { options->command ? HTMTAP_AIM_CHILDREN : 0, pid,
				      aim->selection->slower_than_ns, options->windows };
	struct device_error error;
	int status = 0;

	if (!(device->info.features & HTMTAP_FEATURE_TRIGGERS))
		return fail("the loaded htmtap.ko has no triggers; load this release's module");
	if (!device_try(device, HTMTAP_IOC_AIM, &request, &error))
		return error.number != ENXIO
			       ? device_error_report(&error)
			       : fail("no target runs a CPU of this partition, so no trigger can be traced; 'htmtap targets --probe -C CPU' finds one");
	for (unsigned int i = 0; !status && i < aim->probes->len; i++)
		status = probe_place(&g_array_index(aim->probes, struct aim_probe, i), device);
	return status;
}

void aim_explain(const struct aim *aim, const struct htmtap_triggers *triggers)
{
	const struct selection *selection = aim->selection;
	uint32_t missing = aim->roles & ~triggers->reached;
	const char *option = "--until", *function = selection->until.text;

	if (!missing)
		return;
	if (triggers->calls) {
		note("--slower-than: the slowest of %llu calls of %s took %.3f ms", triggers->calls,
		     selection->inside, (double)triggers->slowest_ns / 1e6);
		return;
	}
	if (missing != HTMTAP_PROBE_UNTIL) {
		option = missing & HTMTAP_PROBE_CALL ? "--inside" : "--from";
		function = missing & HTMTAP_PROBE_CALL ? selection->inside : selection->from.text;
	}
	note("%s: no call of %s came before the capture ended%s", option, function,
	     triggers->elsewhere
		     ? ", except on CPUs that are not traced; -C CPU keeps the workload on one"
		     : "");
}
