// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/type.h"

#include <dwarf.h>

/* Damaged DWARF can make a type contain itself. */
#define TYPE_MAX_DEPTH 32

/* A type, or one member within it. An array goes by the name of its element. */
struct type {
	const char *name;
	uint64_t offset; /* in the enclosing type */
	uint64_t size;
	uint64_t stride; /* of an array's element; else the size */
	Dwarf_Die die;	 /* without typedefs, qualifiers and arrays */
	GArray *members; /* read when first needed */
};

static bool type_follow(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static bool type_is_record(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_structure_type || dwarf_tag(die) == DW_TAG_class_type;
}

/* Moves @die on to the element's own type. False for void. @alias gets the first typedef. */
static bool type_strip(Dwarf_Die *die, const char **alias)
{
	*alias = NULL;
	for (int depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		switch (dwarf_tag(die)) {
		case DW_TAG_typedef:
			*alias = *alias ?: dwarf_diename(die);
			break;
		case DW_TAG_array_type:
			*alias = NULL;
			break;
		case DW_TAG_atomic_type:
		case DW_TAG_const_type:
		case DW_TAG_restrict_type:
		case DW_TAG_volatile_type:
			break;
		default:
			return true;
		}
		if (!type_follow(die, die))
			break;
	}
	return false;
}

static const char *type_keyword(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_structure_type:
		return "struct";
	case DW_TAG_class_type:
		return "class";
	case DW_TAG_union_type:
		return "union";
	case DW_TAG_enumeration_type:
		return "enum";
	}
	return NULL;
}

/* A struct goes by its tag if it has one, so that it is counted once whatever it is called. */
static char *type_spell(Dwarf_Die die, int depth)
{
	g_autofree char *target = NULL;
	const char *alias, *name;

	if (depth == TYPE_MAX_DEPTH || !type_strip(&die, &alias))
		return g_strdup("void");
	name = dwarf_diename(&die);
	if (type_keyword(&die) && (name || !alias))
		return g_strconcat(type_keyword(&die), " ", name ?: "{...}", NULL);
	if (alias || name)
		return g_strdup(alias ?: name);
	if (dwarf_tag(&die) == DW_TAG_subroutine_type)
		return g_strdup("function");
	target = type_follow(&die, &die) ? type_spell(die, depth + 1) : g_strdup("void");
	return g_strconcat(target, g_str_has_suffix(target, "*") ? "*" : " *", NULL);
}

/* An array without a length gets size 0. */
static bool type_measure(struct type *type, Dwarf_Die *die)
{
	Dwarf_Word size, stride;
	const char *alias;

	type->die = *die;
	if (!type_strip(&type->die, &alias) || dwarf_aggregate_size(&type->die, &stride) || !stride)
		return false;
	type->stride = stride;
	type->size = dwarf_aggregate_size(die, &size) ? 0 : size;
	return true;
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
	g_autofree char *path = NULL;
	struct type member = {};
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Die its;

	if (dwarf_hasattr(die, DW_AT_bit_size) ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_data_member_location, &attribute), &offset) ||
	    !type_follow(die, &its) || !type_measure(&member, &its))
		return;
	member.offset = offset;
	/* An anonymous member, or a base class, adds nothing to the name. */
	path = g_strjoin(".", type->name, dwarf_diename(die), NULL);
	member.name = g_intern_string(path);
	g_array_append_val(type->members, member);
}

/* A union gets no members: nothing says which of them an access means. */
static void type_read_members(struct type *type)
{
	Dwarf_Die die;

	type->members = g_array_new(false, false, sizeof(struct type));
	g_array_set_clear_func(type->members, type_clear);
	if (!type_is_record(&type->die))
		return;
	for (int end = dwarf_child(&type->die, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_inheritance)
			type_add_member(type, &die);
}

static bool type_holds(const struct type *type, uint64_t offset, uint64_t size)
{
	return offset < type->size && size <= type->size - offset;
}

/* From the end, because a member may lie in the padding of a base class. */
static struct type *type_descend(struct type *type, uint64_t offset, uint64_t size)
{
	if (!type->members)
		type_read_members(type);
	for (unsigned int i = type->members->len; i--;) {
		struct type *member = &g_array_index(type->members, struct type, i);

		if (offset >= member->offset && type_holds(member, offset - member->offset, size))
			return member;
	}
	return NULL;
}

const char *type_member(struct type *type, uint64_t offset, uint64_t size)
{
	size = MAX(size, 1);
	if (!type || !type_holds(type, offset, size))
		return NULL;
	for (int depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		struct type *member;

		offset %= type->stride;
		member = type_descend(type, offset, size);
		if (!member)
			break;
		offset -= member->offset;
		type = member;
	}
	return type->name;
}

GHashTable *types_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, type_free);
}

struct type *type_of(GHashTable *types, Dwarf_Die *variable)
{
	struct type *type;
	Dwarf_Die die;

	if (!type_follow(variable, &die))
		return NULL;
	type = g_hash_table_lookup(types, die.addr);
	if (!type) {
		g_autofree char *name = type_spell(die, 0);

		type = g_new0(struct type, 1);
		if (type_measure(type, &die))
			type->name = g_intern_string(name);
		g_hash_table_insert(types, die.addr, type);
	}
	return type->name ? type : NULL;
}

struct type *type_pointed_to(GHashTable *types, Dwarf_Die *variable)
{
	Dwarf_Die die;

	if (!type_follow(variable, &die) || dwarf_peel_type(&die, &die))
		return NULL;
	if (dwarf_tag(&die) != DW_TAG_pointer_type && dwarf_tag(&die) != DW_TAG_reference_type)
		return NULL;
	return type_of(types, &die);
}

bool type_equal(const struct type *a, const struct type *b)
{
	return a && b && a->name == b->name && a->size == b->size;
}
