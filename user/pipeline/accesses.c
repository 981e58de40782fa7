// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/accesses.h"

#include <string.h>

void accesses_translate(struct accesses *accesses, struct batch *batch)
{
	struct resolver *resolver = accesses->resolver;
	const struct htmtap_map map = resolver->stream->map;
	struct htmtap_address *at, *stop;
	bool all = true;

	if (!batch->addresses)
		return;
	at = batch->addresses + batch->visits->data;
	stop = at + batch_count_addresses(batch);
	if (accesses->by_bpf)
		for (; at < stop; at++)
			all &= !htmtap_untranslated(at);
	else
		for (; at < stop; at++)
			all &= htmtap_translate(&map, &resolver->recent, at);
	batch->untranslated = !all;
	if (!(batch->flags & RUN_FOREIGN))
		accesses->has_untranslated = !all;
}

/* NULL if no names of data are looked for */
static struct namer *accesses_namer(const struct accesses *accesses)
{
	const struct resolver *resolver = accesses->resolver;

	return resolver->stream->needs & NEED_DATA_NAMES ? resolver->namer : NULL;
}

static void accesses_add_data(struct accesses *accesses, struct batch *batch)
{
	unsigned int first = batch->visits->data, count = batch_count_addresses(batch);
	const char **syms = g_steal_pointer(&batch->syms);

	if (batch->data)
		return;
	batch->data = accesses->data;
	memset(batch->data + first, 0, count * sizeof(*batch->data));
	for (unsigned int i = first; syms && i < first + count; i++)
		batch->data[i].sym = syms[i];
}

void accesses_name(struct accesses *accesses, struct batch *batch)
{
	struct namer *namer = accesses_namer(accesses);

	if (!batch->addresses || !batch->selected || !(namer || batch->syms))
		return;
	accesses_add_data(accesses, batch);
	if (namer && namer_has_variables(namer))
		namer_name_variables(namer, batch, accesses->list);
	if (namer)
		namer_name_owners(namer, batch);
}

static bool accesses_describe(struct describer *describer, struct htmtap_address *at,
			      struct data_names *names)
{
	struct accesses *accesses = container_of(describer, struct accesses, describer);
	struct resolver *resolver = accesses->resolver;

	if (!accesses->by_bpf)
		htmtap_translate(&resolver->stream->map, &resolver->recent, at);
	if (resolver->namer)
		namer_name_owner(resolver->namer, at, accesses->by_user, names);
	accesses->has_untranslated |= htmtap_untranslated(at);
	return !htmtap_untranslated(at);
}

bool accesses_put_off(struct accesses *accesses, struct batch *batch)
{
	const struct resolver *resolver = accesses->resolver;
	struct namer *namer = accesses_namer(accesses);
	struct description_basis basis;

	/* Untranslated addresses are counted one by one, and after one there are mostly more. */
	if (resolver->stream->data_use != DATA_LINES || accesses->has_untranslated ||
	    batch->flags & (RUN_ODD_DATA | RUN_FOREIGN))
		return false;
	if (namer && namer_has_variables(namer)) {
		if (!accesses->by_bpf)
			accesses_translate(accesses, batch);
		accesses_add_data(accesses, batch);
		namer_name_variables(namer, batch, accesses->list);
	}
	basis = (struct description_basis){ resolver->map_generation,
					    namer ? namer_generation(namer) : 0, batch->window,
					    batch->epoch };
	accesses->changes += memcmp(&accesses->basis, &basis, sizeof(basis)) != 0;
	accesses->basis = basis;
	accesses->by_user = batch->flags & RUN_USER;
	accesses->describer = (struct describer){ accesses_describe,
						  2 * accesses->changes + accesses->by_user + 1 };
	batch->describer = &accesses->describer;
	return true;
}

void accesses_catch_up(struct accesses *accesses, struct batch *batch)
{
	batch->syms = NULL;
	if (g_steal_pointer(&batch->describer) && accesses->has_untranslated)
		accesses_translate(accesses, batch);
}
