/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The numbers and strings of a recording. docs/recording.md describes the format.
 *
 * A wire either writes or reads. The calls that take a place go both ways, so that each layout is
 * spelled out once. Reading past the end, or a value that makes no sense, only sets `bad`.
 */
#ifndef FORMATS_RECORDING_WIRE_H
#define FORMATS_RECORDING_WIRE_H

#include "base/out.h"
#include "stream/stream.h"

struct wire {
	uint8_t *at;
	uint8_t *end;
	struct out *writing; /* in memory; NULL for a wire that reads */
	bool bad;
};

/* A wire that appends to @out. Nothing else may until wire_commit(). */
HTMTAP_INLINE struct wire wire_begin(struct out *out)
{
	return (struct wire){ (uint8_t *)out->end, (uint8_t *)out->limit, out };
}

HTMTAP_INLINE void wire_commit(const struct wire *wire)
{
	out_commit(wire->writing, (char *)wire->at);
}

void wire_grow(struct wire *wire);

HTMTAP_INLINE uint64_t zigzag(uint64_t value)
{
	return value << 1 ^ -(value >> 63);
}

HTMTAP_INLINE uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

HTMTAP_INLINE uint8_t *wire_put(uint8_t *at, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

HTMTAP_INLINE uint64_t wire_get(struct wire *wire)
{
	uint64_t value = 0;

	if (htmtap_likely(wire->at < wire->end && *wire->at <= 0x7f))
		return *wire->at++;
	for (unsigned int shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
		uint8_t byte = *wire->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte <= 0x7f)
			return value;
	}
	wire->bad = true;
	return 0;
}

/* Writes @value and returns it, or returns what it reads. */
HTMTAP_INLINE uint64_t wire_value(struct wire *wire, uint64_t value)
{
	if (!wire->writing)
		return wire_get(wire);
	if (htmtap_unlikely(wire->at >= wire->end))
		wire_grow(wire);
	wire->at = wire_put(wire->at, value);
	return value;
}

/* Whether a value follows that the first release did not write. It is written if it is @wanted. */
HTMTAP_INLINE bool wire_has_more(const struct wire *wire, bool wanted)
{
	return wire->writing ? wanted : wire->at < wire->end;
}

#define wire_number(wire, place)                                                                   \
	do {                                                                                       \
		uint64_t value_ = wire_value(wire, place);                                         \
		(place) = value_;                                                                  \
		(wire)->bad |= (uint64_t)(place) != value_;                                        \
	} while (0)

#define wire_signed(wire, place) ((place) = unzigzag(wire_value(wire, zigzag(place))))

/* The format's code for a value, or its bit for a flag, is the index in @table. */
HTMTAP_INLINE unsigned int wire_code(struct wire *wire, unsigned int value,
				     const unsigned int *table, unsigned int count)
{
	uint64_t code = 0;

	while (code < count && table[code] != value)
		code++;
	code = wire_value(wire, code);
	wire->bad |= code >= count;
	return table[code < count ? code : 0];
}

/* Bits of a later release are ignored. Unrolled, a constant table costs next to nothing. */
HTMTAP_INLINE unsigned int wire_bits(struct wire *wire, unsigned int value,
				     const unsigned int *table, unsigned int count)
{
	uint64_t bits = 0;

	if (wire->writing) {
#pragma GCC unroll 8
		for (unsigned int i = 0; i < count; i++)
			bits |= value & table[i] ? 1U << i : 0;
		wire_value(wire, bits);
		return value;
	}
	bits = wire_get(wire);
	value = 0;
#pragma GCC unroll 8
	for (unsigned int i = 0; i < count; i++)
		value |= bits >> i & 1 ? table[i] : 0;
	return value;
}

#define wire_enum(wire, place, table) ((place) = wire_code(wire, place, table, G_N_ELEMENTS(table)))
#define wire_flags(wire, place, table)                                                             \
	((place) = wire_bits(wire, place, table, G_N_ELEMENTS(table)))

/* What is read points into the wire. */
void wire_bytes(struct wire *wire, const void **data, size_t *size);
/* It may be NULL. What is read is interned. */
void wire_string(struct wire *wire, const char **string);
/* The same for a function's name, which its @aliases begin with. Those may be NULL. */
void wire_symbol(struct wire *wire, const char **sym, const char **aliases);
void wire_task(struct wire *wire, struct task *task);

#endif
