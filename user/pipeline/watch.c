// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/watch.h"

#include "base/message.h"
#include "base/nearest.h"
#include "symbols/demangle.h"
#include "symbols/kernel.h"
#include "symbols/variable_place.h"

/* Where one address space has the places of a file or a kernel */
struct binding {
	const void *owner;
	const GArray *places;
	uint64_t bias;
	uint32_t lp; /* or HTMTAP_NO_LP */
};

struct watch {
	struct symbols *symbols;
	const char *text;
	GHashTable *places; /* by object or kernel */
	GHashTable *spaces; /* bindings by process, or by NULL for records without a task */
	GArray *kernels;    /* bindings that hold in every process */
	GArray *guessed;    /* a member's place by a recording's names, or empty */
	GArray *seen_at;    /* struct htmtap_span: where any digest has shown it to be */
	bool anywhere;	    /* a digest has a file that may define it, and not where that lies */

	const char *last_sym;
	const char *last_member; /* variable_member_text() of last_sym */
	GHashTable *touched;	 /* the same, by the sym of each variable that was touched */
	GHashTable *members;
	bool located; /* in a file */
	bool named;   /* some access began in the variable */
	bool hit;
};

static GArray *bindings_new(void)
{
	return g_array_new(false, false, sizeof(struct binding));
}

static GHashTable *arrays_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static struct watch *watch_new(struct symbols *symbols, const char *text)
{
	struct watch *watch = g_new(struct watch, 1);

	*watch = (struct watch){
		.symbols = symbols,
		.text = text,
		.places = arrays_new(),
		.spaces = arrays_new(),
		.kernels = bindings_new(),
		.guessed = g_array_new(false, false, sizeof(struct variable_place)),
		.seen_at = g_array_new(false, false, sizeof(struct htmtap_span)),
		.touched = g_hash_table_new(NULL, NULL),
		.members = g_hash_table_new(NULL, NULL),
	};
	return watch;
}

static void watch_free(void *data)
{
	struct watch *watch = data;

	g_hash_table_unref(watch->places);
	g_hash_table_unref(watch->spaces);
	g_array_unref(watch->kernels);
	g_array_unref(watch->guessed);
	g_array_unref(watch->seen_at);
	g_hash_table_unref(watch->touched);
	g_hash_table_unref(watch->members);
	g_free(watch);
}

GPtrArray *watches_new(struct symbols *symbols, const char **texts)
{
	GPtrArray *watches = g_ptr_array_new_with_free_func(watch_free);

	for (; texts && *texts; texts++)
		g_ptr_array_add(watches, watch_new(symbols, *texts));
	return watches;
}

/* The name is part of the key, because exec changes both it and the address space. */
static GArray *watch_space(struct watch *watch, const struct task *task)
{
	const void *key = task ? task_intern((struct task){ task->pid, .comm = task->comm }) : NULL;
	GArray *space = g_hash_table_lookup(watch->spaces, key);

	if (!space) {
		space = bindings_new();
		g_hash_table_insert(watch->spaces, (void *)key, space);
	}
	return space;
}

static void bindings_set(GArray *bindings, struct binding binding, const struct htmtap_address *ip)
{
	unsigned int i = 0;

	while (i < bindings->len &&
	       g_array_index(bindings, struct binding, i).owner != binding.owner)
		i++;
	g_array_set_size(bindings, MAX(bindings->len, i + 1));
	binding.lp = ip->known & HTMTAP_HAS_LOGICAL ? ip->lp : HTMTAP_NO_LP;
	g_array_index(bindings, struct binding, i) = binding;
}

/* NULL if @scope does not have the variable */
static const GArray *watch_places(struct watch *watch, const struct variable_scope *scope)
{
	void *owner = scope->kernel ?: (void *)scope->object;
	GArray *places = g_hash_table_lookup(watch->places, owner);

	if (owner && !places) {
		places = g_array_new(false, false, sizeof(struct variable_place));
		variable_places_find(watch->symbols, scope, watch->text, places, watch->members);
		g_hash_table_insert(watch->places, owner, places);
	}
	if (!places || !places->len)
		return NULL;
	watch->located = true;
	return places;
}

static void watch_bind(struct watch *watch, GArray *space, const struct htmtap_site *site,
		       struct variable_scope scope)
{
	const GArray *places = watch_places(watch, &scope);

	if (places)
		bindings_set(scope.kernel ? watch->kernels : space,
			     (struct binding){ scope.kernel ?: (void *)scope.object, places,
					       scope.bias },
			     &site->ip);
}

static bool binding_meets(const struct binding *binding, uint64_t address, uint64_t size)
{
	for (unsigned int i = 0; i < binding->places->len; i++)
		if (variable_place_meets(&g_array_index(binding->places, struct variable_place, i),
					 address - binding->bias, size))
			return true;
	return false;
}

static bool bindings_meet(const GArray *bindings, const struct htmtap_site *site,
			  const struct htmtap_address *at)
{
	struct htmtap_reach reach = htmtap_facts_reach(&site->facts);
	bool translated = at->known & HTMTAP_HAS_LOGICAL;
	bool real = site->mode == HTMTAP_MODE_KERNEL && translated && at->logical == at->ea;
	uint64_t address = (real ? at->ea | KERNEL_LINEAR : at->ea) & reach.mask;

	for (unsigned int i = 0; i < bindings->len && at->known & HTMTAP_HAS_EA; i++) {
		const struct binding *binding = &g_array_index(bindings, struct binding, i);

		if ((!translated || binding->lp == HTMTAP_NO_LP || binding->lp == at->lp) &&
		    binding_meets(binding, address, reach.size))
			return true;
	}
	return false;
}

/* Whether the type of an access, such as "struct cfg.ptr", lies within the member @path */
static bool type_is_within(const char *type, const char *path)
{
	const char *own = type ? strchr(type, '.') : NULL;

	return own && g_str_has_prefix(own, path) && strchr(".", own[strlen(path)]);
}

/* What follows the variable @sym in the text, or NULL if that names another */
static const char *watch_member_of(struct watch *watch, const char *sym)
{
	void *member;

	if (sym == watch->last_sym)
		return watch->last_member;
	if (!g_hash_table_lookup_extended(watch->touched, sym, NULL, &member)) {
		member = (void *)variable_member_text(watch->text, sym);
		g_hash_table_insert(watch->touched, (void *)sym, member);
	}
	watch->last_sym = sym;
	watch->named |= member != NULL;
	return watch->last_member = member;
}

/* A recording's names say where an access begins, also where its program is not at hand. */
static bool watch_meets_names(struct watch *watch, GArray *space, const struct record *rec)
{
	const char *member = rec->data->sym ? watch_member_of(watch, rec->data->sym) : NULL;
	struct variable_place place;

	if (!member || !*member)
		return member;
	if (!type_is_within(rec->data->type, member))
		return false;
	if (!watch->located) {
		place = (struct variable_place){
			{ rec->addr->ea, rec->addr->ea + MAX(rec->site->facts.size, 1) - 1 }
		};
		g_array_append_val(g_array_set_size(watch->guessed, 0), place);
		bindings_set(space, (struct binding){ watch, watch->guessed }, &rec->site->ip);
	}
	return true;
}

/* Where the variable's layout is unknown, all of the access counts. */
static struct htmtap_span watch_overlap(const struct watch *watch, const GArray *space,
					const struct record *rec)
{
	struct htmtap_reach reach = htmtap_facts_reach(&rec->site->facts);
	struct htmtap_site of_byte = { .mode = rec->site->mode, .facts.size = 1 };
	struct htmtap_span all = { rec->addr->ea & reach.mask }, span = { UINT64_MAX };
	struct htmtap_address at = *rec->addr;

	all.last = all.first + reach.size - 1;
	for (uint64_t i = 0; i < reach.size; i++) {
		at.ea = all.first + i;
		if (bindings_meet(space, &of_byte, &at) ||
		    bindings_meet(watch->kernels, &of_byte, &at))
			span = (struct htmtap_span){ MIN(span.first, at.ea), at.ea };
	}
	return span.first <= span.last ? span : all;
}

/* Sets the bits of the accesses that overlap the variable in @hits, which goes by visit. */
static void watch_run(struct watch *watch, struct batch *batch, uint32_t *hits)
{
	GArray *space = watch_space(watch, batch->task);
	const struct code_names *bound = &(struct code_names){};
	struct record last = {};

	batch_for_each_visit(visit, batch) {
		for (uint32_t left = visit->run->with_data; left; left &= left - 1) {
			struct record rec = visit_record(batch, visit, __builtin_ctz(left));

			if (!rec.addr->known)
				continue;
			if (rec.names->dso != bound->dso ||
			    rec.names->dso_bias != bound->dso_bias ||
			    rec.names->has_dso_ip != bound->has_dso_ip)
				watch_bind(watch, space, rec.site,
					   variable_scope_of(watch->symbols, rec.site, rec.names,
							     batch->epoch));
			bound = rec.names;
			if (watch_meets_names(watch, space, &rec) ||
			    bindings_meet(space, rec.site, rec.addr) ||
			    bindings_meet(watch->kernels, rec.site, rec.addr)) {
				hits[visit - batch->visits] |= left & -left;
				watch->hit = true;
				if (!last.site || rec.site->facts.flags & HTMTAP_WRITES ||
				    !(last.site->facts.flags & HTMTAP_WRITES))
					last = rec;
			}
		}
	}
	if (last.site)
		batch->variable = watch_overlap(watch, space, &last);
}

void watches_select(const GPtrArray *watches, struct batch *batch)
{
	uint32_t hits[BATCH_RECORDS];

	memset(hits, 0, batch->count * sizeof(*hits));
	for (unsigned int i = 0; i < watches->len; i++)
		watch_run(watches->pdata[i], batch, hits);
	batch_for_each_visit(visit, batch)
		batch_narrow(batch, visit, hits[visit - batch->visits]);
}

void watch_unbind(struct watch *watch)
{
	g_hash_table_remove_all(watch->spaces);
	g_array_set_size(watch->kernels, 0);
}

static struct variable_scope file_scope(const struct watch *watch, const struct digest_file *file)
{
	return variable_scope_in(watch->symbols, &file->site, &file->names, file->build_id);
}

void watch_pass_file(struct watch *watch, const struct digest_file *file)
{
	watch_bind(watch, watch_space(watch, file->task), &file->site, file_scope(watch, file));
}

void watch_pass_name(struct watch *watch, const char *sym)
{
	watch_member_of(watch, sym);
}

static void watch_see_at(struct watch *watch, struct htmtap_span span)
{
	for (unsigned int i = 0; i < watch->seen_at->len; i++)
		if (!memcmp(&g_array_index(watch->seen_at, struct htmtap_span, i), &span,
			    sizeof(span)))
			return;
	g_array_append_val(watch->seen_at, span);
}

static void watch_see_file(struct watch *watch, const struct digest_file *file)
{
	struct variable_scope scope = file_scope(watch, file);
	const GArray *places = watch_places(watch, &scope);

	watch->anywhere |= places && scope.object && !file->names.has_dso_ip;
	for (unsigned int i = 0; places && i < places->len; i++) {
		struct htmtap_span span = g_array_index(places, struct variable_place, i).span;

		watch_see_at(watch, (struct htmtap_span){ span.first + scope.bias,
							  span.last + scope.bias });
		/* With translation off, the kernel reaches it by its logical address. */
		if (scope.kernel)
			watch_see_at(watch, (struct htmtap_span){ span.first & ~KERNEL_LINEAR,
								  span.last & ~KERNEL_LINEAR });
	}
}

void watch_see_digest(struct watch *watch, const struct digest *digest)
{
	for (unsigned int i = 0; i < digest->files->len; i++)
		watch_see_file(watch, &g_array_index(digest->files, struct digest_file, i));
	for (unsigned int i = 0; i < digest->places->len && !watch->located; i++) {
		const struct digest_place *place =
			&g_array_index(digest->places, struct digest_place, i);
		const char *member = place->sym ? watch_member_of(watch, place->sym) : NULL;

		/* watch_meets_names() may guess that the member is anywhere in there. */
		if (member && *member)
			watch_see_at(watch, place->bytes);
	}
}

bool watch_may_hit(struct watch *watch, const struct digest_place *place)
{
	for (unsigned int i = 0; i < watch->seen_at->len; i++) {
		const struct htmtap_span *span =
			&g_array_index(watch->seen_at, struct htmtap_span, i);

		if (span->first <= place->bytes.last && place->bytes.first <= span->last)
			return true;
	}
	return watch->anywhere || (place->sym && watch_member_of(watch, place->sym));
}

static char *watch_nearest(const struct watch *watch)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	GHashTableIter touched;
	void *sym;

	if (g_hash_table_size(watch->members))
		return nearest_words(watch->text, watch->members);
	g_hash_table_iter_init(&touched, watch->touched);
	while (g_hash_table_iter_next(&touched, &sym, NULL))
		g_hash_table_add(names, (void *)demangle_bare(sym));
	return nearest_words(watch->text, names);
}

bool watch_tell(const struct watch *watch)
{
	bool wrong_member = g_hash_table_size(watch->members);
	g_autofree char *nearest = watch->hit && watch->located ? NULL : watch_nearest(watch);

	if (watch->located && !watch->hit)
		note("--var: no access in this trace touches %s", watch->text);
	else if (!watch->located && wrong_member)
		note("--var: there is no member '%s'%s", watch->text, nearest);
	else if (!watch->located && watch->named)
		note("--var: the layout of %s is not known, so accesses that overlap it may be missing; give its program, with DWARF for a member, under --symfs or as --vmlinux",
		     watch->text);
	else if (!watch->hit)
		note("--var: no variable '%s' is known in this trace%s", watch->text, nearest);
	return !watch->hit;
}
