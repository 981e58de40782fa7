// SPDX-License-Identifier: GPL-2.0-or-later
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "hooks.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void search_visit(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *hook_tracepoint(const struct htmtap_hook *hook)
{
	struct search search = { hook->tracepoint };

	for_each_kernel_tracepoint(search_visit, &search);
	return search.found;
}

bool htmtap_hooks_exist(const struct htmtap_hook *hooks)
{
	while (hooks->function && hook_tracepoint(hooks))
		hooks++;
	return !hooks->function;
}

/* Those before @end, or all if that is NULL */
static void hooks_detach(const struct htmtap_hook *hook, const struct htmtap_hook *end, void *data)
{
	for (; hook != end && hook->function; hook++)
		tracepoint_probe_unregister(hook_tracepoint(hook), hook->function, data);
	tracepoint_synchronize_unregister();
}

int htmtap_hooks_attach(const struct htmtap_hook *hooks, void *data)
{
	for (const struct htmtap_hook *hook = hooks; hook->function; hook++) {
		struct tracepoint *tracepoint = hook_tracepoint(hook);
		int err = tracepoint ? tracepoint_probe_register(tracepoint, hook->function, data)
				     : -EOPNOTSUPP;

		if (err) {
			hooks_detach(hooks, hook, data);
			return err;
		}
	}
	return 0;
}

void htmtap_hooks_detach(const struct htmtap_hook *hooks, void *data)
{
	hooks_detach(hooks, NULL, data);
}
