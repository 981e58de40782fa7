/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives sites and runs their numbers, from 0 up. The module and the reader both have this code. */
#ifndef HTMTAP_RUN_TABLE_H
#define HTMTAP_RUN_TABLE_H

#include "hash_index.h"
#include "site.h"

/* The most sites that one batch can add, used or not. It adds no more runs. */
#define HTMTAP_BATCH_SITES (2 * HTMTAP_VISITS)

struct htmtap_run {
	__u32 first; /* its sites' numbers are so far into members[] */
	__u16 length;
	__u16 accesses; /* the entries of addresses[] that a visit has */
};

/* The decoder's memory of which words gave which run. It empties itself when it is full. */
struct htmtap_run_cache {
	__u64 *words;
	__u32 used;
	struct htmtap_index index;
};

#define HTMTAP_CACHE_ZERO_WORDS 8 /* so no block or link has offset 0 */
#define HTMTAP_CACHE_WORDS_PER_SITE 4
#define HTMTAP_SITES_PER_LINK 2

struct htmtap_table {
	struct htmtap_site *sites; /* the owner may fill in the logical address and facts of each */
	struct htmtap_run *runs;
	__u32 *members;
	__u32 site_count;
	__u32 run_count;
	__u32 member_count;
	__u32 capacity;	  /* of sites, and of runs */
	__u32 generation; /* grows whenever the numbers start again */

	struct htmtap_index site_index;
	struct htmtap_index run_index;
	struct htmtap_run_cache cache;
};

/* @capacity is a power of two, and more than HTMTAP_BATCH_SITES. */
size_t htmtap_table_size(__u32 capacity);
/* @memory is that many zeros, aligned to 8. It begins with the sites. */
void htmtap_table_init(struct htmtap_table *table, void *memory, __u32 capacity);
/* Goes on in such @memory, with a greater @capacity. The numbers keep their meaning. */
void htmtap_table_move(struct htmtap_table *table, void *memory, __u32 capacity);
void htmtap_table_clear(struct htmtap_table *table);
void htmtap_run_cache_clear(struct htmtap_run_cache *cache);
/* Whether it has room for all that so many @batches can add */
bool htmtap_table_fits(const struct htmtap_table *table, __u32 batches);

/* The number of @site, which is added if it is new. Its logical address and facts do not count. */
__u32 htmtap_site_find(struct htmtap_table *table, const struct htmtap_site *site);
/* The same without a look: @site gets a number that htmtap_site_find() never gives. */
__u32 htmtap_site_add(struct htmtap_table *table, const struct htmtap_site *site);
/* The number of the run that has these @sites, which is added if it is new */
__u32 htmtap_run_find(struct htmtap_table *table, const __u32 *sites, __u32 length);

HTMTAP_INLINE const __u32 *htmtap_run_sites(const struct htmtap_table *table, __u32 run)
{
	return table->members + table->runs[run].first;
}

/* Record @index of visit @number, in full */
struct htmtap_record htmtap_visit_record(const struct htmtap_table *table,
					 const struct htmtap_visits *visits, __u32 number,
					 __u32 index);

/* Folds records into visits, one by one. Set the first two, with room for a batch. */
struct htmtap_folder {
	struct htmtap_table *table;
	struct htmtap_visits visits;
	__u32 length; /* of the run that is open. Its visit is not counted yet. */
	__u32 sites[HTMTAP_RUN_SITES];
};

/* Returns the index of the first of the site's addresses, for the caller to set. */
__u32 htmtap_folder_add(struct htmtap_folder *folder, __u32 site, __u64 seq, __u64 cycles);
/* Ends the open run, if there is one. */
void htmtap_folder_close(struct htmtap_folder *folder);

#endif
