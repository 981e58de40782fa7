/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How two traces differ, for people or in JSON */
#ifndef RENDER_DIFF_H
#define RENDER_DIFF_H

#include "analysis/difference.h"
#include "base/out.h"

struct diff {
	const char *names[SIDES];
	struct field_list keys;
	struct difference difference;
	struct summary summaries[SIDES];
	size_t rows; /* the most to show */
};

void out_diff(struct out *out, struct diff *diff, bool json);

#endif
