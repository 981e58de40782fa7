// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/type.h"

#include "base/intern.h"
#include "symbols/type_name.h"

/* 0 if it has no fixed length */
static uint64_t dimension_length(Dwarf_Die *dimension)
{
	Dwarf_Word count, first, last;
	Dwarf_Sword usual = 0;

	dwarf_default_lower_bound(die_language(dimension), &usual);
	if (!die_number(dimension, DW_AT_lower_bound, &first))
		first = usual;
	if (die_number(dimension, DW_AT_count, &count))
		return count;
	return die_number(dimension, DW_AT_upper_bound, &last) ? last - first + 1 : 0;
}

/* Of all its dimensions together */
static uint64_t array_length(Dwarf_Die *array)
{
	uint64_t length = 1;
	Dwarf_Die dimension;

	die_for_each_child(&dimension, array) {
		length *= dimension_length(&dimension);
	}
	return length;
}

/* dwarf_aggregate_size() follows neither a stub to its type unit, nor DW_FORM_ref_sup4. */
static uint64_t die_size(struct types *types, Dwarf_Die die)
{
	uint64_t count = 1;
	uint8_t address_size;
	Dwarf_Word size;
	Dwarf_Die unit;

	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		definitions_complete(&types->definitions, &die);
		if (die_number(&die, DW_AT_byte_size, &size))
			return count * size;
		if (die_is_pointer(&die))
			return dwarf_diecu(&die, &unit, &address_size, NULL) ? count * address_size
									     : 0;
		if (dwarf_tag(&die) == DW_TAG_array_type)
			count *= array_length(&die);
		if (dwarf_tag(&die) == DW_TAG_subroutine_type || !die_type(&die, &die))
			break;
	}
	return 0;
}

static bool type_measure(struct type *type, Dwarf_Die *die)
{
	Dwarf_Die alias;

	type->die = *die;
	type->size = die_size(type->owner, *die);
	if (!type_strip(&type->die, &alias))
		return false;
	definitions_complete(&type->owner->definitions, &type->die);
	type->stride = die_size(type->owner, type->die);
	if (type->stride > INT64_MAX)
		type->stride = 0;
	return type->stride;
}

static void type_clear(void *data)
{
	struct type *type = data;

	if (type->members)
		g_array_unref(type->members);
}

static void type_free(void *type)
{
	type_clear(type);
	g_free(type);
}

/* Bit-fields share their bytes, so they are left out. */
static void type_add_member(struct type *type, Dwarf_Die *die)
{
	struct type member = { .parent = type, .owner = type->owner, .declared = *die };
	Dwarf_Die its;

	if (!dwarf_hasattr(die, DW_AT_bit_size) &&
	    die_number(die, DW_AT_data_member_location, &member.offset) && die_type(die, &its) &&
	    type_measure(&member, &its))
		g_array_append_val(type->members, member);
}

/* A union gets no members: nothing says which of them an access means. */
GArray *type_members(struct type *type)
{
	Dwarf_Die die;

	if (type->members)
		return type->members;
	type->members = g_array_new(false, false, sizeof(struct type));
	g_array_set_clear_func(type->members, type_clear);
	if (!die_is_record(&type->die))
		return type->members;
	die_for_each_child(&die, &type->die) {
		if (dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_inheritance)
			type_add_member(type, &die);
	}
	return type->members;
}

uint64_t type_dimension(const struct type *type, unsigned int index)
{
	Dwarf_Die die = type->declared, dimension;

	for (int depth = 0; depth < DIE_MAX_DEPTH && !die_is_pointer(&die); depth++) {
		if (dwarf_tag(&die) == DW_TAG_array_type)
			die_for_each_child(&dimension, &die) {
				if (!index--)
					return dimension_length(&dimension);
			}
		if (!die_type(&die, &die))
			break;
	}
	return 0;
}

static bool type_holds(const struct type *type, uint64_t offset, uint64_t size)
{
	return offset < type->size && size <= type->size - offset;
}

/* From the end, because a member may lie in the padding of a base class. */
struct type *type_descend(struct type *type, uint64_t *offset, uint64_t size)
{
	GArray *members = type_members(type);
	uint64_t within = *offset % type->stride;

	for (unsigned int i = members->len; i--;) {
		struct type *member = &g_array_index(members, struct type, i);

		if (within >= member->offset && type_holds(member, within - member->offset, size)) {
			*offset = within - member->offset;
			return member;
		}
	}
	return NULL;
}

struct type *type_innermost(struct type *type, uint64_t offset, uint64_t size)
{
	struct type *member;

	size = MAX(size, 1);
	if (!type || !type_holds(type, offset, size))
		return NULL;
	for (int depth = 0; depth < DIE_MAX_DEPTH && (member = type_descend(type, &offset, size));
	     depth++)
		type = member;
	return type;
}

/* An anonymous member, or a base class, adds nothing to the name. */
static const char *type_name(struct type *type)
{
	g_autofree char *name = NULL;

	if (type->name)
		return type->name;
	name = type->parent
		       ? g_strjoin(".", type_name(type->parent), die_name(&type->declared), NULL)
		       : type_spell(type->declared);
	type->name = intern(name);
	return type->name;
}

const char *type_member(struct type *type, uint64_t offset, uint64_t size)
{
	type = type_innermost(type, offset, size);
	return type ? type_name(type) : NULL;
}

struct types *types_new(struct dwarf_file *file)
{
	struct types *types = g_new(struct types, 1);

	*types = (struct types){ g_hash_table_new_full(NULL, NULL, NULL, type_free), { file } };
	return types;
}

void types_free(struct types *types)
{
	definitions_clear(&types->definitions);
	g_hash_table_unref(types->by_die);
	g_free(types);
}

struct type *type_of(struct types *types, Dwarf_Die *variable)
{
	struct type *type;
	Dwarf_Die die;

	if (!die_type(variable, &die))
		return NULL;
	type = g_hash_table_lookup(types->by_die, die.addr);
	if (!type) {
		type = g_new0(struct type, 1);
		type->owner = types;
		type->declared = die;
		type_measure(type, &die);
		g_hash_table_insert(types->by_die, die.addr, type);
	}
	return type->stride ? type : NULL;
}

bool type_same_element(struct type *a, struct type *b)
{
	g_autofree char *a_name = NULL, *b_name = NULL;

	if (a->die.addr == b->die.addr)
		return true;
	if (a->stride != b->stride || g_strcmp0(die_name(&a->die), die_name(&b->die)))
		return false;
	/* Within one unit, each record is described once. */
	if (a->die.cu == b->die.cu && die_is_record(&a->die))
		return false;
	a_name = type_spell(a->die);
	b_name = type_spell(b->die);
	return g_str_equal(a_name, b_name);
}

bool type_has_at(struct type *type, uint64_t offset, struct type *inner)
{
	if (!type_holds(type, offset, inner->stride))
		return false;
	for (int depth = 0; type && depth < DIE_MAX_DEPTH; depth++) {
		if (offset % type->stride == 0 && type_same_element(type, inner))
			return true;
		type = type_descend(type, &offset, inner->stride);
	}
	return false;
}

bool type_is_open_ended(struct type *type)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH && type_members(type)->len; depth++) {
		Dwarf_Die declared;

		type = &g_array_index(type->members, struct type, type->members->len - 1);
		if (type->size <= type->stride && die_type(&type->declared, &declared) &&
		    dwarf_tag(&declared) == DW_TAG_array_type)
			return true;
	}
	return false;
}
