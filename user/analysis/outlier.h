/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The costliest call of a function against the median one, among its whole outermost calls.
 *
 * It keeps the path of one call for each of spread.h's groups, and of the costliest.
 */
#ifndef ANALYSIS_OUTLIER_H
#define ANALYSIS_OUTLIER_H

#include "pipeline/call_scope.h"

struct traced_call {
	struct position at;
	uint64_t total;
	struct off_cpu off_cpu;
	struct counts costs; /* self by function */
	GArray *path;	     /* its branches, but for those of interrupts and signal handlers */
};

struct outlier {
	struct consumer consumer;
	struct call_scope scope;
	GHashTable *open; /* struct traced_call by frame */
	struct counts groups;
	struct counts branches;	       /* see struct branch */
	struct counts dumps;	       /* source and window */
	struct traced_call *costliest; /* NULL if no call was whole */
	uint64_t whole;
	uint64_t partial;
};

/* The first branch that went another way */
struct divergence {
	struct position at;
	struct position typical_at;
	const struct function *function;
	const char *srcline; /* or NULL */
};

struct outlier_row {
	const struct function *function;
	uint64_t typical;
	uint64_t outlier;
};

void outlier_init(struct outlier *outlier, const char *pattern);
void outlier_release(struct outlier *outlier);

/* The rest needs a whole call. */
const struct traced_call *outlier_median(const struct outlier *outlier);
/* False if the costliest call's branches went as those of @typical did. */
bool outlier_diverges(const struct outlier *outlier, const struct traced_call *typical,
		      struct divergence *divergence);
/* A GArray of struct outlier_row, the greatest difference first */
GArray *outlier_rows(const struct outlier *outlier, const struct traced_call *typical);

#endif
