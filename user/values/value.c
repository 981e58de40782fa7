// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/value.h"

#define FIRST_CAPACITY 1024

void unknowns_init(struct unknowns *unknowns)
{
	*unknowns = (struct unknowns){ g_new(struct unknown, FIRST_CAPACITY), 1, FIRST_CAPACITY };
	unknowns->all[0] = (struct unknown){ .certainty = SURE };
}

void unknowns_release(struct unknowns *unknowns)
{
	g_free(unknowns->all);
}

void unknowns_grow(struct unknowns *unknowns)
{
	g_assert(unknowns->capacity <= UINT32_MAX / 2);
	unknowns->capacity *= 2;
	unknowns->all = g_renew(struct unknown, unknowns->all, unknowns->capacity);
}

void renumbering_begin(struct renumbering *renumbering, struct unknowns *unknowns)
{
	*renumbering =
		(struct renumbering){ unknowns, .numbers = g_new0(uint32_t, unknowns->count) };
	unknowns_init(&renumbering->kept);
}

static uint32_t renumbering_move(struct renumbering *renumbering, uint32_t old,
				 struct unknown unknown)
{
	if (!renumbering->numbers[old])
		renumbering->numbers[old] = value_of(&renumbering->kept, unknown).unknown;
	return renumbering->numbers[old];
}

void renumbering_keep(struct renumbering *renumbering, struct value *value)
{
	const struct unknown *all = renumbering->unknowns->all;
	struct unknown unknown = all[value->unknown];

	renumbering->values++;
	if (unknown.refuted)
		value->tag = TAG_NONE;
	if (renumbering->tags_seen)
		renumbering->tags_seen[value->tag] = true;
	if (unknown.certainty == SURE) {
		*value = (struct value){ value->offset + unknown.number, 0, value->tag };
		return;
	}
	if (unknown.link)
		unknown.link = renumbering_move(renumbering, unknown.link, all[unknown.link]);
	value->unknown = renumbering_move(renumbering, value->unknown, unknown);
}

void renumbering_end(struct renumbering *renumbering)
{
	struct unknowns *unknowns = renumbering->unknowns;

	unknowns->count = renumbering->kept.count;
	memcpy(unknowns->all, renumbering->kept.all, unknowns->count * sizeof(*unknowns->all));
	unknowns_release(&renumbering->kept);
	g_free(renumbering->numbers);
}
