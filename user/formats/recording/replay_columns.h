/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a chunk's columns an excerpt, and reads as much of those as the pipeline asks for. */
#ifndef FORMATS_RECORDING_REPLAY_COLUMNS_H
#define FORMATS_RECORDING_REPLAY_COLUMNS_H

#include "formats/recording/chunk.h"
#include "formats/recording/digest_reader.h"
#include "formats/recording/item.h"
#include "stream/source.h"

/* One worker's. It outlives the reading of its excerpts. */
struct replay_columns;

struct replay_columns *replay_columns_new(struct reader *reader, struct digest_reader *digests,
					  uint32_t input);
void replay_columns_free(struct replay_columns *replay);

struct excerpt *replay_columns_excerpt(struct replay_columns *replay, const struct chunk *chunk,
				       const struct chunk_columns *columns);
/* @own_map: the stream has the map that the recorder had. */
struct segment excerpt_add_segment(struct excerpt *excerpt, const struct segment_item *item,
				   bool own_map);

#endif
