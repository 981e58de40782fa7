/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Visits and their data addresses as columns of bytes that compress well. docs/recording.md has the
 * layout. Each access of a run has a slot, and is stored as its difference from that slot's last.
 */
#ifndef FORMATS_RECORDING_COLUMNS_H
#define FORMATS_RECORDING_COLUMNS_H

#include "base/counts.h"
#include "base/out.h"
#include "formats/recording/wire.h"
#include "stream/worker.h"

enum column_kind {
	COLUMN_VISITS, /* for each, its run's number: see column_visit_bytes() */
	COLUMN_SKIPS,  /* where seq does not just go on, or the cycles change */
	COLUMN_DELTAS, /* of the effective addresses */
	COLUMN_SURPRISES,
	COLUMNS
};

#define COLUMN_NARROW_RUNS 65536
#define COLUMN_RUNS_MOST (1U << 19)
#define COLUMN_SLOTS_MOST (1U << 22)
/* A reader may look so far past the end of a column. */
#define COLUMN_SLACK ((size_t)8 * BATCH_ADDRESSES + 8)

#define COLUMN_PAGE_BITS 13
#define COLUMN_REGION_BITS 12

/* Accesses through one register move together, so a delta is often one of the last two. */
struct recent_deltas {
	uint64_t last;
	uint64_t before;
};

enum delta_code {
	DELTA_ZERO,
	DELTA_LAST,
	DELTA_BEFORE,
	DELTA_NEW
};

/* Keeps the compiler from joining conditional moves into a branch, and costs nothing. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

/* Which code comes next is hard to predict, so these two have no branches. */
HTMTAP_INLINE uint64_t delta_decode(struct recent_deltas *recent, uint64_t code)
{
	uint64_t other = unzigzag(code - DELTA_BEFORE), last = recent->last;

	OPAQUE(other);
	other = code >= DELTA_NEW ? other : recent->before;
	OPAQUE(other);
	OPAQUE(code);
	recent->last = code >= DELTA_BEFORE ? other : last;
	OPAQUE(code);
	recent->before = code >= DELTA_BEFORE ? last : recent->before;
	OPAQUE(code);
	return code ? recent->last : code;
}

HTMTAP_INLINE uint64_t delta_code(const struct recent_deltas *recent, uint64_t delta)
{
	uint64_t code = MIN(zigzag(delta), UINT64_MAX - DELTA_BEFORE) + DELTA_BEFORE;

	code = delta == recent->before ? DELTA_BEFORE : code;
	code = delta == recent->last ? DELTA_LAST : code;
	return delta ? code : DELTA_ZERO;
}

struct column_translation {
	uint64_t to_logical;
	uint64_t lp;
};

/* What both sides remember. All zeros is a new one. */
struct column_state {
	bool whole; /* logical addresses and owners are stored too, which a recording leaves out */
	struct column_shape *shapes;
	struct column_slot *slots;
	uint32_t shape_count;
	uint32_t shape_capacity;
	uint32_t slot_count;
	uint32_t slots_cleared; /* no fewer */
	uint32_t slot_capacity;
	uint64_t seq; /* of the next visit, unless it skips */
	uint64_t cycles;
	uint64_t last_ea;
	struct recent_deltas recent;
	/* By a hash of the effective address: how its last page led to the other addresses */
	struct column_page {
		uint64_t to_phys;
		uint64_t known;
	} pages[1 << COLUMN_PAGE_BITS];
	struct column_translation *translations;   /* likewise, if it is `whole` */
	uint64_t regions[1 << COLUMN_REGION_BITS]; /* to_phys, for 64 KiB */
};

struct column_shape {
	uint32_t number; /* the reader's caller's */
	uint32_t slot;
	uint8_t length;
	uint8_t accesses;
};

struct column_slot {
	uint64_t ea;
	union {
		uint32_t name;
		const char *sym; /* of that, for a reader of `syms` */
	};
};

/* The first byte of a delta, under its lowest four bits */
#define DELTA_MORE_BYTES 0x07
#define DELTA_SURPRISE 0x08
#define DELTA_SHIFT 4

/* The first byte of a surprise */
#define SURPRISE_FAR (1U << 0)
#define SURPRISE_PAGE (1U << 1)
#define SURPRISE_NAME (1U << 2)
#define SURPRISE_KNOWN_SHIFT 3

HTMTAP_INLINE size_t column_page_index(uint64_t ea)
{
	return (ea >> 12) * 0x9e3779b97f4a7c15ULL >> (64 - COLUMN_PAGE_BITS);
}

static inline uint64_t *column_region(struct column_state *state, uint64_t ea)
{
	return &state->regions[(ea >> 16) * 0x9e3779b97f4a7c15ULL >> (64 - COLUMN_REGION_BITS)];
}

/* columns.c */
void column_state_reset(struct column_state *state);
void column_state_release(struct column_state *state);
/* For column_state_define() */
void column_state_grow(struct column_state *state);

static inline size_t column_visit_bytes(const struct column_state *state)
{
	return state->shape_count > COLUMN_NARROW_RUNS ? sizeof(uint32_t) : sizeof(uint16_t);
}

/* There are fewer than COLUMN_RUNS_MOST so far. Returns the run's number in the columns. */
static inline uint32_t column_state_define(struct column_state *state, uint32_t number,
					   unsigned int length, unsigned int accesses)
{
	struct column_shape shape = { number, state->slot_count, length, accesses };

	state->slot_count += accesses;
	if (htmtap_unlikely(state->slot_count > state->slots_cleared ||
			    state->shape_count == state->shape_capacity))
		column_state_grow(state);
	state->shapes[state->shape_count] = shape;
	return state->shape_count++;
}

struct column_writer {
	struct column_state state;
	struct out *columns[COLUMNS];
	struct counts names; /* its keys are struct data_names, and the first is all unknown */
	size_t name_bytes;   /* no fewer than those take on the wire, with their strings */
	uint64_t unskipped;  /* visits since the last skip */
};

struct column_writer *column_writer_new(bool whole);
void column_writer_free(struct column_writer *writer);
/* Empties the columns, and forgets all runs and names. */
void column_writer_reset(struct column_writer *writer);

/* Returns its number. */
uint32_t column_writer_define(struct column_writer *writer, unsigned int length,
			      unsigned int accesses);

/* For column_writer_put_visit() */
void column_writer_skip(struct column_writer *writer, uint64_t seq, uint64_t cycles);

/* A visit without its accesses. @cycles may be NULL. */
HTMTAP_INLINE struct column_shape column_writer_put_visit(struct column_writer *writer,
							  uint32_t run, uint64_t seq,
							  const uint64_t *cycles)
{
	struct column_state *state = &writer->state;
	struct column_shape shape = state->shapes[run];
	struct out *visits = writer->columns[COLUMN_VISITS];
	uint32_t number = htole32(run);
	char *at = out_room(visits);

	if (htmtap_unlikely(seq != state->seq || (cycles && *cycles != state->cycles)))
		column_writer_skip(writer, seq, cycles ? *cycles : state->cycles);
	writer->unskipped++;
	state->seq = seq + shape.length;
	memcpy(at, &number, sizeof(number));
	out_commit(visits, at + column_visit_bytes(state));
	return shape;
}

/* What is stored of an address, but for which of the two are known */
struct column_access {
	uint64_t ea; /* of a mark, its payload */
	uint64_t to_phys;
};

/* Unknown members can hold anything, which is not for the file. */
HTMTAP_INLINE struct column_access column_access(const struct htmtap_address *at)
{
	uint64_t ea = (at->known & HTMTAP_TRACED) == HTMTAP_HAS_PHYS ? 0 : at->ea;

	return (struct column_access){ ea, (at->known & HTMTAP_HAS_PHYS ? at->phys : 0) - ea };
}

#define ACCESS_NAME_SHIFT 2

struct column_accesses {
	unsigned int count;
	struct column_access *all;
	uint16_t *tags;		  /* for each: what is known, below the index of its names */
	struct data_names *names; /* the first is all unknown */
};

/* The accesses of visits that have been put, each with its slot. The writer is not `whole`. */
void column_writer_put_accesses(struct column_writer *writer,
				const struct column_accesses *accesses, const uint32_t *slots);

/*
 * A visit with its accesses, for a `whole` writer. The last three may be NULL. Without @addresses,
 * the reader must not ask for them either.
 */
void column_writer_put(struct column_writer *writer, uint32_t run, uint64_t seq,
		       const uint64_t *cycles, const struct htmtap_address *addresses,
		       const struct data_names *names);

struct column_reader {
	struct column_state state;
	struct wire columns[COLUMNS];
	const struct data_names *names; /* the caller sets these two */
	uint32_t name_count;
	bool only_syms; /* likewise: all requests for the chunk get those for names, and eas too */
	uint64_t until_skip;
	unsigned int taken; /* the visits that the last batch stands for */
	bool bad;

	/* Visits that are summed up, and in no batch yet */
	uint32_t *tally; /* by run, and for any number that a narrow visit can have */
	uint32_t tally_capacity;
	uint64_t tallied; /* their sum */
	/* Where the runs are looked for that have any: in the visits, or from this one on */
	const uint8_t *tallied_visit;
	uint32_t tallied_run;
	uint32_t repeats[BATCH_RECORDS];

	struct htmtap_visit visits[BATCH_RECORDS];
	__u64 cycles[BATCH_RECORDS];
	uint32_t slots[BATCH_ADDRESSES + 2 * RUN_SITES];
	struct htmtap_address addresses[BATCH_ADDRESSES];
	uint64_t eas[BATCH_ADDRESSES];
	const char *syms[BATCH_ADDRESSES];
	struct data_names data[BATCH_ADDRESSES];
};

struct column_request {
	uint64_t visits; /* at most */
	bool cycles;
	bool addresses;
	bool names;
	/* If not NULL, these visits were one batch with this first_seq, and come as one again. */
	const uint64_t *first_seq;
	/* Each run comes once. This holds for all of a chunk, and goes with none of the others. */
	bool repeats;
	bool eas;	     /* in place of `addresses` */
	uint64_t wanted_seq; /* a batch is only passed over unless its visits_end() lies after it */
};

/* No record of @visits, of which there are some, has this seq or a greater one. */
static inline uint64_t visits_end(const struct htmtap_visits *visits)
{
	return visits->first_seq + visits->all[visits->count - 1].seq + RUN_SITES;
}

struct column_reader *column_reader_new(bool whole);
void column_reader_free(struct column_reader *reader);
/* Each of @columns has COLUMN_SLACK bytes more than its size. The runs are to be defined next. */
void column_reader_reset(struct column_reader *reader, const struct wire *columns);

/* The visits of the next run will have @number. */
static inline void column_reader_define(struct column_reader *reader, uint32_t number,
					unsigned int length, unsigned int accesses)
{
	column_state_define(&reader->state, number, length, accesses);
}

/*
 * How far @reader has come. It holds until the next reset, and is freed with g_free(). It takes the
 * memory of @old, which may be NULL.
 */
struct column_bookmark *column_reader_mark(const struct column_reader *reader,
					   struct column_bookmark *old);
void column_reader_return(struct column_reader *reader, const struct column_bookmark *bookmark);

/* The next batch, without a dictionary. It is of no use if reader->bad is set. */
struct traced column_reader_take(struct column_reader *reader, struct column_request request);

#endif
