// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands events to BPF. The trace stays in its buffer, so a full ring means waiting, not loss. */
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "emitter.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct queued_event {
	struct list_head node;
	u32 repeat;
	struct htmtap_event event;
	u8 payload[] __aligned(8);
};

void htmtap_emitter_init(struct htmtap_emitter *emitter, struct htmtap_hcall_context *hv)
{
	emitter->hv = hv;
	INIT_LIST_HEAD(&emitter->backlog);
}

/* Shows observers a batch as RECORDS events, in full. */
static void emitter_trace_records(struct htmtap_emitter *emitter, struct htmtap_answer *answer,
				  struct htmtap_event event, const struct htmtap_batch_event *from)
{
	event.kind = HTMTAP_EVENT_RECORDS;
	for (u32 done = 0, count; done < from->batch.count; done += count) {
		count = min_t(u32, from->batch.count - done, HTMTAP_BATCH);
		for (u32 i = 0; i < count; i++)
			emitter->whole[i] =
				htmtap_batch_record(&from->batch, from->sites, done + i);
		event.size = count * sizeof(*emitter->whole);
		event.total = event.size;
		trace_htmtap_records(answer, &event, emitter->whole);
	}
}

static void emitter_trace_batch(struct htmtap_emitter *emitter, struct htmtap_answer *answer,
				const struct htmtap_event *event, const void *payload)
{
	struct htmtap_answer unheard = *answer;

	trace_htmtap_batch(answer, event, payload);
	if (trace_htmtap_records_enabled())
		emitter_trace_records(emitter, &unheard, *event, payload);
}

static void emitter_trace(struct htmtap_emitter *emitter, struct htmtap_answer *answer,
			  const struct htmtap_event *event, const void *payload)
{
	switch (event->kind) {
	case HTMTAP_EVENT_MAP:
		trace_htmtap_map(answer, event, payload);
		break;
	case HTMTAP_EVENT_PAGE:
		trace_htmtap_page(answer, event, payload);
		break;
	case HTMTAP_EVENT_BATCH:
		emitter_trace_batch(emitter, answer, event, payload);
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

/* HTMTAP_IOC_STATE reads the counters without a lock. */
static void emitter_count(struct htmtap_emitter *emitter, const struct htmtap_event *event,
			  const struct htmtap_batch_event *payload, bool accepted)
{
	u32 count = event->kind == HTMTAP_EVENT_BATCH ? payload->batch.count : 0;

	WRITE_ONCE(emitter->decoded, emitter->decoded + count);
	if (!accepted)
		WRITE_ONCE(emitter->abandoned, emitter->abandoned + count);
}

/* Returns -EAGAIN if BPF has no room. */
static int emitter_try(struct htmtap_emitter *emitter, const struct htmtap_event *event,
		       const void *payload, u32 repeat)
{
	struct htmtap_answer answer = { HTMTAP_UNANSWERED, repeat };

	emitter_trace(emitter, &answer, event, payload);
	switch (answer.verdict) {
	case HTMTAP_ACCEPTED:
		emitter_count(emitter, event, payload, true);
		return 0;
	case HTMTAP_AGAIN:
		return -EAGAIN;
	case HTMTAP_UNANSWERED:
		return -ENOLINK;
	default:
		return -EPROTO;
	}
}

static int emitter_queue(struct htmtap_emitter *emitter, const void *payload, u32 repeat)
{
	struct queued_event *queued =
		kvmalloc(struct_size(queued, payload, emitter->event.size), GFP_KERNEL);

	if (!queued)
		return -ENOMEM;
	queued->repeat = repeat;
	queued->event = emitter->event;
	memcpy(queued->payload, payload, emitter->event.size);
	list_add_tail(&queued->node, &emitter->backlog);
	return 0;
}

static int emitter_send(struct htmtap_emitter *emitter, const void *payload)
{
	int err;

	if (emitter->error)
		return emitter->error;
	if (!list_empty(&emitter->backlog))
		return emitter_queue(emitter, payload, 0);
	err = emitter_try(emitter, &emitter->event, payload, 0);
	return err == -EAGAIN ? emitter_queue(emitter, payload, 1) : err;
}

void htmtap_emitter_wake(struct htmtap_emitter *emitter)
{
	/* The release pairs with emitter_send_queued(), and orders the reader's use of its ring. */
	atomic_inc_return_release(&emitter->wakeups);
	wake_up(&emitter->hv->wait);
}

/* It is not inlined, so that a thread's stack in /proc shows what it waits for. */
static noinline int emitter_await_room(struct htmtap_emitter *emitter, int wakeups)
{
	struct htmtap_hcall_context *hv = emitter->hv;

	wait_event_interruptible(hv->wait, atomic_read(&emitter->wakeups) != wakeups ||
						   READ_ONCE(hv->cancelled));
	return htmtap_hcall_check(hv);
}

static int emitter_send_queued(struct htmtap_emitter *emitter, struct queued_event *queued)
{
	for (;;) {
		/* Pairs with htmtap_emitter_wake(): BPF sees the room, or the count changes later.
		 */
		int wakeups = atomic_read_acquire(&emitter->wakeups);
		int err = emitter_try(emitter, &queued->event, queued->payload, queued->repeat);

		if (err != -EAGAIN)
			return err;
		queued->repeat++;
		err = emitter_await_room(emitter, wakeups);
		if (err)
			return err;
	}
}

int htmtap_emitter_flush(struct htmtap_emitter *emitter)
{
	struct queued_event *queued, *next;

	list_for_each_entry_safe(queued, next, &emitter->backlog, node) {
		int err = emitter_send_queued(emitter, queued);

		if (err)
			return err;
		list_del(&queued->node);
		kvfree(queued);
		cond_resched();
	}
	return emitter->error;
}

void htmtap_emitter_discard(struct htmtap_emitter *emitter, int error)
{
	struct queued_event *queued, *next;

	list_for_each_entry_safe(queued, next, &emitter->backlog, node) {
		emitter_count(emitter, &queued->event, (void *)queued->payload, false);
		kvfree(queued);
	}
	INIT_LIST_HEAD(&emitter->backlog);
	emitter->error = error;
}

int htmtap_emit_at(struct htmtap_emitter *emitter, enum htmtap_event_kind kind, const void *payload,
		   size_t size, u64 offset)
{
	struct htmtap_event *event = &emitter->event;
	size_t done = 0;
	int err;

	event->kind = kind;
	event->total = size;
	do {
		event->offset = offset + done;
		event->size = min(size - done, HTMTAP_MAX_PAYLOAD);
		err = emitter_send(emitter, payload + done);
		done += event->size;
		cond_resched();
	} while (!err && done < size);
	if (err) {
		emitter_count(emitter, event, payload, false);
		htmtap_emitter_discard(emitter, err);
	}
	return err;
}
