/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The framing of gdb's remote protocol: $TEXT#SUM */
#ifndef GDB_PACKET_H
#define GDB_PACKET_H

#include "base/out.h"

#define PACKET_SIZE 16384 /* the longest TEXT that is taken */

enum packet_event {
	PACKET_NONE,
	PACKET_WHOLE,
	PACKET_TOO_LONG,
	PACKET_BAD_SUM,
	PACKET_RESEND, /* gdb asks for the last reply again */
};

/* All zeros is one that waits for a packet. */
struct packet_reader {
	enum {
		BETWEEN_PACKETS,
		IN_TEXT,
		AT_SUM,
		IN_SUM
	} state;
	uint8_t sum;
	int digit;
	size_t size;
	char text[PACKET_SIZE + 1]; /* with PACKET_WHOLE, and then a 0 follows */
};

enum packet_event packet_reader_feed(struct packet_reader *reader, char byte);

/* Escapes what would end the packet. Only a reply may have its runs of one byte shortened. */
void out_packet(struct out *out, const char *text, size_t size, bool shortens);

void append_hex(GString *text, const void *bytes, size_t size);

#endif
