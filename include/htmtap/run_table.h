/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Folds steps into runs. A run is instructions in a straight line, up to a taken branch, and
 * a visit is one execution of a run.
 *
 *	visits[]	run  seq  data		runs
 *			  5    0     1		5	sites 17, 18, 19
 *			  5    3     2		6	sites 17, 18, 20, 21
 *			  6    6     3
 */
#ifndef HTMTAP_RUN_TABLE_H
#define HTMTAP_RUN_TABLE_H

#include "site.h"

/* A longer line is several runs, so that one word has a bit for each site. */
#define HTMTAP_RUN_SITES 32

struct htmtap_visit {
	__u32 run;
	__u16 seq;  /* of its first record, from the batch's. The others follow without a skip. */
	__u16 data; /* the index of its first address, if it has any */
};

/* As struct htmtap_batch. All records of a visit have the same cycles. */
struct htmtap_visits {
	struct htmtap_visit *all;
	struct htmtap_address *addresses;
	__u64 *cycles;
	__u64 first_seq;
	__u64 first_cycle;
	__u32 count;
	__u16 first_address;
	__u16 end_address;
};

/* Gives runs their numbers, from 0 up. They are paths in a tree of sites. */
struct htmtap_runs {
	struct htmtap_run_node *nodes;
	__u32 node_count;
	__u32 capacity;
	__u32 count;
	__u32 *last_nodes; /* by run */
	__u32 *roots;	   /* by site */
	__u32 *index;	   /* of the other nodes, by parent and site */
};

/* @capacity is that of the sites. */
size_t htmtap_runs_size(__u32 capacity);
/* @memory is that many zeros. */
void htmtap_runs_init(struct htmtap_runs *runs, void *memory, __u32 capacity);
void htmtap_runs_clear(struct htmtap_runs *runs);
bool htmtap_runs_fit_batch(const struct htmtap_runs *runs);

/* @room is for HTMTAP_STEPS visits. The cycles of @batch move up to their visits' places. */
struct htmtap_visits htmtap_runs_fold(struct htmtap_runs *runs, const struct htmtap_site *sites,
				      const struct htmtap_batch *batch, struct htmtap_visit *room);
/* Sets the numbers of the sites of @run, and returns how many there are. */
__u32 htmtap_runs_sites(const struct htmtap_runs *runs, __u32 run, __u32 sites[HTMTAP_RUN_SITES]);

#endif
