/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records as the stages and consumers have them: a column of visits, and one of data addresses.
 *
 * The selection removes no record from a batch. It clears the record's bit in its visit's mask, so
 * stacks and models still see all that ran.
 */
#ifndef STREAM_BATCH_H
#define STREAM_BATCH_H

#include <htmtap/filter.h>

#include "stream/position.h"
#include "stream/run.h"
#include "stream/task.h"
#include "stream/values.h"

/* Upper bounds, selected or not */
#define BATCH_RECORDS 8192
#define BATCH_ADDRESSES 2176
#define BATCH_SEQS (UINT16_MAX + 1 + RUN_SITES)

struct frame;
struct mark_span;
struct out;
struct product;

/* What the fields of a record show of its frame. Only what runs in the stream's order may ask. */
struct frame_fields {
	const char *(*caller)(const struct frame *frame);   /* interned, or NULL */
	const char *(*own_line)(const struct frame *frame); /* of the innermost call that has one */
	uint64_t (*depth)(const struct frame *frame);
	/* Unless it is interned, it lasts until the next call. */
	const char *(*stack)(const struct frame *frame, bool interned);
};

/* Gives an access of the batch its logical address, and its page's owner and node. Embed it. */
struct describer {
	/* False if the address stays untranslated */
	bool (*describe)(struct describer *describer, struct htmtap_address *at,
			 struct data_names *names);
	/* It says the same of a physical line while this is the same. It is never 0. */
	uint64_t terms;
};

/* One execution of a run */
struct visit {
	const struct run *run;
	uint32_t mask; /* its selected records */
	uint16_t seq;  /* of its first record, from the batch's */
	uint16_t data; /* the index of its first address, or else of the next visit's */
};

struct batch {
	struct run_table *table;
	struct visit *visits;
	unsigned int count;
	unsigned int selected; /* records */
	uint64_t first_seq;

	/* By visit */
	uint64_t *cycles; /* NULL if they are unknown */
	/* If not NULL, a visit stands for so many, and has no position. `selected` counts them all.
	 */
	const uint32_t *repeats;
	struct frame **frames; /* for NEED_FRAMES: see pipeline/frame.h. A mark's may be NULL. */
	const struct frame_fields *frame_fields; /* with those */
	const struct heap_event **heap_events;	 /* for NEED_HEAP; most are NULL */
	/* NULL if every consumer is `code_only`. A mark has one, with its payload in `ea`. */
	struct htmtap_address *addresses;
	uint64_t *eas;		     /* for the stacks, perhaps in place of those: see batch_ea() */
	struct data_names *data;     /* by address; NULL if none is known */
	struct access_value *values; /* by address, for NEED_VALUES and NEED_HEAP; or NULL */
	/* NULL if they are described. Otherwise all are selected, for consumers `by_line`. */
	struct describer *describer;
	const char **syms;  /* with that: by address, in place of `data`; or NULL */
	uint16_t *verdicts; /* of the sink's model, by seq from the batch's */

	uint16_t flags;	   /* no fewer than its runs have between them */
	bool untranslated; /* some data address may be */
	bool named;	   /* names were looked for */
	const char *source;
	unsigned int window;
	uint64_t epoch;		   /* of the pages */
	const struct task *thread; /* whose turn it is on the core, or NULL if unknown */
	const struct task *task;   /* the same, but NULL for the hypervisor and other partitions */
	struct mark_span *span;	   /* for ordered consumers: see record_time.h */
	uint64_t end_sp; /* r1 after the last visit, or 0: see pipeline/stack_lookahead.h */
	struct position_form form;   /* for `at` */
	struct htmtap_span variable; /* what --var has of its last store, or else load, here */
	struct out *out;	     /* for the text of a sink that has an `out` */
	struct product **product;    /* for sink_give(); NULL in the stream's order */
	void **states;		     /* the consumers', of the worker that made it */
};

/* One record of a batch. What it lacks is unknown, and never NULL. */
struct record {
	const struct visit *visit;
	const struct htmtap_site *site;
	const struct code_names *names;
	const struct htmtap_address *addr;
	const struct data_names *data;
	uint64_t seq;
	uint32_t later; /* for batch_next(): the records of the visit that are still to come */
};

/* The same in short, for lists */
struct record_ref {
	uint32_t bits; /* from the lowest up: the index in the run, of the data if any, of the visit
			*/
};

#define ACCESS_DATA_SHIFT 5
#define REF_VISIT_SHIFT (ACCESS_DATA_SHIFT + 12)
/* A list has room for so many more than it can get. */
#define LIST_SLACK RUN_LISTED

HTMTAP_INLINE unsigned int ref_data(struct record_ref ref)
{
	return ref.bits % (1U << REF_VISIT_SHIFT) >> ACCESS_DATA_SHIFT;
}

/* Which records a walk goes through */
enum walk {
	WALK_ALL,
	WALK_SELECTED,
	WALK_WITH_DATA, /* of the selected ones, those that have entries of addresses[] */
	WALK_ALL_WITH_DATA,
};

extern const struct htmtap_address no_address;
extern const struct data_names no_data_names;
extern const struct access_value no_access_value;

HTMTAP_INLINE unsigned int visit_selected(const struct visit *visit)
{
	if (htmtap_likely(visit->mask == visit->run->kept))
		return visit->run->kept_count;
	return __builtin_popcount(visit->mask);
}

HTMTAP_INLINE unsigned int visit_repeats(const struct batch *batch, const struct visit *visit)
{
	return batch->repeats ? batch->repeats[visit - batch->visits] : 1;
}

HTMTAP_INLINE uint32_t visit_mask(const struct visit *visit, enum walk walk)
{
	if (walk == WALK_ALL)
		return run_all(visit->run);
	if (walk == WALK_ALL_WITH_DATA)
		return visit->run->with_data;
	return walk == WALK_SELECTED ? visit->mask : visit->mask & visit->run->with_data;
}

HTMTAP_INLINE uint64_t visit_seq(const struct batch *batch, const struct visit *visit)
{
	return batch->first_seq + visit->seq;
}

/* The entries of addresses[] from that of its first visit on. It has visits. */
static inline unsigned int batch_count_addresses(const struct batch *batch)
{
	const struct visit *last = &batch->visits[batch->count - 1];

	return last->data + last->run->accesses - batch->visits->data;
}

/* The effective address at this index of addresses[], or 0 if it is unknown */
HTMTAP_INLINE uint64_t batch_ea(const struct batch *batch, unsigned int data)
{
	if (batch->eas)
		return batch->eas[data];
	return batch->addresses && batch->addresses[data].known & HTMTAP_HAS_EA
		       ? batch->addresses[data].ea
		       : 0;
}

/* The same for the data of the visit's record @index, if it has any */
HTMTAP_INLINE uint64_t visit_ea(const struct batch *batch, const struct visit *visit,
				unsigned int index)
{
	const struct run *run = visit->run;

	return run->with_data >> index & 1 ? batch_ea(batch, visit->data + run->first_access[index])
					   : 0;
}

/* Member by member: gcc builds a whole struct on the stack, and then waits to read it back. */
HTMTAP_INLINE void record_set(struct record *rec, const struct batch *batch,
			      const struct visit *visit, unsigned int index)
{
	const struct run *run = visit->run;
	const struct site *site = run->sites[index];
	bool has_data = run->with_data >> index & 1 && batch->addresses;
	unsigned int data = visit->data + run->first_access[index];

	rec->visit = visit;
	rec->site = &site->traced;
	rec->names = site->names;
	rec->addr = has_data ? &batch->addresses[data] : &no_address;
	rec->data = has_data && batch->data ? &batch->data[data] : &no_data_names;
	rec->seq = visit_seq(batch, visit) + index;
}

HTMTAP_INLINE struct record visit_record(const struct batch *batch, const struct visit *visit,
					 unsigned int index)
{
	struct record rec;

	record_set(&rec, batch, visit, index);
	rec.later = 0;
	return rec;
}

/* @rec is all zeros before the first call. */
HTMTAP_INLINE bool batch_next(const struct batch *batch, struct record *rec, enum walk walk)
{
	const struct visit *visit = rec->visit;
	uint32_t mask = rec->later;

	while (!mask) {
		visit = visit ? visit + 1 : batch->visits;
		if (visit == batch->visits + batch->count)
			return false;
		mask = visit_mask(visit, walk);
	}
	record_set(rec, batch, visit, __builtin_ctz(mask));
	rec->later = mask & (mask - 1);
	return true;
}

#define batch_walk(rec, batch, walk) for (struct record(rec) = {}; batch_next(batch, &(rec), walk);)
#define batch_for_each(rec, batch) batch_walk(rec, batch, WALK_SELECTED)
#define batch_for_each_visit(name, batch)                                                          \
	for (struct visit * (name) = (batch)->visits, *end_ = (name) + (batch)->count;             \
	     (name) < end_; (name)++)

/* Lists the records of @walk, and returns how many there are. */
unsigned int batch_list(const struct batch *batch, enum walk walk, struct record_ref *list);

HTMTAP_INLINE struct record batch_record(const struct batch *batch, struct record_ref ref)
{
	return visit_record(batch, &batch->visits[ref.bits >> REF_VISIT_SHIFT],
			    ref.bits % RUN_SITES);
}

/* The same for one that is listed for WALK_WITH_DATA. Its addresses need no look at the run. */
HTMTAP_INLINE struct record batch_access(const struct batch *batch, struct record_ref ref)
{
	struct record rec = batch_record(batch, ref);

	if (!batch->addresses)
		__builtin_unreachable();
	rec.addr = &batch->addresses[ref_data(ref)];
	rec.data = batch->data ? &batch->data[ref_data(ref)] : &no_data_names;
	return rec;
}

/* A record of @site, with no position and no data */
static inline struct record site_record(const struct site *site)
{
	return (struct record){ NULL, &site->traced, site->names, &no_address, &no_data_names };
}

HTMTAP_INLINE const struct site *record_site(const struct record *rec)
{
	return container_of(rec->site, struct site, traced);
}

HTMTAP_INLINE const struct htmtap_address *record_addr2(const struct record *rec)
{
	return rec->site->parts == 2 && rec->addr != &no_address ? rec->addr + 1 : &no_address;
}

HTMTAP_INLINE const struct access_value *record_value(const struct batch *batch,
						      const struct record *rec)
{
	if (!batch->values || rec->addr == &no_address)
		return &no_access_value;
	return &batch->values[rec->addr - batch->addresses];
}

/* NULL if the access is to no known block */
static inline const char *record_alloc_site(const struct batch *batch, const struct record *rec)
{
	return record_value(batch, rec)->block ? record_value(batch, rec)->block->site : NULL;
}

/* Only for a mark */
static inline uint64_t record_payload(const struct record *rec)
{
	return rec->addr->ea;
}

/* Each of these three only for a batch that has the column */
static inline uint64_t record_cycles(const struct batch *batch, const struct record *rec)
{
	return batch->cycles[rec->visit - batch->visits];
}

static inline struct frame *record_frame(const struct batch *batch, const struct record *rec)
{
	return batch->frames[rec->visit - batch->visits];
}

static inline uint16_t *record_verdict(const struct batch *batch, const struct record *rec)
{
	return &batch->verdicts[rec->seq - batch->first_seq];
}

/* Leaves only those of the visit's records selected that @mask has. */
static inline void batch_narrow(struct batch *batch, struct visit *visit, uint32_t mask)
{
	if (!(visit->mask & ~mask))
		return;
	batch->selected -= visit_selected(visit) * visit_repeats(batch, visit);
	visit->mask &= mask;
	batch->selected += visit->mask ? visit_selected(visit) * visit_repeats(batch, visit) : 0;
}

/* The mask of those of the visit's records whose seq lies from @first to @last */
uint32_t visit_within(const struct batch *batch, const struct visit *visit, uint64_t first,
		      uint64_t last);

/* Passes over the first @count visits of @batch, and leaves `selected` as it is. */
void batch_advance(struct batch *batch, unsigned int count);
/* Takes the first @count visits off @batch, and returns them. */
struct batch batch_split(struct batch *batch, unsigned int count);
/* Takes the first @count selected records off @batch. */
void batch_drop(struct batch *batch, unsigned int count);
/*
 * Ends @batch after its first @count selected records, which are at least one. Returns the bits
 * that its last visit has lost.
 */
uint32_t batch_truncate(struct batch *batch, unsigned int count);

/* How many selected records have an address without a logical one */
unsigned int batch_count_untranslated(const struct batch *batch);

#endif
