// SPDX-License-Identifier: GPL-2.0-or-later
/* Names data addresses: their variable, member and page owner. */
#include "symbols/namer_state.h"
#include "symbols/type.h"

static G_GNUC_NO_INLINE void variable_find(struct name_sources *sources,
					   const struct site_scope *scope,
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

static inline void variable_name(struct name_sources *sources, const struct site_scope *scope,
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

/* The effective addresses of its last variable, which has @ea. Without a file that is all. */
static struct extent scope_last_extent(const struct site_scope *scope, uint64_t ea)
{
	struct extent linked = scope->last.variable.extent;
	uint64_t address = ea - scope->bias;

	if (!scope->object || !extent_holds(&linked, address))
		return (struct extent){ 0, scope->object ? 0 : UINT64_MAX };
	return (struct extent){ ea - MIN(address - linked.start, ea),
				ea + MIN(linked.end - address, ~ea) };
}

static void name_access(struct name_sources *sources, struct site_scope *scope,
			const struct htmtap_address *at, unsigned int size,
			struct data_names *names)
{
	if (scope->object)
		variable_name(sources, scope, &scope->last, at, at->ea - scope->bias, size, names);
	else if (scope->kernel && kernel_owns(scope->kernel, sources, at))
		variable_name(sources, scope, &scope->last, at, kernel_address(at), size, names);
	names->type = names->type ?: scope->addr_type;
	if (!scope->kernel && !scope->addr_type && !scope->last.variable.name)
		scope->nameless = scope_last_extent(scope, at->ea);
}

/* A variable of a program or library, which another's code or the kernel touches */
static void name_other_variable(struct namer *namer, struct run_table *table,
				struct site_scope *scope, const struct record *rec,
				struct data_names *names)
{
	const struct loaded *loaded = task_namer_data(&namer->by_task, rec->addr);

	if (!loaded->object)
		return;
	scope->other = scope->other ?: run_table_alloc(table, sizeof(*scope));
	if (scope->other->object != loaded->object)
		*scope->other = (struct site_scope){ .object = loaded->object };
	variable_name(namer->sources, scope->other, &scope->other->last, rec->addr,
		      rec->addr->ea - loaded->bias, rec->site->facts.size, names);
}

/* A bus record does not say which bytes were wanted, so it gets a variable but no member. */
static void name_bus_address(struct namer *namer, const struct htmtap_address *at,
			     struct data_names *names)
{
	struct name_sources *sources = namer->sources;
	struct site_scope scope = { .kernel = at->known & HTMTAP_HAS_LOGICAL
						      ? kernel_of(sources, at)
						      : NULL };
	struct data_names found = {};

	if (!scope.kernel)
		return;
	variable_name(sources, &scope, &namer->bus[scope.kernel - sources->kernels], at,
		      at->logical | KERNEL_LINEAR, 0, &found);
	names->sym = names->sym ?: found.sym;
	if (names->sym == found.sym && !names->sym_start)
		names->sym_start = found.sym_start;
}

static G_GNUC_NO_INLINE void name_listed(struct namer *namer, const struct batch *batch,
					 struct record_ref ref)
{
	struct record rec = batch_access(batch, ref);
	struct data_names *names = &batch->data[ref_data(ref)];
	struct site_scope *scope = record_site(&rec)->scope;

	if (!(rec.addr->known & HTMTAP_HAS_EA)) {
		if (rec.addr->known && rec.site->type == HTMTAP_BUS)
			name_bus_address(namer, rec.addr, names);
	} else if (scope) {
		name_access(namer->sources, scope, rec.addr, rec.site->facts.size, names);
		if (batch->task && namer->by_task.task && !(rec.addr->ea >> 60) && !names->sym)
			name_other_variable(namer, batch->table, scope, &rec, names);
	}
}

/* Most accesses are to stacks and heaps, where their sites have found nothing before. */
static void name_variables(struct namer *namer, const struct batch *shared,
			   const struct record_ref *list, unsigned int count)
{
	const bool has_mappings = shared->task && namer->by_task.task;
	const struct batch batch = *shared;

	for (const struct record_ref *ref = list; ref < list + count; ref++) {
		struct record rec = batch_access(&batch, *ref);
		const struct site_scope *scope = record_site(&rec)->scope;

		if (!scope || !extent_holds(&scope->nameless, rec.addr->ea) ||
		    (has_mappings && !task_namer_lacks_data(&namer->by_task, rec.addr)))
			name_listed(namer, shared, *ref);
	}
}

/* What its page gives an access */
static struct data_names page_names(struct namer *namer, const struct htmtap_address *at,
				    bool by_user)
{
	const struct known_page *page = namer_page(namer, at);
	const struct page_description *description = page ? pages_at(page, namer->epoch) : NULL;

	if (!description)
		return no_data_names;
	/* Such a page was freed after the access, and the kernel has taken it. */
	return (struct data_names){
		.owner = by_user && description->kernel_only ? NULL : description->owner,
		.node_plus_one = MAX(description->node, -1) + 1U,
	};
}

void namer_name_owner(struct namer *namer, const struct htmtap_address *at, bool by_user,
		      struct data_names *names)
{
	struct data_names found =
		namer->sources->needs & NEED_OWNER ? page_names(namer, at, by_user) : no_data_names;

	names->owner = found.owner;
	names->node_plus_one = found.node_plus_one;
}

#define BATCH_PAGES 128

void namer_name_owners(struct namer *namer, const struct batch *batch)
{
	const unsigned int shift = namer->sources->pages.shift, lp = namer->sources->pages_lp;
	const unsigned int end = batch->visits->data + batch_count_addresses(batch);
	const struct htmtap_address *addresses = batch->addresses;
	struct data_names *names = batch->data;
	struct {
		uint64_t frame_plus_one;
		const char *owner;
		uint64_t node_plus_one;
	} pages[BATCH_PAGES] = {}, *page;

	if (!(namer->sources->needs & NEED_OWNER) || !shift)
		return;
	for (unsigned int i = batch->visits->data; i < end; i++) {
		const struct htmtap_address *at = &addresses[i];
		uint64_t frame = at->logical >> shift;

		if (!(at->known & HTMTAP_HAS_LOGICAL) || at->lp != lp)
			continue;
		page = &pages[frame % BATCH_PAGES];
		if (htmtap_unlikely(page->frame_plus_one != frame + 1)) {
			struct data_names found = page_names(namer, at, batch->flags & RUN_USER);

			*page = (__typeof__(*page)){ frame + 1, found.owner, found.node_plus_one };
		}
		names[i].owner = page->owner;
		names[i].node_plus_one = page->node_plus_one;
	}
}

bool namer_has_variables(const struct namer *namer)
{
	const struct name_sources *sources = namer->sources;

	return sources->needs & NEED_DATA && (namer->has_scopes || sources->kernel_count);
}

void namer_name_variables(struct namer *namer, const struct batch *batch, struct record_ref *room)
{
	name_variables(namer, batch, room, batch_list(batch, WALK_WITH_DATA, room));
}
