// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/wire.h"

unsigned int wire_code(struct wire *wire, unsigned int value, const unsigned int *table,
		       unsigned int count)
{
	uint64_t code = 0;

	while (code < count && table[code] != value)
		code++;
	code = wire_value(wire, code);
	wire->bad |= code >= count;
	return table[code < count ? code : 0];
}

/* Bits of a later release are ignored. */
unsigned int wire_bits(struct wire *wire, unsigned int value, const unsigned int *table,
		       unsigned int count)
{
	uint64_t bits = 0;

	for (unsigned int i = 0; i < count; i++)
		bits |= value & table[i] ? 1U << i : 0;
	bits = wire_value(wire, bits);
	value = 0;
	for (unsigned int i = 0; i < count; i++)
		value |= bits >> i & 1 ? table[i] : 0;
	return value;
}

/* Returns where the bytes are in the wire, or NULL. */
static const void *wire_span(struct wire *wire, const void *data, size_t size)
{
	uint8_t *start = wire->at;

	if (start > wire->end || size > (size_t)(wire->end - start)) {
		wire->bad = true;
		return NULL;
	}
	if (wire->writing && size)
		memcpy(start, data, size);
	wire->at += size;
	return start;
}

void wire_bytes(struct wire *wire, const void **data, size_t *size)
{
	wire_number(wire, *size);
	*data = wire_span(wire, *data, *size);
}

void wire_string(struct wire *wire, const char **string)
{
	size_t size = wire->writing && *string ? strlen(*string) + 1 : 0;
	const void *data = *string;

	wire_bytes(wire, &data, &size);
	if (wire->writing)
		return;
	wire->bad |= data && size && ((const char *)data)[size - 1];
	*string = size && !wire->bad ? g_intern_string(data) : NULL;
}
