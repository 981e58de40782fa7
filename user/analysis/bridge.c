// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the joints that a volume's stages could not, since a thread or a core had last run before
 * its lead. That takes no values and no stacks, and looks back only as far as it must.
 */
#include "analysis/history.h"

#define FIRST_REACH 8 /* sections */
#define GROWTH 4

struct bridger {
	struct consumer consumer;
	struct history *history;
	const struct chapter *chapter;
	unsigned int first; /* section that it reads */
	bool is_whole;	    /* that is the origin */
	struct joint joint; /* of that */
};

#define JOINT_KEY(at) ((uint64_t[JOINT_KEY_WORDS]){ (uintptr_t)(at).source, (at).window, (at).seq })

static void bridger_see(struct consumer *consumer, const struct batch *batch,
			const struct register_values *registers)
{
	struct bridger *bridger = container_of(consumer, struct bridger, consumer);
	struct position at = { batch->source, batch->window, visit_seq(batch, batch->visits) };
	struct joint joint = registers->joint;

	joint.opens_core &= !bridger->first;
	joint.lacks_past &= !bridger->is_whole;
	if (position_equal(&at, &bridger->chapter->first))
		bridger->joint = joint;
	/* The way will come to earlier ones next. */
	if (joint.registers != REGISTERS_GO_ON && !joint.lacks_past)
		memcpy(counts_at(&bridger->history->joints, JOINT_KEY(at), JOINT_KEY_WORDS), &joint,
		       sizeof(joint));
}

static int bridger_status(struct consumer *consumer, void *state, const struct batch *batch)
{
	return container_of(consumer, struct bridger, consumer)->history->ledger.status;
}

static struct joint history_bridge(struct history *history, const struct chapter *chapter,
				   unsigned int first, bool is_whole)
{
	struct bridger bridger = {
		{ NEED_JOINTS, .ordered = true, .batch = bridger_status, .see = bridger_see },
		history,
		chapter,
		first,
		is_whole,
	};
	struct sections sections = { first, chapter->section + 1 };
	struct sink sink = {};

	sink_add(&sink, &bridger.consumer);
	ledger_note(&history->ledger, catalog_deliver(history->catalog, sections, &sink));
	return history->ledger.status < 0 ? (struct joint){ REGISTERS_LOST } : bridger.joint;
}

struct joint history_joint(struct history *history, const struct chapter *chapter)
{
	unsigned int origin = catalog_section(history->catalog, chapter->section)->origin;
	unsigned int reach = FIRST_REACH, first = chapter->volume->lead;
	struct joint joint = chapter->joint;
	const uint64_t *known;

	if (!joint.lacks_past)
		return joint;
	known = counts_peek(&history->joints, JOINT_KEY(chapter->first));
	if (known)
		memcpy(&joint, known, sizeof(joint));
	for (; joint.lacks_past; reach *= GROWTH) {
		first = first > origin + 2 * reach ? first - reach : MIN(first, origin);
		joint = history_bridge(history, chapter, first, first <= origin);
	}
	return joint;
}
