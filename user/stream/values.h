/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stage for values adds to a batch. */
#ifndef STREAM_VALUES_H
#define STREAM_VALUES_H

#include "stream/known.h"

struct call_path;

enum heap_event_kind {
	/* Of an access */
	HEAP_ACCESS,
	HEAP_STALE_ACCESS, /* to a freed block, where that may be meant */
	HEAP_USE_AFTER_FREE,
	HEAP_OVERFLOW,
	/* Of a visit */
	HEAP_ALLOCATION,
	HEAP_FREE,
	HEAP_DOUBLE_FREE,
	HEAP_FREE_AND_ALLOCATION, /* of two blocks: `previous` is the first event */
};

/* What happens to a block. Equal events are equal pointers, and last as long as the pipeline. */
struct heap_event {
	uint64_t kind;
	const char *site; /* interned */
	const struct call_path *allocated;
	const struct call_path *freed; /* or NULL */
	const struct heap_event *previous;
};

/* By address */
struct access_value {
	uint64_t number;		/* what a load or store of up to 8 bytes moved */
	const struct heap_event *block; /* or NULL */
	uint32_t offset_plus_one;	/* in the block; 0 if unknown */
	uint32_t certainty;		/* of `number` */
};

#endif
