/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Standard error: messages, and a status line if it is a terminal. */
#ifndef CMD_CONSOLE_H
#define CMD_CONSOLE_H

#include <stdbool.h>

void console_init(void);
/* Leaves only errors and warnings. */
void console_quiet(void);
void console_verbose(void);
bool console_is_verbose(void);
/* The warnings and errors so far, and then NULL. No worker may be running. */
const char *const *console_warnings(void);

void progress_clear(void);
/* For commands whose own output goes to the same terminal */
void progress_disable(void);

#endif
