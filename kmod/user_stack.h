/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the current thread's user stack says of its open calls. These may sleep. */
#ifndef HTMTAP_USER_STACK_H
#define HTMTAP_USER_STACK_H

#include "trigger.h"

struct htmtap_frame htmtap_user_frame(const struct pt_regs *regs, bool is_go);

/*
 * Abandons the calls that the thread has left with no return, and tells whether it is inside one
 * of the others. @probe is that of the entry where it stands, or NULL.
 */
bool htmtap_user_stack_is_nested(struct htmtap_trigger *trigger, const struct htmtap_frame *frame,
				 const void *probe);

#endif
