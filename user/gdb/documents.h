/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What gdb reads with qXfer: the target's registers, threads, program and libraries */
#ifndef GDB_DOCUMENTS_H
#define GDB_DOCUMENTS_H

#include "gdb/query.h"
#include "gdb/target.h"

/* The libraries' numbers follow it. To gdb they are addresses of the loader's, which it never
 * reads.
 */
#define PROGRAM_MODULE 1

void target_append_document(GString *text, const struct target *target, enum document_kind kind,
			    bool is_multiprocess);
void target_append_thread_id(GString *text, const struct target *target,
			     const struct strand *strand, bool is_multiprocess);

#endif
