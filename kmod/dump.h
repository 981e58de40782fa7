/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DUMP_H
#define HTMTAP_DUMP_H

#include "capture.h"

/*
 * The threads that dump a capture's windows. From htmtap_dump_start() until they are done, they
 * read the capture without its lock, so it must not change.
 */
struct htmtap_dump;

struct htmtap_dump *htmtap_dump_new(struct htmtap_capture *capture);
/* Its window has ended. @dump may be NULL. */
void htmtap_dump_free(struct htmtap_dump *dump);

/* Begins a pass over the stopped targets. @last_bytes is as in struct htmtap_dump_end. */
void htmtap_dump_start(struct htmtap_dump *dump, u64 last_bytes);
/* Returns the result of that pass. After HTMTAP_INTERRUPTED the workers go on: call it again. */
int htmtap_dump_wait(struct htmtap_dump *dump);
/* Gives up the pass, if it is not done, and returns once no worker uses the targets. */
void htmtap_dump_end_window(struct htmtap_dump *dump);
/* Between windows: the CPUs of the last pass's workers, which leave out the traced ones. */
const struct cpumask *htmtap_dump_cpus(const struct htmtap_dump *dump);

#endif
