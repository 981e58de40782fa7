// SPDX-License-Identifier: GPL-2.0-or-later
/* Looking at the hardware and preparing it, for `htmtap map`, targets, setup, reset and doctor. */
#include <linux/kernel.h>
#include <linux/uaccess.h>

#include "admin.h"
#include "reservation.h"
#include "memmap.h"

#include <htmtap/hcall.h>

#define CAPABILITIES_SIZE 0x80

static int query_answer(struct htmtap_query *query, const void *reply, size_t size)
{
	if (size > query->size)
		return -ENOSPC;
	query->size = size;
	return copy_to_user(u64_to_user_ptr(query->buffer), reply, size) ? -EFAULT : 0;
}

static int query_map(struct htmtap_hcall_context *hv, struct htmtap_query *query)
{
	struct htmtap_snapshot snapshot = {};
	int err = htmtap_snapshot_take(&snapshot, hv);

	err = err ?: query_answer(query, snapshot.data, snapshot.size);
	htmtap_snapshot_free(&snapshot);
	return err;
}

int htmtap_admin_query(struct htmtap_hcall_context *hv, struct htmtap_query *query)
{
	size_t size = HTMTAP_REPLY_SIZE;
	int err;

	switch (query->operation) {
	case HTMTAP_HTM_MAP:
		return query->cursor ? -EINVAL : query_map(hv, query);
	case HTMTAP_HTM_CAPABILITIES:
		size = CAPABILITIES_SIZE;
		break;
	case HTMTAP_HTM_STATUS:
	case HTMTAP_HTM_DETAILS:
	case HTMTAP_HTM_PROCESSORS:
		break;
	default:
		return -EINVAL;
	}
	if (!htmtap_target_valid(&query->target))
		return -EINVAL;
	err = htmtap_hcall_reply(hv, query->operation, &query->target, size, query->cursor);
	return err ?: query_answer(query, hv->buffer, size);
}

int htmtap_admin_setup(struct htmtap_hcall_context *hv, const struct htmtap_setup *setup)
{
	if (!htmtap_target_valid(&setup->target) || setup->reserved ||
	    !htmtap_log2_buffer_credible(setup->log2_size))
		return -EINVAL;
	return htmtap_hcall(hv, HTMTAP_HTM_SETUP, &setup->target, setup->log2_size);
}

int htmtap_admin_reset(struct htmtap_hcall_context *hv, const struct htmtap_target *target)
{
	struct htmtap_reservation reservation = {};
	int result = htmtap_reservation_take(&reservation, target, 1, hv);

	result = result ?: htmtap_hcall_release(hv, target, true);
	htmtap_reservation_drop(&reservation);
	return result > 0 ? -EALREADY : result;
}
