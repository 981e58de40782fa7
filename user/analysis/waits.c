// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/waits.h"

#include <string.h>

#include "pipeline/inside.h"

#define KEY_WORDS (offsetof(struct wait_row, count) / sizeof(uint64_t))

/* The entry by which the stack of @frame has left user code, or NULL */
static const struct frame *frame_user_exit(const struct frame *frame)
{
	for (int i = 0; frame && i < MAX_SEARCH; i++, frame = frame->caller)
		if (frame_is_entry(frame) && frame->from.mode == HTMTAP_MODE_USER)
			return frame->kind == FRAME_DETOUR ? NULL : frame;
	return NULL;
}

/* Equal stacks are equal pointers. @frame may be NULL. */
static GBytes *waits_intern_stack(struct waits *waits, const struct frame *frame)
{
	bool only_user = waits->selection->filter.modes == 1U << HTMTAP_MODE_USER;
	const struct frame *callee = only_user ? frame_user_exit(frame) : NULL;
	struct wait_frame frames[WAIT_DEPTH + 1];
	g_autoptr(GBytes) stack = NULL;
	size_t count = 0;

	for (frame = callee ? callee->caller : frame; frame && count < G_N_ELEMENTS(frames);
	     callee = frame, frame = frame->caller) {
		struct flow from =
			callee && !frame_is_entry(frame) ? callee->from : (struct flow){};

		frames[count++] = (struct wait_frame){ frame->function, from.srcline, from.ip };
	}
	if (!count)
		return NULL;
	stack = g_bytes_new(frames, count * sizeof(*frames));
	if (!g_hash_table_contains(waits->stacks, stack))
		g_hash_table_add(waits->stacks, g_bytes_ref(stack));
	return g_hash_table_lookup(waits->stacks, stack);
}

static void waits_add(struct consumer *consumer, const struct wait *wait)
{
	struct waits *waits = container_of(consumer, struct waits, consumer);
	const struct task *waker = wait->waker ?: &(struct task){};
	struct wait_row key, *row;
	uint64_t words[KEY_WORDS];

	if (!task_selected(&waits->selection->tasks, wait->task) ||
	    (waits->selection->inside && !frame_is_wanted(wait->frame)))
		return;
	key = (struct wait_row){
		.tid = wait->task->tid,
		.comm = wait->task->comm,
		.stack = waits_intern_stack(waits, wait->frame),
		.preempted = wait->preempted,
		.has_waker = !!wait->waker,
		.waker_tid = waker->tid,
		.waker_comm = waker->comm,
		.waker_stack = waits_intern_stack(waits, wait->waker_frame),
	};
	memcpy(words, &key, sizeof(words));
	row = (struct wait_row *)counts_key(&waits->rows,
					    counts_find(&waits->rows, words, KEY_WORDS));
	row->count++;
	off_cpu_add(&row->time, wait->time);
	waits->unexplained += wait->cause_unknown;
}

void waits_init(struct waits *waits, const struct selection *selection)
{
	*waits = (struct waits){
		{ NEED_SYM | NEED_SRCLINE | NEED_CALLS, .wait = waits_add },
		selection,
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				      NULL),
	};
	counts_init(&waits->rows, KEY_WORDS,
		    sizeof(struct wait_row) / sizeof(uint64_t) - KEY_WORDS);
}

void waits_release(struct waits *waits)
{
	g_hash_table_unref(waits->stacks);
	counts_release(&waits->rows);
}

static uint64_t row_time(const struct wait_row *row)
{
	return row->time.slept_ns + row->time.preempted_ns;
}

static int row_compare(const void *a, const void *b)
{
	return (row_time(a) < row_time(b)) - (row_time(a) > row_time(b));
}

GArray *waits_rank(const struct waits *waits)
{
	GArray *rows = g_array_new(false, false, sizeof(struct wait_row));

	g_array_append_vals(rows, waits->rows.entries, waits->rows.count);
	g_array_sort(rows, row_compare);
	return rows;
}
