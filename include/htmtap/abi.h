/* SPDX-License-Identifier: MIT */
/*
 * The protocol of htmtap.ko.
 *
 * A capture belongs to a file descriptor of /dev/htmtap:
 *
 *	CLAIM, then for each window: START, STOP, DUMP
 *
 * Closing the descriptor stops and deconfigures its targets, whatever state they are in.
 *
 * Data does not come back through the descriptor. DUMP offers it, as events, to the raw
 * tracepoints htmtap_map, htmtap_page, htmtap_batch, htmtap_records, htmtap_raw and htmtap_note,
 * which all have the arguments
 *
 *	(struct htmtap_answer *answer, const struct htmtap_event *event, const void *payload)
 *
 * and of which the first is writable. For each window the order is
 *
 *	READING_BEFORE... READING_AFTER... MAP...		if the map is not the last window's
 *	[NONCE]							if it is raw, and has context marks
 *
 * and then for each target
 *
 *	[PART] BEGIN (PAGE | BATCH | RECORDS | RAW | NOTICE | CONTEXT)... [STALLS] [WALKS] END
 *
 * The module's workers make that stream in pieces, at the same time. A worker ends each of its
 * pieces with a PIECE event, which says where it belongs. With one worker they come in order.
 *
 * Every struct is free of implicit padding. Reserved members and unknown flags must be 0.
 */
#ifndef HTMTAP_ABI_H
#define HTMTAP_ABI_H

#include <linux/ioctl.h>

#include "context.h"
#include "range.h"
#include "site.h"
#include "trigger.h"

/* Changes only if a program written for the old number would misbehave. */
#define HTMTAP_ABI_VERSION 2

#define HTMTAP_MAX_TARGETS 16
#define HTMTAP_MAX_WORKERS 64
#define HTMTAP_MAX_PAYLOAD (HTMTAP_BATCH * sizeof(struct htmtap_record))

enum htmtap_trace_type {
	HTMTAP_NEST = 1,
	HTMTAP_CORE = 2,
};

struct htmtap_target {
	__u16 node;
	__u16 chip;
	__u16 core;
	__u16 type;
};

/* Events */

enum htmtap_event_kind {
	HTMTAP_EVENT_MAP = 1,	     /* a slice of a sorted, disjoint array of htmtap_range */
	HTMTAP_EVENT_READING_BEFORE, /* a slice of the hypervisor's map blocks; raw captures only */
	HTMTAP_EVENT_READING_AFTER,
	HTMTAP_EVENT_BEGIN,   /* htmtap_window, without what the dump will tell */
	HTMTAP_EVENT_PAGE,    /* htmtap_page, before the first records that touch the page */
	HTMTAP_EVENT_RECORDS, /* an array of htmtap_record, for observers; no answer counts */
	HTMTAP_EVENT_RAW,     /* the dump's bytes from `offset` on; what is skipped is zeros */
	HTMTAP_EVENT_NOTICE,  /* htmtap_notice */
	HTMTAP_EVENT_END,     /* htmtap_window */
	HTMTAP_EVENT_STALLS,  /* a __u64, before END: how often the core was held back, if ever */
	HTMTAP_EVENT_BATCH,   /* htmtap_batch */
	HTMTAP_EVENT_CONTEXT, /* htmtap_context */
	HTMTAP_EVENT_NONCE,   /* htmtap_nonce */
	HTMTAP_EVENT_WALKS,   /* htmtap_walk_pairs, before END, if there are any */
	HTMTAP_EVENT_PART,    /* htmtap_part, before BEGIN, unless the dump begins at byte 0 */
	HTMTAP_EVENT_SITES,   /* an array of htmtap_site; `offset` is the number of the first */
	HTMTAP_EVENT_RUNS,    /* for each run its sites' numbers, as __u32; `offset` likewise */
	HTMTAP_EVENT_PIECE,   /* htmtap_piece */
};

/*
 * Each worker numbers its own sites and runs, below this. They come once, before the first BATCH
 * that refers to them. Both numbers start again with a SITES event whose offset is 0, as they do
 * after each MAP.
 */
#define HTMTAP_MAX_SITES (1U << 18)
#define HTMTAP_RUN_END (1U << 31) /* is set in the number of a run's last site */

#define HTMTAP_BATCH_HAS_TASK (1U << 0)

/* Records in the compact form of site.h. The pointers are the kernel's, and last for the call. */
struct htmtap_batch {
	struct htmtap_visits visits;
	__u32 flags;
	__u32 pid; /* as in the last CONTEXT event, which another worker may have had */
	__u32 tid;
	__u32 reserved;
};

#define HTMTAP_PIECE_ENDS_TARGET (1U << 0)
#define HTMTAP_PIECE_ENDS_DUMP (1U << 1) /* and that target is the last */

/* Where a worker's events since its last PIECE belong. Each of the first three counts from 0. */
struct htmtap_piece {
	__u64 number; /* in its target */
	__u32 dump; /* the DUMP or DUMP_END request; repeating an interrupted one does not count */
	__u16 target; /* in the claim */
	__u16 flags;
	__u64 end; /* about how many bytes of the target's dump have been read with it */
};

struct htmtap_event {
	__u32 capture; /* every attached program sees every capture */
	__u32 kind;
	__u32 window;
	__u32 size; /* of the payload, at most HTMTAP_MAX_PAYLOAD */
	struct htmtap_target target;
	__u64 offset; /* of a slice in the whole, in bytes; for records, about where in the dump */
	__u64 total;  /* of a whole map or reading; for RECORDS, the size before any filter */
	__u32 worker; /* its events come one at a time */
	__u32 reserved;
};

enum htmtap_verdict {
	HTMTAP_UNANSWERED, /* DUMP fails with ENOLINK */
	HTMTAP_ACCEPTED,
	HTMTAP_AGAIN,  /* no room: the module offers the same event again after ROOM */
	HTMTAP_FAILED, /* DUMP fails with EPROTO */
};

/* Only the capture's own program answers. An observer leaves this alone. */
struct htmtap_answer {
	__u32 verdict;
	__u32 repeat; /* how often this event was offered before */
};

/* How a dump ended */
enum htmtap_end {
	HTMTAP_END_NONE,
	HTMTAP_END_COMPLETE,	  /* a complete stamp */
	HTMTAP_END_ZEROS,	  /* a whole chunk of zeros */
	HTMTAP_END_BUFFER,	  /* the size of the hardware's buffer */
	HTMTAP_END_NOT_AVAILABLE, /* the hypervisor had no more */
	HTMTAP_END_FILE,	  /* the end of a file; never from the module */
	HTMTAP_END_STOPPED,	  /* cancelled, or failed */
	HTMTAP_END_MARK,	  /* the window's stop mark */
	HTMTAP_END_STALE,	  /* a context mark of an earlier window */
};

struct htmtap_window {
	__u64 start_ns; /* CLOCK_MONOTONIC */
	__u64 stop_ns;
	__u64 buffer_size; /* 0 if the hypervisor refused the status call */
	__u64 bytes;	   /* of trace, without the zeros behind it */
	__u64 markers;	   /* hardware marker stamps */
	__u64 side_drops;  /* stamps that say a marker, response or trigger was dropped */
	__u32 generation;  /* of the map: 1, and one more for each change */
	__u32 end;
	__u32 skipped; /* bytes of records whose beginning the dump does not hold */
	__u32 cut;     /* 1 if it ends inside a record */
};

#define HTMTAP_PART_OVERWRITTEN (1U << 0) /* the buffer wrapped over the window's beginning */
#define HTMTAP_PART_UNORDERED (1U << 1)	  /* no seam shows, so the newest records are anywhere */

/*
 * The part of a window that a dump holds. It comes oldest first, and its offsets and `seq` count
 * from its own beginning. If a mark shows whose its first records are, a CONTEXT event follows
 * BEGIN, with the cause START and no time.
 */
struct htmtap_part {
	__u64 offset;	/* of its first byte, in the buffer */
	__u64 left_out; /* older bytes that the buffer has, and that were not asked for */
	__u64 from_ns;	/* of its first context mark, or 0 */
	__u32 flags;
	__u32 reserved;
};

#define HTMTAP_WALK_PAIR_BITS 8
#define HTMTAP_WALK_PAIRS (1U << HTMTAP_WALK_PAIR_BITS)

/* A page as a partition's page-table walk has it. `phys` is 1 too high, or 0 in an unused entry. */
struct htmtap_walk_pair {
	__u64 phys;
	__u64 logical;
};

/*
 * A sample of a dump's pairs: the last of each class. A class goes by the block of memory and by
 * the distance between the two addresses, so many pairs that agree seldom displace one that does
 * not. No real dump confirms this part of a walk's layout, so a pair never changes an address.
 */
struct htmtap_walk_pairs {
	struct htmtap_walk_pair all[HTMTAP_WALK_PAIRS];
};

enum htmtap_owner {
	HTMTAP_OWNER_UNKNOWN, /* a hole, offline memory, or a page that changed hands meanwhile */
	HTMTAP_OWNER_OTHER,
	HTMTAP_OWNER_KERNEL_TEXT,
	HTMTAP_OWNER_KERNEL_DATA,
	HTMTAP_OWNER_SLAB, /* name: the cache, or empty */
	HTMTAP_OWNER_PAGETABLE,
	HTMTAP_OWNER_ANON,
	HTMTAP_OWNER_FILE, /* name: the path within its file system, or empty */
	HTMTAP_OWNER_FREE,
};

#define HTMTAP_PAGE_NAME 4096

/* htmtap_page.flags: the slab's cache is surely not SLAB_TYPESAFE_BY_RCU */
#define HTMTAP_PAGE_PLAIN_SLAB (1U << 0)

/* As an event's payload it ends after the name's NUL. */
struct htmtap_page {
	__u64 logical;
	__u64 inode;
	__u64 file_offset;
	__u32 dev_major; /* of the superblock, as in mountinfo */
	__u32 dev_minor;
	__u32 size;
	__u32 owner;
	__s32 node; /* -1 if unknown */
	__u32 flags;
	char name[HTMTAP_PAGE_NAME];
};

/* Requests */

/* Operations of the H_HTM call */
enum htmtap_operation {
	HTMTAP_HTM_CAPABILITIES = 1,
	HTMTAP_HTM_STATUS = 2,
	HTMTAP_HTM_SETUP = 3,
	HTMTAP_HTM_CONFIGURE = 4,
	HTMTAP_HTM_START = 5,
	HTMTAP_HTM_STOP = 6,
	HTMTAP_HTM_DECONFIGURE = 7,
	HTMTAP_HTM_DETAILS = 8,
	HTMTAP_HTM_DUMP = 9,
	HTMTAP_HTM_MAP = 10,
	HTMTAP_HTM_PROCESSORS = 11,
};

enum htmtap_cause {
	HTMTAP_CAUSE_NONE,	  /* errno says it all */
	HTMTAP_CAUSE_REFUSED,	  /* value: the hypervisor's return code */
	HTMTAP_CAUSE_STILL_BUSY,  /* value: its last busy code */
	HTMTAP_CAUSE_CLAIMED,	  /* another capture has the target */
	HTMTAP_CAUSE_BUFFER_SIZE, /* value: the log2 size that status gave */
	HTMTAP_CAUSE_MAP_COUNT,	  /* value: a block's count, which its buffer cannot hold */
	HTMTAP_CAUSE_MAP_LOOP,	  /* value: a cursor that came back, or leads nowhere */
	HTMTAP_CAUSE_MAP_RANGE,	  /* value: the offset of a range that wraps around */
	HTMTAP_CAUSE_MAP_LIMIT,	  /* more than HTMTAP_MAX_RANGES */
};

struct htmtap_failure {
	__u32 cause;
	__u32 operation;
	struct htmtap_target target;
	__s64 value;
};

#define HTMTAP_FEATURE_PAGES (1U << 0)
#define HTMTAP_FEATURE_SLAB_NAMES (1U << 1)
#define HTMTAP_FEATURE_CONTEXT (1U << 3)
#define HTMTAP_FEATURE_TRIGGERS (1U << 5)

struct htmtap_info {
	__u32 abi_version;
	__u32 features;
	__u32 partition; /* the caller's, or HTMTAP_NO_LP */
	__u32 page_size;
	__u64 reserved[6];
};

#define HTMTAP_CLAIM_RAW (1U << 0)     /* RAW events in place of BATCH; needed for nest targets */
#define HTMTAP_CLAIM_PAGES (1U << 1)   /* PAGE events */
#define HTMTAP_CLAIM_CONTEXT (1U << 3) /* context marks, and their events */
#define HTMTAP_CLAIM_WRAP (1U << 4)    /* the buffers wrap; only for core targets */

struct htmtap_claim {
	__u32 abi_version;
	__u32 flags;
	__u32 lp; /* the partition that wins where ranges overlap, or HTMTAP_NO_LP */
	__u32 target_count;
	struct htmtap_target targets[HTMTAP_MAX_TARGETS];
	__u64 text_start; /* _stext and _etext, which a module cannot see; or 0 */
	__u64 text_end;
	__u32 capture; /* out */
	__u32 workers; /* at most so many threads dump, up to HTMTAP_MAX_WORKERS; 0 means 1 */
	__u32 reserved[6];
};

/* Of this descriptor */
struct htmtap_state {
	__u64 decoded;		       /* records, over all windows */
	__u64 abandoned;	       /* of those, not accepted because a DUMP ended early */
	struct htmtap_failure failure; /* why the last request failed */
	__u64 reserved[3];
};

/*
 * One reply of the hypervisor to CAPABILITIES, STATUS, DETAILS or PROCESSORS; or, for MAP, every
 * block of the map, one after another. If that does not fit, the request fails with ENOSPC.
 */
struct htmtap_query {
	__u32 operation;
	__u32 size; /* in: of the buffer; out: of the reply */
	struct htmtap_target target;
	__u64 cursor;
	__u64 buffer;
};

#define HTMTAP_DUMP_KEEP (1U << 0) /* the window stays stopped, to be dumped again */

struct htmtap_dump_end {
	__u64 bytes; /* at least so many of each trace's last; 0 for all */
	__u32 flags;
	__u32 reserved;
};

struct htmtap_setup {
	struct htmtap_target target;
	__u32 log2_size;
	__u32 reserved;
};

#define HTMTAP_WORKLOAD_CHILDREN (1U << 0) /* also the processes that it starts from now on */
/* It is not frozen at first, and the module notes each fault that goes to a signal handler. */
#define HTMTAP_WORKLOAD_FAULTS (1U << 1)

struct htmtap_workload {
	__s32 pid; /* in the caller's namespace */
	__u32 flags;
};

#define HTMTAP_MAX_LOADS 4096

/* The time counts from the next fault that goes to a handler. It needs HTMTAP_WORKLOAD_FAULTS. */
#define HTMTAP_THAW_FROM_FAULT (1U << 0)

struct htmtap_thaw {
	__u64 ns;
	/* If all threads must first wake up, `ns` counts from when one has, or from this time on.
	 */
	__u64 wake_ns;
	__s32 cpu; /* whose timer ends that time; or -1 for any */
	/* That CPU first times so many loads, which shows how fast it can fill a trace buffer. */
	__u32 loads;
	__u64 loads_ns; /* out */
	__u32 flags;
	__u32 reserved;
};

#define HTMTAP_MAX_GRACE_NS 1000000000

struct htmtap_freeze {
	__u64 grace_ns; /* how long after the freeze to wait for threads that run in the kernel */
	__u64 ran_ns;	/* out: from the thaw to the end of that wait */
	__u64 slices;	/* out: time slices that the threads had while they were thawed */
	__u64 by_cpu;	/* the address of cpu_count __u32, for the slices on each CPU that exists */
	__u64 faulted;	/* the address of tid_count __s32, for threads whose faults were noted */
	__u32 cpu_count;
	__u32 tid_count; /* out: how many were written; the others are left for the next request */
	__u32 running;	 /* out: how many of the threads were on a CPU when they were frozen */
	__u32 reserved;
};

#define HTMTAP_IOC_MAGIC 0xbf

#define HTMTAP_IOC_INFO _IOR(HTMTAP_IOC_MAGIC, 0, struct htmtap_info)
#define HTMTAP_IOC_STATE _IOR(HTMTAP_IOC_MAGIC, 1, struct htmtap_state)
/* Reserves the targets among this module's captures. Once for a descriptor. */
#define HTMTAP_IOC_CLAIM _IOWR(HTMTAP_IOC_MAGIC, 2, struct htmtap_claim)
/* Reads the map, configures all targets, and starts them. */
#define HTMTAP_IOC_START _IO(HTMTAP_IOC_MAGIC, 3)
/* Stops all targets, and reads the map again. */
#define HTMTAP_IOC_STOP _IO(HTMTAP_IOC_MAGIC, 4)
/* Offers the window's events and deconfigures. It waits for room, so drain in another thread. */
#define HTMTAP_IOC_DUMP _IO(HTMTAP_IOC_MAGIC, 5)
/* From any thread: the request under way, and every later wait, fails with ECANCELED. */
#define HTMTAP_IOC_CANCEL _IO(HTMTAP_IOC_MAGIC, 6)
#define HTMTAP_IOC_QUERY _IOWR(HTMTAP_IOC_MAGIC, 7, struct htmtap_query)
/* Sets the trace buffer's size, from the machine's next start on. */
#define HTMTAP_IOC_SETUP _IOW(HTMTAP_IOC_MAGIC, 8, struct htmtap_setup)
/* Stops and deconfigures a target that no capture has claimed. EALREADY if it was idle. */
#define HTMTAP_IOC_RESET _IOW(HTMTAP_IOC_MAGIC, 9, struct htmtap_target)
/* Who owns the page at `logical` now. From any thread. */
#define HTMTAP_IOC_PAGE _IOWR(HTMTAP_IOC_MAGIC, 10, struct htmtap_page)
/* DUMP, but of the window's end alone. It needs HTMTAP_CLAIM_WRAP. */
#define HTMTAP_IOC_DUMP_END _IOW(HTMTAP_IOC_MAGIC, 11, struct htmtap_dump_end)
/* Gives up the window, if there is one, and deconfigures. */
#define HTMTAP_IOC_DISCARD _IO(HTMTAP_IOC_MAGIC, 12)
/* From any thread: the ring has more room, so a DUMP that waits after HTMTAP_AGAIN goes on. */
#define HTMTAP_IOC_ROOM _IO(HTMTAP_IOC_MAGIC, 13)

/* See trigger.h. AIM needs context marks, and fails with ENXIO if no target is one of our CPUs. */
#define HTMTAP_IOC_AIM _IOW(HTMTAP_IOC_MAGIC, 16, struct htmtap_aim)
#define HTMTAP_IOC_PROBE _IOW(HTMTAP_IOC_MAGIC, 17, struct htmtap_probe)
#define HTMTAP_IOC_ARM _IO(HTMTAP_IOC_MAGIC, 18)
#define HTMTAP_IOC_DISARM _IO(HTMTAP_IOC_MAGIC, 19)
#define HTMTAP_IOC_TRIGGERS _IOR(HTMTAP_IOC_MAGIC, 20, struct htmtap_triggers)

/*
 * The freezer. ATTACH, between CLAIM and the first window, freezes a process: its threads run no
 * instruction in user mode, and nothing wakes those that sleep. Each window is then
 *
 *	START, THAW, FREEZE, STOP, DUMP
 *
 * THAW returns at once, and the module freezes the threads again when the time is up. FREEZE does
 * that now if it is not. The descriptor is readable while they are frozen. DETACH, or closing the
 * descriptor, lets them go for good.
 */
#define HTMTAP_IOC_ATTACH _IOW(HTMTAP_IOC_MAGIC, 24, struct htmtap_workload)
#define HTMTAP_IOC_THAW _IOWR(HTMTAP_IOC_MAGIC, 25, struct htmtap_thaw)
#define HTMTAP_IOC_FREEZE _IOWR(HTMTAP_IOC_MAGIC, 26, struct htmtap_freeze)
#define HTMTAP_IOC_DETACH _IO(HTMTAP_IOC_MAGIC, 27)

/*
 * Returns a new descriptor for the process with this pid. When the process exits or is killed, it
 * waits with its memory intact until that descriptor is closed, which is readable meanwhile.
 */
#define HTMTAP_IOC_HOLD_EXIT _IOW(HTMTAP_IOC_MAGIC, 28, __s32)

#endif
