/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vDSO has no file, but every 64-bit process has the same pages of it as this one. */
#ifndef SYMBOLS_VDSO_H
#define SYMBOLS_VDSO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VDSO_PATH "[vdso]"

/* A copy that lives for ever, or NULL. */
char *vdso_image(size_t *size);

/* Whether the page at @logical is one of the vDSO, and where in it. Needs root. */
bool vdso_page(uint64_t logical, uint64_t *offset);

#endif
