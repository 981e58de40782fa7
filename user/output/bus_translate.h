/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a decoded bus trace, with logical addresses in place of its physical ones. */
#ifndef OUTPUT_BUS_TRANSLATE_H
#define OUTPUT_BUS_TRANSLATE_H

#include "input/reader.h"
#include "output/bus_rewrite.h"
#include "output/out.h"

/* Returns 0, also after Ctrl-C; STOP if the pipe has closed; or -1. */
int bus_translate(struct bus_translation *translation, struct reader *reader, struct out *out);

#endif
