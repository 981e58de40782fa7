// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/way_repeat.h"

#include "analysis/lap.h"

#define MOST_IN_LAP 64

/* The passages that the walker has made since it was at `start` */
struct circuit {
	struct moment start;
	struct lap lap;
	unsigned int count;
	const struct passage *passages[MOST_IN_LAP];
};

static struct passage *passages_at(struct passages *passages, const struct passage_key *key)
{
	uint64_t hash = htmtap_hash((uintptr_t)key->op, (uintptr_t)key->path);

	hash = htmtap_hash(hash, (uintptr_t)key->store ^ key->state);
	return &passages->known[hash >> (64 - PASSAGE_BITS)];
}

static bool passage_has_key(const struct passage *passage, const struct passage_key *key)
{
	const struct passage_key *own = &passage->key;

	return own->op == key->op && own->path == key->path && own->from == key->from &&
	       own->state == key->state && own->store == key->store &&
	       own->store_path == key->store_path && own->page == key->page &&
	       own->overlap == key->overlap;
}

/* Moves *@moment on from a load to its store. False unless that has the first byte followed. */
HTMTAP_INLINE bool walker_peek_store(const struct walker *walker, const struct replay *replay,
				     struct moment *moment, struct passage_key *key,
				     struct lap *lap)
{
	struct history *history = walker->history;
	const struct chapter *chapter = history_chapter(history, moment->chapter);
	const struct batch *batch = &replay->held->batch;
	const struct op *load = key->op;
	struct known ea = history_ea(history, batch, *moment);
	struct moment store = *moment;
	struct memory_range range;
	struct overlap overlap;
	bool has_rivals;

	if (!ea.certainty || walker->first >= load->size)
		return false;
	range = batch_range(batch, moment->visit, load, ea.number + op_offset(load) + walker->first,
			    MIN(walker->size, load->size - walker->first));
	overlap = chapter_find_store(history, &store, &range);
	*moment = store;
	if (!overlap.size || overlap.skipped || history->lacks_values)
		return false;
	has_rivals = catalog_has_cores(history->catalog) &&
		     search_has_rivals(history, store.chapter, store.chapter, &range);
	lap_add_range(lap, &range);
	key->store = batch_op(batch, *moment);
	key->store_path = replay->paths[moment->visit];
	key->page = range.key;
	key->overlap = overlap.first << 16 | overlap.size << 8 | has_rivals << 3 |
		       (history_ea(history, batch, *moment).number == ea.number) << 2 |
		       chapter->is_alone << 1 | chapter->is_pinned;
	return true;
}

/* Finds the walker's next passage, and where it ends. False if it leaves the chapter. */
HTMTAP_INLINE bool walker_peek(const struct walker *walker, const struct replay *replay,
			       struct moment *moment, struct passage_key *key, struct lap *lap)
{
	if (!batch_find_slot(&replay->held->batch, moment, walker->slot))
		return false;
	*key = (struct passage_key){ batch_op(&replay->held->batch, *moment),
				     replay->paths[moment->visit], walker->path,
				     (uint64_t)walker->way->depth.entries << 16 |
					     walker->first << 8 | walker->size };
	return !op_loads(key->op) || walker_peek_store(walker, replay, moment, key, lap);
}

HTMTAP_INLINE void walker_repeat(struct walker *walker, const struct passage *passage,
				 unsigned int times)
{
	struct way *way = walker->way;

	for (unsigned int i = 0; i < passage->count; i++)
		g_array_index(way->steps, struct step, passage->steps[i]).count += times;
	if (passage->regroups)
		walker_regroup(walker, (struct known){});
	walker->delta += passage->delta * times;
	walker->slot = passage->slot;
	walker->first = passage->first;
	walker->size = passage->size;
	walker->path = passage->key.store ? passage->key.store_path : passage->key.path;
	way->depth.entries = walker->entries = passage->entries;
}

static void circuit_begin(struct circuit *circuit, struct moment start)
{
	circuit->start = start;
	circuit->lap.near = circuit->count = 0;
}

/*
 * @next is the walker's next passage. If that closes a lap, this takes the walker through all the
 * earlier ones that are alike. Returns false if a new circuit is to begin.
 */
static bool walker_follow_circuit(struct walker *walker, const struct replay *replay,
				  struct circuit *circuit, const struct passage *next)
{
	struct lap *lap = &circuit->lap;
	unsigned int laps;

	if (!circuit->count || next != circuit->passages[0])
		return circuit->count < MOST_IN_LAP;
	lap->first = walker->moment.visit;
	lap->last = circuit->start.visit;
	laps = walker->moment.op == circuit->start.op ? lap_count_alike(lap, replay) : 0;
	for (unsigned int i = 0; laps && i < circuit->count; i++)
		walker_repeat(walker, circuit->passages[i], laps);
	walker->moment.visit -= laps * (lap->last - lap->first);
	return false;
}

void passages_repeat(struct passages *passages, struct walker *walker)
{
	const struct replay *replay = history_replay(walker->history, walker->moment.chapter);
	struct circuit circuit;

	/* Another volume may bring new steps, and free the table of an operation. */
	if (passages->volumes != walker->history->volumes->len)
		*passages = (struct passages){ walker->history->volumes->len };
	passages->wanted.op = NULL;
	circuit_begin(&circuit, walker->moment);
	while (replay->is_bare && !walker->way->depth.in_excursion) {
		struct moment moment = walker->moment;
		const struct passage *passage;
		struct passage_key key;

		if (!walker_peek(walker, replay, &moment, &key, &circuit.lap))
			return;
		passage = passages_at(passages, &key);
		if (!passage_has_key(passage, &key)) {
			passages->wanted = key;
			passages->end = moment;
			return;
		}
		if (walker_follow_circuit(walker, replay, &circuit, passage)) {
			circuit.passages[circuit.count++] = passage;
			walker_repeat(walker, passage, 1);
			walker->moment = moment;
		} else {
			circuit_begin(&circuit, walker->moment);
		}
	}
}

void passages_learn(struct passages *passages, const struct walker *rested,
		    const struct walker *walker)
{
	const GArray *counted = walker->way->counted;
	bool regroups = walker->group != rested->group;
	struct passage *passage;

	if (!passages->wanted.op ||
	    memcmp(&passages->end, &walker->moment, sizeof(struct moment)) != 0 ||
	    counted->len > PASSAGE_STEPS || walker->way->depth.in_excursion ||
	    walker->entries != walker->way->depth.entries)
		return;
	passage = passages_at(passages, &passages->wanted);
	*passage = (struct passage){ .key = passages->wanted,
				     .delta = walker->delta - (regroups ? 0 : rested->delta),
				     .regroups = regroups,
				     .slot = walker->slot,
				     .first = walker->first,
				     .size = walker->size,
				     .entries = walker->entries,
				     .count = counted->len };
	for (unsigned int i = 0; i < counted->len; i++)
		passage->steps[i] = g_array_index(counted, unsigned int, i);
}
