/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Strings that live for ever, and are equal only if their pointers are. Any thread may ask.
 *
 * GLib's own leave a copy of their whole index behind for each 2,048, which is 2 GB for a million.
 */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

/* NULL stays NULL. */
const char *intern(const char *text);
/* NULL unless @text has been interned */
const char *intern_find(const char *text);

#endif
