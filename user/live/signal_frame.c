// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/signal_frame.h"

#include <signal.h>
#include <sys/uio.h>

#include "base/proc.h"

#define MAX_FRAMES 4096
/* A frozen thread that is runnable needs a CPU to reach the gate, and no event tells when it has.
 */
#define REST_TRIES 1000
#define REST_US 1000

/* PF_EXITING and PF_SIGNALED, in the ninth field of /proc/PID/stat */
#define ENDING_FLAGS 0x404
#define FLAGS_AFTER_NAME 7

/* Linux on 64-bit POWER puts a ucontext_t 128 bytes above a signal's frame. It has, from there: */
#define CONTEXT_OFFSET (128 + 200)
struct signal_context {
	int32_t signal;
	int32_t pad;
	uint64_t handler;
	uint64_t old_mask;
	uint64_t regs; /* the address of the next member */
	uint64_t gprs[32];
	uint64_t nip;
};

static bool thread_read(pid_t tid, uint64_t address, void *data, size_t size)
{
	struct iovec ours = { data, size }, theirs = { (void *)(uintptr_t)address, size };

	return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool signal_is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGTRAP || number == SIGSYS || number == SIGABRT;
}

/* The back chain of a signal's frame leads to the stack pointer that its context has saved. */
static bool frame_read_signal(pid_t tid, uint64_t frame, uint64_t back_chain,
			      struct signal_context *context)
{
	uint64_t at = frame + CONTEXT_OFFSET;

	return thread_read(tid, at, context, sizeof(*context)) &&
	       context->regs == at + offsetof(struct signal_context, gprs) &&
	       context->gprs[1] == back_chain;
}

/* A call through a null pointer faults at 0, which comes out as 1. */
static uint64_t stack_first_fault(pid_t tid, uint64_t frame)
{
	struct signal_context context;
	uint64_t next, ip = 0;

	for (int i = 0; i < MAX_FRAMES && thread_read(tid, frame, &next, sizeof(next)); i++) {
		if (frame_read_signal(tid, frame, next, &context) &&
		    signal_is_fault(context.signal))
			ip = context.nip ?: 1;
		frame = next;
	}
	return ip;
}

static bool thread_has_ended(pid_t tid)
{
	g_autofree char *text = proc_file(tid, "stat");
	const char *rest = text ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(rest ?: "", " ", FLAGS_AFTER_NAME + 2);

	return g_strv_length(fields) <= FLAGS_AFTER_NAME ||
	       g_ascii_strtoull(fields[FLAGS_AFTER_NAME], NULL, 10) & ENDING_FLAGS;
}

/* /proc/PID/syscall ends with the stack pointer and the PC, or says "running". */
static bool thread_read_stack(pid_t tid, struct thread_state *state)
{
	g_autofree char *text = proc_file(tid, "syscall");
	g_auto(GStrv) words = g_strsplit(text ?: "", " ", 0);
	unsigned int count = g_strv_length(words);
	uint64_t sp = count > 2 ? g_ascii_strtoull(words[count - 2], NULL, 16) : 0, back_chain;

	if (!thread_read(tid, sp, &back_chain, sizeof(back_chain)))
		return false;
	state->ip = g_ascii_strtoull(words[count - 1], NULL, 16) ?: 1;
	state->fault_ip = stack_first_fault(tid, sp);
	return true;
}

struct thread_state thread_inspect(pid_t tid)
{
	struct thread_state state = {};

	for (int try = 0; try < REST_TRIES; try++) {
		bool known = thread_read_stack(tid, &state);

		state.ended = thread_has_ended(tid);
		if (known || state.ended)
			break;
		g_usleep(REST_US);
	}
	return state;
}
