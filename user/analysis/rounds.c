// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/rounds.h"

#include "analysis/spread.h"

#define FIRST_GROUPS (1 << MEDIAN_BITS)

static void round_list_free(void *list)
{
	g_array_unref(((struct round_list *)list)->groups);
	g_free(list);
}

GHashTable *rounds_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
}

/* The call has cost @now so far. */
static void round_list_compact(struct round_list *list, uint64_t now)
{
	struct round_group *groups = (void *)list->groups->data, *kept = groups;

	for (unsigned int i = 1; i < list->groups->len; i++) {
		if (groups[i].last - kept->first > (now - groups[i].last) >> MEDIAN_BITS) {
			*++kept = groups[i];
			continue;
		}
		kept->last = groups[i].last;
		kept->count += groups[i].count;
	}
	g_array_set_size(list->groups, kept - groups + 1);
	list->most_groups = MAX(2 * list->groups->len, FIRST_GROUPS);
}

void rounds_add(GHashTable *rounds, const struct frame *round, uint32_t key)
{
	uint64_t start = frame_spent_before(round).total;
	GHashTable *lists = g_hash_table_lookup(rounds, round->call);
	struct round_list *list;

	if (!lists) {
		lists = g_hash_table_new_full(NULL, NULL, NULL, round_list_free);
		g_hash_table_insert(rounds, round->call, lists);
	}
	list = g_hash_table_lookup(lists, GUINT_TO_POINTER(key));
	if (!list) {
		list = g_new(struct round_list, 1);
		*list = (struct round_list){ key, *round,
					     g_array_new(false, false, sizeof(struct round_group)),
					     FIRST_GROUPS };
		list->first.total = start;
		g_hash_table_insert(lists, GUINT_TO_POINTER(key), list);
	} else {
		g_array_append_vals(list->groups, &((struct round_group){ start, start, 1 }), 1);
	}
	list->count++;
	if (list->groups->len >= list->most_groups)
		round_list_compact(list, start);
}

GHashTable *rounds_take(GHashTable *rounds, const struct frame *call)
{
	void *lists = NULL;

	g_hash_table_steal_extended(rounds, call, NULL, &lists);
	return lists;
}
