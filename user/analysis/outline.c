// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/outline.h"

#include "analysis/lines.h"
#include "pipeline/tracker.h"

struct outliner {
	struct stage stage;
	struct catalog *catalog;
	struct sections sections;
	struct outline **outlines;
	struct outline *outline; /* of the batch */
	struct outline lead;	 /* takes the section before, whose end says how the first begins */
	struct tracker tracker;
	struct line_lister lister;
};

void outline_free(struct outline *outline)
{
	if (outline)
		counts_release(&outline->lines);
	g_free(outline);
}

static void outliner_list(struct line_lister *lister, uint64_t line)
{
	counts_find(&container_of(lister, struct outliner, lister)->outline->lines, &line, 1);
}

static void outliner_batch(struct stage *stage, struct batch *batch)
{
	struct outliner *outliner = container_of(stage, struct outliner, stage);
	unsigned int section = catalog_section_of(outliner->catalog, batch);
	struct outline *outline =
		section < outliner->sections.first ? &outliner->lead : outliner->outlines[section];
	struct tracker *tracker = &outliner->tracker;
	struct effects effects = outline->effects;
	struct joint joint;

	if (outline != outliner->outline)
		memset(outliner->lister.recent, 0, sizeof(outliner->lister.recent));
	outliner->outline = outline;
	tracker_enter(tracker, batch);
	batch_for_each_visit(visit, batch) {
		const struct program *program = programs_get(&tracker->programs, visit->run);

		if (program->is_followed && tracker_join(tracker, batch, visit, program, &joint)) {
			outline->breaks_registers |= joint.registers != REGISTERS_GO_ON;
			outline->breaks_memory |= joint.memory >= LOSS_VALUES;
		}
		tracker_skip(tracker, batch, visit, program);
		effects_add(&effects, &program->effects);
		lister_add_writes(&outliner->lister, program, batch->addresses + visit->data);
	}
	outline->effects = effects;
	tracker_exit(tracker, batch);
	tracker_drop_unknowns(tracker);
}

static void outliner_event(struct stage *stage, const struct event *event)
{
	tracker_event(&container_of(stage, struct outliner, stage)->tracker, event);
}

int outlines_make(struct outline **outlines, struct catalog *catalog, struct sections sections)
{
	g_autofree struct outliner *outliner = g_new(struct outliner, 1);
	int status;

	*outliner = (struct outliner){ { outliner_batch, outliner_event },
				       catalog,
				       sections,
				       outlines,
				       .lister.list = outliner_list };
	for (unsigned int i = sections.first; i < sections.end; i++) {
		if (outlines[i])
			continue;
		outlines[i] = g_new0(struct outline, 1);
		counts_init(&outlines[i]->lines, 1, 0);
	}
	counts_init(&outliner->lead.lines, 1, 0);
	tracker_init(&outliner->tracker, false);
	sections.first -= sections.first > 0;
	status = catalog_read(catalog, sections, &outliner->stage);
	tracker_release(&outliner->tracker);
	counts_release(&outliner->lead.lines);
	return status;
}
