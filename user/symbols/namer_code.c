// SPDX-License-Identifier: GPL-2.0-or-later
/* Names a site: its function, file and source line. */
#include <htmtap/branch.h>

#include "base/message.h"
#include "symbols/namer_state.h"
#include "symbols/source_place.h"

static struct code_page *namer_code_page(struct namer *namer, const struct known_page *page)
{
	struct code_page *code = namer->last_code_page;

	if (code && code->page == page)
		return code;
	code = g_hash_table_lookup(namer->code_pages, page);
	if (!code) {
		code = g_new(struct code_page, 1);
		*code = (struct code_page){ page, page_now(namer, page) };
		g_hash_table_insert(namer->code_pages, (void *)page, code);
	}
	return namer->last_code_page = code;
}

/* NULL unless the pages of its partition are known */
static struct code_page *site_code_page(struct namer *namer, const struct htmtap_site *site)
{
	const struct known_page *page = namer_page(namer, &site->ip);

	return page ? namer_code_page(namer, page) : NULL;
}

/* Never 0, which is the basis of a site that no page has a part in */
static uint64_t code_page_basis(const struct code_page *code)
{
	return code->disputed ? BASIS_PRIVATE : code->description.since + 1;
}

bool namer_adopts(struct namer *namer, const struct site *site)
{
	const struct code_page *code = site_code_page(namer, &site->traced);

	return code && site->basis == code_page_basis(code);
}

static void find_kernel_code(struct name_sources *sources, const struct htmtap_site *site,
			     struct site_scope *scope, struct place *place)
{
	uint64_t address = kernel_address(&site->ip);
	struct htmtap_record rec;

	scope->kernel = kernel_of(sources, &site->ip);
	if (!scope->kernel)
		return;
	rec = htmtap_site_record(site);
	/* The kernel runs no user code, so without a map too a low address is a real one. */
	if (!sources->mapped && rec.type == HTMTAP_INSN && !(address >> 60))
		address |= KERNEL_LINEAR;
	g_mutex_lock(&sources->lock);
	*place = kernel_place(scope->kernel->kernel, address, &rec);
	if (record_has_near_target(&rec))
		place->target_sym =
			kernel_function(scope->kernel->kernel, rec.target | (address ^ rec.ip.ea));
	g_mutex_unlock(&sources->lock);
}

/* False if the page's file does not have the instruction of @site. */
static bool find_file_code(struct name_sources *sources, const struct page_description *page,
			   const struct htmtap_site *site, struct site_scope *scope,
			   struct place *place)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);
	struct object *object = programs_open(sources->programs, page->program);
	uint64_t in_page = site->ip.logical & ((1ULL << sources->pages.shift) - 1), address;
	struct htmtap_record rec;

	if (!object)
		return true;
	rec = htmtap_site_record(site);
	if (!object_locate(object, page->file_offset + in_page, record_insn(&rec), &address))
		return false;
	*place = object_site_place(object, address, &rec);
	scope->object = object;
	scope->bias = rec.ip.ea - address;
	return true;
}

/* False if the page has just become disputed. */
static bool find_user_code(struct namer *namer, struct site *own, struct site_scope *scope,
			   struct place *place)
{
	const struct htmtap_site *site = &own->traced;
	struct code_page *code = site_code_page(namer, site);

	if (!code)
		return true;
	own->basis = code_page_basis(code);
	/*
	 * If the instruction is not the file's, distrust the whole page: other matches in it may be
	 * chance. A branch is no such evidence, since the core does not trace all of its bits.
	 */
	if (!code->disputed && code->description.program && !code->lacks_file &&
	    !find_file_code(namer->sources, &code->description, site, scope, place)) {
		code->disputed = !htmtap_may_branch(site->insn);
		return !code->disputed;
	}
	/* Live, a process may yet lead to the file. */
	code->lacks_file = !scope->object && !namer->by_task.window;
	if (!code->disputed)
		place->dso = code->description.path;
	if (!scope->object && namer->by_task.window) {
		struct htmtap_record rec = htmtap_site_record(site);
		struct loaded loaded = task_namer_code(&namer->by_task, &rec, place);

		scope->object = loaded.object;
		scope->bias = loaded.bias;
	}
	return true;
}

static void place_name(const struct place *place, uint64_t ip, struct code_names *names)
{
	if (place->sym && names->sym != place->sym && !sym_if_true(names->sym)) {
		names->sym = place->sym;
		names->aliases = NULL;
		names_set_symoff(names, ip, place->symoff);
	}
	if (names->sym == place->sym)
		names->aliases = names->aliases ?: place->aliases;
	names->dso = names->dso ?: place->dso;
	names->srcline = names->srcline ?: place->srcline;
	if (names->srcline == place->srcline && !names->srcfile) {
		names->srcfile = place->srcfile;
		names->srcsum = place->srcsum;
		names->inlined = names->inlined ?: place->inlined;
	}
	names->target_sym = names->target_sym ?: place->target_sym;
	if (place->has_dso_ip && !names->has_dso_ip)
		names_set_dso_ip(names, ip, place->dso_ip + 1);
}

/* A recording does not say where a library's code was inlined, so that takes the program. */
static const char *find_own_line(struct name_sources *sources, struct object *object,
				 const struct code_names *names, uint64_t ip)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);

	if (!names->dso || g_str_has_prefix(names->dso, "/lib") ||
	    g_str_has_prefix(names->dso, "/usr/lib/powerpc64le-linux-gnu/") ||
	    g_str_has_prefix(names->dso, "/usr/lib64/"))
		return NULL;
	if (!source_is_of_library(names->srcfile))
		return names->srcline;
	if (object && object_debug_info(object))
		return object_own_line(object, names_dso_ip_plus_one(names, ip) - 1);
	if (names->inlined && !sources->told_of_own_line) {
		note("own_line is unknown for library code that is inlined in %s; put that file under --symfs",
		     names->dso);
		sources->told_of_own_line = true;
	}
	return names->inlined ? "" : NULL;
}

static void site_keep_scope(struct namer *namer, struct run_table *table, struct site *site,
			    const struct site_scope *scope)
{
	if (!(namer->sources->needs & NEED_DATA) || !site->traced.parts ||
	    !(scope->kernel || scope->object || namer->by_task.window))
		return;
	site->scope = memcpy(run_table_alloc(table, sizeof(*scope)), scope, sizeof(*scope));
	namer->has_scopes = true;
}

bool namer_name_site(struct namer *namer, struct run_table *table, struct site *site,
		     struct code_names *names)
{
	const struct htmtap_site *traced = &site->traced;
	struct site_scope scope = {};
	struct place place = {};

	if (namer->sources->needs & NEED_SYMBOLS && traced->ip.known & HTMTAP_HAS_EA &&
	    !names->in_no_file && traced->mode != HTMTAP_MODE_HYPERVISOR) {
		if (traced->mode != HTMTAP_MODE_USER)
			find_kernel_code(namer->sources, traced, &scope, &place);
		else if (!find_user_code(namer, site, &scope, &place))
			return false;
	}
	place_name(&place, traced->ip.ea, names);
	if (namer->sources->needs & NEED_OWN_LINE && traced->mode == HTMTAP_MODE_USER)
		names->own_line = find_own_line(namer->sources, scope.object, names, traced->ip.ea);
	scope.addr_type = place.addr_type;
	site_keep_scope(namer, table, site, &scope);
	if (site->scope || namer->by_task.window)
		site->basis = BASIS_PRIVATE;
	return true;
}
