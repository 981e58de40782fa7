/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts gdb on a server of its own. */
#ifndef GDB_LAUNCH_H
#define GDB_LAUNCH_H

/*
 * Replaces this process by gdb. NULL ends both lists of arguments, and @symfs may be NULL. It
 * returns only after a message.
 */
void gdb_launch(char *const *server_arguments, char *const *gdb_arguments, const char *symfs);

#endif
