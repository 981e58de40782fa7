/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values that a trace does not hold, but gives away.
 *
 * A value is an unknown plus a constant. Copies and sums share their unknown, so when
 * `ld r9,16(r3)` shows its address, that solves r3 and all that was or will be made from it.
 */
#ifndef VALUES_VALUE_H
#define VALUES_VALUE_H

#include "stream/known.h"

struct value {
	uint64_t offset;
	uint32_t unknown; /* 0 for a constant */
	uint32_t tag;	  /* of the heap block that it points into, or one of the two below */
};

#define TAG_NONE 0
#define TAG_DISTANCE 1 /* between two blocks, so a sum with it may leave the other term's block */
#define TAG_FIRST_BLOCK 2

/* What the instruction that made an unknown says of it */
#define SHAPE_INTEGER (1U << 0) /* it is no pointer */
#define SHAPE_U32 (1U << 1 | SHAPE_INTEGER)
#define SHAPE_S32 (1U << 2 | SHAPE_INTEGER)
#define SHAPE_U31 (1U << 2 | SHAPE_U32) /* which is both */

struct unknown {
	uint64_t number; /* with a certainty its solution, and else its distance from `link` */
	uint32_t link;	 /* an unknown without a link that it is assumed to follow, or 0 */
	uint8_t certainty;
	uint8_t shape;
	bool refuted; /* it was assumed to be something else, so its tag is another value's */
};

struct unknowns {
	struct unknown *all; /* the first is surely 0 */
	uint32_t count;
	uint32_t capacity;
};

/* Renumbering pays once there are so many more unknowns than values that hold them. */
#define SPARE_UNKNOWNS (1U << 20)

/* Gives the unknowns that are still in use new numbers. */
struct renumbering {
	struct unknowns *unknowns;
	struct unknowns kept;
	uint32_t *numbers;
	uint8_t *tags_seen; /* by tag, or NULL */
	size_t values;	    /* how many have been passed */
};

void unknowns_init(struct unknowns *unknowns);
void unknowns_release(struct unknowns *unknowns);
void unknowns_grow(struct unknowns *unknowns);

void renumbering_begin(struct renumbering *renumbering, struct unknowns *unknowns);
/* Every value that will be used again must be passed, and only once. */
void renumbering_keep(struct renumbering *renumbering, struct value *value);
void renumbering_end(struct renumbering *renumbering);

HTMTAP_INLINE struct value value_constant(uint64_t number)
{
	return (struct value){ number };
}

HTMTAP_INLINE struct value value_of(struct unknowns *unknowns, struct unknown unknown)
{
	if (htmtap_unlikely(unknowns->count == unknowns->capacity))
		unknowns_grow(unknowns);
	unknowns->all[unknowns->count] = unknown;
	return (struct value){ .unknown = unknowns->count++ };
}

HTMTAP_INLINE struct value value_unknown(struct unknowns *unknowns, unsigned int shape)
{
	return value_of(unknowns, (struct unknown){ .shape = shape });
}

HTMTAP_INLINE struct value value_from(struct unknowns *unknowns, struct known known,
				      unsigned int shape)
{
	if (known.certainty == SURE)
		return value_constant(known.number);
	return value_of(unknowns, (struct unknown){ known.number, 0, known.certainty, shape });
}

/* What is known of @value so far */
HTMTAP_INLINE struct known value_known(const struct unknowns *unknowns, struct value value)
{
	const struct unknown *unknown = &unknowns->all[value.unknown];
	uint64_t number = unknown->number + value.offset;

	if (htmtap_likely(unknown->certainty))
		return (struct known){ number, unknown->certainty };
	if (unknown->link && unknowns->all[unknown->link].certainty)
		return (struct known){ number + unknowns->all[unknown->link].number, ASSUMED };
	return (struct known){};
}

HTMTAP_INLINE bool value_has_shape(const struct unknowns *unknowns, struct value value,
				   unsigned int shape)
{
	return (unknowns->all[value.unknown].shape & shape) == shape &&
	       (!value.offset || shape == SHAPE_INTEGER);
}

/*
 * A new value that is assumed to equal @value. It has an unknown of its own, so what is learnt of
 * it is sure even if the assumption is wrong.
 */
HTMTAP_INLINE struct value value_assume(struct unknowns *unknowns, struct value value)
{
	const struct unknown *old = &unknowns->all[value.unknown];
	struct known known = value_known(unknowns, value);
	struct unknown unknown = { known.number, 0, ASSUMED, old->shape & SHAPE_INTEGER };
	uint32_t tag = old->refuted ? TAG_NONE : value.tag;

	if (!known.certainty) {
		unknown.certainty = UNKNOWN;
		unknown.link = old->link ?: value.unknown;
		unknown.number = value.offset + (old->link ? old->number : 0);
	}
	value = value_of(unknowns, unknown);
	value.tag = tag;
	return value;
}

/* Takes it that @value is @known, unless it is already known better. */
HTMTAP_INLINE void value_learn(struct unknowns *unknowns, struct value value, struct known known)
{
	struct unknown *unknown = &unknowns->all[value.unknown];
	struct unknown *linked = &unknowns->all[unknown->link];
	uint64_t number = known.number - value.offset;

	if (unknown->certainty == SURE || !known.certainty)
		return;
	if (!linked->certainty) {
		linked->number = number - unknown->number;
		linked->certainty = ASSUMED;
	}
	unknown->number = number;
	unknown->link = 0;
	unknown->certainty = known.certainty;
}

/* Takes back what has been assumed of @value. */
static inline void value_refute(struct unknowns *unknowns, struct value value)
{
	struct unknown *unknown = &unknowns->all[value.unknown];

	if (unknown->certainty != SURE)
		*unknown = (struct unknown){ .shape = unknown->shape, .refuted = true };
}

#endif
