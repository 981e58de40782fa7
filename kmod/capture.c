// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a capture, window by window. However it ends, the hardware is released. */
#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "capture.h"
#include "dump.h"
#include "freezer.h"
#include "owner.h"
#include "probes.h"

#include <htmtap/hcall.h>

static atomic_t last_capture_id;

int htmtap_capture_init(struct htmtap_capture *capture)
{
	htmtap_outlet_init(&capture->outlet);
	return htmtap_hcall_init(&capture->hv, HTMTAP_REPLY_SIZE);
}

/* After a failure BPF may hold only part of the map, so the next window emits it again. */
static void capture_forget_map(struct htmtap_capture *capture)
{
	htmtap_memmap_free(&capture->map);
	for (unsigned int i = 0; i < 2; i++)
		capture->snapshots[i].known = false;
}

static void capture_end_dump(struct htmtap_capture *capture, int err)
{
	if (!capture->window_dumped)
		return;
	htmtap_dump_end_window(capture->dump);
	capture->window_dumped = capture->dumping = false;
	capture->dumped_windows++;
	if (err)
		capture_forget_map(capture);
}

static void capture_stop_trigger(struct htmtap_capture *capture)
{
	if (capture->probes)
		capture->since_ns = htmtap_trigger_stopped(capture->probes->trigger);
}

/* Ends the window and deconfigures its targets. Returns @err, or else the first error here. */
static int capture_release(struct htmtap_capture *capture, int err)
{
	htmtap_marker_stop(&capture->marker);
	htmtap_map_watch_close(&capture->watch);
	capture_end_dump(capture, err);
	capture->interrupted = 0;
	for (unsigned int i = 0; i < capture->reservation.count; i++) {
		const struct htmtap_target *target = &capture->claim.targets[i];
		enum htmtap_phase phase = capture->target_phases[i];
		int result;

		if (phase == HTMTAP_IDLE)
			continue;
		result = htmtap_hcall_release(&capture->hv, target, phase == HTMTAP_RUNNING);
		if (result < 0) {
			pr_notice(
				"n%u.p%u.c%u: the hypervisor keeps the target configured; try 'htmtap reset'\n",
				target->node, target->chip, target->core);
			err = err ?: result;
			continue;
		}
		capture->target_phases[i] = HTMTAP_IDLE;
	}
	capture_stop_trigger(capture);
	capture->phase = HTMTAP_IDLE;
	return err;
}

/* An interrupted request keeps its window, so that it can be resumed. */
static int capture_leave(struct htmtap_capture *capture, unsigned int request, int err)
{
	if (err != HTMTAP_INTERRUPTED)
		return capture_release(capture, err);
	capture->interrupted = request;
	return err;
}

void htmtap_capture_end_window(struct htmtap_capture *capture)
{
	capture_release(capture, -ECANCELED);
}

void htmtap_capture_prepare(struct htmtap_capture *capture, unsigned int request)
{
	if (capture->interrupted && capture->interrupted == request)
		return;
	if (capture->interrupted)
		htmtap_capture_end_window(capture);
	capture->hv.failure = (struct htmtap_failure){};
}

void htmtap_capture_destroy(struct htmtap_capture *capture)
{
	htmtap_dump_free(capture->dump);
	htmtap_reservation_drop(&capture->reservation);
	htmtap_probes_free(capture->probes);
	htmtap_marker_destroy(&capture->marker);
	htmtap_freezer_free(capture->freezer);
	htmtap_map_watch_destroy(&capture->watch);
	for (unsigned int i = 0; i < 2; i++)
		htmtap_snapshot_free(&capture->snapshots[i]);
	htmtap_memmap_free(&capture->map);
	htmtap_hcall_destroy(&capture->hv);
}

void htmtap_capture_find_page(struct htmtap_capture *capture, struct htmtap_page *page, u64 logical)
{
	/* Pairs with the release in device_set_trigger(). */
	struct htmtap_probes *probes = smp_load_acquire(&capture->probes);

	htmtap_owner_find(page, logical, &capture->claim);
	if (probes)
		htmtap_probes_name_page(probes, page);
}

__poll_t htmtap_capture_poll(struct htmtap_capture *capture, struct file *file, poll_table *table)
{
	/* They pair with the releases in device_set_trigger() and htmtap_capture_attach(). */
	struct htmtap_probes *probes = smp_load_acquire(&capture->probes);
	struct htmtap_freezer *freezer = smp_load_acquire(&capture->freezer);

	if (!probes && !freezer)
		return DEFAULT_POLLMASK;
	return (probes ? htmtap_trigger_poll(probes->trigger, file, table) : 0) |
	       (freezer ? htmtap_freezer_poll(freezer, file, table) : 0);
}

static int claim_check(const struct htmtap_claim *claim)
{
	if (claim->abi_version != HTMTAP_ABI_VERSION)
		return -EPROTONOSUPPORT;
	if (claim->flags & ~(HTMTAP_CLAIM_RAW | HTMTAP_CLAIM_PAGES | HTMTAP_CLAIM_CONTEXT |
			     HTMTAP_CLAIM_WRAP) ||
	    memchr_inv(claim->reserved, 0, sizeof(claim->reserved)) || !claim->target_count ||
	    claim->target_count > HTMTAP_MAX_TARGETS || claim->workers > HTMTAP_MAX_WORKERS ||
	    claim->text_start > claim->text_end)
		return -EINVAL;
	for (unsigned int i = 0; i < claim->target_count; i++)
		if (claim->targets[i].type != HTMTAP_CORE &&
		    (!(claim->flags & HTMTAP_CLAIM_RAW) || claim->flags & HTMTAP_CLAIM_WRAP))
			return -EINVAL;
	if (claim->flags & HTMTAP_CLAIM_PAGES && !IS_ENABLED(CONFIG_HTMTAP_PAGES))
		return -EOPNOTSUPP;
	if (claim->flags & HTMTAP_CLAIM_CONTEXT && !htmtap_context_available())
		return -EOPNOTSUPP;
	return 0;
}

/* A dump can do without the buffer's size, so it stays 0 if only the status call is refused. */
static int capture_ask_size(struct htmtap_capture *capture, unsigned int index)
{
	const struct htmtap_target *target = &capture->claim.targets[index];
	struct htmtap_hcall_context *hv = &capture->hv;
	int err = htmtap_hcall_reply(hv, HTMTAP_HTM_STATUS, target, HTMTAP_REPLY_SIZE, 0);
	unsigned int log2_size = htmtap_status_log2_buffer(hv->buffer);

	capture->buffer_sizes[index] = 0;
	if (err == -EIO && !htmtap_hcall_denied(hv->failure.value)) {
		hv->failure = (struct htmtap_failure){};
		return 0;
	}
	if (err)
		return err;
	if (!htmtap_log2_buffer_credible(log2_size))
		return htmtap_hcall_fail(hv, HTMTAP_CAUSE_BUFFER_SIZE, HTMTAP_HTM_STATUS, target,
					 log2_size);
	capture->buffer_sizes[index] = BIT_ULL(log2_size);
	return 0;
}

int htmtap_capture_claim(struct htmtap_capture *capture, struct htmtap_claim *claim)
{
	int err = capture->reservation.count ? -EALREADY : claim_check(claim);

	if (err)
		return err;
	capture->claim = *claim;
	capture->hv.wraps = capture->marker.wraps = claim->flags & HTMTAP_CLAIM_WRAP;
	err = htmtap_reservation_take(&capture->reservation, capture->claim.targets,
				      claim->target_count, &capture->hv);
	for (unsigned int i = 0; !err && i < claim->target_count; i++)
		err = capture_ask_size(capture, i);
	if (err) {
		htmtap_reservation_drop(&capture->reservation);
		return err;
	}
	do
		claim->capture = atomic_inc_return(&last_capture_id);
	while (!claim->capture);
	capture->claim.capture = claim->capture;
	return 0;
}

int htmtap_capture_attach(struct htmtap_capture *capture, const struct htmtap_workload *workload)
{
	struct htmtap_freezer *freezer;

	if (capture->freezer)
		return -EALREADY;
	if (!capture->reservation.count || capture->marker.attached)
		return -EBADFD;
	freezer = htmtap_freezer_attach(workload);
	if (IS_ERR(freezer))
		return PTR_ERR(freezer);
	/* A window that wraps stays open while the workload is frozen, so no slice is missing. */
	if (!capture->marker.wraps)
		capture->marker.freezer = freezer;
	/* Pairs with htmtap_capture_poll(). */
	smp_store_release(&capture->freezer, freezer);
	return 0;
}

int htmtap_capture_arm(struct htmtap_capture *capture)
{
	if (capture->phase == HTMTAP_STOPPED ||
	    (capture->marker.wraps && capture->phase != HTMTAP_RUNNING))
		return -EBADFD;
	return htmtap_probes_arm(capture->probes);
}

/* Takes each target to @phase. A resumed request skips those that it has taken there already. */
static int capture_call_all(struct htmtap_capture *capture, enum htmtap_operation operation,
			    enum htmtap_phase phase)
{
	for (unsigned int i = 0; i < capture->reservation.count; i++) {
		int err;

		if (capture->interrupted && capture->target_phases[i] == phase)
			continue;
		err = htmtap_hcall(&capture->hv, operation, &capture->claim.targets[i], 0);
		if (err)
			return err;
		capture->target_phases[i] = phase;
	}
	return 0;
}

int htmtap_capture_start(struct htmtap_capture *capture)
{
	/* Only a dump shows which CPUs are traced. */
	const struct cpumask *cpus =
		capture->dumped_windows ? htmtap_dump_cpus(capture->dump) : current->cpus_ptr;
	int err;

	if (!capture->reservation.count || capture->phase != HTMTAP_IDLE)
		return -EBADFD;
	err = htmtap_snapshot_take(&capture->snapshots[0], &capture->hv);
	err = err ?: htmtap_map_watch_open(&capture->watch, capture->claim.lp, cpus);
	if (!err && capture->claim.flags & HTMTAP_CLAIM_CONTEXT)
		err = htmtap_marker_prepare(&capture->marker);
	err = err ?: capture_call_all(capture, HTMTAP_HTM_CONFIGURE, HTMTAP_STOPPED);
	err = err ?: capture_call_all(capture, HTMTAP_HTM_START, HTMTAP_RUNNING);
	if (err)
		return capture_release(capture, err);
	capture->window.start_ns = ktime_get_ns();
	htmtap_marker_start(&capture->marker);
	if (capture->probes)
		htmtap_trigger_started(capture->probes->trigger);
	capture->phase = HTMTAP_RUNNING;
	return 0;
}

int htmtap_capture_stop(struct htmtap_capture *capture)
{
	int err;

	if (capture->phase != HTMTAP_RUNNING)
		return -EBADFD;
	htmtap_marker_stop(&capture->marker);
	if (!capture->interrupted)
		capture->window.stop_ns = ktime_get_ns();
	err = capture_call_all(capture, HTMTAP_HTM_STOP, HTMTAP_STOPPED);
	if (!err)
		capture_stop_trigger(capture);
	err = err ?: htmtap_snapshot_take(&capture->snapshots[1], &capture->hv);
	if (err)
		return capture_leave(capture, HTMTAP_IOC_STOP, err);
	htmtap_map_watch_close(&capture->watch);
	capture->interrupted = 0;
	capture->phase = HTMTAP_STOPPED;
	return 0;
}

static int capture_update_map(struct htmtap_capture *capture)
{
	bool moved = htmtap_map_watch_saw_change(&capture->watch, &capture->snapshots[0]);
	struct htmtap_map map = {};
	int err;

	capture->map_is_new = false;
	if (!moved && capture->snapshots[0].known && capture->snapshots[1].known)
		return 0;
	err = htmtap_memmap_build(&map, capture->snapshots, capture->claim.lp, &capture->hv);
	if (!err && moved)
		err = htmtap_map_watch_apply(&capture->watch, &map, &capture->hv);
	if (err) {
		htmtap_memmap_free(&map);
		return err;
	}
	/* A raw capture also gets the snapshots, which may differ where the map does not. */
	capture->map_is_new = capture->claim.flags & HTMTAP_CLAIM_RAW ||
			      !capture->window.generation ||
			      !htmtap_memmap_equal(&map, &capture->map);
	capture->window.generation += capture->map_is_new;
	htmtap_memmap_free(&capture->map);
	capture->map = map;
	for (unsigned int i = 0; i < 2; i++)
		capture->snapshots[i].known = !moved;
	return 0;
}

static int capture_begin_pass(struct htmtap_capture *capture, u64 last_bytes)
{
	int err;

	capture->dump = capture->dump ?: htmtap_dump_new(capture);
	if (!capture->dump)
		return -ENOMEM;
	err = capture->window_dumped ? 0 : capture_update_map(capture);
	if (err)
		return err;
	capture->window_dumped = capture->dumping = true;
	htmtap_dump_start(capture->dump, last_bytes);
	return 0;
}

static int capture_dump(struct htmtap_capture *capture, unsigned int request,
			const struct htmtap_dump_end *end)
{
	int err;

	if (capture->phase != HTMTAP_STOPPED)
		return -EBADFD;
	err = capture->dumping ? 0 : capture_begin_pass(capture, end->bytes);
	err = err ?: htmtap_dump_wait(capture->dump);
	if (!err && end->flags & HTMTAP_DUMP_KEEP) {
		capture->dumping = false;
		capture->interrupted = 0;
		return 0;
	}
	err = err ?: capture_call_all(capture, HTMTAP_HTM_DECONFIGURE, HTMTAP_IDLE);
	return capture_leave(capture, request, err);
}

int htmtap_capture_dump(struct htmtap_capture *capture)
{
	return capture_dump(capture, HTMTAP_IOC_DUMP, &(struct htmtap_dump_end){});
}

int htmtap_capture_dump_end(struct htmtap_capture *capture, const struct htmtap_dump_end *end)
{
	if (end->flags & ~HTMTAP_DUMP_KEEP || end->reserved ||
	    !(capture->claim.flags & HTMTAP_CLAIM_WRAP))
		return -EINVAL;
	return capture_dump(capture, HTMTAP_IOC_DUMP_END, end);
}
