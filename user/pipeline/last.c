// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/last.h"

#include "base/counts.h"
#include "base/message.h"
#include "pipeline/held.h"
#include "stream/record_time.h"

/* A record, as a warning names it */
struct contender {
	struct record_time time; /* without a span there is no record */
	struct position at;
	const char *name;
};

/* One core's last N records of one owner */
struct candidates {
	GQueue batches;
	uint64_t count;
	struct contender dropped; /* the latest that gave way to another core's, with a reference */
};

struct last {
	struct stage stage;
	uint64_t count;
	enum last_owner kind;
	const char *option;
	GQueue held;
	struct counts candidates; /* by owner and source */
	GHashTable *owners;	  /* for each, a GPtrArray of its candidates */
	bool has_chosen;
	uint64_t chosen;
};

static struct last *last_of(struct stage *stage)
{
	return container_of(stage, struct last, stage);
}

uint64_t last_owner(enum last_owner kind, const struct task *task, uint64_t address)
{
	if (!task || kind == OWNER_NONE || (kind == OWNER_PROCESS && address >> 63))
		return 0;
	if (kind == OWNER_PROCESS)
		return task->pid + 1ULL;
	/* The idle tasks of all CPUs have one tid. */
	return task->tid ? task->tid + 1ULL : (task->cpu + 2ULL) << 32;
}

static void contender_release(struct contender *contender)
{
	if (contender->time.span)
		g_rc_box_release((void *)contender->time.span);
}

static void candidates_free(void *data)
{
	struct candidates *candidates = data;

	g_queue_clear(&candidates->batches);
	contender_release(&candidates->dropped);
	g_free(candidates);
}

static struct candidates *last_candidates(struct last *last, uint64_t owner, const char *source)
{
	uint64_t key[] = { owner, (uintptr_t)source };
	struct candidates **slot = (struct candidates **)counts_at(&last->candidates, key, 2);

	if (*slot)
		return *slot;
	if (!g_hash_table_contains(last->owners, GSIZE_TO_POINTER(owner)))
		g_hash_table_insert(last->owners, GSIZE_TO_POINTER(owner),
				    g_ptr_array_new_with_free_func(candidates_free));
	*slot = g_new0(struct candidates, 1);
	g_ptr_array_add(g_hash_table_lookup(last->owners, GSIZE_TO_POINTER(owner)), *slot);
	return *slot;
}

static void last_drop(struct last *last, struct candidates *candidates, uint64_t count)
{
	stage_reject(&last->stage, count);
	for (candidates->count -= count; count;) {
		struct held *held = g_queue_peek_head(&candidates->batches);
		unsigned int part = MIN(count, held->batch.selected);

		batch_drop(&held->batch, part);
		count -= part;
		if (held->batch.selected)
			continue;
		g_queue_unlink(&last->held, &held->link);
		held_free(g_queue_pop_head(&candidates->batches));
	}
}

/* An event waits only while a record is ahead of it. */
static void last_pass_events(struct last *last)
{
	while (last->held.length && ((struct held *)g_queue_peek_head(&last->held))->is_event)
		held_pass(&last->stage, held_pop(&last->held));
}

static void last_add(struct last *last, uint64_t owner, struct batch batch)
{
	struct candidates *candidates = last_candidates(last, owner, batch.source);
	unsigned int excess = batch.selected - MIN(batch.selected, last->count);
	struct held *held;

	stage_reject(&last->stage, excess);
	if (excess == batch.selected)
		return;
	batch_drop(&batch, excess);
	held = held_batch(&batch, true);
	g_queue_push_tail_link(&last->held, &held->link);
	g_queue_push_tail(&candidates->batches, held);
	candidates->count += batch.selected;
	last_drop(last, candidates, candidates->count - MIN(candidates->count, last->count));
}

static uint64_t last_owner_of(const struct last *last, const struct batch *batch,
			      const struct visit *visit)
{
	return last_owner(last->kind, batch->task,
			  visit_record(batch, visit, __builtin_ctz(visit->mask)).addr->ea);
}

/* Variables of the kernel and of a process may be in one batch. */
static void last_batch(struct stage *stage, struct batch *batch)
{
	struct last *last = last_of(stage);

	while (batch->selected) {
		const struct visit *visit = batch->visits, *end = visit + batch->count;
		uint64_t owner;

		while (!visit->mask)
			visit++;
		owner = last_owner_of(last, batch, visit);
		if (last->kind != OWNER_PROCESS)
			visit = end;
		while (visit < end && (!visit->mask || last_owner_of(last, batch, visit) == owner))
			visit++;
		last_add(last, owner, batch_split(batch, visit - batch->visits));
	}
	last_pass_events(last);
}

static void last_event(struct stage *stage, const struct event *event)
{
	g_queue_push_tail_link(&last_of(stage)->held, &held_event(event)->link);
	last_pass_events(last_of(stage));
}

/* It has no reference of its own. */
static struct contender candidates_first(struct candidates *candidates)
{
	const struct batch *batch =
		&((struct held *)g_queue_peek_head(&candidates->batches))->batch;
	struct record rec = {};

	if (!batch_next(batch, &rec, WALK_SELECTED))
		g_assert_not_reached();
	return (struct contender){ { batch->span, rec.seq },
				   { batch->source, batch->window, rec.seq },
				   rec.names->name };
}

static struct candidates *cores_earliest(const GPtrArray *cores)
{
	struct candidates *earliest = NULL;

	for (unsigned int i = 0; i < cores->len; i++) {
		struct candidates *core = cores->pdata[i];

		if (core->count &&
		    (!earliest || record_seems_before(candidates_first(core).time,
						      candidates_first(earliest).time)))
			earliest = core;
	}
	return earliest;
}

static void last_choose(struct last *last, const GPtrArray *cores)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < cores->len; i++)
		count += ((struct candidates *)cores->pdata[i])->count;
	for (; count > last->count; count--) {
		struct candidates *core = cores_earliest(cores);

		contender_release(&core->dropped);
		core->dropped = candidates_first(core);
		g_rc_box_acquire((void *)core->dropped.time.span);
		last_drop(last, core, 1);
	}
}

static char *contender_to_string(const struct last *last, const struct contender *contender)
{
	char at[POSITION_SIZE];

	return g_strconcat(position_to_string(contender->at, last->stage.ledger->summary->form, at),
			   contender->name ? " in " : NULL, contender->name, NULL);
}

/* Whether @rival, which was dropped, is surely before all that are kept. If not, it warns. */
static bool last_prove(const struct last *last, const GPtrArray *cores,
		       const struct contender *rival)
{
	for (unsigned int i = 0; rival->time.span && i < cores->len; i++) {
		struct candidates *core = cores->pdata[i];
		g_autofree char *dropped = NULL, *kept = NULL;
		struct contender first;

		if (!core->count)
			continue;
		first = candidates_first(core);
		if (record_is_surely_before(rival->time, first.time))
			continue;
		dropped = contender_to_string(last, rival);
		kept = contender_to_string(last, &first);
		note("warning: %s: the order between cores is an estimate: no context mark proves that %s, which is left out, ran before %s",
		     last->option, dropped, kept);
		return false;
	}
	return true;
}

void last_drop_owner(struct stage *stage, uint64_t owner)
{
	const GPtrArray *cores =
		g_hash_table_lookup(last_of(stage)->owners, GSIZE_TO_POINTER(owner));

	for (unsigned int i = 0; cores && i < cores->len; i++)
		last_drop(last_of(stage), cores->pdata[i],
			  ((struct candidates *)cores->pdata[i])->count);
}

void last_choose_owner(struct stage *stage, uint64_t owner)
{
	last_of(stage)->has_chosen = true;
	last_of(stage)->chosen = owner;
}

static void last_finish(struct stage *stage)
{
	struct summary *summary = stage->ledger->summary;
	struct last *last = last_of(stage);
	GHashTableIter owners;
	bool proven = true;
	GPtrArray *cores;
	void *owner;

	g_hash_table_iter_init(&owners, last->owners);
	while (g_hash_table_iter_next(&owners, &owner, (void **)&cores)) {
		if (last->has_chosen && GPOINTER_TO_SIZE(owner) != last->chosen)
			last_drop_owner(stage, GPOINTER_TO_SIZE(owner));
		last_choose(last, cores);
		for (unsigned int i = 0; proven && i < cores->len; i++)
			proven = last_prove(last, cores,
					    &((struct candidates *)cores->pdata[i])->dropped);
	}
	if (!last->has_chosen) {
		summary->has_order = true;
		summary->order_proven = proven;
	}
	while (last->held.length)
		held_pass(stage, held_pop(&last->held));
}

static void last_free(struct stage *stage)
{
	struct last *last = last_of(stage);

	held_clear(&last->held);
	g_hash_table_unref(last->owners);
	counts_release(&last->candidates);
	g_free(last);
}

struct stage *last_new(uint64_t count, enum last_owner kind, const char *option)
{
	struct last *last = g_new(struct last, 1);

	*last = (struct last){
		{ last_batch, last_event, last_finish, last_free },
		count,
		kind,
		option,
		.owners =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	counts_init(&last->candidates, 2, 1);
	return &last->stage;
}
