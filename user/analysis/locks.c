// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/locks.h"

#include <stdlib.h>
#include <string.h>

#include "pipeline/frame.h"
#include "stream/field.h"

#define USER_WORDS (offsetof(struct lock_user, counts) / sizeof(uint64_t))

static struct locks *locks_of(struct consumer *consumer)
{
	return container_of(consumer, struct locks, consumer);
}

static size_t locks_find_user(struct locks *locks, const struct batch *batch,
			      const struct record *rec)
{
	const struct htmtap_address *at = rec->addr;
	const struct code_names *code = rec->names;
	const struct data_names *data = rec->data;
	const struct frame *caller = record_frame(batch, rec)->caller;
	bool translated = at->known & HTMTAP_HAS_LOGICAL;
	const struct lock_user user = {
		.phys_line = at->phys & -CACHE_LINE,
		.lp = translated ? at->lp : HTMTAP_NO_LP,
		.line = translated ? at->logical & -CACHE_LINE : 0,
		.addr_sym = data->sym,
		.addr_type = data->type,
		.addr_owner = data->owner,
		.alloc_site = record_alloc_site(batch, rec),
		.alloc_offset_plus_one = record_value(batch, rec)->offset_plus_one,
		.sym = code->sym,
		.name = code->name,
		.function = code->function,
		.caller = caller ? caller->function->name : NULL,
		.calling = caller && caller->function->name ? caller->function : NULL,
	};
	uint64_t key[USER_WORDS];

	memcpy(key, &user, sizeof(key));
	return counts_find(&locks->users, key, USER_WORDS);
}

static int locks_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct locks *locks = locks_of(consumer);

	if (task_is_tracer(batch->task)) {
		locks->of_tracer += batch->selected;
		return 0;
	}
	batch_walk(rec, batch, WALK_WITH_DATA) {
		unsigned int verdict;
		uint64_t *counts;
		size_t user;

		if (!(site_is_larx(rec.site) || site_is_stcx(rec.site)) ||
		    !(rec.addr->known & HTMTAP_HAS_PHYS))
			continue;
		verdict = *record_verdict(batch, &rec);
		if (verdict == LARX_FIRST)
			continue;
		user = locks_find_user(locks, batch, &rec);
		counts = counts_values(&locks->users, user);
		counts[verdict == LARX_AGAIN ? LOCK_SPINS : LOCK_ATTEMPTS]++;
		counts[LOCK_FAILED] += verdict == STCX_FAILED;
		counts[LOCK_UNKNOWN] += verdict == STCX_UNKNOWN;
	}
	return 0;
}

static int contention_compare(const uint64_t *a, const uint64_t *b)
{
	return COMPARE(b[LOCK_FAILED] + b[LOCK_SPINS], a[LOCK_FAILED] + a[LOCK_SPINS])
		       ?: COMPARE(b[LOCK_ATTEMPTS], a[LOCK_ATTEMPTS]);
}

static int user_compare(const void *first, const void *second, void *unused)
{
	const struct lock_user *a = first, *b = second;

	return COMPARE(a->phys_line, b->phys_line) ?: contention_compare(a->counts, b->counts);
}

static int line_compare(const void *first, const void *second)
{
	const struct lock_line *a = first, *b = second;

	return contention_compare(a->counts, b->counts);
}

/* Both sorts are stable, so ties keep the order of the stream or of addresses. */
GArray *locks_rank(struct locks *locks)
{
	struct lock_user *users = (struct lock_user *)locks->users.entries;
	GArray *lines = g_array_new(false, false, sizeof(struct lock_line));
	struct lock_line *line = NULL;

	g_qsort_with_data(users, (int)locks->users.count, sizeof(*users), user_compare, NULL);
	for (const struct lock_user *user = users; user < users + locks->users.count; user++) {
		if (!line || user->phys_line != line->users->phys_line) {
			g_array_append_vals(lines, &(struct lock_line){ user }, 1);
			line = &g_array_index(lines, struct lock_line, lines->len - 1);
		}
		line->user_count++;
		for (enum lock_count count = 0; count < LOCK_COUNTS; count++)
			line->counts[count] += user->counts[count];
	}
	g_array_sort(lines, line_compare);
	return lines;
}

void locks_init(struct locks *locks)
{
	*locks = (struct locks){
		.consumer = {
			.needs = NEED_SYM | NEED_ADDR_SYM | NEED_ADDR_TYPE | NEED_OWNER | NEED_HEAP,
			.ordered = true,
			.batch = locks_batch,
			.model = &locks->reservations.model,
		},
	};
	reservations_init(&locks->reservations);
	counts_init(&locks->users, USER_WORDS, LOCK_COUNTS);
}

void locks_release(struct locks *locks)
{
	counts_release(&locks->users);
}
