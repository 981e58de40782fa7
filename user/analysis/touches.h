/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which core touched which bytes of physical memory. A stcx. that failed only read them. */
#ifndef ANALYSIS_TOUCHES_H
#define ANALYSIS_TOUCHES_H

#include <glib.h>

#include "analysis/reservation.h"
#include "base/counts.h"
#include "base/shards.h"
#include "stream/field.h"

/* Who makes an access, and what it is known to reach. It is a key of counts, so all are words. */
struct accessor {
	const char *source;
	const char *sym;
	const char *addr_sym;
	const char *addr_type;
	const char *addr_owner;
	const char *alloc_site;
	uint64_t alloc_offset_plus_one;
	uint64_t function;
	uint64_t has_ip; /* only without sym */
	uint64_t ip;
	uint64_t size;	     /* within the line; 0 if unknown */
	uint64_t lp;	     /* HTMTAP_NO_LP if untranslated */
	uint64_t to_logical; /* from physical */
};

struct touches {
	struct consumer consumer;
	struct counts sources;
	struct counts accessors;
	struct shards places; /* by accessor, read or write, and physical address */
	struct shards_writer writer;
	struct reservations reservations;
	uint64_t of_tracer; /* records of htmtap's own threads, which are left out */
};

/* All the accesses of one accessor to one address */
struct touch {
	const struct accessor *who;
	uint64_t phys;
	uint64_t reads;
	uint64_t writes;
};

void touches_init(struct touches *touches);
void touches_release(struct touches *touches);

/* The stream has ended. */
void touches_flush(struct touches *touches);

/* Appends the reads and the writes of a shard, apart. All touches of a line are in one shard. */
void touches_of_shard(const struct touches *touches, unsigned int shard, GArray *found);

#endif
