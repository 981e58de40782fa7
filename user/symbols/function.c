// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/function.h"

#include "symbols/demangle.h"
#include "symbols/kernel.h"

#define UNMOVED_BITS 0xfff /* a file is loaded at a page's start */

/* Where the function begins, in terms that are the same in every process and in real mode */
static uint64_t function_start(const struct code_names *names, const struct htmtap_site *site)
{
	if (!(site->ip.known & HTMTAP_HAS_EA))
		return 0;
	if (site->mode == HTMTAP_MODE_KERNEL)
		return names->sym_start | KERNEL_LINEAR;
	if (names->has_dso_ip)
		return names->sym_start - names->dso_bias;
	/* A recording of version 1 has no dso_ip. */
	return names->sym_start & UNMOVED_BITS;
}

static uint32_t dso_hash(const char *dso)
{
	static _Thread_local const char *last;
	static _Thread_local uint32_t hash;

	if (!hash || dso != last)
		hash = g_str_hash((last = dso) ?: "");
	return hash;
}

void names_derive(struct code_names *names, const struct htmtap_site *site,
		  const struct code_names *alike)
{
	if (!names->sym)
		return;
	names->name = alike ? alike->name : demangle(names->sym);
	names->function = function_start(names, site) ^ (uint64_t)dso_hash(names->dso) << 32;
}
