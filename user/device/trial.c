// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/trial.h"

#include <errno.h>
#include <sys/ioctl.h>

#include <htmtap/mark.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/latch.h"
#include "device/mirror.h"

struct attempt {
	struct trial *trial;
	struct device device;
	struct latch done;
	struct mirror *mirror;
	bool enough;
	bool pinned;
};

static bool attempt_request(struct attempt *attempt, unsigned long request, void *argument)
{
	return device_try(&attempt->device, request, argument, &attempt->trial->error);
}

static void mark_loop(uint64_t payload)
{
	for (int i = 0; i < TRIAL_MARKS; i++)
		htmtap_mark(payload);
}

static void *attempt_window(void *data)
{
	struct attempt *attempt = data;
	struct trial *trial = attempt->trial;

	attempt->pinned = trial->cpu == NO_CPU || cpu_pin(trial->cpu);
	if (attempt->pinned && attempt_request(attempt, HTMTAP_IOC_START, NULL)) {
		mark_loop(trial->payload);
		if (trial->pause) {
			trial->pause(trial);
			mark_loop(trial->payload + 1);
		}
		attempt_request(attempt, HTMTAP_IOC_STOP, NULL);
	}
	latch_set(&attempt->done);
	return NULL;
}

static void *attempt_dump(void *data)
{
	struct attempt *attempt = data;

	attempt_request(attempt, HTMTAP_IOC_DUMP, NULL);
	latch_set(&attempt->done);
	return NULL;
}

/* A mark ends its run. */
static bool attempt_marks(struct attempt *attempt, const struct htmtap_packed *packed)
{
	const struct traced traced = mirror_unpack(attempt->mirror, packed);

	for (unsigned int i = 0; i < traced.visits.count; i++) {
		const struct htmtap_visit *visit = &traced.visits.all[i];
		const struct htmtap_site *site;
		struct traced_run sites;

		traced.dictionary->run(traced.dictionary, visit->run, &sites);
		site = &attempt->mirror->sites[sites.numbers[sites.length - 1]];
		if (site->type == HTMTAP_MARK &&
		    !attempt->trial->take_mark(
			    attempt->trial,
			    traced.visits.addresses[visit->data + sites.accesses - 1].ea, site))
			return false;
	}
	return true;
}

static bool attempt_take(struct attempt *attempt, const struct htmtap_entry *entry)
{
	struct trial *trial = attempt->trial;

	if (mirror_take(&attempt->mirror, entry))
		return true;
	if (entry->event.kind == HTMTAP_EVENT_BATCH && trial->take_mark &&
	    !attempt_marks(attempt, &entry->packed))
		return false;
	return !trial->take || trial->take(trial, entry);
}

static void attempt_entry(void *context, const struct htmtap_entry *entry)
{
	struct attempt *attempt = context;

	attempt->enough = attempt->enough || !attempt_take(attempt, entry);
}

/* Runs @work in a thread, and meanwhile drains @ring, unless that is NULL, and heeds Ctrl-C. */
static void attempt_thread(struct attempt *attempt, GThreadFunc work, struct ring *ring)
{
	GThread *thread;

	latch_clear(&attempt->done);
	thread = quiet_thread_new("trial", work, attempt);
	for (;;) {
		bool done = latch_wait(&attempt->done, 0);
		bool empty = !ring || ring_drain(ring);

		if (done && empty)
			break;
		if (attempt->enough || interrupted())
			ioctl(attempt->device.fd, HTMTAP_IOC_CANCEL);
		if (empty)
			latch_wait_or(&attempt->done, ring ? ring_fd(ring) : -1, 100000000);
	}
	g_thread_join(thread);
}

static char *attempt_capture(struct attempt *attempt)
{
	struct trial *trial = attempt->trial;
	struct htmtap_claim claim = {
		.abi_version = HTMTAP_ABI_VERSION,
		.flags = trial->raw ? HTMTAP_CLAIM_RAW : 0,
		.lp = attempt->device.info.partition,
		.target_count = 1,
		.targets = { trial->target },
	};
	struct ring *ring;
	char *words;

	if (!attempt_request(attempt, HTMTAP_IOC_CLAIM, &claim))
		return device_error_words(&trial->error);
	attempt_thread(attempt, attempt_window, NULL);
	if (!attempt->pinned)
		return g_strdup_printf("-C %d: that CPU is no longer ours; see 'lscpu -e'",
				       trial->cpu);
	if (trial->error.number)
		return device_error_words(&trial->error);

	/* Loading BPF is slow, and a probe may meet many cores that cannot be traced. */
	words = ring_open(&ring, attempt->device.fd,
			  &(struct htmtap_settings){ .capture = claim.capture }, attempt_entry,
			  attempt);
	if (words)
		return words;
	attempt_thread(attempt, attempt_dump, ring);
	ring_close(ring);
	if (attempt->enough && trial->error.number == ECANCELED)
		trial->error = (struct device_error){};
	return trial->error.number ? device_error_words(&trial->error) : NULL;
}

/* A descriptor claims only once, so each trial has its own. */
char *trial_run(struct trial *trial)
{
	struct attempt attempt = { trial };
	char *words = device_try_open(&attempt.device);

	if (words)
		return words;
	if (latches_init(&attempt.done, NULL)) {
		words = g_strdup("cannot start a trial");
	} else {
		words = attempt_capture(&attempt);
		latch_destroy(&attempt.done);
	}
	mirror_unref(attempt.mirror);
	device_close(&attempt.device);
	return words;
}
