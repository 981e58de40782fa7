/* SPDX-License-Identifier: MIT */
/*
 * The record that flows from the decoder through BPF to the reader.
 *
 * Unknown is absent, never 0: a member means something only while the flag that vouches for it
 * is set. Otherwise it may hold what an earlier record left there.
 */
#ifndef HTMTAP_RECORD_H
#define HTMTAP_RECORD_H

#include "types.h"

/* The most records in one batch. A batch must fit a per-CPU BPF value, which is 32 KiB. */
#define HTMTAP_BATCH 192

enum htmtap_type {
	HTMTAP_INSN,
	HTMTAP_MARK,
	HTMTAP_BUS,
	HTMTAP_SAMPLE,
};

enum htmtap_mode {
	HTMTAP_MODE_UNKNOWN,
	HTMTAP_MODE_USER,
	HTMTAP_MODE_KERNEL,
	HTMTAP_MODE_HYPERVISOR,
	HTMTAP_MODES,
};

enum htmtap_op {
	HTMTAP_OP_UNKNOWN,
	HTMTAP_OP_OTHER,
	HTMTAP_OP_LOAD,
	HTMTAP_OP_STORE,
	HTMTAP_OP_BRANCH,
	HTMTAP_OP_CACHE,
	HTMTAP_OPS,
};

enum htmtap_branch {
	HTMTAP_BRANCH_NONE,
	HTMTAP_BRANCH_JUMP,
	HTMTAP_BRANCH_CALL,
	HTMTAP_BRANCH_RETURN,
	HTMTAP_BRANCH_SYSCALL,
	HTMTAP_BRANCH_SYSRET,
	HTMTAP_BRANCHES,
};

/* htmtap_address.known */
#define HTMTAP_HAS_EA (1U << 0)
#define HTMTAP_HAS_PHYS (1U << 1)
#define HTMTAP_HAS_LOGICAL (1U << 2) /* and lp */
#define HTMTAP_UNSTABLE (1U << 3)    /* the map changed under phys during the window */

struct htmtap_address {
	__u64 ea;
	__u64 phys;
	__u64 logical;
	__u32 lp;
	__u32 known;
};

/* htmtap_facts.flags */
#define HTMTAP_HAS_REG (1U << 0)
#define HTMTAP_HAS_BASE (1U << 1)
#define HTMTAP_HAS_INDEX (1U << 2)
#define HTMTAP_HAS_OFFSET (1U << 3)
#define HTMTAP_UPDATE (1U << 4)
#define HTMTAP_ATOMIC (1U << 5)
#define HTMTAP_WRITES (1U << 6) /* changes memory: stores, dcbz, atomic memory operations */
#define HTMTAP_ALIGNS (1U << 7) /* rounds its address down to a multiple of its size */

/* What the instruction word alone says. */
struct htmtap_facts {
	__s64 offset;
	__u16 size; /* bytes; 0 where the word does not say */
	__u8 op;
	__u8 branch;
	__u8 reg;
	__u8 base;
	__u8 index;
	__u8 flags;
};

/* htmtap_record.flags */
#define HTMTAP_HAS_INSN (1U << 0)
#define HTMTAP_HAS_CYCLES (1U << 1)
#define HTMTAP_HAS_TARGET (1U << 2)
#define HTMTAP_HAS_TAKEN (1U << 3)
#define HTMTAP_TAKEN (1U << 4)
#define HTMTAP_DIVERTED (1U << 5)     /* the instruction before did not lead here: an interrupt */
#define HTMTAP_UNTRANSLATED (1U << 6) /* some physical address has no logical one */
/* The hardware walked the page tables for this address. */
#define HTMTAP_WALK_IP (1U << 7)
#define HTMTAP_WALK_ADDR (1U << 8)
#define HTMTAP_WALK_ADDR2 (1U << 9)
#define HTMTAP_WALKED (HTMTAP_WALK_IP | HTMTAP_WALK_ADDR | HTMTAP_WALK_ADDR2)
/* An enum htmtap_walk_page: the page that was found, of the data if there are several */
#define HTMTAP_WALK_PAGE_SHIFT 10
#define HTMTAP_WALK_PAGE (7U << HTMTAP_WALK_PAGE_SHIFT)
#define HTMTAP_WALK_FLAGS (HTMTAP_WALKED | HTMTAP_WALK_PAGE)

enum htmtap_walk_page {
	HTMTAP_PAGE_UNKNOWN,
	HTMTAP_PAGE_4K,
	HTMTAP_PAGE_64K,
	HTMTAP_PAGE_2M,
	HTMTAP_PAGE_1G,
};

/* 0 if the size is unknown */
HTMTAP_INLINE unsigned int htmtap_page_shift(unsigned int page)
{
	static const __u8 shifts[] = { 0, 12, 16, 21, 30 };

	return page <= HTMTAP_PAGE_1G ? shifts[page] : 0;
}

struct htmtap_record {
	__u8 type;
	__u8 mode;
	__u16 flags;
	__u32 walk_reads; /* entries of page tables that its walks read */
	__u64 seq;
	__u64 cycles;
	union {
		/*
		 * The prefix is in the high half. Without HTMTAP_HAS_INSN this is 0, or a
		 * relative branch at an unknown address, whose displacement is unknown.
		 */
		__u64 insn;
		__u64 payload; /* of a mark */
	};
	__u64 target;
	struct htmtap_facts facts;
	struct htmtap_address ip;
	struct htmtap_address addr;
	struct htmtap_address addr2;
};

/* What interrupts the run of records. */
enum htmtap_notice_kind {
	HTMTAP_GAP_DROPPED = 1, /* the hardware dropped at least `count` records */
	HTMTAP_GAP_FULL,	/* the hardware's buffer filled up */
	HTMTAP_GAP_PAUSED,
	HTMTAP_GAP_SEAM,      /* what follows was not written next: a wrapped or reused buffer */
	HTMTAP_DAMAGE_WORDS,  /* `count` bytes are no records */
	HTMTAP_DAMAGE_CUT,    /* a record breaks off, and another begins */
	HTMTAP_DAMAGE_POWER8, /* the stream is in POWER8's format; decoding ends */
	HTMTAP_DAMAGE_STALE,  /* a context mark shows an earlier window's data; decoding ends */
};

#define HTMTAP_NOTICE_ZEROS (1U << 0) /* a SEAM that is a long run of zeros */

struct htmtap_notice {
	__u32 kind;
	__u32 flags;
	__u64 offset; /* in the dump, in bytes */
	__u64 count;
	__u64 seq; /* of the next instruction */
};

#endif
