// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One CPU's trace buffer. QEMU reports an instruction before it runs, and its accesses as they
 * succeed, so each is held back until the next one shows whether it completed.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "plugin.h"

#define CLOSING_STAMPS 2
/* Behind a buffer that wraps, for the record that straddles its end */
#define SLACK_BYTES PAGE_BYTES

static struct core {
	pthread_mutex_t lock; /* against the CPU that stops or dumps this one */
	atomic_bool recording;
	bool holding, wraps;
	unsigned int habits;
	struct encode_insn held;
	struct encoder encoder;
	uint64_t *buffer, size, instructions, guest_instructions;
	uint64_t old_bytes; /* that earlier traces, or earlier laps, have left in the buffer */
} __attribute__((aligned(128))) cores[MAILBOX_CPUS];

static uint64_t core_written(const struct core *core)
{
	return MAX(core->old_bytes, (core->encoder.next - core->buffer) * sizeof(*core->buffer));
}

static void core_clear(struct core *core)
{
	if (core->buffer)
		munmap(core->buffer, core->size + SLACK_BYTES);
	core->buffer = core->encoder.next = NULL;
	core->old_bytes = 0;
}

/* Moves what was written behind the buffer's end to its start. */
static void core_wrap(struct core *core)
{
	uint64_t *end = core->buffer + core->size / sizeof(*core->buffer);

	if (core->encoder.next < end)
		return;
	core->encoder.next = mempcpy(core->buffer, end, (core->encoder.next - end) * sizeof(*end));
	core->old_bytes = core->size;
}

static void core_stamp(struct core *core, uint64_t stamp)
{
	if (!has_habit(core->habits, HABIT_NO_STAMPS))
		encode_word(&core->encoder, stamp);
	core_wrap(core);
}

void core_discard(unsigned int cpu)
{
	struct core *core = &cores[cpu];

	pthread_mutex_lock(&core->lock);
	core->recording = false;
	if (!has_habit(core->habits, HABIT_OLD_TRACE))
		core_clear(core);
	pthread_mutex_unlock(&core->lock);
}

void core_start(unsigned int cpu, uint64_t buffer_size, unsigned int habits, bool wraps)
{
	struct core *core = &cores[cpu];

	pthread_mutex_lock(&core->lock);
	if (!has_habit(habits, HABIT_OLD_TRACE) || buffer_size != core->size)
		core_clear(core);
	core->old_bytes = core_written(core);
	if (!core->buffer)
		core->buffer = mmap(NULL, buffer_size + SLACK_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (core->buffer == MAP_FAILED)
		err(1, "hvmodel: trace buffer");
	core->size = buffer_size;
	core->encoder = (struct encoder){ .next = core->buffer };
	core->instructions = core->guest_instructions = 0;
	core->holding = false;
	core->habits = habits;
	core->wraps = wraps;
	habits_begin(&core->encoder, habits);
	core_stamp(core, encode_stamp(ENCODE_START));
	core->recording = !has_habit(habits, HABIT_SILENT);
	pthread_mutex_unlock(&core->lock);
}

/* The instruction in hand may be half done, so the trace ends before it. */
void core_stop(unsigned int cpu)
{
	struct core *core = &cores[cpu];

	pthread_mutex_lock(&core->lock);
	core->recording = false;
	core_stamp(core, encode_stamp_cycles(ENCODE_COMPLETE, core->instructions));
	pthread_mutex_unlock(&core->lock);
}

void core_dump(unsigned int cpu, uint64_t logical, uint64_t size, uint64_t offset)
{
	const struct core *core = &cores[cpu];
	uint64_t written = core_written(core);

	for (uint64_t done = 0, part; done < size; done += part) {
		char *to = memory_host(logical + done, &part);
		uint64_t from = MIN(offset + done, written), data;

		part = MIN(part, size - done);
		data = MIN(part, written - from);
		memcpy(to, (const char *)core->buffer + from, data);
		memset(to + data, 0, part - data);
	}
}

bool core_is_recording(unsigned int cpu)
{
	return cores[cpu].recording;
}

/* The vectors of interrupts that the instruction before them caused in place of completing */
static bool site_is_fault_vector(const struct site *site)
{
	switch (site->logical & ~RELOCATED_VECTORS) {
	case 0x300: /* data storage */
	case 0x380: /* data segment */
	case 0x600: /* alignment */
	case 0x700: /* program */
	case 0x800: /* floating point, vector, VSX or another facility is unavailable */
	case 0xf20:
	case 0xf40:
	case 0xf60:
		return true;
	default:
		return false;
	}
}

static bool core_held_completed(const struct core *core, const struct site *next)
{
	uint32_t word = core->held.word;

	/* QEMU itself starts some instructions again. Only a branch can lead to itself. */
	if (next->ip == core->held.ip)
		return !core->held.prefix && encode_recode(&word, next->ip);
	return !site_is_fault_vector(next);
}

static void core_write(struct core *core, const struct encode_insn *insn)
{
	uint64_t room = core->size / sizeof(*core->buffer) - (core->encoder.next - core->buffer);

	if (!core->wraps &&
	    room < ENCODE_MAX_WORDS + (core->habits ? HABITS_MAX_WORDS : 0) + CLOSING_STAMPS) {
		core_stamp(core, encode_stamp(ENCODE_BUFFER_FULL));
		core->recording = false;
		return;
	}
	encode_insn(&core->encoder, insn);
	habits_follow(&core->encoder, core->habits, ++core->instructions);
	core_wrap(core);
}

/* Also writes what the hypervisor runs before the guest goes on at @next. */
static void core_write_held(struct core *core, const struct site *next)
{
	struct encode_access *access = core->held.access, first = access[0];
	struct visit visit;

	if (core->held.accesses == 2 && access[1].addr < first.addr) {
		access[0] = access[1];
		access[1] = first;
	}
	core_write(core, &core->held);
	hypervisor_visit(&visit, core->habits, ++core->guest_instructions, &core->held, next);
	for (unsigned int i = 0; i < visit.count && core->recording; i++)
		core_write(core, &visit.insns[i]);
}

/* A plugin cannot read the MSR, so the address has to tell. */
uint64_t site_state(const struct site *site)
{
	if (site->ip == site->logical)
		return ENCODE_KERNEL & ~(ENCODE_IR | ENCODE_DR);
	return site->ip >> 63 ? ENCODE_KERNEL : ENCODE_USER;
}

void core_begin(unsigned int cpu, const struct site *site)
{
	struct core *core = &cores[cpu];

	pthread_mutex_lock(&core->lock);
	if (core->recording && core->holding && core_held_completed(core, site))
		core_write_held(core, site);
	core->held = (struct encode_insn){ .ip = site->ip,
					   .ip_phys = memory_physical(site->logical),
					   .state = site_state(site),
					   .word = site->word,
					   .prefix = site->prefix };
	core->holding = true;
	pthread_mutex_unlock(&core->lock);
}

/* QEMU splits wide accesses. The trace has one for each page, with the lowest address in it. */
static void held_add_access(struct encode_insn *held, uint32_t info, uint64_t address)
{
	const struct qemu_hwaddr *place;
	uint64_t logical;

	for (unsigned int i = 0; i < held->accesses; i++) {
		if (held->access[i].addr / PAGE_BYTES == address / PAGE_BYTES) {
			held->access[i].addr = MIN(held->access[i].addr, address);
			return;
		}
	}
	place = qemu_plugin_get_hwaddr(info, address);
	if (!place || held->accesses == 2)
		return;
	logical = place->is_io ? qemu_plugin_hwaddr_phys_addr(place) : memory_logical(place->host);
	held->access[held->accesses++] =
		(struct encode_access){ address, memory_physical(logical) };
}

/* Only this CPU ever touches what it holds, so no lock is needed. */
void core_access(unsigned int cpu, uint32_t info, uint64_t address, void *data)
{
	struct core *core = &cores[cpu];
	uint64_t last_page;

	if (!core->recording)
		return;
	held_add_access(&core->held, info, address);
	last_page = (address + (1 << qemu_plugin_mem_size_shift(info)) - 1) & ~(PAGE_BYTES - 1);
	if (last_page > address)
		held_add_access(&core->held, info, last_page);
}
