// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/syscalls.h"

/* The reader runs on any machine, so its own headers do not have these. */
enum {
	PPC_MMAP = 90,
	PPC_IPC = 117,
	PPC_CLONE = 120,
	PPC_IO_SETUP = 227,
	PPC_SET_TID_ADDRESS = 232,
	PPC_EXIT_GROUP = 234,
	PPC_USERFAULTFD = 364,
	PPC_SHMAT = 397,
	PPC_IO_URING_SETUP = 425,
	PPC_CLONE3 = 435,
};

#define PPC_MAP_SHARED 0x1
#define PPC_CLONE_VM 0x100

static struct known machine_register(const struct machine *machine, unsigned int slot)
{
	return value_known(&machine->unknowns, machine->core->slots[slot]);
}

static bool may_have_flag(struct known flags, uint64_t flag)
{
	return !flags.certainty || flags.number & flag;
}

bool syscall_may_share_memory(const struct machine *machine)
{
	struct known number = machine_register(machine, 0);

	if (!number.certainty)
		return true;
	switch (number.number) {
	case PPC_MMAP:
		return may_have_flag(machine_register(machine, 6), PPC_MAP_SHARED);
	case PPC_CLONE:
		return may_have_flag(machine_register(machine, 3), PPC_CLONE_VM);
	case PPC_IPC:
	case PPC_IO_SETUP:
	case PPC_USERFAULTFD:
	case PPC_SHMAT:
	case PPC_IO_URING_SETUP:
	case PPC_CLONE3:
		return true;
	}
	return false;
}

static bool syscall_is(const struct machine *machine, uint64_t wanted)
{
	struct known number = machine_register(machine, 0);

	return number.certainty && number.number == wanted;
}

bool syscall_sets_tid_address(const struct machine *machine)
{
	return syscall_is(machine, PPC_SET_TID_ADDRESS);
}

bool syscall_ends_process(const struct machine *machine)
{
	return syscall_is(machine, PPC_EXIT_GROUP);
}
