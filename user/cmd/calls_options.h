/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of report that ask about calls */
#ifndef CMD_CALLS_OPTIONS_H
#define CMD_CALLS_OPTIONS_H

#include <argp.h>

#include "render/calls_view.h"

/* Its input is a struct calls_query. */
extern const struct argp calls_argp;

/* Takes --sort, once the question is known. */
void calls_parse_keys(struct calls_query *query, const char *text);
/* @selection must outlast it. */
struct view *calls_question_view(struct calls_query query, const struct selection *selection);

#endif
