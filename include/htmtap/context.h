/* SPDX-License-Identifier: MIT */
/*
 * Context marks: what the module writes into a core trace while a window is open.
 *
 * As in mark.h, the offsets of loads within one page spell the value, here the words below.
 * Each has 32 bits, and takes three loads: bits 0-11, 12-23 and 24-31. One
 * other instruction stands between two loads. Raw recordings hold these marks, so this is ABI.
 */
#ifndef HTMTAP_CONTEXT_H
#define HTMTAP_CONTEXT_H

#include "types.h"

#define HTMTAP_CONTEXT_FIRST_LOAD 0x898ba000U /* lbz r12,-24576(r11) */
#define HTMTAP_CONTEXT_NEXT_LOAD 0x880ba000U  /* lbz r0,-24576(r11) */
#define HTMTAP_CONTEXT_WORDS 12
#define HTMTAP_COMM_SIZE 16

enum htmtap_context_cause {
	HTMTAP_CONTEXT_SCHEDULE, /* the task is the next one */
	HTMTAP_CONTEXT_START,	 /* of the window, on every CPU */
	HTMTAP_CONTEXT_EXEC,
	HTMTAP_CONTEXT_RENAME,
	HTMTAP_CONTEXT_STOP,
	HTMTAP_CONTEXT_TICK,	  /* the task stays, as at a timer interrupt */
	HTMTAP_CONTEXT_CALL,	  /* a trigger: the task enters a probed function */
	HTMTAP_CONTEXT_RETURN,	  /* a trigger: that call has returned, and is wanted */
	HTMTAP_CONTEXT_DISPLACED, /* no task's mark: it spells a struct htmtap_displaced */
	HTMTAP_CONTEXT_WAKE,	  /* the task stays; it wakes another, or an interrupt in it does */
	HTMTAP_CONTEXT_CAUSES,
};

/*
 * The task is frozen, and has run between two windows since its last mark. It ran only in the
 * kernel, and has not returned to user mode.
 */
#define HTMTAP_CONTEXT_RESUMES (1U << 0)

/* What tells a window's marks from all others. All zeros if it has none. */
struct htmtap_nonce {
	__u32 module;	/* random, and the same until the module is unloaded; never 0 */
	__u32 window;	/* random */
	__u64 since_ns; /* this module's marks from before then are left over in the buffer */
};

/* The words of a mark */
enum htmtap_context_word {
	HTMTAP_CONTEXT_MODULE,
	HTMTAP_CONTEXT_WINDOW,
	HTMTAP_CONTEXT_TIME_LOW,
	HTMTAP_CONTEXT_TIME_HIGH,
	HTMTAP_CONTEXT_CPU, /* in 20 bits; above it 4 bits of flags, and the cause in the top byte
			     */
	HTMTAP_CONTEXT_PID,
	HTMTAP_CONTEXT_TID,
	HTMTAP_CONTEXT_SWITCHES,
	HTMTAP_CONTEXT_COMM, /* four words, each with its first byte lowest */
};

/*
 * An id has at most 22 bits, and a name ends with a NUL. A mark with the cause WAKE has the woken
 * thread's id in the bits that this leaves: its lowest ten above the pid, the next ten above the
 * tid, and the rest in the name's last byte.
 */
#define HTMTAP_CONTEXT_ID_BITS 22
#define HTMTAP_CONTEXT_SPARE_BITS (32 - HTMTAP_CONTEXT_ID_BITS)
#define HTMTAP_CONTEXT_COMM_LAST (HTMTAP_CONTEXT_WORDS - 1)

/* What a mark with the cause DISPLACED has in those words */
enum htmtap_displaced_word {
	HTMTAP_DISPLACED_DATA = HTMTAP_CONTEXT_PID,
	HTMTAP_DISPLACED_NEXT_IP = HTMTAP_CONTEXT_SWITCHES,
	HTMTAP_DISPLACED_IP_LOW = HTMTAP_CONTEXT_COMM,
	HTMTAP_DISPLACED_IP_HIGH,
	HTMTAP_DISPLACED_INSN,
	HTMTAP_DISPLACED_PREFIX,
};

/* An instruction under a uprobe's breakpoint, which the kernel is about to emulate */
struct htmtap_displaced {
	__u64 ip;
	__u64 insn;    /* the prefix is in the high half */
	__u32 next_ip; /* the low halves of where it leads, and of what it accesses or else 0 */
	__u32 data;
	__u32 tid;
	__u32 reserved;
};

/* A mark as it is read back */
struct htmtap_context {
	__u64 seq;     /* of the next instruction */
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u32 cause;
	__u32 cpu;
	__u32 pid; /* in the first pid namespace */
	__u32 tid;
	char comm[HTMTAP_COMM_SIZE]; /* ends with a NUL */
	/*
	 * How often the task has left a CPU. All marks of one time slice have the same number, and
	 * those of its next slice, on whichever CPU, have one more. A frozen task's slices count
	 * only inside windows.
	 */
	__u32 switches;
	__u32 flags;
	__u32 woken_tid; /* with the cause WAKE */
	__u32 reserved;
};

#endif
