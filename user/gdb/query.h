/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a packet from gdb asks for */
#ifndef GDB_QUERY_H
#define GDB_QUERY_H

#include "gdb/packet.h"

#define ANY_THREAD 0

enum query_kind {
	QUERY_UNSUPPORTED,
	QUERY_MALFORMED,
	QUERY_CHANGE,	/* of memory, a register or the place to go on from */
	QUERY_CONSTANT, /* `constant` is the reply */
	QUERY_FEATURES,
	QUERY_NO_ACKS,
	QUERY_END,
	QUERY_KILL, /* the same, with no reply */

	QUERY_STOP_REASON,
	QUERY_CURRENT_THREAD,
	QUERY_IS_ALIVE,
	QUERY_SELECT,	      /* the thread whose registers are read */
	QUERY_SELECT_RESUMED, /* the thread that alone goes on */
	QUERY_REGISTERS,
	QUERY_REGISTER, /* its number is in `address` */
	QUERY_MEMORY,
	QUERY_THREAD_LOCAL, /* `address` is an offset, and `size` the module */
	QUERY_OFFSETS,
	QUERY_DOCUMENT, /* `address` is an offset */

	QUERY_INSERT,
	QUERY_REMOVE,
	QUERY_RESUME,
	QUERY_MONITOR,
	QUERY_ERRAND, /* from helper.py */
};

/* As the protocol numbers them */
enum point_kind {
	POINT_SOFTWARE,
	POINT_HARDWARE,
	POINT_WRITE,
	POINT_READ,
	POINT_ACCESS,
	POINT_KINDS,
};

enum document_kind {
	DOCUMENT_TARGET,
	DOCUMENT_THREADS,
	DOCUMENT_LIBRARIES,
	DOCUMENT_PROGRAM,
	DOCUMENT_AUXV,
};

struct query {
	enum query_kind kind;
	const char *constant;
	uint64_t address;
	uint64_t size;
	uint32_t thread;
	enum point_kind point;
	enum document_kind document;
	bool is_multiprocess; /* gdb takes thread ids with a process */
	bool takes_swbreak;

	/* QUERY_RESUME. A step goes on while the pc is within `size` bytes from `address`. */
	bool backward;
	bool steps;
	bool names_threads; /* else QUERY_SELECT_RESUMED has */
	bool is_locked;	    /* only `thread` goes on */

	char text[PACKET_SIZE / 2 + 1]; /* QUERY_MONITOR */
};

/* @text has @size bytes, at most PACKET_SIZE, and then a 0. */
void query_parse(struct query *query, const char *text, size_t size);

#endif
