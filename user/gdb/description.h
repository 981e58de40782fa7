/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers as gdb numbers, names and reads them */
#ifndef GDB_DESCRIPTION_H
#define GDB_DESCRIPTION_H

#include "values/op.h"

#define REGISTER_PC 32

/* What a thread has. A register that is not served is UNKNOWN. */
struct register_file {
	struct known pc;
	struct known slots[SLOT_TEMP];
};

/* target.xml */
void description_append(GString *xml, bool is_linux_process);

/* In hex, with "xx" for each byte of one that is unknown. False if there is no such register. */
bool description_append_register(GString *hex, const struct register_file *file, uint64_t number);

#endif
