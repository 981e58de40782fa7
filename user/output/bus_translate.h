/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a decoded bus trace, with logical addresses in place of its physical ones. */
#ifndef OUTPUT_BUS_TRANSLATE_H
#define OUTPUT_BUS_TRANSLATE_H

#include "core/map_index.h"
#include "input/reader.h"
#include "output/out.h"

struct bus_translation {
	const struct map_index *index;
	uint32_t lp; /* the only one to translate, or HTMTAP_NO_LP */
	bool perf_compat;

	/* What it did */
	uint64_t lines;
	uint64_t dropped;
	uint64_t translated;
	uint64_t untranslated;
	bool has_records;
};

/* Returns 0, also after Ctrl-C; STOP if the pipe has closed; or -1. */
int bus_translate(struct bus_translation *translation, struct reader *reader, struct out *out);

#endif
