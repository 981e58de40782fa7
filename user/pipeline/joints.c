// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/joints.h"

#include "pipeline/values.h"

struct joints {
	struct stage stage;
	struct consumer *seer;
	struct tracker tracker;
	struct register_values registers;
};

static struct joints *joints_of(struct stage *stage)
{
	return container_of(stage, struct joints, stage);
}

static void joints_show(struct joints *joints, struct batch part, struct joint next)
{
	joints->registers.company = tracker_company(&joints->tracker);
	if (part.count)
		joints->seer->see(joints->seer, &part, &joints->registers);
	joints->registers.joint = next;
}

static void joints_batch(struct stage *stage, struct batch *given)
{
	struct joints *joints = joints_of(stage);
	struct tracker *tracker = &joints->tracker;
	struct batch batch = *given;
	struct joint joint;

	tracker_enter(tracker, &batch);
	batch_for_each_visit(visit, given) {
		const struct program *program = visit_program(visit, given->visits + given->count);

		if (program->is_followed && tracker_join(tracker, &batch, visit, program, &joint))
			joints_show(joints, batch_split(&batch, visit - batch.visits), joint);
		tracker_skip(tracker, &batch, visit, program);
	}
	tracker_exit(tracker, &batch);
	joints_show(joints, batch, (struct joint){});
	tracker_drop_unknowns(tracker);
}

static void joints_event(struct stage *stage, const struct event *event)
{
	tracker_event(&joints_of(stage)->tracker, event);
	stage_pass_event(stage, event);
}

static void joints_free(struct stage *stage)
{
	tracker_release(&joints_of(stage)->tracker);
	g_free(joints_of(stage));
}

struct stage *joints_new(const struct sink *sink)
{
	struct joints *joints = g_new0(struct joints, 1);

	joints->stage = (struct stage){ joints_batch, joints_event, .free = joints_free };
	joints->seer = sink_seer(sink);
	tracker_init(&joints->tracker, true);
	return &joints->stage;
}
