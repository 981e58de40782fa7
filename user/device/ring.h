/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The BPF programs of one capture, and the ring that they fill. */
#ifndef DEVICE_RING_H
#define DEVICE_RING_H

#include "settings.h"

struct ring;

/* The entry lasts until this returns. */
typedef void ring_handler(void *context, const struct htmtap_entry *entry);

/* Loads and attaches, for the capture of @device_fd. Returns NULL, or cause and remedy, to free. */
char *ring_open(struct ring **ring, int device_fd, const struct htmtap_settings *settings,
		ring_handler *handler, void *context);
void ring_close(struct ring *ring);

/* Handles what is there, up to the end of a piece. Returns true if it found no such end. */
bool ring_drain(struct ring *ring);
/* Readable while the ring is not empty */
int ring_fd(const struct ring *ring);
struct htmtap_watch *ring_watch(const struct ring *ring);

#endif
