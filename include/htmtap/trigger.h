/* SPDX-License-Identifier: MIT */
/*
 * Triggers: probes on functions, which tell a capture when to start and to stop.
 *
 *	CLAIM, AIM, PROBE..., then for each window:
 *
 *	ARM, poll, START, poll, STOP, DUMP	a user function starts the window
 *	START, ARM, poll, STOP, DUMP		the window runs already, as one that wraps must
 *
 * The descriptor is readable from a change of phase to the next TRIGGERS request. A probe never
 * calls the hypervisor: a thread that hits a user probe waits there until START or STOP has done
 * so. DISARM, and closing the descriptor, let such threads go and remove all probes.
 */
#ifndef HTMTAP_TRIGGER_H
#define HTMTAP_TRIGGER_H

#include "types.h"

#define HTMTAP_MAX_PROBES 4096

#define HTMTAP_AIM_CHILDREN (1U << 0) /* the workload includes the descendants of `pid` */

struct htmtap_aim {
	__u32 flags;
	__u32 pid;	      /* the workload; or 0 for every task but the caller's own threads */
	__u64 slower_than_ns; /* in a window that wraps, faster calls do not stop it */
	__u64 windows;	      /* if not 0, the counts end when so many windows have stopped */
	__u64 reserved[3];
};

/* What a probe does when its function is entered */
#define HTMTAP_PROBE_CALL (1U << 0)  /* a window holds the call, up to its return */
#define HTMTAP_PROBE_FROM (1U << 1)  /* the first time, it starts the window */
#define HTMTAP_PROBE_UNTIL (1U << 2) /* behind FROM, it stops the window */
#define HTMTAP_PROBE_ROLES (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM | HTMTAP_PROBE_UNTIL)
/* `local_entry` is a return instruction. With a role, it is an entry too whenever it returns. */
#define HTMTAP_PROBE_RETURN (1U << 4)
/* RETURN probes see every return. Without this, a probe goes after each call instruction. */
#define HTMTAP_PROBE_OWN_RETURNS (1U << 5)
/* The function runs on a goroutine's stack, which may move. */
#define HTMTAP_PROBE_GO (1U << 6)

#define HTMTAP_PROBE_NAME 256

/*
 * PROBE fails with EILSEQ for an instruction that the kernel is not known to emulate correctly. An
 * entry may be a later instruction, if that runs once in a call and r1 and lr are unchanged there.
 */
struct htmtap_probe {
	__u32 flags;
	__s32 fd; /* of the ELF file; or -1 for the kernel's function `name` */
	/* In the file. Callers that share the function's TOC go straight to the local entry. */
	__u64 global_entry;
	__u64 local_entry;
	__u64 reserved[2];
	char name[HTMTAP_PROBE_NAME];
};

enum htmtap_trigger_phase {
	HTMTAP_TRIGGER_IDLE,	 /* not armed */
	HTMTAP_TRIGGER_WAITING,	 /* for a trigger that starts the window */
	HTMTAP_TRIGGER_STARTING, /* call START */
	HTMTAP_TRIGGER_OPEN,
	/* The window has what it was for. Stop it when other calls have had time to end. */
	HTMTAP_TRIGGER_CLOSING,
	HTMTAP_TRIGGER_STOPPING, /* call STOP */
};

/* Counts are from the first ARM up to DISARM, and leave out recursive calls. */
struct htmtap_triggers {
	__u64 calls;	  /* that began on a traced CPU */
	__u64 fired;	  /* calls that were slow enough, and FROM and UNTIL */
	__u64 missed;	  /* of those, in no window */
	__u64 elsewhere;  /* probes that the workload hit on other CPUs */
	__u64 slowest_ns; /* of the calls that returned */
	__u32 phase;
	__u32 reached; /* the roles that have fired */
	__u32 wanted;  /* 1 if the last window has a trigger's records, and so is worth a dump */
	__u32 running; /* calls that have not been seen to end */
	__u64 untimed; /* with slower_than_ns: calls whose return no probe saw */
	__u32 reserved[2];
};

#endif
