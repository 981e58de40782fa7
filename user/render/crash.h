/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --crash: how each thread that a signal killed got there */
#ifndef RENDER_CRASH_H
#define RENDER_CRASH_H

#include "render/view.h"
#include "symbols/symbols.h"

/* @symfs may be NULL. */
struct view *crash_view_new(const struct symbol_options *symbols);

#endif
