/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What tail, record, report, top and export have in common: SOURCE, FILTER and symbol options. */
#ifndef CMD_REQUEST_H
#define CMD_REQUEST_H

#include "cmd/cmd.h"
#include "formats/input.h"
#include "live/live.h"
#include "pipeline/pipeline.h"

struct request {
	const char *input; /* NULL when live */
	const char *map;
	const struct input_format *format;
	struct live_options live;
	struct pipeline_options pipeline;
	bool all_partitions;
	bool stored_target; /* it comes from 'targets --probe', and may be out of date */
	bool interrupted;   /* a signal came before the end of a file, or before any live window */
};

/*
 * Parses the command line into @request, and the command's own options, which @argp describes,
 * into @own. Exits on wrong usage. Own options without a letter take keys from OPTION_OWN up.
 */
void request_parse(struct request *request, const struct argp *argp, void *own, int argc,
		   char **argv);
/* The same without -i and the live source. @argp's parser sets request.input. */
void request_parse_files(struct request *request, const struct argp *argp, void *own, int argc,
			 char **argv);
/* And without FILTER */
void request_parse_unfiltered(struct request *request, const struct argp *argp, void *own, int argc,
			      char **argv);

/* Streams the source into @sink, and returns the exit status. */
int request_run(struct request *request, struct sink *sink);

#endif
