// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/trial.h"

#include <errno.h>
#include <sys/ioctl.h>

#include <htmtap/mark.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/latch.h"

struct run {
	struct trial *trial;
	struct device device;
	struct latch done;
	GArray *sites;
	bool enough;
	bool pinned;
};

static bool run_request(struct run *run, unsigned long request, void *argument)
{
	return device_try(&run->device, request, argument, &run->trial->error);
}

static void mark_loop(uint64_t payload)
{
	for (int i = 0; i < TRIAL_MARKS; i++)
		htmtap_mark(payload);
}

static void *run_window(void *data)
{
	struct run *run = data;
	struct trial *trial = run->trial;

	run->pinned = trial->cpu == NO_CPU || cpu_pin(trial->cpu);
	if (run->pinned && run_request(run, HTMTAP_IOC_START, NULL)) {
		mark_loop(trial->payload);
		if (trial->pause) {
			trial->pause(trial);
			mark_loop(trial->payload + 1);
		}
		run_request(run, HTMTAP_IOC_STOP, NULL);
	}
	latch_set(&run->done);
	return NULL;
}

static void *run_dump(void *data)
{
	struct run *run = data;

	run_request(run, HTMTAP_IOC_DUMP, NULL);
	latch_set(&run->done);
	return NULL;
}

static bool run_marks(struct run *run, const struct htmtap_packed *packed)
{
	const struct htmtap_step *steps = (const void *)&packed->words[packed->steps_at];
	const struct htmtap_address *addresses = (const void *)packed->words;

	for (unsigned int i = 0; i < packed->count; i++) {
		const struct htmtap_site *site =
			&g_array_index(run->sites, struct htmtap_site, steps[i].site);

		if (site->type == HTMTAP_MARK &&
		    !run->trial->take_mark(
			    run->trial, addresses[steps[i].data - packed->first_address].ea, site))
			return false;
	}
	return true;
}

static bool run_take(struct run *run, const struct htmtap_entry *entry)
{
	struct trial *trial = run->trial;

	if (entry->event.kind == HTMTAP_ENTRY_SITES)
		g_array_append_vals(g_array_set_size(run->sites, entry->event.total), entry->sites,
				    entry->event.size / sizeof(*entry->sites));
	if (entry->event.kind == HTMTAP_EVENT_BATCH && trial->take_mark &&
	    !run_marks(run, &entry->packed))
		return false;
	return !trial->take || trial->take(trial, entry);
}

static void run_entry(void *context, const struct htmtap_entry *entry)
{
	struct run *run = context;

	run->enough = run->enough || !run_take(run, entry);
}

/* Runs @work in a thread, and meanwhile drains @ring, unless that is NULL, and heeds Ctrl-C. */
static void run_thread(struct run *run, GThreadFunc work, struct ring *ring)
{
	GThread *thread;

	latch_clear(&run->done);
	thread = quiet_thread_new("trial", work, run);
	for (;;) {
		bool done = latch_wait(&run->done, 0);
		bool empty = !ring || ring_drain(ring);

		if (done && empty)
			break;
		if (run->enough || interrupted())
			ioctl(run->device.fd, HTMTAP_IOC_CANCEL);
		if (empty)
			latch_wait_or(&run->done, ring ? ring_fd(ring) : -1, 100000000);
	}
	g_thread_join(thread);
}

static char *run_capture(struct run *run)
{
	struct trial *trial = run->trial;
	struct htmtap_claim claim = {
		.abi_version = HTMTAP_ABI_VERSION,
		.flags = trial->raw ? HTMTAP_CLAIM_RAW : 0,
		.lp = run->device.info.partition,
		.target_count = 1,
		.targets = { trial->target },
	};
	struct ring *ring;
	char *words;

	if (!run_request(run, HTMTAP_IOC_CLAIM, &claim))
		return device_error_words(&trial->error);
	run_thread(run, run_window, NULL);
	if (!run->pinned)
		return g_strdup_printf("-C %d: that CPU is no longer ours; see 'lscpu -e'",
				       trial->cpu);
	if (trial->error.number)
		return device_error_words(&trial->error);

	/* Loading BPF is slow, and a probe may meet many cores that cannot be traced. */
	words = ring_open(&ring, run->device.fd,
			  &(struct htmtap_settings){ .capture = claim.capture }, run_entry, run);
	if (words)
		return words;
	run_thread(run, run_dump, ring);
	ring_close(ring);
	if (run->enough && trial->error.number == ECANCELED)
		trial->error = (struct device_error){};
	return trial->error.number ? device_error_words(&trial->error) : NULL;
}

/* A descriptor claims only once, so each trial has its own. */
char *trial_run(struct trial *trial)
{
	g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct htmtap_site));
	struct run run = { trial, .sites = sites };
	char *words = device_try_open(&run.device);

	if (words)
		return words;
	if (latches_init(&run.done, NULL)) {
		words = g_strdup("cannot start a trial");
	} else {
		words = run_capture(&run);
		latch_destroy(&run.done);
	}
	device_close(&run.device);
	return words;
}
