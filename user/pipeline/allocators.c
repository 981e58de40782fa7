// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/allocators.h"

#include <fnmatch.h>

#include "symbols/match.h"

/* A name may also have the prefix of jemalloc, tcmalloc, mimalloc or glibc. */
static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_", "__libc_", "__GI___libc_" };

static const struct allocator user_allocators[] = {
	{ "malloc valloc mallocx _Zn[wa]m* new newarray new_nothrow", ALLOCATES, .size = 3 },
	{ "calloc", ALLOCATES, .size = 4, .count = 3 },
	{ "memalign aligned_alloc", ALLOCATES, .size = 4 },
	{ "pvalloc", ALLOCATES },
	{ "posix_memalign", ALLOCATES_INTO, .size = 5 },
	{ "realloc rallocx", REALLOCATES, 3, 4 },
	{ "reallocarray", REALLOCATES, 3, 5, 4 },
	{ "free cfree free_sized free_aligned_sized dallocx sdallocx _Zd[la]Pv* delete deletearray delete_sized",
	  FREES, 3 },
	{ "malloc_usable_size __malloc_usable_size malloc_size sallocx xallocx", MEASURES, 3 },
};

/* Since Linux 6.10 most of these end in _noprof. The first row that matches holds. */
static const struct allocator kernel_allocators[] = {
	{ "kmem_cache_*_bulk*", TIDIES },
	{ "kmem_cache_alloc*", ALLOCATES, .from_cache = true },
	{ "kmem_cache_free", FREES, 4 },
	{ "kmalloc_trace* __kmalloc_cache_noprof", ALLOCATES, .size = 5 },
	{ "kmalloc_node_trace* __kmalloc_cache_node_noprof", ALLOCATES, .size = 6 },
	{ "__kmalloc __kmalloc_noprof __kmalloc_node* kmalloc_large* __kmalloc_large_no* kvmalloc_node* __kvmalloc_node*",
	  ALLOCATES, .size = 3 },
	{ "krealloc krealloc_noprof", REALLOCATES, 3, 4 },
	{ "kfree kvfree kfree_sensitive kvfree_sensitive", FREES, 3 },
	{ "ksize __ksize", MEASURES, 3 },
};

/* These allocate for their callers. */
#define WRAPPERS                                                                                   \
	"strdup strndup __strdup __strndup kmemdup* kstrdup* kstrndup memdup_user* "               \
	"_ZSt* _ZNSt* _ZNKSt* _ZNS[abs]* _ZN9__gnu_cxx*"

/* None of @patterns begins with a wildcard. */
static bool name_is_among(const char *name, const char *patterns)
{
	for (const char *at = patterns; *at; at += strspn(at, " ")) {
		size_t size = strcspn(at, " ");
		g_autofree char *pattern = *at == *name ? g_strndup(at, size) : NULL;

		if (pattern && !fnmatch(pattern, name, 0))
			return true;
		at += size;
	}
	return false;
}

static const struct allocator *allocator_among(const struct allocator *rows, size_t count,
					       const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (name_is_among(name, rows[i].patterns))
			return &rows[i];
	return NULL;
}

static const struct allocator *allocator_named(const char *name, bool in_kernel)
{
	if (in_kernel)
		return allocator_among(kernel_allocators, G_N_ELEMENTS(kernel_allocators), name);
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			name += strlen(prefixes[i]);
	return allocator_among(user_allocators, G_N_ELEMENTS(user_allocators), name);
}

static const struct allocator *allocators_match(const struct allocators *allocators,
						const struct function *function, uint64_t from_ip)
{
	struct code_names names = function_names(function);
	g_auto(GStrv) aliases = g_strsplit(function->aliases ?: function->sym, ALIAS_SEPARATOR, -1);
	const struct allocator *found = NULL;

	for (unsigned int i = 0; i < allocators->own->len; i++) {
		const struct allocator *own = &g_array_index(allocators->own, struct allocator, i);

		if (function_matches(own->patterns, &names))
			return own;
	}
	for (char **name = aliases; *name && !found; name++)
		found = allocator_named(*name, from_ip >> 63);
	return found;
}

void allocators_init(struct allocators *allocators, const char *const *pools)
{
	*allocators = (struct allocators){ g_array_new(false, false, sizeof(struct allocator)),
					   g_array_new(false, true, sizeof(struct allocator_call)),
					   g_hash_table_new(NULL, NULL), g_ptr_array_new() };
	for (; pools && *pools; pools += 2) {
		struct allocator pair[] = { { pools[0], ALLOCATES }, { pools[1], FREES } };

		g_array_append_vals(allocators->own, pair, G_N_ELEMENTS(pair));
	}
}

void allocators_release(struct allocators *allocators)
{
	g_array_unref(allocators->own);
	g_array_unref(allocators->calls);
	g_hash_table_unref(allocators->by_function);
	g_ptr_array_unref(allocators->pending);
}

/* NULL if @function, which is called from @from_ip, is none */
static const struct allocator *allocators_of(struct allocators *allocators,
					     const struct function *function, uint64_t from_ip)
{
	void *found = NULL;

	if (function->sym &&
	    !g_hash_table_lookup_extended(allocators->by_function, function, NULL, &found)) {
		found = (void *)allocators_match(allocators, function, from_ip);
		g_hash_table_insert(allocators->by_function, (void *)function, found);
	}
	return found;
}

bool allocators_search(struct allocators *allocators, const struct frame *frame)
{
	const struct seen_frame *seen = NULL;
	const struct frame *end = frame;
	bool is_under_one;

	while (end->caller && !(seen = allocators_seen(allocators, end)) &&
	       !allocators_of(allocators, end->function, end->from.ip))
		end = end->caller;
	is_under_one = seen ? seen->is_under_one : end->caller != NULL;
	for (unsigned int i = 0; i < FRAMES_SEEN && frame != end->caller;
	     i++, frame = frame->caller)
		allocators->seen[frame->depth % FRAMES_SEEN] =
			(struct seen_frame){ frame->serial, frame->caller, frame->function,
					     is_under_one };
	return is_under_one;
}

static struct allocator_call allocators_begin(struct allocators *allocators,
					      const struct call_path *path)
{
	const struct allocator *own = (struct allocator *)allocators->own->data;
	struct allocator_call call = { .is_found = true };
	const struct allocator *found;

	if (!path->caller)
		return call;
	found = allocators_of(allocators, path->function, path->from_ip);
	if (found)
		call = (struct allocator_call){ path, found, 0, true, true };
	for (unsigned int i = 0; i < allocators->own->len; i++)
		if (found == &own[i])
			call.pool = i / 2 + 1;
	return call;
}

static struct allocator_call *allocators_at(struct allocators *allocators,
					    const struct call_path *path)
{
	if (path->number >= allocators->calls->len)
		g_array_set_size(allocators->calls, path->number + 1);
	return &g_array_index(allocators->calls, struct allocator_call, path->number);
}

const struct allocator_call *allocators_add(struct allocators *allocators,
					    const struct call_path *path)
{
	struct allocator_call call = {};
	const struct call_path *at = path;

	do {
		g_ptr_array_add(allocators->pending, (void *)at);
		at = at->caller;
	} while (at && !allocators_at(allocators, at)->is_found);
	if (at)
		call = *allocators_at(allocators, at);
	for (unsigned int i = allocators->pending->len; i--;) {
		at = allocators->pending->pdata[i];
		if (call.path && !call_path_is_entry(at))
			call.ends_here &= at->kind == FRAME_JUMP;
		else
			call = allocators_begin(allocators, at);
		*allocators_at(allocators, at) = call;
	}
	g_ptr_array_set_size(allocators->pending, 0);
	return allocators_at(allocators, path);
}

static bool function_wraps_allocator(const struct function *function)
{
	return function->role == ROLE_STUB ||
	       (function->sym && name_is_among(function->sym, WRAPPERS)) ||
	       dso_matches("libstdc++.so*", function->dso);
}

const struct call_path *allocation_call(const struct call_path *path)
{
	while (path->caller->caller && !call_path_is_entry(path->caller->caller) &&
	       function_wraps_allocator(path->caller->function))
		path = path->caller;
	return path;
}
