/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records as the reader has them: the compact form of <htmtap/site.h>, and their names.
 *
 * Names are interned with g_intern_string(), or NULL where unknown: they live for ever, and equal
 * strings are equal pointers. They come from the traced system, so escape them on output.
 */
#ifndef STREAM_BATCH_H
#define STREAM_BATCH_H

#include <htmtap/range.h>
#include <htmtap/site.h>

#include "stream/task.h"

/* Every site's number is below this. */
#define MAX_SITES (1U << 17)

#define ALIAS_SEPARATOR "\n"

struct frame;
struct out;

/* Of a site. It has no padding, so two can be compared whole. */
struct code_names {
	const char *sym;
	const char *dso;
	const char *srcline;
	const char *label;
	uint64_t symoff;     /* with sym */
	uint64_t in_no_file; /* a recorder found so of this user code, whatever its page says */
	const char *srcfile;
	const char *inlined;
	const char *target_sym;
	uint64_t dso_ip_plus_one; /* 0 if unknown */
	/* If the function has several names: sym and the others, with ALIAS_SEPARATOR between */
	const char *aliases;
	const char *srcsum; /* the MD5 that the DWARF has of srcfile; hex */

	/* The pipeline derives these two from sym, so no source gives them. */
	const char *name;
	uint64_t function; /* differs between two functions that have one name */
};

/* Of a data address. It is part of keys, so all members are words. */
struct data_names {
	const char *sym;
	const char *type;
	const char *owner;
	uint64_t node_plus_one; /* 0 if unknown */
	uint64_t sym_start;	/* where sym begins, on the scale of address_in_variable(); or 0 */
};

/* Bus records have no effective address. */
static inline uint64_t address_in_variable(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_EA ? at->ea : at->logical;
}

struct batch {
	struct htmtap_batch records;

	/*
	 * By site number. A number keeps its meaning, and these arrays their place, until the
	 * consumer's next merge().
	 */
	const struct htmtap_site *sites;
	const struct code_names *code; /* NULL if no names were looked for */
	const char *const *spellings;  /* for NEED_ASM; they are not interned, and may be NULL */

	struct data_names *data; /* as records.addresses[]; NULL if none is known */
	bool translated;	 /* by BPF */
	const char *source;
	unsigned int window;
	const uint16_t *verdicts; /* of the sink's model, by a step's seq */
	const struct task *task;  /* NULL if unknown, and for the hypervisor and other partitions */
	struct out *out;	  /* for the text of a sink that has an `out` */

	/* For NEED_FRAMES, one for each step: see pipeline/frame.h. That of a mark may be NULL. */
	struct frame **frames;
	/* For NEED_CALLS without frames, by site number: see pipeline/function.h */
	const struct function *const *regions;
};

/* The hypervisor's code and another partition's are no task's. */
static inline bool site_is_foreign(const struct htmtap_site *site, uint32_t own_lp)
{
	return site->mode == HTMTAP_MODE_HYPERVISOR ||
	       (own_lp != HTMTAP_NO_LP && site->ip.known & HTMTAP_HAS_LOGICAL &&
		site->ip.lp != own_lp);
}

static inline const struct htmtap_step *batch_step(const struct batch *batch, unsigned int index)
{
	return &batch->records.steps[index];
}

static inline const struct htmtap_site *batch_site(const struct batch *batch, unsigned int index)
{
	return &batch->sites[batch_step(batch, index)->site];
}

static inline uint64_t batch_seq(const struct batch *batch, unsigned int index)
{
	return batch->records.first_seq + batch_step(batch, index)->seq;
}

/* Only for a batch that has cycles */
static inline uint64_t batch_cycles(const struct batch *batch, unsigned int index)
{
	return batch->records.first_cycle + batch->records.cycles[index];
}

/* These give an unknown address if the record has none. */
static inline const struct htmtap_address *batch_addr(const struct batch *batch, unsigned int index)
{
	return &batch->records.addresses[batch_step(batch, index)->data];
}

static inline const struct htmtap_address *batch_addr2(const struct batch *batch,
						       unsigned int index)
{
	return htmtap_step_addr2(&batch->records, batch_site(batch, index),
				 batch_step(batch, index));
}

/* Only for an instruction, and a sink with a model */
static inline uint16_t batch_verdict(const struct batch *batch, unsigned int index)
{
	return batch->verdicts[batch_step(batch, index)->seq];
}

/* Only for a mark */
static inline uint64_t batch_payload(const struct batch *batch, unsigned int index)
{
	return batch_addr(batch, index)->ea;
}

/* These give names that are all unknown, and never NULL. */
static inline const struct code_names *batch_code_names(const struct batch *batch,
							unsigned int index)
{
	static const struct code_names none;

	return batch->code ? &batch->code[batch_step(batch, index)->site] : &none;
}

static inline const struct data_names *batch_data_names(const struct batch *batch,
							unsigned int index)
{
	static const struct data_names none;

	return batch->data ? &batch->data[batch_step(batch, index)->data] : &none;
}

/* Takes the first @count records off @batch, and returns them. */
static inline struct batch batch_split(struct batch *batch, unsigned int count)
{
	struct batch front = *batch;

	front.records.count = count;
	batch->records.count -= count;
	batch->records.steps += count;
	if (batch->records.cycles)
		batch->records.cycles += count;
	if (batch->frames)
		batch->frames += count;
	return front;
}

#endif
