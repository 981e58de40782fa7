/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage for --from and --until. Each source has an interval of its own. */
#ifndef PIPELINE_INTERVAL_H
#define PIPELINE_INTERVAL_H

#include "pipeline/stage.h"

enum phase {
	PHASE_BEFORE,
	PHASE_INSIDE,
	PHASE_AFTER,
};

struct stage *interval_new(const struct selection *selection);
enum phase interval_phase(struct stage *stage, const char *source);
/* Tells the user of an end that never came. True if that is the start. */
bool interval_tell(struct stage *stage);

#endif
