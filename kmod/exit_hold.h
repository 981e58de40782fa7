/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_EXIT_HOLD_H
#define HTMTAP_EXIT_HOLD_H

#include "htmtap.h"

/* HTMTAP_IOC_HOLD_EXIT. Returns the new descriptor. */
int htmtap_exit_hold_open(pid_t pid);
/* For the module's exit: returns once no thread that was held runs the module's code. */
void htmtap_exit_hold_sync(void);

#endif
