/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running kernel says of itself, besides its symbols. */
#ifndef SYMBOLS_RUNNING_H
#define SYMBOLS_RUNNING_H

#include <glib.h>
#include <stdint.h>

/* Hex and interned, or NULL. */
const char *running_build_id(void);

/* The names and addresses of its modules, to compare with an earlier answer. */
char *running_modules(void);

/* Where the call stubs of "[MODULE]" begin, or 0 */
uint64_t running_module_stubs(const char *module);

/* For each compiled BPF function, its address and its length. */
GHashTable *running_bpf_lengths(void);

#endif
