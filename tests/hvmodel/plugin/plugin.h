/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HVMODEL_PLUGIN_H
#define HVMODEL_PLUGIN_H

#include "../../lib/encode.h"
#include "../mailbox.h"
#include "qemu.h"

#define PAGE_BYTES 4096ULL
#define RELOCATED_VECTORS 0x4000

/* An instruction as QEMU translated it */
struct site {
	uint64_t ip, logical;
	uint32_t word, prefix;
};

void memory_find_banks(void);
uint64_t memory_logical(const void *host);
void *memory_host(uint64_t logical, uint64_t *contiguous);
uint64_t memory_physical(uint64_t logical);
void memory_map_add(uint64_t logical, uint64_t physical, uint64_t size, enum mailbox_owner owner);
void memory_map_commit(void);
/* The physical address of the hypervisor's memory, which no partition has */
uint64_t memory_hypervisor(void);
/* That of another partition's logical address 0. False if the map has none. */
bool memory_neighbour(uint64_t *physical);

/* The most that habits_follow() writes */
#define HABITS_MAX_WORDS 6

/* Before the start stamp, and after each instruction. @habits has a bit for each habit. */
static inline bool has_habit(unsigned int habits, unsigned int habit)
{
	return habits >> habit & 1;
}

void habits_begin(struct encoder *encoder, unsigned int habits);
void habits_follow(struct encoder *encoder, unsigned int habits, uint64_t instructions);

/* The instructions that run between two of the guest's */
struct visit {
	unsigned int count;
	struct encode_insn insns[32];
};

/* @last is the last of the guest's @instructions so far. Most visits are empty. */
void hypervisor_visit(struct visit *visit, unsigned int habits, uint64_t instructions,
		      const struct encode_insn *last, const struct site *next);

void core_start(unsigned int cpu, uint64_t buffer_size, unsigned int habits, bool wraps);
void core_stop(unsigned int cpu);
void core_discard(unsigned int cpu);
void core_dump(unsigned int cpu, uint64_t logical, uint64_t size, uint64_t offset);
uint64_t site_state(const struct site *site);
bool core_is_recording(unsigned int cpu);
void core_begin(unsigned int cpu, const struct site *site);
qemu_access_fn core_access;

#endif
