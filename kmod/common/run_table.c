// SPDX-License-Identifier: GPL-2.0-or-later
#include <htmtap/run_table.h>

#define MEMBERS_PER_SITE 4
#define GROUP_BYTES 64
/* The bits of a hash that can choose a slot */
#define SLOT_BITS 0x3fffffU

/* Takes @size bytes off *@memory. */
static void *carve(__u8 **memory, size_t size)
{
	*memory += size;
	return *memory - size;
}

size_t htmtap_table_size(__u32 capacity)
{
	return capacity * (sizeof(struct htmtap_site) + sizeof(struct htmtap_run) +
			   MEMBERS_PER_SITE * sizeof(__u32) +
			   HTMTAP_CACHE_WORDS_PER_SITE * sizeof(__u64)) +
	       2 * htmtap_index_size(capacity) +
	       htmtap_index_size(capacity / HTMTAP_SITES_PER_LINK);
}

void htmtap_table_init(struct htmtap_table *table, void *memory, __u32 capacity)
{
	__u8 *rest = memory;

	*table = (struct htmtap_table){ .capacity = capacity };
	table->sites = carve(&rest, capacity * sizeof(struct htmtap_site));
	table->runs = carve(&rest, capacity * sizeof(struct htmtap_run));
	table->members = carve(&rest, capacity * sizeof(__u32) * MEMBERS_PER_SITE);
	table->cache.words = carve(&rest, capacity * sizeof(__u64) * HTMTAP_CACHE_WORDS_PER_SITE);
	htmtap_index_init(&table->site_index, carve(&rest, htmtap_index_size(capacity)));
	htmtap_index_init(&table->run_index, carve(&rest, htmtap_index_size(capacity)));
	htmtap_index_init(&table->cache.index, rest);
	table->cache.used = HTMTAP_CACHE_ZERO_WORDS;
}

void htmtap_table_move(struct htmtap_table *table, void *memory, __u32 capacity)
{
	const struct htmtap_table old = *table;

	htmtap_table_init(table, memory, capacity);
	table->site_count = old.site_count;
	table->run_count = old.run_count;
	table->member_count = old.member_count;
	table->generation = old.generation;
	table->cache.used = old.cache.used;
	__builtin_memcpy(table->sites, old.sites, old.site_count * sizeof(*old.sites));
	__builtin_memcpy(table->runs, old.runs, old.run_count * sizeof(*old.runs));
	__builtin_memcpy(table->members, old.members, old.member_count * sizeof(*old.members));
	__builtin_memcpy(table->cache.words, old.cache.words, old.cache.used * sizeof(__u64));
	htmtap_index_copy(&table->site_index, &old.site_index);
	htmtap_index_copy(&table->run_index, &old.run_index);
	htmtap_index_copy(&table->cache.index, &old.cache.index);
}

void htmtap_run_cache_clear(struct htmtap_run_cache *cache)
{
	cache->used = HTMTAP_CACHE_ZERO_WORDS;
	htmtap_index_clear(&cache->index);
}

void htmtap_table_clear(struct htmtap_table *table)
{
	table->site_count = table->run_count = table->member_count = 0;
	table->generation++;
	htmtap_index_clear(&table->site_index);
	htmtap_index_clear(&table->run_index);
	htmtap_run_cache_clear(&table->cache);
}

bool htmtap_table_fits(const struct htmtap_table *table, __u32 batches)
{
	__u32 most = batches * HTMTAP_BATCH_SITES;

	return table->site_count + most <= table->capacity &&
	       table->run_count + most <= table->capacity &&
	       table->member_count + most <= MEMBERS_PER_SITE * table->capacity;
}

HTMTAP_INLINE __u64 site_shape(const struct htmtap_site *site)
{
	return (__u64)site->tag << 44 | (__u64)site->walk_reads << 36 |
	       (__u64)(site->ip.known & HTMTAP_TRACED) << 34 | (__u64)site->parts << 32 |
	       (site->flags & HTMTAP_SITE_FLAGS) << 16 | site->mode << 8 | site->type;
}

HTMTAP_INLINE bool site_equal(const struct htmtap_site *a, const struct htmtap_site *b)
{
	return a->ip.ea == b->ip.ea && a->ip.phys == b->ip.phys && a->insn == b->insn &&
	       a->target == b->target && site_shape(a) == site_shape(b);
}

/* Code runs in sequence, so the sites of a few instructions in a row get slots side by side. */
static __u32 site_hash(const struct htmtap_site *site)
{
	__u32 whole = htmtap_hash(htmtap_hash(site->ip.phys, site->target) + site->ip.ea,
				  site->insn ^ site_shape(site) << 4) >>
		      32;
	__u64 group =
		htmtap_hash(site->ip.phys / GROUP_BYTES, site->target ^ (__u64)site->tag << 48);
	__u32 slot = (htmtap_hash(group, site->ip.ea / GROUP_BYTES) >> 32) +
		     site->ip.ea % GROUP_BYTES / 2;

	return site->ip.known ? (whole & ~SLOT_BITS) | (slot & SLOT_BITS) : whole;
}

__u32 htmtap_site_add(struct htmtap_table *table, const struct htmtap_site *site)
{
	table->sites[table->site_count] = *site;
	return table->site_count++;
}

__u32 htmtap_site_find(struct htmtap_table *table, const struct htmtap_site *site)
{
	__u32 hash = site_hash(site), probe = 0, value;

	while ((value = htmtap_index_next(&table->site_index, hash, &probe)))
		if (site_equal(&table->sites[value - 1], site))
			return value - 1;
	htmtap_index_add(&table->site_index, hash, table->site_count + 1);
	return htmtap_site_add(table, site);
}

__u32 htmtap_run_find(struct htmtap_table *table, const __u32 *sites, __u32 length)
{
	struct htmtap_run *run = &table->runs[table->run_count];
	__u32 probe = 0, value;
	__u64 hash = 0;

	for (__u32 i = 0; i < length; i++)
		hash = htmtap_hash(hash, sites[i] + 1);
	while ((value = htmtap_index_next(&table->run_index, hash >> 32, &probe)))
		if (table->runs[value - 1].length == length &&
		    !__builtin_memcmp(htmtap_run_sites(table, value - 1), sites,
				      length * sizeof(*sites)))
			return value - 1;
	*run = (struct htmtap_run){ table->member_count, length };
	for (__u32 i = 0; i < length; i++) {
		table->members[table->member_count++] = sites[i];
		run->accesses += table->sites[sites[i]].parts;
	}
	htmtap_index_add(&table->run_index, hash >> 32, ++table->run_count);
	return table->run_count - 1;
}
