/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Computes with values that may be unknown, and passes their tags on. */
#ifndef VALUES_ARITHMETIC_H
#define VALUES_ARITHMETIC_H

#include "values/op.h"
#include "values/value.h"

struct value value_add_unknowns(struct unknowns *unknowns, struct value a, struct value b);

/* A sum of two pointers, or of a pointer and a distance between blocks, points to no known block.
 */
HTMTAP_INLINE struct value value_add(struct unknowns *unknowns, struct value a, struct value b)
{
	const struct unknown *of_a = &unknowns->all[a.unknown], *of_b = &unknowns->all[b.unknown];
	bool has_tag = !(a.tag && b.tag) && !of_a->refuted && !of_b->refuted;
	struct value sum = { a.offset + b.offset };

	if (of_b->certainty == SURE) {
		sum.offset += of_b->number;
		sum.unknown = a.unknown;
	} else if (of_a->certainty == SURE) {
		sum.offset += of_a->number;
		sum.unknown = b.unknown;
	} else {
		sum = value_add_unknowns(unknowns, a, b);
	}
	sum.tag = has_tag ? a.tag | b.tag : TAG_NONE;
	return sum;
}

struct value value_subtract(struct unknowns *unknowns, struct value a, struct value b);
/* For the kinds of op_compute() */
struct value value_compute(struct unknowns *unknowns, const struct op *op, struct value a,
			   struct value b);
/* These take the core's slots. */
struct value value_select(struct unknowns *unknowns, const struct op *op,
			  const struct value *slots);
struct value value_shuffle(struct unknowns *unknowns, const struct op *op,
			   const struct value *slots);

/* Whether @value is a count or an index rather than a pointer, as far as is known */
bool value_is_integer(const struct unknowns *unknowns, struct value value);

#endif
