// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A child of fork() returns through its parent's frames. The trace does not say whose child a task
 * is, but both come back from the system call at the same address.
 */
#include <string.h>

#include "pipeline/stack.h"

/* By that address */
struct fork {
	uint64_t waiting;     /* children that have not run yet */
	struct frame *caller; /* of the system call; NULL if those children's differ */
	uint64_t pid;
};

#define FORK_WORDS (sizeof(struct fork) / sizeof(uint64_t))

void forks_init(struct counts *forks)
{
	counts_init(forks, 1, FORK_WORDS);
}

void forks_clear(struct counts *forks)
{
	for (size_t i = 0; i < forks->count; i++)
		frame_unref(((struct fork *)counts_values(forks, i))->caller);
	counts_clear(forks);
}

static struct fork *fork_at(struct stack *stack, uint64_t ip)
{
	return (struct fork *)counts_at(&stack->context->forks, &ip, 1);
}

static bool frames_have_one_stack(const struct frame *one, const struct frame *other)
{
	while (one != other && one && other && one->function == other->function) {
		one = one->caller;
		other = other->caller;
	}
	return one == other;
}

void stack_note_fork(struct stack *stack, struct frame *syscall)
{
	struct fork *fork = fork_at(stack, syscall->from.next);

	if (!fork->waiting++) {
		fork->caller = frame_ref(syscall->caller);
		fork->pid = stack->task ? stack->task->pid : 0;
	} else if (fork->caller && !frames_have_one_stack(fork->caller, syscall->caller)) {
		g_clear_pointer(&fork->caller, frame_unref);
	}
}

static void stack_copy(struct stack *stack, struct frame *top, uint64_t seq)
{
	g_autofree struct frame **frames = g_new(struct frame *, top->depth + 1);

	for (struct frame *frame = top; frame; frame = frame->caller)
		frames[frame->depth] = frame;
	stack_cut(stack);
	for (uint32_t i = 0; i <= top->depth; i++) {
		struct frame *copy =
			stack_push(stack, frames[i]->function, frames[i]->kind, NULL, seq);

		copy->from = frames[i]->from;
		copy->sp = frames[i]->sp;
	}
}

bool stack_inherit(struct stack *stack, const struct stretch *stretch)
{
	struct fork *fork = fork_at(stack, stretch->ip);
	/* A new thread has a stack of its own. Without tasks, its function's name must tell. */
	bool is_thread = stack->task
				 ? fork->pid == stack->task->pid
				 : !stretch->region->sym || strstr(stretch->region->sym, "clone");
	bool inherits =
		fork->caller && !is_thread && fork->caller->function->region == stretch->region;

	if (inherits)
		stack_copy(stack, fork->caller, stretch->seq);
	if (fork->waiting && !--fork->waiting)
		g_clear_pointer(&fork->caller, frame_unref);
	return inherits;
}
