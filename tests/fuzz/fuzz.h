/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share: they read a file as a command does. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "formats/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds @data until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* Reads @data, with a small map unless the format has its own, and looks at every field. */
int fuzz_read(const struct input_format *format, const uint8_t *data, size_t size);
void fuzz_select(const struct input_format *format, const uint8_t *data, size_t size,
		 struct selection selection);

extern const struct htmtap_map fuzz_map;

#endif
