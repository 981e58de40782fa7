/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a section writes. It takes no values and no stacks, so it is made many times faster than a
 * volume. A recording's own index would not do: that goes by effective address, and so misses a
 * store through another mapping.
 */
#ifndef ANALYSIS_OUTLINE_H
#define ANALYSIS_OUTLINE_H

#include "analysis/spills.h"
#include "base/counts.h"
#include "pipeline/catalog.h"
#include "values/program.h"
#include "values/shadow.h"

struct core_outline {
	const char *source;
	struct counts lines; /* by line_number(): a bit for each byte */
	struct effects effects;
	/*
	 * Without the registers that the kernel or a function only saves and restores. That holds
	 * only for joined sections together, since an excursion counts where it ends.
	 */
	struct effects changed;
	bool is_joined;	       /* to the section before, by an excursion */
	bool breaks_registers; /* somewhere they do not go on from the core's last instruction */
};

struct outline {
	GArray *cores;
	GArray *restores;	 /* struct restore */
	enum loss loss;		 /* the worst of its joints */
	bool breaks_user_memory; /* user code writes where not even its registers say */
};

/* Sets those of @outlines that are NULL, for @sections. They go by section. Returns 0 or -1. */
int outlines_make(struct outline **outlines, struct catalog *catalog, struct sections sections);
/* @outline may be NULL. */
void outline_free(struct outline *outline);

/* It is all zeros if the core has no part in it. */
const struct core_outline *outline_core(const struct outline *outline, const char *source);
/* NULL if it has none at @position */
const struct restore *outline_find_restore(const struct outline *outline, struct position position);
/* Whether it may write some of @range, by a core other than @source if that is not NULL */
bool outline_may_write(const struct outline *outline, const struct memory_range *range,
		       const char *source);

#endif
