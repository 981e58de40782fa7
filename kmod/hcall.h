/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_MODULE_HCALL_H
#define HTMTAP_MODULE_HCALL_H

#include <linux/sizes.h>
#include <linux/wait.h>

#include "htmtap.h"

/* The size of every reply but a dump's. The hcall buffer is at least this large. */
#define HTMTAP_REPLY_SIZE SZ_64K

/*
 * A signal is pending. Where no handler runs, as after a stop, a debugger or the freezer, the
 * kernel repeats the request. Otherwise user space sees EINTR.
 */
#define HTMTAP_INTERRUPTED (-ERESTARTNOHAND)

/* One thread's hypervisor calls. Only htmtap_hcall_cancel() may run concurrently. */
struct htmtap_hcall_context {
	u8 *buffer; /* physically contiguous */
	size_t buffer_size;
	struct htmtap_failure failure; /* the first failure of the current request */
	bool wraps;		       /* the buffers that it configures */
	bool cancelled;
	wait_queue_head_t wait;
};

/* The buffer has @size bytes, or fewer where memory is short. */
int htmtap_hcall_init(struct htmtap_hcall_context *hv, size_t size);
void htmtap_hcall_destroy(struct htmtap_hcall_context *hv);
void htmtap_hcall_cancel(struct htmtap_hcall_context *hv);

/* Both fail with -ECANCELED, or after a signal with HTMTAP_INTERRUPTED. */
int htmtap_hcall_check(struct htmtap_hcall_context *hv);
int htmtap_hcall_sleep(struct htmtap_hcall_context *hv, unsigned int us);

/* Notes why the request fails, and returns its errno. @target may be NULL. */
int htmtap_hcall_fail(struct htmtap_hcall_context *hv, enum htmtap_cause cause,
		      enum htmtap_operation operation, const struct htmtap_target *target,
		      s64 value);

/* Each of these retries while the hypervisor is busy. */
int htmtap_hcall(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		 const struct htmtap_target *target, u64 parameter);

/* Reads into the first @size bytes of the buffer. Returns 1 past the end of the data. */
int htmtap_hcall_read(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		      const struct htmtap_target *target, size_t size, u64 cursor);

/* Like htmtap_hcall_read(), but the end of the data is an error. */
int htmtap_hcall_reply(struct htmtap_hcall_context *hv, enum htmtap_operation operation,
		       const struct htmtap_target *target, size_t size, u64 cursor);

/*
 * Stops and deconfigures @target. It waits for a busy hypervisor as the other calls do, but
 * nothing interrupts it. Returns 1 if the target was not configured.
 */
int htmtap_hcall_release(struct htmtap_hcall_context *hv, const struct htmtap_target *target,
			 bool running);

#endif
