// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a capture, window by window. However it ends, the hardware is released. */
#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "capture.h"
#include "dump.h"

#include <htmtap/hcall.h>

static atomic_t last_capture_id;

int htmtap_capture_init(struct htmtap_capture *capture)
{
	capture->outlet.caller = &capture->caller;
	return htmtap_caller_init(&capture->caller);
}

/* Returns @err, or else what went wrong here. */
static int capture_release(struct htmtap_capture *capture, int err)
{
	for (unsigned int i = 0; i < capture->hold.count; i++) {
		const struct htmtap_target *target = &capture->claim.targets[i];
		enum htmtap_phase phase = capture->target_phases[i];
		int result;

		if (phase == HTMTAP_IDLE)
			continue;
		result = htmtap_hcall_release(&capture->caller, target, phase == HTMTAP_RUNNING);
		if (result < 0) {
			pr_notice(
				"n%u.p%u.c%u: the hypervisor keeps the target configured; try 'htmtap reset'\n",
				target->node, target->chip, target->core);
			err = err ?: result;
			continue;
		}
		capture->target_phases[i] = HTMTAP_IDLE;
	}
	capture->phase = HTMTAP_IDLE;
	return err;
}

void htmtap_capture_destroy(struct htmtap_capture *capture)
{
	capture_release(capture, 0);
	htmtap_hold_drop(&capture->hold);
	for (unsigned int i = 0; i < 2; i++) {
		htmtap_reading_free(&capture->readings[i]);
		htmtap_reading_free(&capture->offered[i]);
	}
	htmtap_memmap_free(&capture->map);
	htmtap_caller_destroy(&capture->caller);
}

static int claim_check(const struct htmtap_claim *claim)
{
	if (claim->abi_version != HTMTAP_ABI_VERSION)
		return -EPROTONOSUPPORT;
	if (claim->flags & ~(HTMTAP_CLAIM_RAW | HTMTAP_CLAIM_PAGES) ||
	    memchr_inv(claim->reserved, 0, sizeof(claim->reserved)) || !claim->target_count ||
	    claim->target_count > HTMTAP_MAX_TARGETS || claim->text_start > claim->text_end)
		return -EINVAL;
	for (unsigned int i = 0; i < claim->target_count; i++)
		if (claim->targets[i].type != HTMTAP_CORE && !(claim->flags & HTMTAP_CLAIM_RAW))
			return -EINVAL;
	if (claim->flags & HTMTAP_CLAIM_PAGES && !IS_ENABLED(CONFIG_HTMTAP_PAGES))
		return -EOPNOTSUPP;
	return 0;
}

static int capture_ask_size(struct htmtap_capture *capture, unsigned int index)
{
	const struct htmtap_target *target = &capture->claim.targets[index];
	struct htmtap_caller *caller = &capture->caller;
	int err = htmtap_hcall_reply(caller, HTMTAP_HTM_STATUS, target, HTMTAP_REPLY_SIZE, 0);
	unsigned int log2_size = htmtap_status_log2_buffer(caller->buffer);

	if (err)
		return err;
	if (!htmtap_log2_buffer_credible(log2_size))
		return htmtap_caller_fail(caller, HTMTAP_CAUSE_BUFFER_SIZE, HTMTAP_HTM_STATUS,
					  target, log2_size);
	capture->buffer_sizes[index] = BIT_ULL(log2_size);
	return 0;
}

int htmtap_capture_claim(struct htmtap_capture *capture, struct htmtap_claim *claim)
{
	int err = capture->hold.count ? -EALREADY : claim_check(claim);

	if (err)
		return err;
	capture->claim = *claim;
	err = htmtap_hold_take(&capture->hold, capture->claim.targets, claim->target_count,
			       &capture->caller);
	for (unsigned int i = 0; !err && i < claim->target_count; i++)
		err = capture_ask_size(capture, i);
	if (err) {
		htmtap_hold_drop(&capture->hold);
		return err;
	}
	do
		claim->capture = atomic_inc_return(&last_capture_id);
	while (!claim->capture);
	capture->outlet.event.capture = claim->capture;
	return 0;
}

/* Makes the call that takes a target to @phase, for one target after another. */
static int capture_call_all(struct htmtap_capture *capture, enum htmtap_operation operation,
			    enum htmtap_phase phase)
{
	for (unsigned int i = 0; i < capture->hold.count; i++) {
		int err = htmtap_hcall(&capture->caller, operation, &capture->claim.targets[i], 0);

		if (err)
			return err;
		capture->target_phases[i] = phase;
	}
	return 0;
}

int htmtap_capture_start(struct htmtap_capture *capture)
{
	int err;

	if (!capture->hold.count || capture->phase != HTMTAP_IDLE)
		return -EBADFD;
	err = htmtap_reading_take(&capture->readings[0], &capture->caller);
	err = err ?: capture_call_all(capture, HTMTAP_HTM_CONFIGURE, HTMTAP_STOPPED);
	err = err ?: capture_call_all(capture, HTMTAP_HTM_START, HTMTAP_RUNNING);
	if (err)
		return capture_release(capture, err);
	capture->window.start_ns = ktime_get_ns();
	capture->phase = HTMTAP_RUNNING;
	return 0;
}

int htmtap_capture_stop(struct htmtap_capture *capture)
{
	int err;

	if (capture->phase != HTMTAP_RUNNING)
		return -EBADFD;
	capture->window.stop_ns = ktime_get_ns();
	err = capture_call_all(capture, HTMTAP_HTM_STOP, HTMTAP_STOPPED);
	err = err ?: htmtap_reading_take(&capture->readings[1], &capture->caller);
	if (err)
		return capture_release(capture, err);
	capture->phase = HTMTAP_STOPPED;
	return 0;
}

static int capture_offer_map(struct htmtap_capture *capture, const struct htmtap_map *map)
{
	const struct htmtap_reading *readings = capture->readings;
	struct htmtap_outlet *outlet = &capture->outlet;
	int err = 0;

	outlet->event.target = (struct htmtap_target){};
	if (capture->claim.flags & HTMTAP_CLAIM_RAW)
		for (unsigned int i = 0; i < 2 && !err; i++)
			err = htmtap_offer(outlet, HTMTAP_EVENT_READING_BEFORE + i,
					   readings[i].data, readings[i].size);
	else if (capture->window.generation && htmtap_memmap_equal(map, &capture->map))
		return 0;
	capture->window.generation++;
	if (err)
		return err;
	return htmtap_offer(outlet, HTMTAP_EVENT_MAP, map->ranges,
			    map->count * sizeof(*map->ranges));
}

static int capture_update_map(struct htmtap_capture *capture)
{
	struct htmtap_map map = {};
	int err;

	if (htmtap_reading_equal(&capture->readings[0], &capture->offered[0]) &&
	    htmtap_reading_equal(&capture->readings[1], &capture->offered[1]))
		return 0;
	err = htmtap_memmap_build(&map, capture->readings, capture->claim.lp, &capture->caller);
	err = err ?: capture_offer_map(capture, &map);

	/* After a failure nobody knows what BPF has, so the next window offers its map anew. */
	htmtap_memmap_free(&capture->map);
	for (unsigned int i = 0; i < 2; i++) {
		swap(capture->readings[i], capture->offered[i]);
		if (err)
			capture->offered[i].size = 0;
	}
	if (err)
		htmtap_memmap_free(&map);
	capture->map = map;
	return err;
}

int htmtap_capture_dump(struct htmtap_capture *capture)
{
	int err;

	if (capture->phase != HTMTAP_STOPPED)
		return -EBADFD;
	err = capture_update_map(capture);
	err = err ?: htmtap_dump_window(capture);
	err = err ?: capture_call_all(capture, HTMTAP_HTM_DECONFIGURE, HTMTAP_IDLE);
	capture->outlet.event.window++;
	return capture_release(capture, err);
}
