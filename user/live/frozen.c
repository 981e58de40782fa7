// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/frozen.h"

#include <htmtap/hcall.h>

#include "live/windows.h"

#define FIRST_LENGTH_NS 50000
#define MAX_LENGTH_NS 1000000000
#define GROWTH 16
/*
 * In safe lengths, of which the buffer holds eight: how long a thread may take to wake up, a busy
 * workload may run, and a system call that is then under way may go on.
 */
#define WAKE_LENGTHS 2
#define BUSY_LENGTHS 4
#define GRACE_LENGTHS 3

int frozen_new(struct frozen **result, const struct live_options *options, struct device *device,
	       pid_t pid)
{
	struct frozen *frozen = g_new0(struct frozen, 1);

	if (latches_init(&frozen->relayed, NULL)) {
		g_free(frozen);
		return -1;
	}
	if (freezer_attach(device, options, pid, 0, "--freeze")) {
		frozen_free(frozen);
		return -1;
	}
	frozen->length_ns = FIRST_LENGTH_NS;
	frozen->growing = true;
	*result = frozen;
	return 0;
}

void frozen_free(struct frozen *frozen)
{
	latch_destroy(&frozen->relayed);
	g_free(frozen);
}

static uint64_t frozen_safe_ns(const struct frozen *frozen)
{
	return safe_length_ns(MAX(frozen->fastest, frozen->loads_rate));
}

bool frozen_run(struct windows *windows, uint64_t ns)
{
	struct frozen *frozen = windows->frozen;
	uint64_t safe_ns = frozen_safe_ns(frozen);
	struct htmtap_thaw thaw = { ns, MIN(WAKE_LENGTHS * safe_ns, MAX_LENGTH_NS),
				    windows->options->cpu, frozen->growing ? TIMED_LOADS : 0 };
	struct htmtap_freeze freeze = { MIN(GRACE_LENGTHS * safe_ns, HTMTAP_MAX_GRACE_NS),
					.by_cpu = (uintptr_t)frozen->by_cpu,
					.cpu_count = G_N_ELEMENTS(frozen->by_cpu) };

	if (!windows_request(windows, HTMTAP_IOC_THAW, &thaw))
		return false;
	windows_await_module(windows, FOREVER);
	if (!windows_request(windows, HTMTAP_IOC_FREEZE, &freeze))
		return false;
	frozen->loads_ns = thaw.loads_ns;
	frozen->ran_ns = freeze.ran_ns;
	frozen->unseen = freeze.slices;
	frozen->was_busy = freeze.running;
	return true;
}

static bool freezer_wait(struct windows *windows)
{
	windows_let_command_run(windows);
	return frozen_run(windows, windows->frozen->length_ns);
}

/* The next window's length is known once this one has come through the ring. */
static bool freezer_after_dump(struct windows *windows)
{
	struct frozen *frozen = windows->frozen;

	while (!latch_wait_or(&frozen->relayed, windows->stop.fd, FOREVER))
		continue;
	latch_clear(&frozen->relayed);
	return true;
}

const struct window_waiter freezer_waiter = { freezer_wait, .after_dump = freezer_after_dump };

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
	frozen->loads_rate = MAX(frozen->loads_rate, loads_fill_rate(frozen->loads_ns, size));
}

/*
 * A workload that sleeps can turn busy at any time, and at any rate. One that stays busy has shown
 * its own rate, which is often far below that of the loads, so its windows may grow somewhat more.
 */
static void frozen_resize(struct frozen *frozen)
{
	uint64_t last_ns = frozen->length_ns, safe_ns = frozen_safe_ns(frozen);
	uint64_t ns = MIN(GROWTH * last_ns, safe_ns);

	if (frozen->was_busy)
		ns = MIN(MAX(ns, last_ns + last_ns / 2), BUSY_LENGTHS * safe_ns);
	frozen->length_ns = MIN(MIN(ns, safe_length_ns(frozen->fastest)), MAX_LENGTH_NS);
	frozen->growing = frozen->length_ns > last_ns && frozen->length_ns <= safe_ns;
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
