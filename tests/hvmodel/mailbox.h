/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the model's module calls the QEMU plugin. A plugin sees no registers, but it does see where
 * a store goes: the module fills a mailbox and stores to it with one particular instruction, and
 * the plugin has answered by the next one. Both sides are little-endian.
 */
#ifndef HVMODEL_MAILBOX_H
#define HVMODEL_MAILBOX_H

#include <linux/types.h>

#define DOORBELL_OFFSET 0x7a5d
#define DOORBELL_WORD (0x996b0000 | DOORBELL_OFFSET) /* stb r11,DOORBELL_OFFSET(r11) */
#define MAILBOX_MAGIC 0x6c65646f6d7668
#define MAILBOX_CPUS 8

/* What real firmware or hardware may do, unlike the plain model. All but the last shape traces. */
enum hvmodel_habit {
	HABIT_STALLS,
	HABIT_MIXED_STAMPS,
	HABIT_WALK_HEADS,
	HABIT_STRAY_WORD,
	HABIT_LATE_START,
	HABIT_NO_STAMPS,
	HABIT_OLD_TRACE,
	HABIT_SILENT,
	HABIT_BUSY_HYPERVISOR,
	HABIT_HIDDEN_HYPERVISOR,
	HABIT_BUSY_NEIGHBOUR,
	HABIT_OWN_CORE,
	HABIT_STATUS_FOR_ALL,
};

/* Who has a range of memory */
enum mailbox_owner {
	OWNER_GUEST,
	OWNER_OTHER_PARTITION,
	OWNER_NONE,
};

enum mailbox_request {
	MAIL_START,	 /* CPU, buffer size, a bit for each habit, whether it wraps */
	MAIL_STOP,	 /* CPU */
	MAIL_DUMP,	 /* CPU, real address, size, offset */
	MAIL_DISCARD,	 /* CPU */
	MAIL_MAP_RANGE,	 /* logical, physical, size, owner; for the next map */
	MAIL_MAP_COMMIT, /* the ranges since the last commit are now the map */
};

enum mailbox_answer {
	MAIL_UNHEARD,
	MAIL_DONE,
	MAIL_AGAIN
};

/* Aligned so that it lies in one page */
struct mailbox {
	__u64 doorbell, magic, request, argument[4], answer;
} __attribute__((aligned(64)));

#endif
