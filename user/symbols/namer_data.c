// SPDX-License-Identifier: GPL-2.0-or-later
/* Names data addresses: their variable, member and page owner. */
#include "symbols/namer_state.h"
#include "symbols/type.h"

#define NEED_DATA (NEED_ADDR_SYM | NEED_ADDR_TYPE)

static G_GNUC_NO_INLINE void variable_find(struct name_sources *sources, const struct scope *scope,
					   struct last_variable *last, uint64_t address,
					   unsigned int size)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);
	const struct variable *variable = &last->variable;

	if (!extent_holds(&variable->extent, address))
		last->variable = scope->kernel ? kernel_variable(scope->kernel->kernel, address)
					       : object_variable(scope->object, address);
	last->address = address;
	last->member = variable->type
			       ? type_member(variable->type, address - variable->extent.start, size)
			       : NULL;
}

static inline void variable_name(struct name_sources *sources, const struct scope *scope,
				 struct last_variable *last, const struct htmtap_address *at,
				 uint64_t address, unsigned int size, struct data_names *names)
{
	if (!extent_holds(&last->variable.extent, address) ||
	    (last->variable.type && address != last->address))
		variable_find(sources, scope, last, address, size);
	names->sym = names->sym ?: last->variable.name;
	names->type = names->type ?: last->member;
	if (names->sym && names->sym == last->variable.name && !names->sym_start)
		names->sym_start = address_in_variable(at) - (address - last->variable.start);
}

static void name_access(struct name_sources *sources, struct scope *scope,
			const struct htmtap_address *at, unsigned int size,
			struct data_names *names)
{
	if (scope->object)
		variable_name(sources, scope, &scope->last, at, at->ea - scope->bias, size, names);
	else if (scope->kernel && kernel_owns(scope->kernel, sources, at))
		variable_name(sources, scope, &scope->last, at, kernel_address(at), size, names);
	names->type = names->type ?: scope->addr_type;
}

/* A variable of a program or library, which another's code or the kernel touches */
static void name_other_variable(struct namer *namer, const struct batch *batch, unsigned int index)
{
	const struct htmtap_address *at = batch_addr(batch, index);
	const struct loaded *loaded = task_namer_data(&namer->by_task, at);
	const struct htmtap_step *step = batch_step(batch, index);
	struct scope *other = &namer->others[step->site];

	if (!loaded->object)
		return;
	if (other->object != loaded->object)
		*other = (struct scope){ .object = loaded->object };
	variable_name(namer->sources, other, &other->last, at, at->ea - loaded->bias,
		      batch_site(batch, index)->facts.size, &batch->data[step->data]);
}

/* How much of the line was wanted is not known, so neither is a member. */
static void name_bus_address(struct namer *namer, const struct htmtap_address *at,
			     struct data_names *names)
{
	struct name_sources *sources = namer->sources;
	struct scope scope = { at->known & HTMTAP_HAS_LOGICAL ? kernel_of(sources, at) : NULL };
	struct data_names found = {};

	if (!scope.kernel)
		return;
	variable_name(sources, &scope, &namer->bus[scope.kernel - sources->kernels], at,
		      at->logical | KERNEL_LINEAR, 0, &found);
	names->sym = names->sym ?: found.sym;
	if (names->sym == found.sym && !names->sym_start)
		names->sym_start = found.sym_start;
}

static void name_variables(struct namer *namer, const struct batch *batch)
{
	bool has_mappings = batch->task && namer->by_task.task;

	for (unsigned int i = 0; i < batch->records.count; i++) {
		const struct htmtap_step *step = batch_step(batch, i);
		const struct htmtap_address *at = batch_addr(batch, i);

		if (at->known & HTMTAP_HAS_EA)
			name_access(namer->sources, &namer->scopes[step->site], at,
				    batch_site(batch, i)->facts.size, &batch->data[step->data]);
		else if (at->known && batch_site(batch, i)->type == HTMTAP_BUS)
			name_bus_address(namer, at, &batch->data[step->data]);
		if (has_mappings && at->known & HTMTAP_HAS_EA && !(at->ea >> 60) &&
		    !batch->data[step->data].sym)
			name_other_variable(namer, batch, i);
	}
}

static void name_owners(struct namer *namer, const struct batch *batch)
{
	for (unsigned int i = 0; i < batch->records.count; i++) {
		unsigned int data = batch_step(batch, i)->data;
		const struct known_page *page =
			data ? namer_page(namer, batch_addr(batch, i)) : NULL;
		const struct page_description *description =
			page ? pages_at(page, namer->epoch) : NULL;

		if (!description)
			continue;
		/* The page was freed after the access, and the kernel has taken it. */
		if (!description->kernel_only || batch_site(batch, i)->mode != HTMTAP_MODE_USER)
			batch->data[data].owner = description->owner;
		batch->data[data].node_plus_one = MAX(description->node, -1) + 1LL;
	}
}

void namer_name_data(struct namer *namer, const struct batch *batch)
{
	const struct name_sources *sources = namer->sources;

	if (sources->needs & NEED_DATA && (namer->has_scopes || sources->kernel_count))
		name_variables(namer, batch);
	if (sources->needs & NEED_OWNER && sources->pages.shift)
		name_owners(namer, batch);
}
