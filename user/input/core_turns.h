/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads, decodes, annotates and delivers a core dump in pieces, in order. */
#ifndef INPUT_CORE_TURNS_H
#define INPUT_CORE_TURNS_H

#include "input/core_trace.h"
#include "input/reader.h"

/* Feeds @trace all that @reader has. */
int core_turns_feed(struct core_trace *trace, struct reader *reader, struct pipeline *pipeline);

#endif
