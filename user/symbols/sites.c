// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/sites.h"

#include <string.h>

#include <htmtap/decode_branch.h>

#include "symbols/owners.h"
#include "symbols/type.h"

#define NEED_DATA (NEED_ADDR_SYM | NEED_ADDR_TYPE)

void sites_forget(struct sites *sites)
{
	if (sites->used)
		memset(sites->cache, 0, sizeof(sites->cache));
	memset(sites->bus, 0, sizeof(sites->bus));
	sites->used = false;
	sites->generation++;
}

/* A file that was not found has no path, but its owner still says what it was. */
static const char *page_path(const struct page *page)
{
	if (!page->path && page->owner && g_str_has_prefix(page->owner, OWNER_FILE_PREFIX))
		return g_intern_string(page->owner + strlen(OWNER_FILE_PREFIX));
	return page->path;
}

void sites_page(struct sites *sites, const struct page *page)
{
	unsigned int shift = __builtin_ctz(page->size);
	struct known_page *known, now = {
		.frame = page->logical >> shift,
		.owner = page->owner,
		.node = page->node,
		.path = page_path(page),
		.file_offset = page->file_offset,
	};

	if (shift != sites->pages.shift) {
		pages_reset(&sites->pages, shift);
		sites_forget(sites);
	}
	if (page->path)
		now.program = programs_find(sites->programs, page->path, page->build_id);
	known = pages_add(&sites->pages, page->logical);
	now.ran = known->ran && !known->disputed && known->program == now.program &&
		  known->path == now.path && known->file_offset == now.file_offset;
	if (known->ran && !now.ran)
		sites_forget(sites);
	*known = now;
}

static inline bool sites_has_page(const struct sites *sites, const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_LOGICAL && at->lp == sites->pages_lp && sites->pages.shift;
}

/* An address that a map leaves untranslated may be anybody's. */
static inline bool realm_owns(const struct realm *realm, const struct sites *sites,
			      const struct htmtap_address *at)
{
	if (at->known & HTMTAP_HAS_LOGICAL)
		return at->lp == realm->lp;
	return !sites->mapped || !(at->known & HTMTAP_HAS_PHYS);
}

static const struct realm *sites_realm(const struct sites *sites, const struct htmtap_address *at)
{
	for (unsigned int i = 0; i < sites->realm_count; i++)
		if (realm_owns(&sites->realms[i], sites, at))
			return &sites->realms[i];
	return NULL;
}

/* With translation off, an effective address is the logical one. */
static inline uint64_t kernel_address(const struct htmtap_address *at)
{
	bool real = at->known & HTMTAP_HAS_LOGICAL && at->logical == at->ea;

	return real ? at->ea | KERNEL_LINEAR : at->ea;
}

static void site_fill_kernel(struct site *site, struct sites *sites,
			     const struct htmtap_record *rec)
{
	uint64_t address = kernel_address(&rec->ip);

	site->realm = sites_realm(sites, &rec->ip);
	if (!site->realm)
		return;
	/* The kernel runs no user code, so without a map too a low address is a real one. */
	if (!sites->mapped && rec->type == HTMTAP_INSN && !(address >> 60))
		address |= KERNEL_LINEAR;
	site->place = kernel_place(site->realm->kernel, address, rec);
}

/* False if the page's file does not have @rec's instruction. */
static bool site_fill_user(struct site *site, struct sites *sites, const struct known_page *page,
			   const struct htmtap_record *rec)
{
	struct object *object =
		page->program ? programs_open(sites->programs, page->program) : NULL;
	uint64_t in_page = rec->ip.logical & ((1ULL << sites->pages.shift) - 1), address;

	if (object) {
		if (!object_locate(object, page->file_offset + in_page, record_insn(rec), &address))
			return false;
		site->place = object_place(object, address, rec);
		site->object = object;
		site->bias = rec->ip.ea - address;
	}
	site->place.dso = page->path;
	return true;
}

static inline uint64_t site_context(const struct htmtap_record *rec)
{
	return (uint64_t)rec->ip.lp << 32 | rec->ip.known << 16 | rec->mode << 8 | rec->type;
}

static G_GNUC_NO_INLINE void site_fill(struct site *site, struct sites *sites,
				       const struct htmtap_record *rec)
{
	struct known_page *page;

	*site = (struct site){ rec->ip.ea, rec->ip.logical, rec->insn, site_context(rec) };
	sites->used = true;
	if (rec->mode == HTMTAP_MODE_HYPERVISOR)
		return;
	if (rec->mode != HTMTAP_MODE_USER) {
		site_fill_kernel(site, sites, rec);
		return;
	}
	if (!sites_has_page(sites, &rec->ip))
		return;
	page = pages_add(&sites->pages, rec->ip.logical);
	page->ran = true;
	if (page->disputed || site_fill_user(site, sites, page, rec))
		return;
	/*
	 * What else matches in this page may do so by chance. A branch proves nothing: the core
	 * does not trace all its bits.
	 */
	if (!htmtap_may_branch(rec->insn)) {
		page->disputed = true;
		sites_forget(sites);
	}
}

/* Members that are unknown are compared as well: that is quicker, and at worst costs a miss. */
static inline struct site *sites_find(struct sites *sites, const struct htmtap_record *rec)
{
	const struct htmtap_address *ip = &rec->ip;
	/* Neighbouring instructions get neighbouring slots, which the CPU prefetches. */
	struct site *site = &sites->cache[ip->ea / 4 % SITES];

	if (htmtap_unlikely(site->ea != ip->ea || site->logical != ip->logical ||
			    site->insn != rec->insn || site->context != site_context(rec)))
		site_fill(site, sites, rec);
	return site;
}

static inline void place_name(const struct place *place, struct names *names)
{
	if (!names->sym) {
		names->sym = place->sym;
		names->symoff = place->symoff;
	}
	if (!names->dso)
		names->dso = place->dso;
	if (!names->srcline)
		names->srcline = place->srcline;
}

static G_GNUC_NO_INLINE void datum_fill(struct datum *datum, const struct realm *realm,
					struct object *object, uint64_t address)
{
	datum->variable =
		realm ? kernel_variable(realm->kernel, address) : object_variable(object, address);
	datum->address = ~address;
	datum->type = NULL;
}

/* Of @realm's kernel, or else of @object. */
static inline void datum_name(struct datum *datum, const struct realm *realm, struct object *object,
			      uint64_t address, unsigned int size, struct names *names)
{
	const struct variable *variable = &datum->variable;

	if (htmtap_unlikely(!extent_holds(&variable->extent, address)))
		datum_fill(datum, realm, object, address);
	if (variable->type && address != datum->address) {
		datum->address = address;
		datum->type = type_member(variable->type, address - variable->extent.start, size);
	}
	names->addr_sym = names->addr_sym ?: variable->name;
	names->addr_type = names->addr_type ?: datum->type;
}

static inline void site_name_data(struct site *site, const struct sites *sites,
				  const struct htmtap_record *rec, struct names *names)
{
	const struct htmtap_address *at = &rec->addr;

	if (site->object)
		datum_name(&site->datum, NULL, site->object, at->ea - site->bias, rec->facts.size,
			   names);
	else if (site->realm && realm_owns(site->realm, sites, at))
		datum_name(&site->datum, site->realm, NULL, kernel_address(at), rec->facts.size,
			   names);
	names->addr_type = names->addr_type ?: site->place.addr_type;
}

static void sites_name_bus(struct sites *sites, const struct htmtap_address *at,
			   struct names *names)
{
	const struct realm *realm = at->known & HTMTAP_HAS_LOGICAL ? sites_realm(sites, at) : NULL;

	/* How much of the line was wanted is not known, so neither is a member. */
	if (realm && !names->addr_sym) {
		struct names found = {};

		datum_name(&sites->bus[realm - sites->realms], realm, NULL,
			   at->logical | KERNEL_LINEAR, 0, &found);
		names->addr_sym = found.addr_sym;
	}
}

static inline void page_name(const struct known_page *page, struct names *names)
{
	names->addr_owner = names->addr_owner ?: page->owner;
	if (!names->has_node && page->node >= 0) {
		names->has_node = true;
		names->addr_node = page->node;
	}
}

static inline void sites_name_data(struct sites *sites, struct site *site,
				   const struct htmtap_record *rec, struct names *names)
{
	if (sites->needs & NEED_DATA) {
		if (site && rec->addr.known & HTMTAP_HAS_EA)
			site_name_data(site, sites, rec, names);
		else if (rec->type == HTMTAP_BUS)
			sites_name_bus(sites, &rec->addr, names);
	}
	if (sites->needs & NEED_OWNER && sites_has_page(sites, &rec->addr))
		page_name(pages_find(&sites->pages, rec->addr.logical), names);
}

void sites_name(struct sites *sites, const struct htmtap_record *records, struct names *names,
		unsigned int count)
{
	uint32_t has_site = sites->needs & NEED_SYMBOLS ? HTMTAP_HAS_EA : 0;

	for (const struct htmtap_record *rec = records; rec < records + count; rec++, names++) {
		struct site *site = NULL;

		if (rec->ip.known & has_site && !names->in_no_file) {
			site = sites_find(sites, rec);
			place_name(&site->place, names);
		}
		if (rec->addr.known)
			sites_name_data(sites, site, rec, names);
	}
}

struct reach sites_reach(struct sites *sites, const struct htmtap_record *rec)
{
	const struct htmtap_address *at = &rec->addr;
	const struct site *site;
	struct extent same;

	if (!(rec->ip.known & at->known & HTMTAP_HAS_EA))
		return (struct reach){ 0, UINT64_MAX };
	site = sites_find(sites, rec);
	same = site->datum.variable.extent;
	if (!site->object && !(site->realm && realm_owns(site->realm, sites, at)))
		return (struct reach){ 0, UINT64_MAX };
	/* To the kernel, what a low address means depends on whether translation is on. */
	if (site->realm && (at->ea < KERNEL_LINEAR || same.start < KERNEL_LINEAR))
		return (struct reach){};
	if (site->datum.variable.type)
		return (struct reach){ at->ea, 1 };
	return (struct reach){ same.start + site->bias, same.end - same.start };
}
