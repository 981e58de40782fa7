/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What flows through the reader between its batches of records: events, and at the end a summary.
 *
 *	a source --> the pipeline (translate, select, name) --> a sink
 *
 * Strings are interned, as the names in batch.h are.
 */
#ifndef STREAM_STREAM_H
#define STREAM_STREAM_H

#include <stdint.h>

#include <htmtap/abi.h>
#include <htmtap/map.h>

#include "stream/position.h"
#include "stream/task.h"

/* Where a stream was captured. Live captures and recordings begin with it. */
struct origin {
	const char *host;
	const char *kernel_release;
	const char *kernel_build_id; /* hex */
	const char *command_line;
	const char *filters;
	uint64_t realtime_ns; /* when */
	uint32_t lp;	      /* the capturing partition, or HTMTAP_NO_LP */
	uint32_t selected_lp; /* the one that wins where ranges overlap, or HTMTAP_NO_LP */
	bool live;	      /* the traced kernel and its files are this machine's, now */
	/* The pipeline reads these two from the input's filters. */
	bool cut_to_calls; /* by --inside */
	bool keeps_code;   /* as for filters_keep_code() */
};

/* A page of partition origin.lp. It holds until the next event about the same page. */
struct page {
	uint64_t logical;
	uint32_t size;
	int32_t node;	   /* -1 if unknown */
	const char *owner; /* as addr_owner prints it */
	const char *path;  /* of a file's page */
	const char *build_id;
	uint64_t file_offset;
	bool is_plain_slab; /* as HTMTAP_PAGE_PLAIN_SLAB */
};

enum gap_cause {
	GAP_BETWEEN_WINDOWS,
	GAP_DROPPED, /* by the hardware */
	GAP_BUFFER_FULL,
	GAP_PAUSED,
	GAP_SEAM,
	GAP_OVERFLOW, /* of another architecture's trace unit, or of perf's buffer */
	GAP_ZEROS,
	GAP_UNTRACED_CPU, /* a frozen workload ran there */
};

struct gap {
	enum gap_cause cause;
	uint64_t start_ns; /* with gap_has_times() */
	uint64_t stop_ns;
	uint64_t offset; /* else: in the input, and the next record's seq */
	uint64_t seq;
	uint64_t dropped; /* at least, or 0 if unknown; time slices for GAP_UNTRACED_CPU */
};

static inline bool gap_has_times(const struct gap *gap)
{
	return gap->cause == GAP_BETWEEN_WINDOWS || gap->cause == GAP_UNTRACED_CPU;
}

struct damage {
	const char *reason; /* need not be interned */
	uint64_t offset;
	uint64_t size; /* 0 if unknown */
};

/* How the traced COMMAND ended */
struct command_end {
	int wait_status;
	bool whole; /* it was traced in one window, so a full buffer lost a part of it */
};

/* Of a capture that probes have aimed */
struct trigger_counts {
	uint64_t calls; /* of the function of --inside */
	uint64_t fired;
	uint64_t missed;  /* of those, in no window */
	uint64_t untimed; /* calls that --slower-than saw no return of */
};

/* Why a checksum is believed to be that of the compiled text */
enum checksum_basis {
	CHECKSUM_OF_FILE, /* it is not: a recorder read the file, which may have been edited */
	CHECKSUM_OF_OLDER_FILE, /* a recorder read the file, which was no newer than the program */
	CHECKSUM_OF_COMPILER,	/* it is in the DWARF */
};

/* Of the source file `path` of the program `dso` */
struct source_checksum {
	const char *dso;
	const char *path;
	const char *md5; /* hex */
	enum checksum_basis basis;
};

enum event_kind {
	EVENT_ORIGIN,
	EVENT_READINGS, /* raw captures: the hypervisor's map blocks before and after the window */
	EVENT_MAP, /* holds from here on; the pipeline keeps a copy, valid until the next one */
	EVENT_PAGE,
	EVENT_BEGIN, /* of a source's window. Every batch lies between a BEGIN and an END. */
	EVENT_RAW,   /* a piece of the undecoded dump */
	EVENT_END,
	EVENT_GAP,
	EVENT_DAMAGE,
	EVENT_COMMAND,
	EVENT_SWITCH, /* holds until the next one, a gap, damage or the window's end */
	EVENT_TRIGGERS,
	EVENT_CHECKSUM,
	EVENT_UNREAD,  /* only between stages: the index shows that none needs the records here */
	EVENT_SEGMENT, /* only for the catalog: a part of an excerpt lies here */
};

/* With --freeze, the time between windows is no gap. */
enum freeze {
	FREEZE_NONE,
	FREEZE_HELD,	/* the workload ran only while a window was open */
	FREEZE_CHECKED, /* and a gap says so if it ran on another CPU */
};

/* BEGIN and END. Times, buffer_size and generation are 0 where unknown. */
struct window {
	struct htmtap_window facts;
	enum htmtap_trace_type type; /* 0 unless it is HTM */
	bool raw;		     /* it has RAW events, and no batches */
	uint64_t records;	     /* END: how many the reader decoded from a dump */
	uint64_t stalls;	     /* END: how often the hardware held the core back */
	uint64_t walk_pairs; /* END: places where page-table walks were compared with the map */
	uint64_t walk_conflicts;
	struct htmtap_nonce nonce; /* of a raw window's context marks */
	struct htmtap_part part; /* all zeros unless the buffer wrapped, or only its end was read */
	unsigned int sources_after; /* in the same window, as far as is known */
	enum freeze freeze;
	uint32_t pinned_pid; /* the workload that -C keeps on one CPU, or 0 */
	bool unread; /* END: the reader left a recording here, so the dump's end is unknown */
	/* Live: the thread that was in a fault's handler at the stop, and ended there; or 0 */
	uint32_t fatal_tid;
};

static inline bool window_lacks_beginning(const struct window *window)
{
	return window->part.flags & HTMTAP_PART_OVERWRITTEN || window->part.left_out;
}

/* Only a window's END has its size, and a recording can lack that. */
static inline bool window_knows_bytes(const struct window *window)
{
	return !window->unread && (window->facts.bytes || window->facts.end != HTMTAP_END_STOPPED);
}

struct event {
	enum event_kind kind;
	const char *source; /* n0.p2.c0, cpu3, ... or NULL */
	unsigned int window;
	union {
		struct origin origin;
		struct bytes readings[2];
		struct htmtap_map map;
		struct page page;
		struct window span;
		struct bytes raw;
		struct gap gap;
		struct damage damage;
		struct command_end command;
		struct task_switch task_switch;
		struct trigger_counts triggers;
		struct source_checksum checksum;
		struct outlook *unread; /* see pipeline/outlook.h */
		struct catalog_entry *entry;
	};
};

/* Whether the records after @event do not go on from those before it */
static inline bool event_cuts(const struct event *event)
{
	return event->kind == EVENT_END || event->kind == EVENT_GAP || event->kind == EVENT_DAMAGE;
}

/* Why a stream lacks its end. */
enum early_end {
	EARLY_END_NONE,
	EARLY_END_STOPPED, /* by a limit such as -n, or inside the last dump of a capture */
	EARLY_END_SIGNAL,
	EARLY_END_FAILURE,
};

struct summary {
	uint64_t decoded;
	uint64_t delivered;
	uint64_t filtered;
	uint64_t rejected; /* of those, by the filter; the rest were in flight at a stop */
	uint64_t lost;
	uint64_t untranslated; /* of the delivered */
	bool unread;	       /* some of those were delivered unread, so that count is unknown */
	uint64_t raw_bytes;    /* delivered undecoded */
	uint64_t windows;
	uint64_t gaps;
	uint64_t hardware_drops;  /* of the gaps */
	uint64_t full_buffers;	  /* of the gaps */
	uint64_t zero_runs;	  /* of the gaps */
	uint64_t overwritten;	  /* dumps whose buffer wrapped */
	uint64_t unordered;	  /* of those, with no seam to be seen */
	uint64_t untraced_slices; /* of a frozen workload */
	uint64_t damaged;
	uint64_t stalls;
	uint64_t walk_pairs;
	uint64_t walk_conflicts;
	uint64_t start_ns; /* all three are 0 if the input has no times */
	uint64_t traced_ns;
	uint64_t elapsed_ns;
	uint64_t untimed_gaps; /* gaps that take an unknown part of traced_ns */
	bool traced_at_least;  /* a full or wrapped buffer counts only between its context marks */
	bool last_dump_cut;    /* that window is in neither traced_ns nor elapsed_ns */
	enum freeze freeze;    /* the least of all windows' */
	enum early_end early_end;
	bool has_order;	   /* --last has chosen records by their times */
	bool order_proven; /* and marks prove that those left out are earlier */
	bool has_triggers;
	struct trigger_counts triggers;
	bool has_command;
	struct command_end command;
	struct position_form form; /* so far */
};

static inline bool summary_outran_buffer(const struct summary *summary)
{
	return summary->has_command && summary->command.whole && summary->full_buffers;
}

static inline bool summary_complete(const struct summary *summary)
{
	return !summary->gaps && !summary->overwritten && !summary->damaged && !summary->lost &&
	       !summary->early_end;
}

static inline bool summary_knows_share(const struct summary *summary)
{
	return summary->elapsed_ns && !summary->untimed_gaps;
}

#endif
