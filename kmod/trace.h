/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracepoints that BPF programs attach to. include/htmtap/abi.h describes them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM htmtap

#if !defined(HTMTAP_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HTMTAP_TRACE_H

#include <linux/tracepoint.h>

#include "htmtap.h"

#ifndef HTMTAP_TRACE_STAGES
#define HTMTAP_TRACE_STAGES
enum htmtap_stage {
	HTMTAP_STAGE_READ,
	HTMTAP_STAGE_GUESS,
	HTMTAP_STAGE_JOIN,
	HTMTAP_STAGE_EMIT,
	HTMTAP_STAGE_DONE,
};
#endif

TRACE_DEFINE_ENUM(HTMTAP_STAGE_READ);
TRACE_DEFINE_ENUM(HTMTAP_STAGE_GUESS);
TRACE_DEFINE_ENUM(HTMTAP_STAGE_JOIN);
TRACE_DEFINE_ENUM(HTMTAP_STAGE_EMIT);
TRACE_DEFINE_ENUM(HTMTAP_STAGE_DONE);

/* clang-format off */
#define HTMTAP_PROTO \
	TP_PROTO(struct htmtap_answer *answer, const struct htmtap_event *event, const void *payload)

DECLARE_EVENT_CLASS(htmtap_offer,
	HTMTAP_PROTO,
	TP_ARGS(answer, event, payload),
	TP_STRUCT__entry(
		__field(u32, capture)
		__field(u32, kind)
		__field(u32, window)
		__field(u32, size)
		__field(u32, repeat)
	),
	TP_fast_assign(
		__entry->capture = event->capture;
		__entry->kind = event->kind;
		__entry->window = event->window;
		__entry->size = event->size;
		__entry->repeat = answer->repeat;
	),
	TP_printk("capture=%u kind=%u window=%u size=%u repeat=%u", __entry->capture,
		  __entry->kind, __entry->window, __entry->size, __entry->repeat)
);

/* This file is read several times, and only the pass for BPF knows writable events. */
#undef HTMTAP_OFFER
#ifdef DEFINE_EVENT_WRITABLE
#define HTMTAP_OFFER(name)								\
	DEFINE_EVENT_WRITABLE(htmtap_offer, name, HTMTAP_PROTO,				\
			      TP_ARGS(answer, event, payload), sizeof(struct htmtap_answer))
#else
#define HTMTAP_OFFER(name) \
	DEFINE_EVENT(htmtap_offer, name, HTMTAP_PROTO, TP_ARGS(answer, event, payload))
#endif

HTMTAP_OFFER(htmtap_map);
HTMTAP_OFFER(htmtap_page);
HTMTAP_OFFER(htmtap_batch);
HTMTAP_OFFER(htmtap_records);
HTMTAP_OFFER(htmtap_raw);
HTMTAP_OFFER(htmtap_note);

/* A worker comes to the next stage of a piece. It is for debugging, and no part of the ABI. */
TRACE_EVENT(htmtap_stage,
	TP_PROTO(const struct htmtap_event *event, const struct htmtap_piece *piece,
		 enum htmtap_stage stage),
	TP_ARGS(event, piece, stage),
	TP_STRUCT__entry(
		__field(u64, piece)
		__field(u32, capture)
		__field(u32, worker)
		__field(u32, target)
		__field(u32, stage)
	),
	TP_fast_assign(
		__entry->piece = piece->number;
		__entry->capture = event->capture;
		__entry->worker = event->worker;
		__entry->target = piece->target;
		__entry->stage = stage;
	),
	TP_printk("capture=%u worker=%u target=%u piece=%llu stage=%s", __entry->capture,
		  __entry->worker, __entry->target, __entry->piece,
		  __print_symbolic(__entry->stage,
				   { HTMTAP_STAGE_READ, "read" }, { HTMTAP_STAGE_GUESS, "guess" },
				   { HTMTAP_STAGE_JOIN, "join" }, { HTMTAP_STAGE_EMIT, "emit" },
				   { HTMTAP_STAGE_DONE, "done" }))
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
