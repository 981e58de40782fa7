/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every layer uses. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include <htmtap/types.h>

#include "base/intern.h"

/* Most functions return 0 to go on, -1 after a message, or this: end, all is well. */
#define STOP 1

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct bytes {
	const void *data;
	size_t size;
	uint64_t offset; /* of a dump's bytes; what is skipped between two pieces is zeros */
};

/* The name of htmtap's own tasks. A thread may add a colon and its job. */
#define OWN_COMM "htmtap"
/* Whoever kills all that is called htmtap must miss the guard of live/pin.h. */
#define GUARD_NAME "htm-unpin"

#endif
