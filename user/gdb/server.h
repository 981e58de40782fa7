/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that takes in a whole trace, and then serves it to gdb over two descriptors */
#ifndef GDB_SERVER_H
#define GDB_SERVER_H

#include "base/out.h"
#include "gdb/target.h"

struct gdb_server {
	struct sink sink;
	struct target_options options;
	struct trace_index index;
	struct target target;
	int input;
	struct out *out;

	GThread *keeper; /* of the connection, until the trace is loaded */
	GAsyncQueue *loaded;
};

/* @out writes to a descriptor. */
struct gdb_server *gdb_server_new(const struct target_options *options, int input, struct out *out);
void gdb_server_free(struct gdb_server *server);

#endif
