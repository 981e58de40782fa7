// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/touches.h"

#include <stdlib.h>

#include "analysis/access.h"

#define ACCESSOR_WORDS (sizeof(struct accessor) / sizeof(uint64_t))

enum {
	KEY_ACCESSOR, /* twice its number, and 1 for a write */
	KEY_PHYS,
	KEY_WORDS
};

static struct touches *touches_of(struct consumer *consumer)
{
	return container_of(consumer, struct touches, consumer);
}

/* The key of a read */
static void touches_place(struct touches *touches, struct accessor *who,
			  const struct access_part *part, uint64_t key[KEY_WORDS])
{
	bool translated = part->at->known & HTMTAP_HAS_LOGICAL;
	uint64_t words[ACCESSOR_WORDS];

	who->size = part->size;
	who->lp = translated ? part->at->lp : HTMTAP_NO_LP;
	who->to_logical = translated ? part->at->logical - part->at->phys : 0;
	memcpy(words, who, sizeof(words));
	key[KEY_ACCESSOR] = 2 * counts_find(&touches->accessors, words, ACCESSOR_WORDS);
	key[KEY_PHYS] = part->phys;
}

/* An access counts in each line that it reaches. */
static void touches_add_access(struct touches *touches, struct accessor *who,
			       const struct batch *batch, const struct record *rec)
{
	const struct htmtap_site *site = rec->site;
	unsigned int verdict = site_is_stcx(site) ? *record_verdict(batch, rec) : STCX_STORED;
	struct access_part parts[ACCESS_LINES];
	unsigned int count = access_split(rec, parts);
	uint64_t key[KEY_WORDS];

	for (const struct access_part *part = parts; part < parts + count; part++) {
		touches_place(touches, who, part, key);
		key[KEY_ACCESSOR] += access_writes(&site->facts) && verdict != STCX_FAILED;
		shards_add(&touches->writer, key, KEY_WORDS, 1);
	}
}

static int touches_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct touches *touches = touches_of(consumer);

	counts_find(&touches->sources, &(uint64_t){ (uintptr_t)batch->source }, 1);
	if (task_is_tracer(batch->task)) {
		touches->of_tracer += batch->selected;
		return 0;
	}
	batch_walk(rec, batch, WALK_WITH_DATA) {
		const struct data_names *names = rec.data;
		const struct htmtap_site *site = rec.site;
		struct accessor who;

		if (!(rec.addr->known & HTMTAP_HAS_PHYS) || site->type == HTMTAP_BUS)
			continue;
		who = (struct accessor){ batch->source, rec.names->sym, names->sym, names->type,
					 names->owner };
		who.alloc_site = record_alloc_site(batch, &rec);
		who.alloc_offset_plus_one = record_value(batch, &rec)->offset_plus_one;
		who.function = rec.names->function;
		who.has_ip = !who.sym && (site->ip.known & HTMTAP_HAS_EA);
		who.ip = who.has_ip ? site->ip.ea : 0;
		touches_add_access(touches, &who, batch, &rec);
	}
	return 0;
}

void touches_flush(struct touches *touches)
{
	shards_flush(&touches->writer);
}

void touches_init(struct touches *touches)
{
	*touches = (struct touches){ {
		.needs = NEED_SYM | NEED_ADDR_SYM | NEED_ADDR_TYPE | NEED_OWNER | NEED_HEAP |
			 NEED_CORES,
		.ordered = true,
		.batch = touches_batch,
		.model = &touches->reservations.model,
	} };
	reservations_init(&touches->reservations);
	counts_init(&touches->sources, 1, 0);
	counts_init(&touches->accessors, ACCESSOR_WORDS, 0);
	shards_init(&touches->places, KEY_WORDS, __builtin_ctz(CACHE_LINE));
	shards_writer_init(&touches->writer, &touches->places);
}

void touches_release(struct touches *touches)
{
	counts_release(&touches->sources);
	counts_release(&touches->accessors);
	shards_writer_release(&touches->writer);
	shards_clear(&touches->places);
}

void touches_of_shard(const struct touches *touches, unsigned int shard, GArray *found)
{
	shards_for_each(entry, &touches->places, shard) {
		const uint64_t *key = entry + 1;
		struct touch touch = {
			(const struct accessor *)counts_key(&touches->accessors,
							    key[KEY_ACCESSOR] / 2),
			key[KEY_PHYS],
		};

		*(key[KEY_ACCESSOR] % 2 ? &touch.writes : &touch.reads) = entry[0];
		g_array_append_val(found, touch);
	}
}
