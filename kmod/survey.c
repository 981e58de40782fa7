// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds which CPUs the targets are. Only a trace's marks tell, so this runs an empty window. */
#include <linux/sched.h>
#include <linux/string.h>

#include "raw_scan.h"
#include "survey.h"

/* A window that stops at once is searched so far for a mark. */
#define SURVEY_BYTES SZ_256M
#define SURVEY_TRIES 3

static int survey_target(struct htmtap_capture *capture, unsigned int index, struct cpumask *cpus)
{
	const struct htmtap_target *target = &capture->claim.targets[index];
	u64 size = min_not_zero(capture->buffer_sizes[index], (u64)SURVEY_BYTES);
	struct htmtap_raw_scan scan = { .contexts.nonce = capture->marker.nonce };
	struct htmtap_hcall_context *hv = &capture->hv;

	for (u64 offset = 0; offset < size && !scan.end && !scan.marked; offset += SZ_4K) {
		int result = htmtap_hcall_read(hv, HTMTAP_HTM_DUMP, target, SZ_4K, offset);

		if (result || !memchr_inv(hv->buffer, 0, SZ_4K))
			return min(result, 0);
		htmtap_raw_scan(&scan, hv->buffer, SZ_4K);
		cond_resched();
	}
	if (scan.marked && scan.context.cpu < nr_cpu_ids)
		cpumask_set_cpu(scan.context.cpu, cpus);
	return 0;
}

static int survey_window(struct htmtap_capture *capture, struct cpumask *cpus)
{
	int err = htmtap_capture_start(capture) ?: htmtap_capture_stop(capture);

	for (unsigned int i = 0; !err && i < capture->reservation.count; i++)
		err = survey_target(capture, i, cpus);
	htmtap_capture_end_window(capture);
	return err;
}

/* If this CPU is held up, a busy core fills its buffer before any mark. One miss is no proof. */
int htmtap_survey_cpus(struct htmtap_capture *capture, struct cpumask *cpus)
{
	unsigned int tries = SURVEY_TRIES;
	int err = 0;

	while (!err && tries-- && cpumask_weight(cpus) < capture->reservation.count)
		err = survey_window(capture, cpus);
	return err ?: cpumask_empty(cpus) ? -ENXIO : 0;
}
