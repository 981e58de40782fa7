/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Answers gdb's packets. */
#ifndef GDB_SESSION_H
#define GDB_SESSION_H

#include "gdb/callers.h"
#include "gdb/finish.h"
#include "gdb/monitor.h"

struct session {
	struct target *target;
	struct motion motion;
	struct monitor_commands monitor;
	struct callers callers;
	struct out *out;

	struct packet_reader reader;
	struct query query;
	GString *reply;
	GString *document;  /* that gdb reads in pieces */
	GString *libraries; /* as gdb has last read them */
	struct finish finish;
	const struct strand *selected;
	const struct strand *selected_before;
	const struct strand *resumed; /* NULL for all */
	bool is_multiprocess;
	bool takes_swbreak;
	bool skips_acks;
	bool has_ended;
};

void session_init(struct session *session, struct target *target, struct symbols *symbols,
		  struct out *out);
void session_release(struct session *session);

/* Takes bytes from gdb, and writes the replies to `out`, without flushing that. */
void session_feed(struct session *session, const char *bytes, size_t size);

#endif
