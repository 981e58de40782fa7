// SPDX-License-Identifier: GPL-2.0-or-later
/* Who has which target. Between windows a target is deconfigured, so the hypervisor cannot tell. */
#include <linux/mutex.h>
#include <linux/string.h>

#include "claim.h"

static DEFINE_MUTEX(holds_lock);
static LIST_HEAD(holds);

bool htmtap_target_valid(const struct htmtap_target *target)
{
	return target->type == HTMTAP_NEST || target->type == HTMTAP_CORE;
}

static bool target_among(const struct htmtap_target *target, const struct htmtap_target *targets,
			 unsigned int count)
{
	while (count--)
		if (!memcmp(target, &targets[count], sizeof(*target)))
			return true;
	return false;
}

static const struct htmtap_target *first_held(const struct htmtap_target *targets,
					      unsigned int count)
{
	struct htmtap_hold *hold;

	list_for_each_entry(hold, &holds, node)
		for (unsigned int i = 0; i < count; i++)
			if (target_among(&targets[i], hold->targets, hold->count))
				return &targets[i];
	return NULL;
}

int htmtap_hold_take(struct htmtap_hold *hold, const struct htmtap_target *targets,
		     unsigned int count, struct htmtap_caller *caller)
{
	const struct htmtap_target *held;

	for (unsigned int i = 0; i < count; i++)
		if (!htmtap_target_valid(&targets[i]) || target_among(&targets[i], targets, i))
			return -EINVAL;

	mutex_lock(&holds_lock);
	held = first_held(targets, count);
	if (!held) {
		hold->targets = targets;
		hold->count = count;
		list_add(&hold->node, &holds);
	}
	mutex_unlock(&holds_lock);
	return held ? htmtap_caller_fail(caller, HTMTAP_CAUSE_CLAIMED, 0, held, 0) : 0;
}

void htmtap_hold_drop(struct htmtap_hold *hold)
{
	if (!hold->count)
		return;
	mutex_lock(&holds_lock);
	list_del(&hold->node);
	mutex_unlock(&holds_lock);
	hold->count = 0;
}
