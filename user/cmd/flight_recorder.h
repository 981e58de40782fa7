/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a live capture is one long window in a buffer that wraps, and what to say of it */
#ifndef CMD_FLIGHT_RECORDER_H
#define CMD_FLIGHT_RECORDER_H

#include "cmd/request.h"

/* A stream that counts what the selection keeps, in the empty @sink. NULL without DUMP_LAST. */
struct stream *flight_recorder_counter(const struct request *request, struct sink *sink);

/* Warns where a wrapped buffer, live or in a file, may lack what was asked for. */
void flight_recorder_warn(const struct stream *stream);

#endif
