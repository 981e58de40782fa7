// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The name and kind of a slab's cache. struct slab and struct kmem_cache are private to the
 * allocator, so the offsets are learnt from caches of our own, and all reading may fail.
 */
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "slab.h"

#define PROBE_NAME "htmtap_probe"
#define NAME_SIZE 64
#define CACHE_SEARCH_SIZE 256

static int cache_offset __read_mostly = -1; /* in struct slab */
static int name_offset __read_mostly = -1;  /* in struct kmem_cache */
static int flags_offset __read_mostly = -1;

/* The pointer @offset bytes behind @base, or NULL. */
static const void *peek_pointer(const void *base, int offset)
{
	const void *pointer;

	if (copy_from_kernel_nofault(&pointer, base + offset, sizeof(pointer)))
		return NULL;
	return pointer;
}

/* As if they were all set, if they cannot be read */
static slab_flags_t peek_flags(const void *cache, int offset)
{
	slab_flags_t flags;

	if (offset < 0 || copy_from_kernel_nofault(&flags, cache + offset, sizeof(flags)))
		return (__force slab_flags_t)UINT_MAX;
	return flags;
}

/* Whether @pointer could be a name: in the linear map, or in a module. */
static bool is_memory(const void *pointer)
{
	return virt_addr_valid(pointer) || is_vmalloc_addr(pointer);
}

static bool peek_name(char *name, const char *from)
{
	for (int i = 0; i < NAME_SIZE && is_memory(from + i); i++) {
		if (copy_from_kernel_nofault(&name[i], from + i, 1))
			break;
		if (!name[i])
			return i > 0;
		if (!isascii(name[i]) || !isprint(name[i]))
			break;
	}
	return false;
}

/* A cache with a constructor is never merged with another. */
static void probe_construct(void *object)
{
}

static void slab_learn(const struct kmem_cache *cache, const void *object)
{
	const struct folio *slab = virt_to_folio(object);
	char name[NAME_SIZE];

	for (int at = 0; at < sizeof(struct page) && cache_offset < 0; at += sizeof(void *))
		if (peek_pointer(slab, at) == cache)
			cache_offset = at;
	for (int at = 0; at < CACHE_SEARCH_SIZE && name_offset < 0; at += sizeof(void *))
		if (peek_name(name, peek_pointer(cache, at)) && !strcmp(name, PROBE_NAME))
			name_offset = at;
}

/* The flags come before the name, and are the one word that differs from @plain by just that. */
static void slab_learn_flags(const struct kmem_cache *plain)
{
	struct kmem_cache *type_safe =
		kmem_cache_create(PROBE_NAME "_rcu", 64, 0, SLAB_TYPESAFE_BY_RCU, probe_construct);
	int matches = 0, found = -1;

	for (int at = 0; type_safe && at < name_offset; at += sizeof(slab_flags_t)) {
		if (peek_flags(plain, at) & SLAB_TYPESAFE_BY_RCU ||
		    peek_flags(type_safe, at) != (peek_flags(plain, at) | SLAB_TYPESAFE_BY_RCU))
			continue;
		matches++;
		found = at;
	}
	flags_offset = matches == 1 ? found : -1;
	kmem_cache_destroy(type_safe);
}

void htmtap_slab_init(void)
{
	struct kmem_cache *cache = kmem_cache_create(PROBE_NAME, 64, 0, 0, probe_construct);
	void *object = cache ? kmem_cache_alloc(cache, GFP_KERNEL) : NULL;

	if (object) {
		slab_learn(cache, object);
		slab_learn_flags(cache);
		kmem_cache_free(cache, object);
	}
	kmem_cache_destroy(cache);
}

bool htmtap_slab_has_names(void)
{
	return cache_offset >= 0 && name_offset >= 0;
}

void htmtap_slab_describe(struct folio *slab, struct htmtap_page *out)
{
	const void *cache = htmtap_slab_has_names() ? peek_pointer(slab, cache_offset) : NULL;
	bool named =
		virt_addr_valid(cache) && peek_name(out->name, peek_pointer(cache, name_offset));
	bool is_plain = named && !(peek_flags(cache, flags_offset) & SLAB_TYPESAFE_BY_RCU);

	/*
	 * A cache is destroyed only after its slabs are freed, so the name was its own if the
	 * slab is still there. Pairs with the locks that the allocator takes between the two.
	 */
	smp_rmb();
	if (!named || !PageSlab(&slab->page) || peek_pointer(slab, cache_offset) != cache)
		out->name[0] = '\0';
	else if (is_plain)
		out->flags |= HTMTAP_PAGE_PLAIN_SLAB;
}
