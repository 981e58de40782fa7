// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture's trigger and its probes, from the first request to the descriptor's end. */
#include <linux/slab.h>

#include "idler.h"
#include "kernel_probes.h"
#include "probes.h"

struct htmtap_probes *htmtap_probes_new(const struct htmtap_aim *aim, struct htmtap_marker *marker)
{
	struct htmtap_trigger *trigger = htmtap_trigger_new(aim, marker);
	struct htmtap_probes *probes;

	if (IS_ERR(trigger))
		return ERR_CAST(trigger);
	probes = kzalloc(sizeof(*probes), GFP_KERNEL);
	if (!probes) {
		htmtap_trigger_free(trigger);
		return ERR_PTR(-ENOMEM);
	}
	probes->trigger = trigger;
	htmtap_user_probes_init(&probes->user, trigger);
	htmtap_copies_init(&probes->user.copies);
	INIT_LIST_HEAD(&probes->kernel);
	INIT_LIST_HEAD(&probes->idlers);
	return probes;
}

void htmtap_probes_free(struct htmtap_probes *probes)
{
	if (!probes)
		return;
	htmtap_probes_remove(probes);
	htmtap_copies_forget(&probes->user.copies);
	htmtap_user_probes_release(&probes->user);
	htmtap_trigger_free(probes->trigger);
	kfree(probes);
}

static bool probe_is_valid(const struct htmtap_probe *probe, bool wraps)
{
	u32 user_flags = HTMTAP_PROBE_RETURN | HTMTAP_PROBE_OWN_RETURNS | HTMTAP_PROBE_GO;

	if (probe->flags & ~(HTMTAP_PROBE_ROLES | (probe->fd >= 0 ? user_flags : 0)) ||
	    !(probe->flags & (HTMTAP_PROBE_ROLES | HTMTAP_PROBE_RETURN)) ||
	    memchr_inv(probe->reserved, 0, sizeof(probe->reserved)))
		return false;
	/* The kernel cannot wait for a window to start. */
	return probe->fd >= 0 || wraps || !(probe->flags & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM));
}

static int probes_add_kernel(struct htmtap_probes *probes, const struct htmtap_probe *probe)
{
	int err = htmtap_idlers_start(&probes->idlers, probes->trigger);

	return err ?: htmtap_kernel_probes_add(&probes->kernel, probes->trigger, probe);
}

int htmtap_probes_add(struct htmtap_probes *probes, const struct htmtap_probe *probe)
{
	int err;

	if (!probes || probes->removed)
		return -EBADFD;
	if (!probe_is_valid(probe, probes->trigger->wraps))
		return -EINVAL;
	if (probes->count == HTMTAP_MAX_PROBES)
		return -E2BIG;
	probes->count++;
	err = probe->fd >= 0 ? htmtap_user_probes_add(&probes->user, probe)
			     : probes_add_kernel(probes, probe);
	if (!err)
		htmtap_trigger_add_roles(probes->trigger, probe->flags & HTMTAP_PROBE_ROLES);
	return err;
}

int htmtap_probes_arm(struct htmtap_probes *probes)
{
	if (!probes || probes->removed)
		return -EBADFD;
	htmtap_copies_forget(&probes->user.copies);
	htmtap_trigger_arm(probes->trigger);
	return 0;
}

int htmtap_probes_remove(struct htmtap_probes *probes)
{
	if (!probes)
		return -EBADFD;
	probes->removed = true;
	htmtap_trigger_disarm(probes->trigger);
	htmtap_user_probes_remove(&probes->user);
	htmtap_kernel_probes_remove(&probes->kernel);
	htmtap_idlers_stop(&probes->idlers);
	return 0;
}

int htmtap_probes_state(struct htmtap_probes *probes, struct htmtap_triggers *state)
{
	if (!probes)
		return -EBADFD;
	htmtap_trigger_state(probes->trigger, state);
	return 0;
}

void htmtap_probes_name_page(struct htmtap_probes *probes, struct htmtap_page *page)
{
	htmtap_copies_name(&probes->user.copies, page);
}
