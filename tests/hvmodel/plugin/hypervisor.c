// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What else runs on a partition's core. QEMU has no hypervisor code and no other partition, so
 * their instructions are made up. Only their vectors and modes follow the Power ISA.
 */
#include "plugin.h"

/* In the guest's instructions. They are prime, so that interrupts come at every place of a loop. */
#define INTERRUPT_PERIOD 4999
#define BUSY_INTERRUPT_PERIOD 11
/* One of so many interrupts ends the guest's time on the core. */
#define DISPATCH_PERIOD 7

#define SYSTEM_CALL 0xc00
#define DECREMENTER 0x900
#define HYPERVISOR_DECREMENTER 0x980
#define KERNEL_BASE 0xc000000000000000
#define USER_BASE 0x10000000
/* These are offsets in the owner's memory. */
#define HANDLER 0x10000
#define IDLE_LOOP 0x11000
#define DATA 0x20000
#define USER_CODE 0x30000
/* What visitor_work() takes at its start */
#define WORK_BYTES 8

#define LD 0xe92a0000  /* ld r9,0(r10) */
#define STD 0xf92a0000 /* std r9,0(r10) */
#define B 0x48000000
#define LINK 1
#define BLR 0x4e800020
#define SC 0x44000002
#define HCALL 0x44000022 /* sc 1 */
#define RFID 0x4c000024
#define HRFID 0x4c000224

/* Made-up code in one mode, as it runs */
struct visitor {
	struct visit *visit;
	uint64_t state;
	uint64_t base, physical; /* the two addresses of its memory's first byte */
	uint64_t offset;	 /* of the next instruction */
};

static void visitor_run(struct visitor *visitor, uint32_t word)
{
	visitor->visit->insns[visitor->visit->count++] = (struct encode_insn){
		.ip = visitor->base + visitor->offset,
		.ip_phys = visitor->physical + visitor->offset,
		.state = visitor->state,
		.word = word,
		.accesses = word == LD || word == STD,
		.access = { { visitor->base + DATA, visitor->physical + DATA } },
	};
	visitor->offset += 4;
}

static uint32_t encode_jump(int64_t displacement)
{
	return B | (displacement & 0x3fffffc);
}

/* From @start on, calls a function that changes a word, and ends with the instruction @last. */
static void visitor_work(struct visitor *visitor, uint64_t start, uint32_t last)
{
	visitor->offset = start;
	visitor_run(visitor, encode_jump(HANDLER - start) | LINK);
	visitor->offset = HANDLER;
	visitor_run(visitor, LD);
	visitor_run(visitor, STD);
	visitor_run(visitor, BLR);
	visitor->offset = start + 4;
	visitor_run(visitor, last);
}

/* It runs big-endian, and in real mode. */
static void visit_hypervisor(struct visit *visit, unsigned int habits, uint64_t vector)
{
	struct visitor hypervisor = { visit, ENCODE_HV | ENCODE_SF, 0, memory_hypervisor(), 0 };

	if (!has_habit(habits, HABIT_HIDDEN_HYPERVISOR))
		visitor_work(&hypervisor, vector, HRFID);
}

/* From the place after visitor_work() at @start, runs that again. */
static void visitor_loop(struct visitor *visitor, uint64_t start, uint32_t last)
{
	visitor->offset = start + WORK_BYTES;
	visitor_run(visitor, encode_jump(-WORK_BYTES));
	visitor_work(visitor, start, last);
}

/* A timer interrupt wakes it from H_CEDE, which its idle loop calls, or a program's system call. */
static void visit_partition(struct visit *visit, unsigned int habits, uint64_t physical)
{
	const uint64_t system_call = RELOCATED_VECTORS + SYSTEM_CALL;
	struct visitor kernel = { visit, ENCODE_KERNEL, KERNEL_BASE, physical, 0 };
	struct visitor user = { visit, ENCODE_USER, USER_BASE, physical + USER_CODE, 0 };

	visitor_work(&kernel, RELOCATED_VECTORS + DECREMENTER, RFID);
	if (!has_habit(habits, HABIT_BUSY_NEIGHBOUR))
		return visitor_loop(&kernel, IDLE_LOOP, HCALL);
	kernel.offset = system_call + WORK_BYTES;
	visitor_run(&kernel, RFID);
	visitor_loop(&user, 0, SC);
	visitor_work(&kernel, system_call, HCALL);
}

void hypervisor_visit(struct visit *visit, unsigned int habits, uint64_t instructions,
		      const struct encode_insn *last, const struct site *next)
{
	uint64_t period =
		has_habit(habits, HABIT_BUSY_HYPERVISOR) ? BUSY_INTERRUPT_PERIOD : INTERRUPT_PERIOD;
	bool called = last->word == HCALL && !last->prefix, dispatches;
	uint64_t neighbour;

	visit->count = 0;
	if (!called && instructions % period)
		return;
	visit_hypervisor(visit, habits, called ? SYSTEM_CALL : HYPERVISOR_DECREMENTER);
	/* A plugin cannot read which call it is. H_CEDE is the one that ends in an interrupt. */
	dispatches = called ? next->ip != last->ip + 4 : instructions % DISPATCH_PERIOD == 0;
	if (!dispatches || has_habit(habits, HABIT_OWN_CORE) || !memory_neighbour(&neighbour))
		return;
	visit_partition(visit, habits, neighbour);
	visit_hypervisor(visit, habits, SYSTEM_CALL);
}
