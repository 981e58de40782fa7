// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture's trigger and its probes, from the first request to the descriptor's end. */
#include <linux/slab.h>

#include "aim.h"
#include "idler.h"
#include "kernel_probes.h"
#include "raw_scan.h"
#include "user_probes.h"

/* A window that stops at once is searched so far for a mark. */
#define SURVEY_BYTES SZ_256M
#define SURVEY_TRIES 3

struct htmtap_aiming {
	struct htmtap_trigger *trigger;
	struct htmtap_user_probes user_probes;
	struct list_head kernel_probes;
	struct list_head idlers;
	unsigned int probe_count;
	bool disarmed;
};

static int survey_target(struct htmtap_capture *capture, unsigned int index, struct cpumask *cpus)
{
	const struct htmtap_target *target = &capture->claim.targets[index];
	u64 size = min_not_zero(capture->buffer_sizes[index], (u64)SURVEY_BYTES);
	struct htmtap_raw_scan scan = { .contexts.nonce = capture->marker.nonce };
	struct htmtap_caller *caller = &capture->caller;

	for (u64 offset = 0; offset < size && !scan.end && !scan.marked; offset += SZ_4K) {
		int result = htmtap_hcall_read(caller, HTMTAP_HTM_DUMP, target, SZ_4K, offset);

		if (result || !memchr_inv(caller->buffer, 0, SZ_4K))
			return min(result, 0);
		htmtap_raw_scan(&scan, caller->buffer, SZ_4K);
		cond_resched();
	}
	if (scan.marked && scan.context.cpu < nr_cpu_ids)
		cpumask_set_cpu(scan.context.cpu, cpus);
	return 0;
}

/* Only the marks of a trace say which CPUs the targets are, so this runs an empty window. */
static int survey_window(struct htmtap_capture *capture, struct cpumask *cpus)
{
	int err = htmtap_capture_start(capture) ?: htmtap_capture_stop(capture);

	for (unsigned int i = 0; !err && i < capture->reservation.count; i++)
		err = survey_target(capture, i, cpus);
	htmtap_capture_end_window(capture);
	return err;
}

/* If this CPU is held up, a busy core fills its buffer before any mark. One miss is no proof. */
static int survey_cpus(struct htmtap_capture *capture, struct cpumask *cpus)
{
	unsigned int tries = SURVEY_TRIES;
	int err = 0;

	while (!err && tries-- && cpumask_weight(cpus) < capture->reservation.count)
		err = survey_window(capture, cpus);
	return err ?: cpumask_empty(cpus) ? -ENXIO : 0;
}

int htmtap_aim_set(struct htmtap_capture *capture, const struct htmtap_aim *aim)
{
	struct htmtap_trigger *trigger;
	struct htmtap_aiming *aiming;
	int err;

	if (capture->aiming)
		return -EALREADY;
	if (!capture->reservation.count || capture->phase != HTMTAP_IDLE ||
	    !(capture->claim.flags & HTMTAP_CLAIM_CONTEXT))
		return -EBADFD;
	trigger = htmtap_trigger_new(aim, &capture->marker);
	if (IS_ERR(trigger))
		return PTR_ERR(trigger);
	aiming = kzalloc(sizeof(*aiming), GFP_KERNEL);
	err = aiming ? survey_cpus(capture, trigger->cpus) : -ENOMEM;
	if (err) {
		htmtap_trigger_free(trigger);
		kfree(aiming);
		return err;
	}
	aiming->trigger = trigger;
	htmtap_user_probes_init(&aiming->user_probes, trigger);
	htmtap_copies_init(&aiming->user_probes.copies);
	INIT_LIST_HEAD(&aiming->kernel_probes);
	INIT_LIST_HEAD(&aiming->idlers);
	/* Pairs with aiming_of(). */
	smp_store_release(&capture->aiming, aiming);
	return 0;
}

static struct htmtap_aiming *aiming_of(struct htmtap_capture *capture)
{
	/* Pairs with htmtap_aim_set(), for the callers that hold no lock. */
	return smp_load_acquire(&capture->aiming);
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

int htmtap_aim_probe(struct htmtap_capture *capture, const struct htmtap_probe *probe)
{
	struct htmtap_aiming *aiming = capture->aiming;
	int err;

	if (!aiming || aiming->disarmed)
		return -EBADFD;
	if (!probe_is_valid(probe, capture->marker.wraps))
		return -EINVAL;
	if (aiming->probe_count == HTMTAP_MAX_PROBES)
		return -E2BIG;
	aiming->probe_count++;
	if (probe->fd >= 0)
		err = htmtap_user_probes_add(&aiming->user_probes, probe);
	else
		err = htmtap_idlers_start(&aiming->idlers, aiming->trigger)
			      ?: htmtap_kernel_probes_add(&aiming->kernel_probes, aiming->trigger,
							  probe);
	if (!err)
		htmtap_trigger_add_roles(aiming->trigger, probe->flags & HTMTAP_PROBE_ROLES);
	return err;
}

int htmtap_aim_arm(struct htmtap_capture *capture)
{
	struct htmtap_aiming *aiming = capture->aiming;

	if (!aiming || aiming->disarmed || capture->phase == HTMTAP_STOPPED ||
	    (capture->marker.wraps && capture->phase != HTMTAP_RUNNING))
		return -EBADFD;
	htmtap_copies_forget(&aiming->user_probes.copies);
	htmtap_trigger_arm(aiming->trigger);
	return 0;
}

int htmtap_aim_disarm(struct htmtap_capture *capture)
{
	struct htmtap_aiming *aiming = capture->aiming;

	if (!aiming)
		return -EBADFD;
	aiming->disarmed = true;
	htmtap_trigger_disarm(aiming->trigger);
	htmtap_user_probes_remove(&aiming->user_probes);
	htmtap_kernel_probes_remove(&aiming->kernel_probes);
	htmtap_idlers_stop(&aiming->idlers);
	return 0;
}

int htmtap_aim_state(struct htmtap_capture *capture, struct htmtap_triggers *state)
{
	if (!capture->aiming)
		return -EBADFD;
	htmtap_trigger_state(capture->aiming->trigger, state);
	return 0;
}

__poll_t htmtap_aim_poll(struct htmtap_capture *capture, struct file *file, poll_table *table)
{
	struct htmtap_aiming *aiming = aiming_of(capture);

	if (!aiming)
		return DEFAULT_POLLMASK;
	poll_wait(file, &aiming->trigger->wait, table);
	return READ_ONCE(aiming->trigger->changed) ? EPOLLIN | EPOLLRDNORM : 0;
}

void htmtap_aim_started(struct htmtap_capture *capture)
{
	if (capture->aiming)
		htmtap_trigger_started(capture->aiming->trigger);
}

void htmtap_aim_stopped(struct htmtap_capture *capture)
{
	if (capture->aiming)
		capture->since_ns = htmtap_trigger_stopped(capture->aiming->trigger);
}

void htmtap_aim_name_page(struct htmtap_capture *capture, struct htmtap_page *page)
{
	struct htmtap_aiming *aiming = aiming_of(capture);

	if (aiming)
		htmtap_copies_name(&aiming->user_probes.copies, page);
}

void htmtap_aim_destroy(struct htmtap_capture *capture)
{
	if (htmtap_aim_disarm(capture))
		return;
	htmtap_copies_forget(&capture->aiming->user_probes.copies);
	htmtap_user_probes_release(&capture->aiming->user_probes);
	htmtap_trigger_free(capture->aiming->trigger);
	kfree(capture->aiming);
}
