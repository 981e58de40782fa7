/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to say of a window in a buffer that wraps */
#ifndef CMD_FLIGHT_RECORDER_H
#define CMD_FLIGHT_RECORDER_H

#include "cmd/request.h"

/* Warns where a wrapped buffer, live or in a file, may lack what was asked for. */
void flight_recorder_warn(const struct stream *stream);

#endif
