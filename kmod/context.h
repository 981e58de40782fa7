/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_CONTEXT_WRITER_H
#define HTMTAP_CONTEXT_WRITER_H

#include "htmtap.h"
#include "renames.h"

/* Writes one capture's context marks. All zeros is one that writes none. */
struct htmtap_marker {
	struct htmtap_nonce nonce; /* of the last window */
	bool wraps;		   /* the buffers do, so any mark may be the first that is left */
	struct htmtap_freezer *freezer; /* or NULL; it is set before the first window */
	bool attached;
	bool open;
	struct htmtap_renames renames;
};

void htmtap_context_init(void);
/* Whether the kernel has the tracepoints that the marks need */
bool htmtap_context_available(void);

/* Call these in order for each window: before configuring, once started, and before stopping. */
int htmtap_marker_prepare(struct htmtap_marker *marker);
void htmtap_marker_start(struct htmtap_marker *marker);
/* Does nothing unless the window is open. */
void htmtap_marker_stop(struct htmtap_marker *marker);

bool htmtap_marker_is_open(const struct htmtap_marker *marker);
/* For the current task, in any context. These too do nothing unless the window is open. */
void htmtap_marker_note(struct htmtap_marker *marker, enum htmtap_context_cause cause);
void htmtap_marker_displaced(struct htmtap_marker *marker,
			     const struct htmtap_displaced *displaced);

void htmtap_marker_destroy(struct htmtap_marker *marker);

#endif
