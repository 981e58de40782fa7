/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_HOOKS_H
#define HTMTAP_HOOKS_H

#include <linux/types.h>

/* A function for one of the kernel's tracepoints. An array of these ends with an empty one. */
struct htmtap_hook {
	const char *tracepoint;
	void *function;
};

bool htmtap_hooks_exist(const struct htmtap_hook *hooks);
/* Attaches all or none. @data is each function's first argument. */
int htmtap_hooks_attach(const struct htmtap_hook *hooks, void *data);
/* Returns once none of them runs. */
void htmtap_hooks_detach(const struct htmtap_hook *hooks, void *data);

#endif
