/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the digest of an excerpt says to the selection, and which of its segments need reading. */
#ifndef PIPELINE_OUTLOOK_H
#define PIPELINE_OUTLOOK_H

#include "pipeline/chain.h"
#include "pipeline/selector.h"

/* Where in the stream something stands */
struct place_in_stream {
	const char *source;
	unsigned int window;
	uint64_t epoch; /* of the pages */
	const struct task *task;
};

struct outlook {
	struct excerpt *excerpt;
	bool looked;	      /* at the digest */
	bool known;	      /* otherwise all of it needs reading */
	bool may_select;      /* the stages aside */
	unsigned int matches; /* MATCH_FROM, MATCH_UNTIL and MATCH_INSIDE, by function or mark */
	bool left_out;	      /* of its records that are selected, --last or --context keeps none */

	/* These are NULL unless the selection has a use for them. */
	GArray *marks;
	GArray *tasks;
	GArray *owners; /* for --var: the last_owner() of those that may have a hit */
	GArray *files;
	GPtrArray *variables; /* the names that no digest had before */
	bool passed;	      /* the watches have had these two */
};

/* Takes @excerpt over. Any thread may drop the last reference. */
struct outlook *outlook_new(struct excerpt *excerpt);
struct outlook *outlook_ref(struct outlook *outlook);
void outlook_unref(struct outlook *outlook);

/* Reads the digests of one stream. */
struct planner {
	const struct stream *stream;
	struct chain *chain;
	struct selector *selector;
	unsigned int parts; /* of a digest, that it needs */
	GPtrArray *watches;
};

/* NULL if all records must be read. */
struct planner *planner_new(const struct stream *stream, const struct sink *sink,
			    struct chain *chain, struct selector *selector);
void planner_free(struct planner *planner);

/* For each excerpt in order, at its first segment */
void planner_look(struct planner *planner, struct outlook *outlook);

/* Whether planner_wants() asks the stages, so that all before the segment must be committed */
bool planner_asks_stages(const struct planner *planner, const struct outlook *outlook);
bool planner_wants(const struct planner *planner, const struct outlook *outlook,
		   const struct place_in_stream *place, const struct segment *segment);

/* Whether its place alone shows that nothing needs a batch, which has @visits */
bool planner_passes_over(const struct planner *planner, const struct place_in_stream *place,
			 const struct htmtap_visits *visits);

/* Whether the segment may have the record at @landmark, or one after it in the same dump */
bool segment_reaches(const struct place_in_stream *place, const struct segment *segment,
		     const struct landmark *landmark);

static inline bool segment_has(const struct place_in_stream *place, const struct segment *segment,
			       const struct landmark *landmark)
{
	return segment_reaches(place, segment, landmark) &&
	       segment->seqs.first <= landmark->position.seq;
}

#endif
