// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/packet.h"

#define ESCAPE '}'
#define ESCAPE_BIT 0x20
#define REPEATS_BASE 29
#define LEAST_REPEATS 3
#define MOST_REPEATS ('~' - REPEATS_BASE)

static void packet_reader_add(struct packet_reader *reader, char byte)
{
	reader->sum += byte;
	if (reader->size <= PACKET_SIZE)
		reader->text[reader->size++] = byte;
}

static enum packet_event packet_reader_end(struct packet_reader *reader, int digit)
{
	reader->state = BETWEEN_PACKETS;
	if (reader->digit < 0 || digit < 0 || reader->digit * 16 + digit != reader->sum)
		return PACKET_BAD_SUM;
	if (reader->size > PACKET_SIZE)
		return PACKET_TOO_LONG;
	reader->text[reader->size] = '\0';
	return PACKET_WHOLE;
}

enum packet_event packet_reader_feed(struct packet_reader *reader, char byte)
{
	/* No packet has this byte inside it, so the reader always finds its step again. */
	if (byte == '$') {
		reader->state = IN_TEXT;
		reader->size = reader->sum = 0;
		return PACKET_NONE;
	}
	switch (reader->state) {
	case BETWEEN_PACKETS:
		return byte == '-' ? PACKET_RESEND : PACKET_NONE;
	case IN_TEXT:
		if (byte == '#')
			reader->state = AT_SUM;
		else
			packet_reader_add(reader, byte);
		return PACKET_NONE;
	case AT_SUM:
		reader->digit = g_ascii_xdigit_value(byte);
		reader->state = IN_SUM;
		return PACKET_NONE;
	default:
		return packet_reader_end(reader, g_ascii_xdigit_value(byte));
	}
}

/* How many more of the first byte can be written as a count. Some counts would be '#' or '$'. */
static size_t count_repeats(const char *text, size_t size)
{
	size_t count = 0;

	while (count + 1 < size && count < MOST_REPEATS && text[count + 1] == *text)
		count++;
	if (count + REPEATS_BASE == '#' || count + REPEATS_BASE == '$')
		count = '"' - REPEATS_BASE;
	return count < LEAST_REPEATS ? 0 : count;
}

void out_packet(struct out *out, const char *text, size_t size, bool shortens)
{
	uint8_t sum = 0;

	out_literal(out, "$");
	for (size_t i = 0; i < size; i++) {
		char *start = out_room(out), *at = start;
		size_t repeats = shortens ? count_repeats(text + i, size - i) : 0;

		if (text[i] && strchr("$#*}", text[i])) {
			*at++ = ESCAPE;
			*at++ = (char)(text[i] ^ ESCAPE_BIT);
		} else if (repeats) {
			*at++ = text[i];
			*at++ = '*';
			*at++ = (char)(repeats + REPEATS_BASE);
			i += repeats;
		} else {
			*at++ = text[i];
		}
		out_commit(out, at);
		while (start < at)
			sum += *start++;
	}
	out_printf(out, "#%02x", sum);
}

void append_hex(GString *text, const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (const uint8_t *byte = bytes; size--; byte++) {
		g_string_append_c(text, digits[*byte >> 4]);
		g_string_append_c(text, digits[*byte & 15]);
	}
}
