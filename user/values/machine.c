// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/machine.h"

#include <htmtap/map.h>

#include "values/arithmetic.h"

void machine_init(struct machine *machine, bool with_memory)
{
	*machine = (struct machine){ .lp = HTMTAP_NO_LP };
	unknowns_init(&machine->unknowns);
	if (with_memory) {
		machine->shadow = g_new(struct shadow, 1);
		shadow_init(machine->shadow, &machine->unknowns);
	}
}

void machine_release(struct machine *machine)
{
	if (machine->shadow)
		shadow_release(machine->shadow);
	g_free(machine->shadow);
	unknowns_release(&machine->unknowns);
}

void core_forget(struct core *core, struct unknowns *unknowns)
{
	*core = (struct core){};
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (slot != SLOT_ZERO)
			core->slots[slot] = value_unknown(unknowns, 0);
}

void core_forget_volatile(struct core *core, struct unknowns *unknowns)
{
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (slot_is_volatile(slot))
			core->slots[slot] = value_unknown(unknowns, 0);
}

void core_assume(struct core *core, struct unknowns *unknowns)
{
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (slot != SLOT_ZERO)
			core->slots[slot] = value_assume(unknowns, core->slots[slot]);
	memset(core->comparisons, 0, sizeof(core->comparisons));
}

void core_keep(struct core *core, struct renumbering *renumbering)
{
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		renumbering_keep(renumbering, &core->slots[slot]);
	for (size_t i = 0; i < G_N_ELEMENTS(core->comparisons); i++) {
		renumbering_keep(renumbering, &core->comparisons[i].a);
		renumbering_keep(renumbering, &core->comparisons[i].b);
		renumbering_keep(renumbering, &core->comparisons[i].result);
	}
}

/* Counts a test of @predicted. Returns false if that was known, and is not @right. */
HTMTAP_INLINE bool machine_test(struct machine *machine, const struct op *op, enum prediction kind,
				struct known predicted, bool right)
{
	machine->tallies[kind][predicted.certainty].tested++;
	if (htmtap_likely(right || !predicted.certainty))
		return true;
	machine->tallies[kind][predicted.certainty].failed++;
	if (predicted.certainty == SURE && !machine->contradiction)
		machine->contradiction = op;
	return false;
}

/* The trace has no address, so only the registers can say where the access goes. */
static void machine_address_unseen(struct machine *machine, const struct op *op, struct value ea)
{
	struct access_state *access = &machine->access;
	uint64_t key;

	*access = (struct access_state){ value_known(&machine->unknowns, ea), .unseen = ea };
	access->ea.number &= -(uint64_t)op->size;
	if (!access->ea.certainty || !machine->shadow)
		return;
	key = linear_key(access->ea.number, machine->lp);
	access->mapping = key ? shadow_map(machine->shadow, access->ea.number, key)
			      : shadow_recall(machine->shadow, access->ea.number);
}

static void machine_refute_address(struct machine *machine, const struct op *op, struct value ea)
{
	struct value *slots = machine->core->slots;

	value_refute(&machine->unknowns, ea);
	value_refute(&machine->unknowns, slots[op->a]);
	value_refute(&machine->unknowns, slots[op->b]);
}

HTMTAP_INLINE void machine_address(struct machine *machine, const struct op *op,
				   const struct htmtap_address *at, struct moved *moved)
{
	struct unknowns *unknowns = &machine->unknowns;
	struct value *slots = machine->core->slots, ea = slots[op->a];
	uint64_t exact = -(uint64_t)op->size, key;
	struct known predicted;
	bool is_device;

	if (op->b != SLOT_ZERO)
		ea = value_add(unknowns, ea, slots[op->b]);
	ea.offset += op->imm;
	if (htmtap_unlikely(!op_is_traced(op, at))) {
		machine_address_unseen(machine, op, ea);
		return;
	}
	predicted = value_known(unknowns, ea);
	if (!machine_test(machine, op, PREDICTED_ADDRESS, predicted,
			  !((predicted.number ^ at->ea) & exact)))
		machine_refute_address(machine, op, ea);
	if (predicted.certainty != SURE && op->size == 1)
		value_learn(unknowns, ea, known_sure(at->ea));
	moved->tag = unknowns->all[ea.unknown].refuted ? TAG_NONE : ea.tag;

	key = address_key(at);
	is_device =
		op->c & ADDRESS_DEVICE ||
		(op->c & ADDRESS_MAPPED && !(at->known & (HTMTAP_HAS_LOGICAL | HTMTAP_UNSTABLE)));
	machine->access =
		(struct access_state){ known_sure(at->ea & exact),
				       key && !is_device && machine->shadow
					       ? shadow_map(machine->shadow, at->ea, key)
					       : NULL,
				       (op->c & ADDRESS_PARTS) == 2 ? at + 1 : NULL, is_device };
}

/* The mapping of one byte of the access. With one address only, both pages are of a larger one. */
static struct mapping *machine_mapping(struct machine *machine, uint64_t ea)
{
	const struct access_state *access = &machine->access;
	const struct htmtap_address *second = access->second;
	uint64_t key;

	if (!access->mapping || access->mapping->ea_page == ea >> SHADOW_SHIFT)
		return access->mapping;
	key = second && second->ea >> SHADOW_SHIFT == ea >> SHADOW_SHIFT ? address_key(second)
									 : access->mapping->key + 1;
	return key ? shadow_map(machine->shadow, ea, key) : NULL;
}

static struct known machine_read(struct machine *machine, uint64_t ea, unsigned int size)
{
	struct known all = known_sure(0);

	for (unsigned int done = 0, part; done < size; done += part) {
		struct mapping *mapping = machine_mapping(machine, ea + done);
		struct known known = {};

		part = MIN(size - done, 8 - (ea + done) % 8);
		if (mapping)
			known = shadow_read(machine->shadow, mapping, ea + done, part);
		if (!known.certainty)
			return (struct known){};
		all.number |= known.number << 8 * done;
		all.certainty = MIN(all.certainty, known.certainty);
	}
	if (size)
		all.certainty = MIN(all.certainty, machine->access.ea.certainty);
	return all;
}

/* Beyond its first eight bytes, @known stands for zeros. */
static void machine_write(struct machine *machine, uint64_t ea, unsigned int size,
			  struct known known)
{
	const struct access_state *access = &machine->access;

	if (!machine->shadow || access->is_device)
		return;
	if (access->ea.certainty != SURE)
		shadow_lose(machine->shadow, LOSS_CERTAINTY);
	if (!access->ea.certainty)
		return;
	known.certainty = MIN(known.certainty, access->ea.certainty);
	for (unsigned int done = 0, part; done < size; done += part) {
		struct mapping *mapping = machine_mapping(machine, ea + done);

		part = MIN(size - done, 8 - (ea + done) % 8);
		if (mapping)
			shadow_write(machine->shadow, mapping, ea + done, part, known);
		else
			shadow_lose_unplaced(machine->shadow, ea + done);
		known.number = part < 8 ? known.number >> 8 * part : 0;
	}
}

/* The mapping, if the @size bytes at @ea are one whole cell that the trace names; or else NULL */
HTMTAP_INLINE struct mapping *machine_cell(struct machine *machine, uint64_t ea, unsigned int size)
{
	struct mapping *mapping = machine->access.mapping;

	if (size != 8 || ea % 8 || !mapping || machine->access.ea.certainty != SURE)
		return NULL;
	return htmtap_likely(mapping->ea_page == ea >> SHADOW_SHIFT) ? mapping
								     : machine_mapping(machine, ea);
}

HTMTAP_INLINE struct value machine_load(struct machine *machine, const struct op *op,
					unsigned int size)
{
	uint64_t ea = machine->access.ea.number + op->imm;
	struct mapping *mapping = machine_cell(machine, ea, size);
	unsigned int shape = size > 4 ? 0 : size == 4 ? SHAPE_U32 : SHAPE_U31;
	struct known known;

	if (mapping)
		return shadow_load(machine->shadow, mapping, ea);
	known = machine_read(machine, ea, size);
	if (op->kind == OP_LOAD_SIGNED) {
		known.number = htmtap_sign_extend(known.number, 8 * size);
		shape = SHAPE_S32;
	}
	return value_from(&machine->unknowns, known, shape);
}

HTMTAP_INLINE void machine_store(struct machine *machine, const struct op *op, unsigned int size,
				 struct value value)
{
	uint64_t ea = machine->access.ea.number + op->imm;
	struct mapping *mapping = machine_cell(machine, ea, size);

	if (mapping)
		shadow_store(machine->shadow, mapping, ea, value);
	else
		machine_write(machine, ea, size, value_known(&machine->unknowns, value));
}

static void machine_scribble(struct machine *machine, unsigned int offset, unsigned int size)
{
	machine_write(machine, machine->access.ea.number + offset, size, (struct known){});
}

static struct value machine_load_length(struct machine *machine, const struct op *op)
{
	struct known length = value_known(&machine->unknowns, machine->core->slots[op->b]);
	struct value value;

	if (!length.certainty)
		return value_unknown(&machine->unknowns, 0);
	value = machine_load(machine, op, op_length(op, length.number));
	return length.certainty == SURE ? value : value_assume(&machine->unknowns, value);
}

static void machine_store_length(struct machine *machine, const struct op *op)
{
	struct value *slots = machine->core->slots, value = slots[op->a];
	struct known length = value_known(&machine->unknowns, slots[op->b]);

	if (!length.certainty) {
		machine_scribble(machine, op->imm, op->size);
		return;
	}
	if (length.certainty != SURE && machine->shadow) {
		value = value_assume(&machine->unknowns, value);
		shadow_lose(machine->shadow, LOSS_CERTAINTY);
	}
	machine_store(machine, op, op_length(op, length.number), value);
}

HTMTAP_INLINE struct value machine_compare(struct machine *machine, const struct op *op)
{
	struct comparison *comparison = &machine->core->comparisons[op->to - SLOT_CR];
	struct value a = machine->core->slots[op->a], b = machine->core->slots[op->b];
	struct value result = value_compute(&machine->unknowns, op, a, b);

	b.offset += op->imm;
	*comparison = (struct comparison){ a, b, result, op->size == 4 };
	return result;
}

/* Equal words are equal values only if it is known how the unknown one is widened. */
static void machine_equate(struct machine *machine, struct value value, struct value other,
			   bool of_words)
{
	struct unknowns *unknowns = &machine->unknowns;
	struct known known = value_known(unknowns, other);

	if (of_words && value_has_shape(unknowns, value, SHAPE_U32))
		known.number = (uint32_t)known.number;
	else if (of_words && value_has_shape(unknowns, value, SHAPE_S32))
		known.number = (int32_t)known.number;
	else if (of_words)
		return;
	if (known.certainty > value_known(unknowns, value).certainty)
		value_learn(unknowns, value, known);
}

HTMTAP_INLINE void machine_branch(struct machine *machine, const struct op *op)
{
	struct unknowns *unknowns = &machine->unknowns;
	const struct comparison *comparison = &machine->core->comparisons[op->a - SLOT_CR];
	struct value field = machine->core->slots[op->a];
	struct known predicted = value_known(unknowns, field);
	bool is_compared = field.unknown && field.unknown == comparison->result.unknown;

	if (!machine_test(machine, op, PREDICTED_BRANCH, predicted,
			  (predicted.number & op->size) == op->imm)) {
		value_refute(unknowns, field);
		if (is_compared) {
			value_refute(unknowns, comparison->a);
			value_refute(unknowns, comparison->b);
		}
	}
	/* A comparison sets just one bit. */
	if (!is_compared || !op->imm)
		return;
	value_learn(unknowns, field, known_sure(op->imm));
	if (op->imm == CR_EQ) {
		machine_equate(machine, comparison->a, comparison->b, comparison->of_words);
		machine_equate(machine, comparison->b, comparison->a, comparison->of_words);
	}
}

/* A branch ignores the last two bits of its target, so it does not prove them. */
static void machine_jump(struct machine *machine, const struct op *op)
{
	struct value value = machine->core->slots[op->a];
	struct known predicted = value_known(&machine->unknowns, value);
	uint64_t exact = op->kind == OP_JUMP ? ~3ULL : UINT64_MAX;

	if (!machine_test(machine, op, PREDICTED_BRANCH, predicted,
			  (predicted.number & exact) == op->imm))
		value_refute(&machine->unknowns, value);
	else if (predicted.certainty && op->kind == OP_JUMP)
		return;
	value_learn(&machine->unknowns, value,
		    (struct known){ op->imm, op->kind == OP_JUMP ? ASSUMED : SURE });
}

HTMTAP_INLINE void note_moved(struct moved *moved, const struct op *op, struct value value)
{
	if (op->c) {
		moved->value = value;
		moved->size = op->size;
	}
}

void machine_run(struct machine *machine, const struct op *ops, unsigned int count,
		 const struct htmtap_address *addresses, struct moved *moved)
{
	struct unknowns *unknowns = &machine->unknowns;
	struct value *slots = machine->core->slots;

	for (const struct op *op = ops; op < ops + count; op++) {
		struct value *to = &slots[op->to], a = slots[op->a];

		switch (op->kind) {
		case OP_ADDRESS:
			machine_address(machine, op, &addresses[op->data], &moved[op->data]);
			break;
		case OP_STORE:
			machine_store(machine, op, op->size, a);
			note_moved(&moved[op->data], op, a);
			break;
		case OP_STORE_IF:
			machine_scribble(machine, op->imm, op->size);
			break;
		case OP_STORE_LENGTH:
			machine_store_length(machine, op);
			break;
		case OP_SCRIBBLE:
			machine_scribble(machine, 0, op->imm);
			break;
		case OP_ZERO:
			machine_write(machine, machine->access.ea.number, op->imm, known_sure(0));
			break;
		case OP_TEST:
			machine_branch(machine, op);
			break;
		case OP_COUNTED:
		case OP_JUMP:
			machine_jump(machine, op);
			break;
		case OP_LOAD:
		case OP_LOAD_SIGNED:
			*to = machine_load(machine, op, op->size);
			note_moved(&moved[op->data], op, *to);
			break;
		case OP_LOAD_LENGTH:
			*to = machine_load_length(machine, op);
			break;
		case OP_CONSTANT:
			*to = value_constant(op->imm);
			break;
		case OP_OUTSIDE:
		case OP_OPAQUE:
			*to = value_unknown(unknowns, 0);
			break;
		case OP_COPY:
		case OP_ADD_CONSTANT:
			a.offset += op->imm;
			*to = a;
			break;
		case OP_ADD:
			*to = value_add(unknowns, a, slots[op->b]);
			break;
		case OP_SUBTRACT:
			*to = value_subtract(unknowns, a, slots[op->b]);
			break;
		case OP_SELECT:
			*to = value_select(unknowns, op, slots);
			break;
		case OP_SHUFFLE:
		case OP_PERMUTE:
			*to = value_shuffle(unknowns, op, slots);
			break;
		case OP_COMPARE:
			*to = machine_compare(machine, op);
			break;
		default:
			*to = value_compute(unknowns, op, a, slots[op->b]);
		}
	}
}
