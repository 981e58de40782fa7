/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HVMODEL_MODEL_H
#define HVMODEL_MODEL_H

#include <linux/list.h>
#include <linux/seq_file.h>
#include <linux/spinlock.h>
#include <asm/hvcall.h>

#include "control.h"
#include "mailbox.h"

#define MODEL_NODES 2
#define MODEL_CHIPS 4
#define MODEL_CORES 16
#define MODEL_TARGETS (2 * MODEL_NODES * MODEL_CHIPS * MODEL_CORES)
#define MODEL_HISTORY 256

enum target_state {
	TARGET_IDLE,
	TARGET_CONFIGURED,
	TARGET_RUNNING,
	TARGET_STOPPED
};

struct target {
	enum target_state state;
	bool wraps; /* as it was last configured */
	u16 type, node, chip, core;
};

struct blob {
	struct list_head link;
	size_t size;
	u8 data[] __aligned(8);
};

/* A failure or a change of map that waits for its call */
struct event {
	u32 op;
	u64 first, times; /* first is in terms of model.calls[op] */
	long code;
	struct blob *map;
};

struct call {
	u64 flags, where, operation, p[3];
	u16 op;
	struct target *target;
	void *buffer;
};

struct past_call {
	u16 op;
	const struct target *target;
	long code;
};

struct model {
	raw_spinlock_t lock; /* over all of this; calls arrive with interrupts off */
	struct blob *trace, *map;
	bool live, scrambled, partial;
	unsigned int buffer_log2, setup_log2;
	unsigned long lies, habits;
	u64 short_dump;					       /* 0 if replies are whole */
	long smt_codes[MODEL_NODES][MODEL_CHIPS][MODEL_CORES]; /* 0 where SMT is off */
	u64 end_cursor;
	struct target targets[MODEL_TARGETS];
	struct event events[32];
	unsigned int event_count;
	u64 calls[HTM_OPS], total_calls, nanoseconds;
	struct past_call history[MODEL_HISTORY];
};

extern struct model model;

static inline bool model_lies(enum hvmodel_lie lie)
{
	return test_bit(lie, &model.lies);
}

/* All but the control_ functions are called with the lock held. */
long hcall_answer(struct call *call);
unsigned int hcall_buffer_log2(void);

long map_answer(const struct call *call);
void map_install(struct blob *map);

bool live_has_target(const struct target *target);
bool live_traces(const struct target *target);
void live_follow(const struct target *target);
void live_dump(const struct call *call);
void live_map_add(u64 logical, u64 physical, u64 size, enum mailbox_owner owner);
bool live_map_commit(void);

void status_print(struct seq_file *out);

int control_init(void);
void control_exit(void);

#endif
