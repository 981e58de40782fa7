// SPDX-License-Identifier: GPL-2.0-or-later
/* Leaves out the steps that only keep a value or pass it along, and counts those of a loop. */
#include "analysis/way.h"

#include "symbols/match.h"

static const char *const copiers[] = { "*mem*cpy*", "*memmove*",    "*str*cpy*",   "*stp*cpy*",
				       "*bcopy*",   "*copy_*user*", "*copy*_page*" };

void way_init(struct way *way, size_t most, bool is_unfolded)
{
	*way = (struct way){ g_array_new(false, false, sizeof(struct step)), most, is_unfolded,
			     .pending = g_array_new(false, false, sizeof(struct step)),
			     .counted = g_array_new(false, false, sizeof(unsigned int)) };
}

void way_release(struct way *way)
{
	g_array_unref(way->steps);
	g_array_unref(way->pending);
	g_array_unref(way->counted);
}

void way_clear(struct way *way)
{
	*way = (struct way){ g_array_set_size(way->steps, 0), way->most, way->is_unfolded,
			     .pending = g_array_set_size(way->pending, 0),
			     .counted = g_array_set_size(way->counted, 0) };
}

/* Stacks of different volumes end at different depths. */
static bool steps_share_stack(const struct step *one, const struct step *other)
{
	return one->path == other->path ||
	       ((one->is_partial || other->is_partial) && call_paths_agree(one->path, other->path));
}

static struct step *steps_at(const GArray *steps, unsigned int index)
{
	return &g_array_index(steps, struct step, index);
}

static void steps_learn(GArray *steps, uint64_t group, struct known value)
{
	for (unsigned int i = steps->len; i-- && steps_at(steps, i)->group >= group;) {
		struct step *step = steps_at(steps, i);

		if (step->group == group && step->value.certainty < value.certainty)
			step->value = (struct known){ value.number - step->delta, value.certainty };
	}
}

void way_learn(struct way *way, uint64_t group, struct known value)
{
	steps_learn(way->steps, group, value);
	steps_learn(way->pending, group, value);
}

const struct step *way_find(const struct way *way, const struct step *step)
{
	for (unsigned int i = way->is_unfolded ? 0 : way->steps->len; i--;) {
		const struct step *known = steps_at(way->steps, i);

		if (known->ip == step->ip && known->kind == step->kind &&
		    steps_share_stack(known, step))
			return known;
	}
	return NULL;
}

void way_mark(struct way *way)
{
	way->mark = (struct way_mark){ way->steps->len, way->depth, way->may_be_shared };
	g_array_set_size(way->counted, 0);
}

void way_rewind(struct way *way)
{
	for (unsigned int i = 0; i < way->counted->len; i++)
		steps_at(way->steps, g_array_index(way->counted, unsigned int, i))->count--;
	g_array_set_size(way->counted, 0);
	g_array_set_size(way->steps, way->mark.steps);
	g_array_set_size(way->pending, 0);
	way->depth = way->mark.depth;
	way->may_be_shared = way->mark.may_be_shared;
	way->is_cut = false;
}

/* In a stripped C library, the copies are among the functions that have no name. */
static bool step_is_in_copy(const struct step *step)
{
	const struct code_names *names = step->unlisted->names;

	if (!sym_if_true(names->sym))
		return dso_matches("libc.so*", names->dso);
	for (size_t i = 0; i < G_N_ELEMENTS(copiers); i++)
		if (g_pattern_match_simple(copiers[i], names->sym))
			return true;
	return false;
}

void step_list(struct step *step)
{
	const struct site *site = g_steal_pointer(&step->unlisted);

	if (site)
		step->listed = listed_of_site(&site->traced, site->names,
					      run_table_disassemble(step->table, &site->traced));
}

static void way_append(struct way *way, const struct step *step)
{
	const struct step *known = way_find(way, step);

	if (known) {
		unsigned int index = known - steps_at(way->steps, 0);

		steps_at(way->steps, index)->count++;
		g_array_append_val(way->counted, index);
	} else if (way->most && way->steps->len == way->most) {
		way->is_cut = true;
	} else {
		g_array_append_vals(way->steps, step, 1);
		steps_at(way->steps, way->steps->len - 1)->count = 1;
		step_list(steps_at(way->steps, way->steps->len - 1));
	}
}

/*
 * A function has put a register on its stack, and taken it back, perhaps by routines that do only
 * that. The kernel's entry and exit count as one function.
 */
static bool way_is_spill(const struct way *way, const struct step *load, const struct step *store)
{
	bool is_entry = way->depth.in_excursion && load->slot == way->depth.slot &&
			store->slot == way->depth.slot;
	bool is_saved = load->is_save && store->is_save && load->slot == store->slot;

	return load->kind == STEP_LOAD && store->kind == STEP_STORE &&
	       (is_saved || (load->is_on_stack && store->is_on_stack &&
			     (is_entry || steps_share_stack(load, store)))) &&
	       load->size == store->size && load->addr.number == store->addr.number &&
	       !store->is_unproven;
}

static void way_flush(struct way *way)
{
	for (unsigned int i = 0; i < way->pending->len; i++) {
		const struct step *step = steps_at(way->pending, i);

		if (i + 1 < way->pending->len && way_is_spill(way, step, step + 1))
			i++;
		else if (step->kind != STEP_LOAD || !step_is_in_copy(step))
			way_append(way, step);
	}
	g_array_set_size(way->pending, 0);
	way->depth.in_excursion = false;
}

/*
 * An excursion leads into an interrupt, a system call or a signal handler by a register. If it
 * comes out again by the same one, that was only saved and restored.
 */
static void way_follow_excursion(struct way *way, const struct step *step)
{
	bool writes_register = step->kind != STEP_STORE && step->has_instruction;

	if (way->depth.in_excursion && writes_register && step->entries <= way->depth.entries) {
		if (step->slot == way->depth.slot)
			g_array_set_size(way->pending, 0);
		way_flush(way);
	}
	if (!way->depth.in_excursion && writes_register && step->kind != STEP_USE &&
	    step->entries > way->depth.entries) {
		way_flush(way);
		way->depth.in_excursion = true;
		way->depth.slot = step->slot;
	}
	if (!way->depth.in_excursion)
		way->depth.entries = step->entries;
}

/* Whether @step is back at the excursion's register, which the kernel has only put aside since */
static bool way_is_restored(const struct way *way, const struct step *step)
{
	if (!way->depth.in_excursion || step->followed != way->depth.slot ||
	    (!step->is_move && step->kind != STEP_STORE))
		return false;
	for (unsigned int i = 0; i < way->pending->len; i++) {
		const struct step *access = steps_at(way->pending, i);

		if ((!access->is_on_stack && !access->is_in_paca) || access->is_unproven)
			return false;
	}
	return true;
}

bool way_add(struct way *way, const struct step *step)
{
	if (way->is_unfolded) {
		way_append(way, step);
		return !way->is_cut;
	}
	way_follow_excursion(way, step);
	if (!step->is_move)
		g_array_append_vals(way->pending, step, 1);
	if (way_is_restored(way, step))
		g_array_set_size(way->pending, 0);
	if (step->is_move)
		return true;
	if (step->kind != STEP_LOAD && (step->kind != STEP_STORE || !way->depth.in_excursion))
		way_flush(way);
	return !way->is_cut;
}
