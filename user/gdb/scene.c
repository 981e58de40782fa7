// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/scene.h"

#include "analysis/search.h"

#define KEPT_SCENES 128
#define SLOT_TOC 2
#define SLOT_BASE 30		  /* a second frame pointer, where the stack is realigned */
#define LARGEST_FRAMES (1U << 24) /* between a saved frame pointer and its frame */
#define VECTOR_BYTES 16

struct register_write {
	struct known value;
	unsigned int slot;
	uint32_t load; /* as scene_registers() gives it */
};

/* By the number of an unknown of the replay */
struct unknown_use {
	uint32_t load; /* the access that has made it, plus 1 */
	bool is_target;
};

struct scene_maker {
	struct scenes *scenes;
	struct scene *scene;
	const struct replay *replay;
	struct unknown_use *uses;
};

uint64_t path_return_address(const struct call_path *path)
{
	while (path && path->kind == FRAME_JUMP)
		path = path->caller;
	return path && path->kind == FRAME_CALL ? path->from_ip + 4 : 0;
}

/* An address to which a branch has led is as sure as the code that ran there. */
static struct known maker_known(const struct scene_maker *maker, struct value value)
{
	struct known known = replay_known(maker->replay, value);

	if (known.certainty && maker->uses[value.unknown].is_target)
		known.certainty = SURE;
	return known;
}

static void maker_find_targets(struct scene_maker *maker)
{
	for (uint32_t i = 0; i < maker->replay->ops->len; i++) {
		const struct replayed *ran = replay_at(maker->replay, i);

		if (ran->op.kind == OP_JUMP && ran->a.unknown &&
		    replay_known(maker->replay, ran->a).number == ran->op.imm)
			maker->uses[ran->a.unknown].is_target = true;
	}
}

/* What the ABI says of a doubleword that is moved by way of r1. A return address becomes sure. */
static unsigned int linkage_flags(const struct scene_insn *insn, const struct op *op,
				  bool is_target, struct scene_access *access)
{
	const struct htmtap_facts *facts = &insn->site->traced.facts;
	unsigned int slot = op_loads(op) ? op->to : op->a;
	struct known *value = &access->value;

	if (access->size != 8 || !(facts->flags & HTMTAP_HAS_BASE) || facts->base != SLOT_STACK)
		return 0;
	if (op->kind == OP_STORE && facts->flags & HTMTAP_UPDATE)
		return ACCESS_LINK | ACCESS_BACK_CHAIN;
	if (!value->certainty)
		return 0;
	if (is_target || (value->number && value->number == path_return_address(insn->path))) {
		value->certainty = SURE;
		return ACCESS_LINK;
	}
	if ((slot == SLOT_FRAME || slot == SLOT_BASE) &&
	    value->number - access->ea < LARGEST_FRAMES)
		return ACCESS_FRAME_POINTER;
	return slot == SLOT_TOC ? ACCESS_LINK : 0;
}

static struct known maker_moved(const struct scene_maker *maker, const struct replayed *ran)
{
	struct record rec = replay_record(maker->replay, ran);
	const struct access_value *found = record_value(&maker->replay->held->batch, &rec);
	struct known known = maker_known(maker, op_loads(&ran->op) ? ran->result : ran->a);

	if (ran->op.kind == OP_ZERO)
		return known_sure(0);
	if (ran->op.kind == OP_STORE_IF || ran->op.kind == OP_SCRIBBLE)
		return (struct known){};
	if (ran->op.kind == OP_STORE_LENGTH || ran->op.kind == OP_LOAD_LENGTH)
		known.certainty =
			MIN(known.certainty, replay_known(maker->replay, ran->b).certainty);
	else if (ran->op.c && found->certainty > known.certainty)
		known = (struct known){ found->number, found->certainty };
	return known;
}

/* The replay has no memory, so it knows nothing of what vectors copy. */
static void maker_follow_copy(struct scene_maker *maker, const struct replayed *ran,
			      struct scene_access *access)
{
	GArray *accesses = maker->scene->accesses;
	uint32_t load = maker->uses[ran->a.unknown].load;
	bool has_length = (ran->op.kind != OP_STORE_LENGTH && ran->op.kind != OP_LOAD_LENGTH) ||
			  replay_known(maker->replay, ran->b).certainty == SURE;

	if (!has_length)
		return;
	if (op_loads(&ran->op) && ran->op.kind != OP_LOAD_SIGNED && ran->result.unknown &&
	    !ran->result.offset)
		maker->uses[ran->result.unknown].load = accesses->len + 1;
	if ((ran->op.kind == OP_STORE || ran->op.kind == OP_STORE_LENGTH) && load &&
	    !ran->a.offset &&
	    access->size <= g_array_index(accesses, struct scene_access, load - 1).size) {
		access->flags |= ACCESS_COPIES;
		access->source = load - 1;
	}
}

static uint64_t maker_key(const struct scene_maker *maker, uint32_t index,
			  const struct memory_range *part)
{
	uint64_t key = part->key, instant = instant_of(maker->scene->chapter, index);

	if (!key && !maker->scene->insns[index].site->traced.parts)
		key = maker->scenes->place(maker->scenes, instant, part->ea);
	return page_key(key, part->pid, part->ea);
}

static void maker_add_access(struct scene_maker *maker, const struct replayed *ran, uint32_t index,
			     unsigned int size)
{
	bool is_move = ran->op.kind != OP_ADDRESS, stores = op_writes_memory(&ran->op);
	struct value moved = stores ? ran->a : ran->result;
	struct known value = is_move ? maker_moved(maker, ran) : (struct known){};
	struct replayed placed = *ran;

	if (!is_move)
		placed.op.imm = 0;
	value.certainty = MIN(value.certainty, ran->ea.certainty);
	for (unsigned int done = 0; done < size;) {
		struct memory_range part =
			replayed_range(maker->replay, &placed, done, size - done);
		struct scene_access access = {
			.ea = part.ea,
			.key = maker_key(maker, index, &part),
			.value = { done < 8 ? value.number >> 8 * done : 0, value.certainty },
			.insn = index,
			.size = part.size,
			.flags = stores ? ACCESS_STORES : ACCESS_LOADS,
		};

		if (!part.size)
			return;
		if (is_move && part.size == size) {
			access.flags |=
				linkage_flags(&maker->scene->insns[index], &ran->op,
					      maker->uses[moved.unknown].is_target, &access);
			maker_follow_copy(maker, ran, &access);
		}
		g_array_append_val(maker->scene->accesses, access);
		done += part.size;
	}
}

/* Takes the operations from number *@op on that belong to the scene's last instruction. */
static void maker_add_ops(struct scene_maker *maker, uint32_t *op, unsigned int site)
{
	struct scene *scene = maker->scene;
	uint32_t index = scene->count - 1, accesses = scene->accesses->len;
	const struct htmtap_facts *facts = &scene->insns[index].site->traced.facts;
	const struct replayed *address = NULL;

	for (; *op < maker->replay->ops->len; ++*op) {
		const struct replayed *ran = replay_at(maker->replay, *op);
		struct register_write write = { .slot = ran->op.to };

		if (ran->visit != scene->insns[index].visit || ran->op.site != site)
			break;
		if (ran->op.kind == OP_ADDRESS)
			address = ran;
		if (op_loads(&ran->op) || op_writes_memory(&ran->op)) {
			maker_add_access(maker, ran, index, replayed_size(maker->replay, ran));
			address = NULL;
		}
		if (op_writes_slot(&ran->op) && write.slot < SLOT_TEMP) {
			write.value = maker_known(maker, ran->result);
			write.load = ran->result.offset ? 0 : maker->uses[ran->result.unknown].load;
			g_array_append_val(scene->writes, write);
		}
	}
	/* The machine does not follow what some loads move. */
	if (address && facts->op == HTMTAP_OP_LOAD && accesses == scene->accesses->len)
		maker_add_access(maker, address, index, facts->size ?: VECTOR_BYTES);
}

static void maker_add_instructions(struct scene_maker *maker)
{
	const struct batch *batch = &maker->replay->held->batch;
	struct scene *scene = maker->scene;
	uint32_t op = 0;
	size_t most = 1;

	batch_for_each_visit(visit, batch)
		most += visit->run->length;
	scene->insns = g_new(struct scene_insn, most);
	for (uint32_t i = 0; i < batch->count; i++) {
		const struct run *run = batch->visits[i].run;

		for (unsigned int site = 0; site < run->length && run_is_followed(run); site++) {
			scene->insns[scene->count++] = (struct scene_insn){
				run->sites[site],
				maker->replay->paths[i],
				visit_seq(batch, &batch->visits[i]) + site,
				i,
				op,
				scene->writes->len,
			};
			maker_add_ops(maker, &op, site);
		}
	}
	scene->insns[scene->count] = (struct scene_insn){ .op = op, .writes = scene->writes->len };
}

static struct scene *scene_new(struct scenes *scenes, uint32_t chapter)
{
	const struct replay *replay = history_replay(scenes->history, chapter);
	struct scene *scene = g_new0(struct scene, 1);
	g_autofree struct unknown_use *uses =
		g_new0(struct unknown_use, replay->machine.unknowns.count);
	struct scene_maker maker = { scenes, scene, replay, uses };

	scene->chapter = chapter;
	scene->link.data = scene;
	scene->accesses = g_array_new(false, false, sizeof(struct scene_access));
	scene->writes = g_array_new(false, false, sizeof(struct register_write));
	if (!replay->held) {
		scene->insns = g_new0(struct scene_insn, 1);
		return scene;
	}
	maker_find_targets(&maker);
	for (unsigned int slot = 0; slot < SLOT_TEMP; slot++)
		scene->start[slot] = maker_known(&maker, replay->start.slots[slot]);
	maker_add_instructions(&maker);
	return scene;
}

static void scene_free(void *data)
{
	struct scene *scene = data;

	g_array_unref(scene->accesses);
	g_array_unref(scene->writes);
	g_free(scene->insns);
	g_free(scene);
}

void scene_registers(const struct scene *scene, uint32_t index, struct known slots[SLOT_TEMP],
		     uint32_t loads[SLOT_TEMP])
{
	const struct register_write *writes = (const void *)scene->writes->data;

	memcpy(slots, scene->start, sizeof(scene->start));
	memset(loads, 0, SLOT_TEMP * sizeof(*loads));
	for (uint32_t i = 0; i < scene->insns[MIN(index, scene->count)].writes; i++) {
		slots[writes[i].slot] = writes[i].value;
		loads[writes[i].slot] = writes[i].load;
	}
}

void scenes_init(struct scenes *scenes, struct history *history, place_fn *place)
{
	*scenes = (struct scenes){ history, place,
				   g_hash_table_new_full(NULL, NULL, NULL, scene_free) };
}

void scenes_release(struct scenes *scenes)
{
	g_hash_table_unref(scenes->by_chapter);
}

const struct scene *scenes_get(struct scenes *scenes, uint32_t chapter)
{
	struct scene *scene = g_hash_table_lookup(scenes->by_chapter, GUINT_TO_POINTER(chapter));

	if (scene) {
		g_queue_unlink(&scenes->recent, &scene->link);
	} else {
		scene = scene_new(scenes, chapter);
		g_hash_table_insert(scenes->by_chapter, GUINT_TO_POINTER(chapter), scene);
	}
	g_queue_push_head_link(&scenes->recent, &scene->link);
	if (scenes->recent.length > KEPT_SCENES) {
		const struct scene *oldest = g_queue_pop_tail_link(&scenes->recent)->data;

		g_hash_table_remove(scenes->by_chapter, GUINT_TO_POINTER(oldest->chapter));
	}
	return scene;
}
