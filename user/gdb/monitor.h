/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gdb's `monitor` commands */
#ifndef GDB_MONITOR_H
#define GDB_MONITOR_H

#include "gdb/motion.h"

struct monitor_commands {
	struct motion *motion;
	struct symbols *symbols;
	bool has_helper; /* gdb has loaded helper.py, which asks for an errand after each command */
	char *errand;	 /* "flush", "trust", "thread TID" or "why EXPRESSION"; or NULL */
};

/* @strand is the selected thread. */
void monitor_run(struct monitor_commands *monitor, const struct strand *strand, char *line,
		 struct out *out);

#endif
