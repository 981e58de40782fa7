/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recordings: the sink that writes one, and the input that reads one. */
#ifndef FORMATS_RECORDING_RECORDING_H
#define FORMATS_RECORDING_RECORDING_H

#include "formats/input.h"

#define RECORDING_MIN_SIZE 16384U

struct recording_options {
	const char *path;
	const char *command_line;
	const char *filters;	/* or NULL */
	const char *symfs;	/* or NULL */
	uint64_t max_size;	/* 0 for none */
	uint64_t chunk_records; /* 0 for the default */
	bool raw;
};

struct sink *recording_sink_new(const struct recording_options *options);
void recording_sink_free(struct sink *sink);

extern const struct input_format input_recording;

#endif
