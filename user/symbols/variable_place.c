// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/variable_place.h"

#include "symbols/demangle.h"
#include "symbols/name_sources.h"
#include "symbols/type.h"

struct search {
	const char *text;
	GArray *places;
	GHashTable *members;
};

static const char *text_after(const char *text, const char *name)
{
	size_t length = strlen(name);

	if (strncmp(text, name, length) != 0 || !strchr(".[", text[length]))
		return NULL;
	return text + length;
}

const char *variable_member_text(const char *text, const char *sym)
{
	return text_after(text, sym) ?: text_after(text, demangle_bare(sym));
}

static void search_suggest(struct search *search, const char *path, char *rest)
{
	g_autofree char *other =
		g_strdup_printf("%.*s%s", (int)(path - search->text), search->text, rest);

	g_hash_table_add(search->members, (void *)intern(other));
	g_free(rest);
}

/* Narrows @place by the subscripts that @path begins with. Returns what follows, or NULL. */
static const char *search_subscripts(struct search *search, const struct type *type,
				     const char *path, struct variable_place *place)
{
	uint64_t size = type->size;

	for (unsigned int dimension = 0; *path == '['; dimension++) {
		uint64_t length = type_dimension(type, dimension), index;
		char *end;

		index = g_ascii_strtoull(path + 1, &end, g_str_has_prefix(path, "[0x") ? 16 : 10);
		if (!g_ascii_isdigit(path[1]) || *end != ']' || index >= length || length > size ||
		    place->depth == MAX_MEMBER_DEPTH) {
			search_suggest(search, path,
				       length ? g_strdup_printf("[%" PRIu64 "]", length - 1)
					      : g_strdup(""));
			return NULL;
		}
		place->steps[place->depth++] =
			(struct member_step){ size, index * (size / length), size / length };
		size /= length;
		path = end + 1;
	}
	return strchr(".", *path) ? path : NULL;
}

/* @path is what is left of the text. False if @type has no such member. */
static bool search_member(struct search *search, struct type *type, const char *path,
			  struct variable_place place)
{
	const GArray *members = type_members(type);

	path = search_subscripts(search, type, path, &place);
	if (!path)
		return false;
	if (!*path) {
		g_array_append_val(search->places, place);
		return true;
	}
	if (place.depth++ == MAX_MEMBER_DEPTH)
		return false;
	for (unsigned int i = 0; i < members->len; i++) {
		struct type *member = &g_array_index(members, struct type, i);
		const char *name = die_name(&member->declared);
		/* The members of an anonymous member, or of a base class, count as @type's own. */
		const char *rest = name ? text_after(path + 1, name) : path;

		place.steps[place.depth - 1] =
			(struct member_step){ type->stride, member->offset, member->size };
		if (rest && search_member(search, member, rest, place))
			return true;
		if (!rest)
			search_suggest(search, path, g_strconcat(".", name, NULL));
	}
	return false;
}

static void search_variable(struct search *search, const struct variable *variable)
{
	const char *path = variable_member_text(search->text, variable->name);
	struct variable_place place = { { variable->start, variable->extent.end - 1 } };

	if (path && !*path)
		g_array_append_val(search->places, place);
	else if (path && variable->type)
		search_member(search, variable->type, path, place);
}

void variable_places_find(struct symbols *symbols, const struct variable_scope *scope,
			  const char *text, GArray *places, GHashTable *members)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols_sources(symbols)->lock);
	struct search search = { text, places, members };

	/* Each answer is a variable or the space up to the next one. */
	for (uint64_t address = 0;;) {
		struct variable variable = scope->kernel ? kernel_variable(scope->kernel, address)
							 : object_variable(scope->object, address);

		if (variable.name)
			search_variable(&search, &variable);
		if (variable.extent.end <= address)
			return;
		address = variable.extent.end;
	}
}

static struct variable_scope kernel_scope(const struct name_sources *sources,
					  const struct htmtap_site *site)
{
	bool translated = site->ip.known & HTMTAP_HAS_LOGICAL;

	for (unsigned int i = 0; site->mode == HTMTAP_MODE_KERNEL && i < sources->kernel_count; i++)
		if (translated ? site->ip.lp == sources->kernels[i].lp : !sources->mapped)
			return (struct variable_scope){ sources->kernels[i].kernel };
	return (struct variable_scope){};
}

static bool site_is_own_user_code(const struct name_sources *sources,
				  const struct htmtap_site *site)
{
	return site->mode == HTMTAP_MODE_USER && htmtap_address_in_lp(&site->ip, sources->pages_lp);
}

static struct variable_scope program_scope(struct name_sources *sources, struct program *program,
					   const struct code_names *names)
{
	return (struct variable_scope){ .object = programs_open(sources->programs, program),
					.bias = names->dso_bias };
}

struct variable_scope variable_scope_of(struct symbols *symbols, const struct htmtap_site *site,
					const struct code_names *names, uint64_t epoch)
{
	struct name_sources *sources = symbols_sources(symbols);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);
	const struct page_description *description;

	if (!site_is_own_user_code(sources, site) || !names->has_dso_ip || !sources->pages.shift)
		return kernel_scope(sources, site);
	description = pages_at(pages_find(&sources->pages, site->ip.logical), epoch);
	if (!description || !description->program || description->path != names->dso)
		return (struct variable_scope){};
	return program_scope(sources, description->program, names);
}

struct variable_scope variable_scope_in(struct symbols *symbols, const struct htmtap_site *site,
					const struct code_names *names, const char *build_id)
{
	struct name_sources *sources = symbols_sources(symbols);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);

	if (!site_is_own_user_code(sources, site) || !names->dso || !build_id)
		return kernel_scope(sources, site);
	return program_scope(sources, programs_find(sources->programs, names->dso, build_id),
			     names);
}

static bool place_holds(const struct variable_place *place, uint64_t address)
{
	uint64_t offset = address - place->span.first;

	for (const struct member_step *at = place->steps; at < place->steps + place->depth; at++) {
		offset = offset % at->stride - at->offset;
		if (offset >= at->size)
			return false;
	}
	return htmtap_span_holds(&place->span, address);
}

bool variable_place_meets(const struct variable_place *place, uint64_t address, uint64_t size)
{
	if (!htmtap_span_meets(&place->span, address, size))
		return false;
	for (uint64_t i = 0; i < size; i++)
		if (place_holds(place, address + i))
			return true;
	return false;
}
