// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/outline.h"

#include "analysis/excursion.h"
#include "analysis/lines.h"
#include "analysis/unplaced.h"
#include "pipeline/tracker.h"

/*
 * Another reader must learn the sites, and pass over the start of a chunk. The portions do not
 * depend on the workers, since an outline can depend on where its reading began.
 */
#define LEAST_IN_PORTION 96
#define NO_SECTION UINT_MAX

struct outliner {
	struct stage stage;
	struct catalog *catalog;
	struct sections sections;
	struct outline **outlines;
	const char *source;
	unsigned int section;	 /* of the batch */
	struct outline *outline; /* of that */
	struct outline *lead;	 /* takes the section before, whose end says how the first begins */
	struct tracker tracker;
	struct excursion excursion;
	bool has_cores; /* then one may write the stack of another, so spills count as changes */
	struct spills spills;
	struct line_lister lister;
};

static struct core_outline *outline_core_at(const struct outline *outline, unsigned int index)
{
	return &g_array_index(outline->cores, struct core_outline, index);
}

static struct outline *outline_new(void)
{
	struct outline *outline = g_new0(struct outline, 1);

	outline->cores = g_array_new(false, false, sizeof(struct core_outline));
	outline->restores = g_array_new(false, false, sizeof(struct restore));
	return outline;
}

void outline_free(struct outline *outline)
{
	if (!outline)
		return;
	for (unsigned int i = 0; i < outline->cores->len; i++)
		counts_release(&outline_core_at(outline, i)->lines);
	g_array_unref(outline->cores);
	g_array_unref(outline->restores);
	g_free(outline);
}

static struct core_outline *outline_find_core(const struct outline *outline, const char *source)
{
	for (unsigned int i = 0; i < outline->cores->len; i++)
		if (outline_core_at(outline, i)->source == source)
			return outline_core_at(outline, i);
	return NULL;
}

const struct core_outline *outline_core(const struct outline *outline, const char *source)
{
	static const struct core_outline none;

	return outline_find_core(outline, source) ?: &none;
}

/* That of the outliner's source. It lasts until the next call. */
static struct core_outline *outliner_core(const struct outliner *outliner, struct outline *outline)
{
	struct core_outline *core = outline_find_core(outline, outliner->source);

	if (core)
		return core;
	g_array_append_vals(outline->cores, &(struct core_outline){ outliner->source }, 1);
	core = outline_core_at(outline, outline->cores->len - 1);
	counts_init(&core->lines, 1, 1);
	return core;
}

const struct restore *outline_find_restore(const struct outline *outline, struct position position)
{
	for (unsigned int i = 0; i < outline->restores->len; i++) {
		const struct restore *restore =
			&g_array_index(outline->restores, struct restore, i);

		if (restore->at.seq == position.seq &&
		    position_is_in(&restore->at, position.source, position.window))
			return restore;
	}
	return NULL;
}

static void outliner_list(struct line_lister *lister, struct line_bytes written)
{
	const struct outliner *outliner = container_of(lister, struct outliner, lister);

	*counts_at(&outliner_core(outliner, outliner->outline)->lines, &written.line, 1) |=
		written.bytes;
}

/* Where the trace names no page, a line goes by its effective address. */
static uint64_t unplaced_line(uint64_t ea)
{
	return 1ULL << 63 | ea / LINE_BYTES;
}

static uint64_t core_bytes(const struct core_outline *core, uint64_t line)
{
	const uint64_t *bytes = counts_peek(&core->lines, &line);

	return bytes ? *bytes : 0;
}

static bool core_may_write(const struct core_outline *core, const struct memory_range *range)
{
	for (uint64_t done = 0, ea; ea = range->ea + done, done < range->size;
	     done += LINE_BYTES - ea % LINE_BYTES)
		if ((core_bytes(core, line_number(range->key, ea)) |
		     core_bytes(core, unplaced_line(ea))) &
		    line_mask(ea, range->size - done))
			return true;
	return false;
}

bool outline_may_write(const struct outline *outline, const struct memory_range *range,
		       const char *source)
{
	for (unsigned int i = 0; i < outline->cores->len; i++)
		if ((!source || outline_core_at(outline, i)->source != source) &&
		    core_may_write(outline_core_at(outline, i), range))
			return true;
	return false;
}

/*
 * The kernel clears a page at an address that it works out from the page's descriptor. No register
 * gives that away, however much of the trace is read.
 */
static void outliner_place(struct outliner *outliner, const struct htmtap_site *site,
			   struct known ea)
{
	int size = (site->facts.op == HTMTAP_OP_CACHE ? 1 : 2) * HTMTAP_CACHE_BLOCK;

	outliner->outline->breaks_user_memory |= !ea.certainty && site->mode == HTMTAP_MODE_USER;
	if (!ea.certainty)
		return;
	ea.number &= -HTMTAP_CACHE_BLOCK;
	lister_add(&outliner->lister, unplaced_line(ea.number), ea.number, size);
	for (int done = 0; done < size; done += HTMTAP_CACHE_BLOCK, ea.number += HTMTAP_CACHE_BLOCK)
		lister_add(&outliner->lister,
			   line_number(linear_key(ea.number, site->ip.lp), ea.number), ea.number,
			   HTMTAP_CACHE_BLOCK);
}

static void outliner_place_stores(struct outliner *outliner, const struct batch *batch)
{
	g_autoptr(GArray) stores = unplaced_find(batch);

	for (unsigned int i = 0; i < stores->len; i++) {
		const struct unplaced *store = &g_array_index(stores, struct unplaced, i);

		outliner_place(outliner,
			       &batch->visits[store->visit].run->sites[store->site]->traced,
			       store->ea);
	}
}

/* The kernel has really changed these, or may have. */
static void outliner_add_changed(struct outliner *outliner, struct effects changed)
{
	effects_add(&outliner_core(outliner, outliner->outline)->changed, &changed);
	spills_write(&outliner->spills, changed.written[0]);
}

static void outliner_end_section(struct outliner *outliner)
{
	lister_flush(&outliner->lister);
	outliner_core(outliner, outliner->outline)->changed.written[0] |=
		spills_end_section(&outliner->spills);
}

static void outliner_enter_section(struct outliner *outliner, unsigned int section)
{
	struct excursion *excursion = &outliner->excursion;
	unsigned int first = outliner->sections.first;

	if (excursion->is_open && !excursion->is_whole)
		outliner_add_changed(outliner, excursion_break(excursion));
	outliner_end_section(outliner);
	for (unsigned int i = MAX(outliner->section + 1, first); excursion->is_open && i <= section;
	     i++)
		outliner_core(outliner, outliner->outlines[i])->is_joined = true;
	outliner->section = section;
	outliner->outline = section < first ? outliner->lead : outliner->outlines[section];
}

static struct effects effects_of_syscall(void)
{
	struct effects effects = {};

	for (unsigned int slot = 0; slot < SLOTS; slot++)
		effects.written[slot / 64] |= (uint64_t)slot_is_volatile(slot) << slot % 64;
	return effects;
}

static void outliner_join(struct outliner *outliner, struct joint joint)
{
	struct outline *outline = outliner->outline;

	outliner_core(outliner, outline)->breaks_registers |= joint.registers != REGISTERS_GO_ON;
	outline->loss = MAX(outline->loss, joint.memory);
	if (joint.was_syscall) {
		struct effects call = effects_of_syscall();

		effects_add(&outliner_core(outliner, outline)->effects, &call);
		outliner_add_changed(outliner, call);
	}
	if (joint.registers != REGISTERS_GO_ON || joint.memory >= LOSS_VALUES)
		outliner_add_changed(outliner, excursion_break(&outliner->excursion));
	if (joint.registers != REGISTERS_GO_ON)
		spills_write(&outliner->spills, UINT32_MAX);
	if (joint.memory >= LOSS_VALUES)
		spills_forget(&outliner->spills);
}

static void outliner_batch(struct stage *stage, struct batch *batch)
{
	struct outliner *outliner = container_of(stage, struct outliner, stage);
	unsigned int section = catalog_section_of(outliner->catalog, batch);
	struct tracker *tracker = &outliner->tracker;
	struct excursion *excursion = &outliner->excursion;
	struct effects effects = {}, by_user = {};
	struct outline *outline;
	struct joint joint;

	if (batch->source != outliner->source)
		lister_flush(&outliner->lister);
	outliner->source = batch->source;
	if (section != outliner->section)
		outliner_enter_section(outliner, section);
	outline = outliner->outline;
	tracker_enter(tracker, batch);
	batch_for_each_visit(visit, batch) {
		const struct program *program = visit_program(visit, batch->visits + batch->count);
		const struct htmtap_address *addresses = batch->addresses + visit->data;

		if (program->is_followed && tracker_join(tracker, batch, visit, program, &joint))
			outliner_join(outliner, joint);
		tracker_skip(tracker, batch, visit, program);
		lister_add_writes(&outliner->lister, program, addresses);
		if (program->is_followed && !program->is_user) {
			effects_add(&effects, &program->effects);
			excursion_run(excursion, program, addresses);
		} else if (program->is_followed) {
			if (excursion_is_pending(excursion))
				outliner_add_changed(outliner, excursion_close(excursion));
			effects_add(&by_user, &program->effects);
		}
		if (!outliner->has_cores)
			spills_run(&outliner->spills, batch, visit, outline->restores);
	}
	effects_add(&effects, &by_user);
	effects_add(&outliner_core(outliner, outline)->effects, &effects);
	if (!outliner->has_cores)
		by_user.written[0] &= ~(uint64_t)UINT32_MAX;
	effects_add(&outliner_core(outliner, outline)->changed, &by_user);
	if (effects.unplaced)
		outliner_place_stores(outliner, batch);
	tracker_exit(tracker, batch);
	tracker_drop_unknowns(tracker);
}

static void outliner_event(struct stage *stage, const struct event *event)
{
	struct outliner *outliner = container_of(stage, struct outliner, stage);

	/* Another core may write the saved registers of a thread that is off its CPU. */
	outliner_add_changed(outliner, excursion_break(&outliner->excursion));
	tracker_event(&outliner->tracker, event);
}

/* @outliner is all zeros. */
static struct portion outliner_init(struct outliner *outliner, struct outline **outlines,
				    struct catalog *catalog, struct sections sections)
{
	outliner->stage = (struct stage){ outliner_batch, outliner_event };
	outliner->catalog = catalog;
	outliner->sections = sections;
	outliner->outlines = outlines;
	outliner->section = NO_SECTION;
	outliner->outline = outliner->lead = outline_new();
	outliner->has_cores = catalog_has_cores(catalog);
	outliner->lister.list = outliner_list;
	tracker_init(&outliner->tracker, false);
	sections.first -= sections.first > 0;
	return (struct portion){ sections, &outliner->stage };
}

static void outliner_finish(struct outliner *outliner)
{
	outliner_add_changed(outliner, excursion_break(&outliner->excursion));
	outliner_end_section(outliner);
	tracker_release(&outliner->tracker);
	outline_free(outliner->lead);
}

int outlines_make(struct outline **outlines, struct catalog *catalog, struct sections sections)
{
	unsigned int all = sections.end - sections.first;
	unsigned int count = CLAMP(all / LEAST_IN_PORTION, 1, MAX_REREADERS);
	g_autofree struct outliner *outliners = g_new0(struct outliner, count);
	g_autofree struct portion *portions = g_new(struct portion, count);
	int status;

	for (unsigned int i = sections.first; i < sections.end; i++)
		outlines[i] = outlines[i] ?: outline_new();
	/* The first reader loads the volumes too, so it takes the latest. */
	for (unsigned int i = 0; i < count; i++)
		portions[i] = outliner_init(&outliners[i], outlines, catalog,
					    (struct sections){ sections.end - all * (i + 1) / count,
							       sections.end - all * i / count });
	status = catalog_read(catalog, portions, count);
	for (unsigned int i = 0; i < count; i++)
		outliner_finish(&outliners[i]);
	return status;
}
