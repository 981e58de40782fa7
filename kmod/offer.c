// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hands events to BPF. The trace lies still in its buffer, so a full ring means waiting, not loss.
 */
#include <linux/minmax.h>

#include "offer.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* The wait doubles while the reader stays behind. */
#define FIRST_WAIT_US 500U
#define MAX_DOUBLINGS 5U

static void offer_once(struct htmtap_answer *answer, const struct htmtap_event *event,
		       const void *payload)
{
	switch (event->kind) {
	case HTMTAP_EVENT_MAP:
		trace_htmtap_map(answer, event, payload);
		break;
	case HTMTAP_EVENT_PAGE:
		trace_htmtap_page(answer, event, payload);
		break;
	case HTMTAP_EVENT_RECORDS:
		trace_htmtap_records(answer, event, payload);
		break;
	case HTMTAP_EVENT_RAW:
	case HTMTAP_EVENT_READING_BEFORE:
	case HTMTAP_EVENT_READING_AFTER:
		trace_htmtap_raw(answer, event, payload);
		break;
	default:
		trace_htmtap_note(answer, event, payload);
		break;
	}
}

static int offer_slice(struct htmtap_outlet *outlet, const void *payload)
{
	for (u32 repeat = 0;; repeat++) {
		struct htmtap_answer answer = { HTMTAP_UNANSWERED, repeat };
		int err;

		offer_once(&answer, &outlet->event, payload);
		if (answer.verdict == HTMTAP_ACCEPTED)
			return 0;
		if (answer.verdict != HTMTAP_AGAIN)
			return answer.verdict == HTMTAP_UNANSWERED ? -ENOLINK : -EPROTO;
		err = htmtap_caller_sleep(outlet->caller,
					  FIRST_WAIT_US << min(repeat, MAX_DOUBLINGS));
		if (err)
			return err;
	}
}

int htmtap_offer_at(struct htmtap_outlet *outlet, enum htmtap_event_kind kind, const void *payload,
		    size_t size, u64 offset)
{
	struct htmtap_event *event = &outlet->event;
	size_t done = 0;
	int err;

	event->kind = kind;
	event->total = size;
	do {
		event->offset = offset + done;
		event->size = min(size - done, HTMTAP_MAX_PAYLOAD);
		err = offer_slice(outlet, payload + done);
		done += event->size;
		cond_resched();
	} while (!err && done < size);
	return err;
}
