// SPDX-License-Identifier: GPL-2.0-or-later
/* Live targets: which CPU each is, and the calls to the plugin that traces them. */
#include <linux/cpumask.h>
#include <linux/kernel.h>

#include "model.h"

/* Scrambled, there are two chips of four cores. A core with no CPU on it executes nothing. */
#define SCRAMBLED_CORES 4
static const u8 scrambled_cpus[MAILBOX_CPUS] = { 2, 7, 4, 1, 6, 3, 0, 5 };

static struct mailbox mailbox;

static bool mail(enum mailbox_request request, u64 a, u64 b, u64 c, u64 d)
{
	mailbox = (struct mailbox){ 0, MAILBOX_MAGIC, request, { a, b, c, d } };
	do {
		mailbox.answer = MAIL_UNHEARD;
		asm volatile("addi 11,%0,-%1; .long %2"
			     :
			     : "b"(&mailbox.doorbell), "i"(DOORBELL_OFFSET), "i"(DOORBELL_WORD)
			     : "r11", "memory");
	} while (mailbox.answer == MAIL_AGAIN);
	return mailbox.answer == MAIL_DONE;
}

bool live_has_target(const struct target *target)
{
	if (model.scrambled)
		return !target->node && target->chip < MAILBOX_CPUS / SCRAMBLED_CORES &&
		       target->core < SCRAMBLED_CORES;
	return !target->node && !target->chip && target->core < num_present_cpus();
}

bool live_traces(const struct target *target)
{
	return model.live && target->type == HTM_CORE && live_has_target(target);
}

static unsigned int live_cpu(const struct target *target)
{
	if (model.scrambled)
		return scrambled_cpus[target->chip * SCRAMBLED_CORES + target->core];
	return target->core;
}

/* Brings the plugin in line with the target's state. */
void live_follow(const struct target *target)
{
	if (!live_traces(target))
		return;
	if (target->state == TARGET_RUNNING)
		mail(MAIL_START, live_cpu(target), BIT_ULL(hcall_buffer_log2()), model.habits,
		     target->wraps);
	else
		mail(target->state == TARGET_STOPPED ? MAIL_STOP : MAIL_DISCARD, live_cpu(target),
		     0, 0, 0);
}

void live_dump(const struct call *call)
{
	mail(MAIL_DUMP, live_cpu(call->target), call->p[0], call->p[1], call->p[2]);
}

void live_map_add(u64 logical, u64 physical, u64 size, enum mailbox_owner owner)
{
	mail(MAIL_MAP_RANGE, logical, physical, size, owner);
}

/* Returns whether a plugin is there to hear it. */
bool live_map_commit(void)
{
	return mail(MAIL_MAP_COMMIT, 0, 0, 0, 0);
}
