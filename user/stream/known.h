/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A number that has been worked out from a trace, and how far it can be trusted. */
#ifndef STREAM_KNOWN_H
#define STREAM_KNOWN_H

#include "base/base.h"

/* What follows from two numbers has the lesser of their certainties. */
enum certainty {
	UNKNOWN,
	ASSUMED, /* it rests on what something untraced could have written */
	SURE,
};

struct known {
	uint64_t number;
	enum certainty certainty;
};

static inline struct known known_sure(uint64_t number)
{
	return (struct known){ number, SURE };
}

/* The lowest @size bytes of a doubleword, for a @size of 0 to 8 */
static inline uint64_t low_bytes(unsigned int size)
{
	return size < 8 ? (1ULL << 8 * size) - 1 : UINT64_MAX;
}

#endif
