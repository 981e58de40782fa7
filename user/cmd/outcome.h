/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user must not miss of a run: gaps and damage as they come, then the summary. */
#ifndef CMD_OUTCOME_H
#define CMD_OUTCOME_H

#include "pipeline/pipeline.h"

enum exit_status {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_DAMAGED,
};

struct outcome {
	struct monitor monitor; /* for the pipeline's options */
	struct sink *sink;
	bool live;
	bool tells_windows; /* and the gaps between them */
	unsigned int complaints;
	bool unfinished; /* a signal ended the run early, so the exit status is 3 */
};

void outcome_init(struct outcome *outcome, struct sink *sink, const struct selection *selection,
		  bool live);
/* @status is the source's. Finishes and frees the pipeline, and returns the exit status. */
int outcome_finish(struct outcome *outcome, struct stream *stream, int status);

#endif
