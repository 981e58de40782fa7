// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/values.h"

#include "pipeline/heap.h"
#include "symbols/symbols.h"

#define HINDSIGHT 65536 /* later addresses that a value may be learnt from */

struct waiting {
	struct held *held;
	struct joint joint;
	enum company company;
	unsigned int slots;	/* 0, or how many of `registers` there are */
	unsigned int addresses; /* of `moved` */
	struct value *registers;
	struct moved moved[];
};

struct values {
	struct stage stage;
	unsigned int needs;
	struct consumer *seer; /* or NULL */
	struct tracker tracker;
	struct heap *heap; /* or NULL */
	GQueue waiting;
	size_t waiting_addresses; /* a batch counts as at least one */
	size_t most_unknowns;

	/* Of the batch that is running */
	struct joint joint;
	struct value registers[SLOT_TEMP];
	struct moved moved[BATCH_ADDRESSES];
	struct access_value accesses[BATCH_ADDRESSES];
	const struct heap_event *heap_events[BATCH_RECORDS];
};

/* What the seer is shown */
struct showing {
	struct register_values registers;
	struct held *held;
};

static struct values *values_of(struct stage *stage)
{
	return container_of(stage, struct values, stage);
}

static size_t waiting_weight(const struct waiting *waiting)
{
	return waiting->addresses + waiting->slots + 1;
}

static void waiting_free(void *data)
{
	struct waiting *waiting = data;

	g_clear_pointer(&waiting->held, held_free);
	g_free(waiting->registers);
	g_free(waiting);
}

struct held *values_take_batch(const struct register_values *registers)
{
	return g_steal_pointer(&container_of(registers, struct showing, registers)->held);
}

static void values_pass_oldest(struct values *values)
{
	const struct unknowns *unknowns = &values->tracker.machine.unknowns;
	struct waiting *waiting = g_queue_pop_head(&values->waiting);
	struct showing showing = { { waiting->joint, waiting->company }, waiting->held };

	/* Without blocks the column is made only now, and stays in the processor's cache. */
	if (!values->heap && !waiting->held->is_event)
		waiting->held->batch.values = values->accesses;
	for (unsigned int i = 0; i < waiting->addresses; i++) {
		const struct moved *moved = &waiting->moved[i];
		struct known known = value_known(unknowns, moved->value);
		struct access_value *value = &waiting->held->batch.values[i];

		value->number = known.number & low_bytes(moved->size);
		value->certainty = moved->size ? known.certainty : UNKNOWN;
	}
	for (unsigned int slot = 0; slot < waiting->slots; slot++) {
		struct known known = value_known(unknowns, waiting->registers[slot]);

		showing.registers.numbers[slot] = known.number;
		showing.registers.certainties[slot] = known.certainty;
	}
	if (waiting->slots)
		values->seer->see(values->seer, &waiting->held->batch, &showing.registers);
	values->waiting_addresses -= waiting_weight(waiting);
	if (showing.held)
		held_pass(&values->stage, showing.held);
	waiting->held = NULL;
	waiting_free(waiting);
}

static void values_add(struct values *values, struct waiting *waiting)
{
	g_queue_push_tail(&values->waiting, waiting);
	values->waiting_addresses += waiting_weight(waiting);
	while (values->waiting_addresses > HINDSIGHT)
		values_pass_oldest(values);
}

static void values_hold(struct values *values, struct batch *batch)
{
	unsigned int first = batch->visits->data, addresses = batch_count_addresses(batch);
	struct waiting *waiting;

	if (!(values->needs & NEED_VALUES)) {
		stage_pass(&values->stage, batch);
		return;
	}
	waiting = g_malloc(sizeof(*waiting) + addresses * sizeof(*waiting->moved));
	*waiting = (struct waiting){ held_batch(batch, false), values->joint,
				     tracker_company(&values->tracker), 0, addresses };
	memcpy(waiting->moved, values->moved + first, addresses * sizeof(*waiting->moved));
	if (values->seer) {
		waiting->slots = SLOT_TEMP;
		waiting->registers = g_memdup2(values->registers, sizeof(values->registers));
	}
	values_add(values, waiting);
}

static void waiting_keep(void *data, void *renumbering)
{
	struct waiting *waiting = data;

	for (unsigned int i = 0; i < waiting->addresses; i++)
		renumbering_keep(renumbering, &waiting->moved[i].value);
	for (unsigned int slot = 0; slot < waiting->slots; slot++)
		renumbering_keep(renumbering, &waiting->registers[slot]);
}

static void values_renumber(struct values *values)
{
	struct unknowns *unknowns = &values->tracker.machine.unknowns;
	g_autofree uint8_t *tags =
		values->heap ? g_malloc0(values->heap->blocks.by_tag->len) : NULL;
	struct renumbering renumbering;

	renumbering_begin(&renumbering, unknowns);
	renumbering.tags_seen = tags;
	tracker_keep(&values->tracker, &renumbering);
	g_queue_foreach(&values->waiting, waiting_keep, &renumbering);
	if (values->heap)
		heap_keep(values->heap, &renumbering);
	renumbering_end(&renumbering);
	values->most_unknowns = unknowns->count + renumbering.values + SPARE_UNKNOWNS;
}

static void values_begin_part(struct values *values, struct joint joint)
{
	values->joint = joint;
	if (values->seer)
		memcpy(values->registers, values->tracker.core->core.slots,
		       sizeof(values->registers));
}

static void values_add_columns(struct values *values, struct batch *batch)
{
	unsigned int first = batch->visits->data, addresses = batch_count_addresses(batch);

	memset(values->moved + first, 0, addresses * sizeof(*values->moved));
	if (values->heap) {
		memset(values->accesses + first, 0, addresses * sizeof(*values->accesses));
		batch->values = values->accesses;
		memset(values->heap_events, 0, batch->count * sizeof(void *));
		batch->heap_events = values->heap_events;
	}
}

static void values_batch(struct stage *stage, struct batch *given)
{
	struct values *values = values_of(stage);
	struct tracker *tracker = &values->tracker;
	struct batch batch = *given, part;
	struct joint joint;

	values_add_columns(values, &batch);
	/* Allocators are known by name. */
	if (!batch.named && !(values->needs & NEED_VALUES)) {
		stage_pass(stage, &batch);
		return;
	}
	tracker_enter(tracker, &batch);
	values_begin_part(values, (struct joint){});
	batch_for_each_visit(visit, given) {
		const struct program *program = visit_program(visit, given->visits + given->count);
		bool is_followed = program->is_followed;

		if (is_followed && tracker_join(tracker, &batch, visit, program, &joint) &&
		    values->seer) {
			part = batch_split(&batch, visit - batch.visits);
			if (part.count)
				values_hold(values, &part);
			values_begin_part(values, joint);
		}
		if (is_followed && values->heap)
			heap_enter(values->heap, &batch, visit);
		tracker_run(tracker, &batch, visit, program, values->moved);
		if (is_followed && values->heap)
			heap_leave(values->heap, &batch, visit, values->moved);
	}
	tracker_exit(tracker, &batch);
	values_hold(values, &batch);
	if (tracker->machine.unknowns.count > values->most_unknowns)
		values_renumber(values);
}

static void values_flush(struct values *values)
{
	while (values->waiting.length)
		values_pass_oldest(values);
}

static void values_finish(struct stage *stage)
{
	values_flush(values_of(stage));
	if (values_of(stage)->heap)
		heap_finish(values_of(stage)->heap);
}

/* A live capture's next window may be long in coming, so nothing waits for it. */
static void values_event(struct stage *stage, const struct event *event)
{
	struct values *values = values_of(stage);
	struct waiting *waiting;

	tracker_event(&values->tracker, event);
	if (values->heap)
		heap_take_event(values->heap, event);
	if (event->kind == EVENT_END)
		values_flush(values);
	if (!values->waiting.length) {
		stage_pass_event(stage, event);
		return;
	}
	waiting = g_new0(struct waiting, 1);
	waiting->held = held_event(event);
	values_add(values, waiting);
}

static void values_free(struct stage *stage)
{
	struct values *values = values_of(stage);

	g_queue_clear_full(&values->waiting, waiting_free);
	if (values->heap)
		heap_release(values->heap);
	g_free(values->heap);
	tracker_release(&values->tracker);
	g_free(values);
}

struct heap_findings *values_findings(struct stage *stage)
{
	return g_rc_box_acquire(values_of(stage)->heap->findings);
}

struct stage *values_new(const struct sink *sink, const struct stream *stream)
{
	struct values *values = g_new0(struct values, 1);

	values->stage = (struct stage){ values_batch, values_event, values_finish, values_free };
	values->needs = stream->needs;
	values->most_unknowns = SPARE_UNKNOWNS;
	values->seer = sink_seer(sink);
	tracker_init(&values->tracker, true);
	if (stream->needs & NEED_HEAP) {
		values->heap = g_new(struct heap, 1);
		heap_init(values->heap, &values->tracker, stream->selection->pools,
			  symbols_symfs(stream->symbols));
	}
	return &values->stage;
}
