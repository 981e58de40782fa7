/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of QEMU 7.2's plugin interface that the model uses. Debian ships no header for it. */
#ifndef HVMODEL_QEMU_H
#define HVMODEL_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_EXPORT __attribute__((visibility("default")))
#define QEMU_NO_REGISTERS 0
#define QEMU_LOADS_AND_STORES 3

struct qemu_block;
struct qemu_insn;

/*
 * QEMU means this to be opaque. But in 7.2 qemu_plugin_hwaddr_phys_addr() is right only for the
 * first bank of memory, and the guest has several. Later versions lay it out differently, so
 * tests/guest/build.py accepts only 7.2.
 */
struct qemu_hwaddr {
	bool is_io, is_store;
	void *host;
};

typedef void qemu_access_fn(unsigned int cpu, uint32_t info, uint64_t address, void *data);

QEMU_EXPORT int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_flush_cb(uint64_t id, void (*flushed)(uint64_t id));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*translated)(uint64_t id, struct qemu_block *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn,
					    void (*begins)(unsigned int cpu, void *data), int flags,
					    void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn, qemu_access_fn *accessed, int flags,
				      int kinds, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_insn *insn);

unsigned int qemu_plugin_mem_size_shift(uint32_t info);
struct qemu_hwaddr *qemu_plugin_get_hwaddr(uint32_t info, uint64_t address);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_hwaddr *hwaddr);

#endif
