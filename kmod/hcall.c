// SPDX-License-Identifier: GPL-2.0-or-later
/* The H_HTM hypervisor call: its arguments, its statuses, and waiting while it is busy. */
#include <linux/delay.h>
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "hcall.h"

#include <htmtap/hcall.h>

#define FLAG_HARDWARE_TARGET BIT_ULL(63)
#define FLAG_NO_WRAP BIT_ULL(60)

/* A longer wait is served in steps, in case the hypervisor is ready sooner. */
#define BUSY_STEP_MS 1000U
#define RELEASE_TRIES 50
#define RELEASE_HOPELESS_TRIES 3
#define RELEASE_STEP_MS 100U

int htmtap_hcall_init(struct htmtap_hcall_context *hv, size_t size)
{
	int least = get_order(HTMTAP_REPLY_SIZE);

	init_waitqueue_head(&hv->wait);
	for (int order = get_order(size); order >= least; order--) {
		gfp_t effort = order > least ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL;

		hv->buffer = (u8 *)__get_free_pages(GFP_KERNEL | __GFP_NOWARN | effort, order);
		hv->buffer_size = PAGE_SIZE << order;
		if (hv->buffer)
			return 0;
	}
	return -ENOMEM;
}

void htmtap_hcall_destroy(struct htmtap_hcall_context *hv)
{
	free_pages((unsigned long)hv->buffer, get_order(hv->buffer_size));
}

void htmtap_hcall_cancel(struct htmtap_hcall_context *hv)
{
	/* wake_up() orders this store against the tests of those that wait on the queue. */
	WRITE_ONCE(hv->cancelled, true);
	wake_up(&hv->wait);
}

int htmtap_hcall_check(struct htmtap_hcall_context *hv)
{
	cond_resched();
	if (READ_ONCE(hv->cancelled))
		return -ECANCELED;
	return signal_pending(current) ? HTMTAP_INTERRUPTED : 0;
}

int htmtap_hcall_sleep(struct htmtap_hcall_context *hv, unsigned int us)
{
	wait_event_interruptible_hrtimeout(hv->wait, READ_ONCE(hv->cancelled),
					   ns_to_ktime((u64)us * NSEC_PER_USEC));
	return htmtap_hcall_check(hv);
}

int htmtap_hcall_fail(struct htmtap_hcall_context *hv, enum htmtap_cause cause,
		      enum htmtap_operation operation, const struct htmtap_target *target,
		      s64 value)
{
	if (!hv->failure.cause) {
		hv->failure = (struct htmtap_failure){ cause, operation, .value = value };
		if (target)
			hv->failure.target = *target;
	}
	if (cause == HTMTAP_CAUSE_CLAIMED)
		return -EBUSY;
	return cause == HTMTAP_CAUSE_STILL_BUSY ? -ETIMEDOUT : -EIO;
}

static long hcall_once(const struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		       const struct htmtap_target *target, u64 p1, u64 p2, u64 p3)
{
	u64 flags = FLAG_HARDWARE_TARGET, where = 0, what = (u64)operation << 48;

	if (target) {
		where = (u64)target->node << 48 | (u64)target->chip << 32 | (u64)target->core << 16;
		what |= (u64)target->type << 32;
	}
	if (operation == HTMTAP_HTM_CONFIGURE && !hv->wraps) {
		flags |= FLAG_NO_WRAP;
		p1 = p2 = U64_MAX;
	}
	return plpar_hcall_norets(H_HTM, flags, where, what, p1, p2, p3);
}

static bool hcall_succeeded(long status)
{
	return status == HTMTAP_H_SUCCESS || status == HTMTAP_H_PARTIAL;
}

/* How long a busy status asks us to wait; 0 for any other. */
static unsigned int hcall_busy_ms(long status)
{
	unsigned int ms = 1;

	if (status == HTMTAP_H_BUSY)
		return 1;
	if (status < HTMTAP_H_LONG_BUSY_1_MS || status > HTMTAP_H_LONG_BUSY_100_S)
		return 0;
	while (status-- > HTMTAP_H_LONG_BUSY_1_MS)
		ms *= 10;
	return ms;
}

static bool hcall_waited_enough(ktime_t start, unsigned int busy_ms)
{
	return ktime_ms_delta(ktime_get(), start) > (s64)busy_ms + htmtap_busy_timeout_ms();
}

static int hcall_refused(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
			 const struct htmtap_target *target, long status)
{
	return htmtap_hcall_fail(
		hv, hcall_busy_ms(status) ? HTMTAP_CAUSE_STILL_BUSY : HTMTAP_CAUSE_REFUSED,
		operation, target, status);
}

/* Returns 0 and the last status in *@status, or why waiting ended. */
static int hcall_retry(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		       const struct htmtap_target *target, const u64 p[3], long *status)
{
	ktime_t start = ktime_get();

	for (;;) {
		unsigned int ms;
		int err;

		*status = hcall_once(hv, operation, target, p[0], p[1], p[2]);
		ms = hcall_busy_ms(*status);
		if (!ms || hcall_waited_enough(start, ms))
			return 0;
		err = htmtap_hcall_sleep(hv, min(ms, BUSY_STEP_MS) * USEC_PER_MSEC);
		if (err)
			return err;
	}
}

int htmtap_hcall(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		 const struct htmtap_target *target, u64 parameter)
{
	const u64 p[3] = { parameter };
	long status;
	int err = hcall_retry(hv, operation, target, p, &status);

	if (err || hcall_succeeded(status))
		return err;
	return hcall_refused(hv, operation, target, status);
}

int htmtap_hcall_read(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		      const struct htmtap_target *target, size_t size, u64 cursor)
{
	const u64 p[3] = { __pa(hv->buffer), size, cursor };
	long status;
	int err = htmtap_hcall_check(hv);

	if (err)
		return err;
	/* The call does not say how much it wrote, and the rest must not pass for a reply. */
	memset(hv->buffer, 0, size);
	err = hcall_retry(hv, operation, target, p, &status);
	if (err || hcall_succeeded(status))
		return err;
	return status == HTMTAP_H_NOT_AVAILABLE ? 1 : hcall_refused(hv, operation, target, status);
}

int htmtap_hcall_reply(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		       const struct htmtap_target *target, size_t size, u64 cursor)
{
	int result = htmtap_hcall_read(hv, operation, target, size, cursor);

	return result <= 0 ? result : hcall_refused(hv, operation, target, HTMTAP_H_NOT_AVAILABLE);
}

/* A refusal may pass, so it is tried again for some seconds, unless no wait can change it. */
static unsigned int release_tries(long status)
{
	if (htmtap_hcall_denied(status) || htmtap_hcall_bad_parameter(status))
		return RELEASE_HOPELESS_TRIES;
	return RELEASE_TRIES;
}

int htmtap_hcall_release(struct htmtap_hcall_context *hv, const struct htmtap_target *target,
			 bool running)
{
	unsigned int wrong_states = 0, refusals = 0;
	ktime_t start = ktime_get();

	for (unsigned int try = 1;; try++) {
		long stop =
			running ? hcall_once(hv, HTMTAP_HTM_STOP, target, 0, 0, 0) : HTMTAP_H_STATE;
		long status = hcall_once(hv, HTMTAP_HTM_DECONFIGURE, target, 0, 0, 0);
		unsigned int ms = max(hcall_busy_ms(stop), hcall_busy_ms(status));

		if (hcall_succeeded(status))
			return 0;
		/* A target that is repeatedly neither running nor stopped is idle. */
		if (running && stop == HTMTAP_H_STATE && status == HTMTAP_H_STATE &&
		    ++wrong_states > 2)
			return 1;
		if (hcall_busy_ms(stop) && hcall_waited_enough(start, ms))
			return hcall_refused(hv, HTMTAP_HTM_STOP, target, stop);
		if (ms ? hcall_waited_enough(start, ms) : ++refusals >= release_tries(status))
			return hcall_refused(hv, HTMTAP_HTM_DECONFIGURE, target, status);
		running = true;
		msleep(clamp(ms, min(try * try, RELEASE_STEP_MS), BUSY_STEP_MS));
	}
}
