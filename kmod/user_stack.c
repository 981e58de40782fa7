// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No probe sees a longjmp(), an exception or a change of stacks, so a stack pointer alone does not
 * tell recursion from a new call. The ABI's back chain and saved return addresses do.
 */
#include <linux/uaccess.h>

#include "user_stack.h"

#define LR_SAVE_OFFSET 16 /* in the caller's frame */
#define MAX_FRAMES 256

/* Go keeps the running goroutine in r30. Its structure begins with the bounds of its stack. */
#define GO_G_REGISTER 30
#define GO_STACK_TOP_OFFSET 8
#define GO_MAX_FRAME 4096

enum chain {
	CHAIN_MEETS,
	CHAIN_PASSES,
	CHAIN_ENDS, /* the two addresses are on different stacks */
	CHAIN_TOO_LONG,
};

enum relation {
	CALL_ENCLOSES,
	CALL_LEFT,
	CALL_ELSEWHERE,
};

/* 0 if it cannot be read */
static unsigned long user_word(unsigned long address)
{
	unsigned long word;

	return get_user(word, (unsigned long __user *)address) ? 0 : word;
}

struct htmtap_frame htmtap_user_frame(const struct pt_regs *regs, bool is_go)
{
	struct htmtap_frame frame = { current->tgid, 0, regs->gpr[1], regs->link };

	if (is_go) {
		frame.stack = regs->gpr[GO_G_REGISTER];
		frame.sp -= user_word(frame.stack + GO_STACK_TOP_OFFSET);
	}
	return frame;
}

static enum chain chain_follow(unsigned long sp, unsigned long goal)
{
	for (unsigned int i = 0; i < MAX_FRAMES; i++) {
		unsigned long next;

		if (sp >= goal)
			return sp == goal ? CHAIN_MEETS : CHAIN_PASSES;
		next = user_word(sp);
		if (next <= sp)
			return CHAIN_ENDS;
		sp = next;
	}
	return CHAIN_TOO_LONG;
}

/* Go has no back chain, and saves the return address at the bottom of the callee's own frame. */
static enum relation goroutine_relation(const struct htmtap_frame *call,
					const struct htmtap_frame *here)
{
	unsigned long top = user_word(here->stack + GO_STACK_TOP_OFFSET);

	for (unsigned long size = 8; here->sp <= call->sp - size; size += 8)
		if (size > GO_MAX_FRAME || user_word(top + call->sp - size) == call->link)
			return CALL_ENCLOSES;
	return CALL_LEFT;
}

static enum relation call_relation(const struct htmtap_call *call, const struct htmtap_frame *here,
				   const void *probe)
{
	const struct htmtap_frame *frame = &call->frame;
	bool above = frame->sp > here->sp;
	enum chain chain;

	/* A tail call comes to another entry with the same stack pointer and return address. */
	if (frame->sp == here->sp)
		return probe && probe != call->probe && frame->link == here->link ? CALL_ENCLOSES
										  : CALL_LEFT;
	if (frame->stack)
		return goroutine_relation(frame, here);
	chain = chain_follow(min(frame->sp, here->sp), max(frame->sp, here->sp));
	if (chain == CHAIN_PASSES || (chain == CHAIN_MEETS && !above) ||
	    user_word(frame->sp + LR_SAVE_OFFSET) != frame->link)
		return CALL_LEFT;
	return above && chain != CHAIN_ENDS ? CALL_ENCLOSES : CALL_ELSEWHERE;
}

static bool stack_search(struct htmtap_trigger *trigger, const struct htmtap_frame *frame,
			 const void *probe, enum htmtap_direction direction)
{
	struct htmtap_call call;

	while (htmtap_trigger_nearest(trigger, frame, direction, &call)) {
		enum relation relation = call_relation(&call, frame, probe);

		if (relation != CALL_LEFT)
			return relation == CALL_ENCLOSES;
		htmtap_trigger_abandon(trigger, &call.frame);
	}
	return false;
}

bool htmtap_user_stack_is_nested(struct htmtap_trigger *trigger, const struct htmtap_frame *frame,
				 const void *probe)
{
	stack_search(trigger, frame, probe, HTMTAP_INWARDS);
	return stack_search(trigger, frame, probe, HTMTAP_OUTWARDS);
}
