// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/variables.h"

#include "pipeline/outlook.h"
#include "pipeline/watch.h"

struct variables {
	struct stage stage;
	GPtrArray *watches;
};

static struct variables *variables_of(struct stage *stage)
{
	return container_of(stage, struct variables, stage);
}

void variables_select(struct stage *stage, struct batch *batch)
{
	watches_select(variables_of(stage)->watches, batch);
}

static void variables_batch(struct stage *stage, struct batch *batch)
{
	unsigned int before = batch->selected;

	variables_select(stage, batch);
	stage_reject(stage, before - batch->selected);
	stage_pass(stage, batch);
}

static void watch_pass_outlook(struct watch *watch, const struct outlook *outlook)
{
	for (unsigned int i = 0; i < outlook->files->len; i++)
		watch_pass_file(watch, &g_array_index(outlook->files, struct digest_file, i));
	for (unsigned int i = 0; i < outlook->variables->len; i++)
		watch_pass_name(watch, outlook->variables->pdata[i]);
}

static void variables_event(struct stage *stage, const struct event *event)
{
	const GPtrArray *watches = variables_of(stage)->watches;

	if (event->kind == EVENT_UNREAD && !event->unread->passed) {
		for (unsigned int i = 0; i < watches->len; i++)
			watch_pass_outlook(watches->pdata[i], event->unread);
		event->unread->passed = true;
	}
	stage_pass_event(stage, event);
}

bool variables_tell(struct stage *stage)
{
	const GPtrArray *watches = variables_of(stage)->watches;
	bool missed = true;

	for (unsigned int i = 0; i < watches->len; i++)
		missed &= watch_tell(watches->pdata[i]);
	return missed;
}

static void variables_free(struct stage *stage)
{
	g_ptr_array_unref(variables_of(stage)->watches);
	g_free(variables_of(stage));
}

struct stage *variables_new(struct symbols *symbols, const struct selection *selection)
{
	struct variables *variables = g_new(struct variables, 1);

	*variables =
		(struct variables){ { variables_batch, variables_event, .free = variables_free },
				    watches_new(symbols, selection->vars) };
	return &variables->stage;
}
