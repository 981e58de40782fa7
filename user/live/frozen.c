// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/frozen.h"

#include <errno.h>
#include <sys/ioctl.h>

#include <htmtap/hcall.h>

#include "base/message.h"

#define FIRST_LENGTH_NS 50000
#define MIN_LENGTH_NS 5000
#define MAX_LENGTH_NS 1000000000
#define GROWTH 16
/* At the fastest rate so far, a window fills one part in so many of the buffer. */
#define MARGIN 8
/* Then a system call that is under way may fill so many more parts, before the window stops. */
#define GRACE_PARTS 3
#define TIMED_LOADS 1024
/* An instruction's word, and the two of its data address */
#define LOAD_BYTES 24

int frozen_new(struct frozen **result, const struct live_options *options, struct device *device,
	       pid_t pid)
{
	struct htmtap_workload workload = { pid, options->command ? HTMTAP_WORKLOAD_CHILDREN : 0 };
	struct device_error error;
	struct frozen *frozen;

	if (!device_try(device, HTMTAP_IOC_ATTACH, &workload, &error))
		return error.number == EINVAL
			       ? fail("-p %d: that is a kernel thread, which --freeze cannot hold; leave --freeze out",
				      pid)
			       : fail("--freeze: cannot hold process %d: %s", pid,
				      g_strerror(error.number));
	frozen = g_new0(struct frozen, 1);
	if (latches_init(&frozen->relayed, NULL)) {
		ioctl(device->fd, HTMTAP_IOC_DETACH);
		g_free(frozen);
		return -1;
	}
	frozen->device = device;
	frozen->cpu = options->cpu;
	frozen->length_ns = FIRST_LENGTH_NS;
	frozen->growing = true;
	*result = frozen;
	return 0;
}

void frozen_free(struct frozen *frozen)
{
	ioctl(frozen->device->fd, HTMTAP_IOC_DETACH);
	latch_destroy(&frozen->relayed);
	g_free(frozen);
}

bool frozen_thaw(struct frozen *frozen, uint64_t ns, struct device_error *error)
{
	struct htmtap_thaw thaw = { ns, frozen->cpu, frozen->growing ? TIMED_LOADS : 0 };

	if (!device_try(frozen->device, HTMTAP_IOC_THAW, &thaw, error))
		return false;
	frozen->loads_ns = thaw.loads_ns;
	return true;
}

bool frozen_freeze(struct frozen *frozen, struct device_error *error)
{
	struct htmtap_freeze freeze = { HTMTAP_MAX_GRACE_NS, .by_cpu = (uintptr_t)frozen->by_cpu,
					.cpu_count = G_N_ELEMENTS(frozen->by_cpu) };

	if (MARGIN * frozen->fastest * HTMTAP_MAX_GRACE_NS > GRACE_PARTS)
		freeze.grace_ns = (uint64_t)(GRACE_PARTS / (MARGIN * frozen->fastest));
	if (!device_try(frozen->device, HTMTAP_IOC_FREEZE, &freeze, error))
		return false;
	frozen->ran_ns = freeze.ran_ns;
	frozen->unseen = freeze.slices;
	return true;
}

void frozen_await_dump(struct frozen *frozen, const struct latch *stop)
{
	while (!latch_wait_or(&frozen->relayed, stop->fd, FOREVER))
		continue;
	latch_clear(&frozen->relayed);
}

/* The start mark comes before the thaw, so the trace has all of the slices on that CPU. */
void frozen_see_mark(struct frozen *frozen, const struct htmtap_context *context)
{
	if (context->cause != HTMTAP_CONTEXT_START || context->cpu >= G_N_ELEMENTS(frozen->by_cpu))
		return;
	frozen->unseen -= frozen->by_cpu[context->cpu];
	frozen->by_cpu[context->cpu] = 0;
}

/*
 * The rate is that of the time in which the workload could run, since the CPU is mostly idle for
 * the rest. In case it was not, that time counts as at least half of the window. A workload
 * that sleeps shows no rate, so that of the timed loads stands in for when it wakes.
 */
static void frozen_measure(struct frozen *frozen, const struct htmtap_window *facts)
{
	uint64_t size = facts->buffer_size ?: 1ULL << HTMTAP_MIN_LOG2_SETUP;
	uint64_t ns = MAX(frozen->ran_ns, (facts->stop_ns - facts->start_ns) / 2);

	frozen->fastest = MAX(frozen->fastest, (double)facts->bytes / (double)size / (double)ns);
	if (frozen->loads_ns)
		frozen->fastest = MAX(frozen->fastest, TIMED_LOADS * LOAD_BYTES / (double)size /
							       (double)frozen->loads_ns);
}

/* The fastest rate is never forgotten, since a workload that sleeps can turn busy at any time. */
static void frozen_resize(struct frozen *frozen)
{
	uint64_t last_ns = frozen->length_ns;
	double length = GROWTH * (double)last_ns;

	if (MARGIN * frozen->fastest * length > 1)
		length = 1 / (MARGIN * frozen->fastest);
	frozen->length_ns = CLAMP((uint64_t)length, MIN_LENGTH_NS, MAX_LENGTH_NS);
	frozen->growing = frozen->length_ns > last_ns;
}

/* A window that lacks records for another reason lacks slices too, and has said so. */
static int frozen_check(struct frozen *frozen, struct stream *stream, const struct event *end)
{
	const struct summary *summary = &stream->summary;
	const struct htmtap_window *facts = &end->span.facts;
	struct event gap = { EVENT_GAP, NULL, end->window,
			     .gap = { GAP_UNTRACED_CPU, facts->start_ns, facts->stop_ns } };

	if (end->span.freeze != FREEZE_CHECKED || frozen->cut ||
	    summary->gaps + summary->damaged != frozen->losses)
		return 0;
	gap.gap.dropped = frozen->unseen;
	return gap.gap.dropped ? stream_event(stream, &gap) : 0;
}

int frozen_see_end(struct frozen *frozen, struct stream *stream, const struct event *end)
{
	int status;

	frozen->cut |= end->span.facts.end == HTMTAP_END_STOPPED;
	frozen_measure(frozen, &end->span.facts);
	if (end->span.sources_after)
		return 0;
	status = frozen_check(frozen, stream, end);
	frozen->losses = stream->summary.gaps + stream->summary.damaged;
	frozen_resize(frozen);
	latch_set(&frozen->relayed);
	return status;
}
