/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the stages have found out about a chapter: its first registers, its stacks and its values.
 * Few chapters are ever read, so a note is above all quick to write.
 */
#ifndef ANALYSIS_CHAPTER_NOTE_H
#define ANALYSIS_CHAPTER_NOTE_H

#include "base/out.h"
#include "pipeline/call_path.h"
#include "pipeline/values.h"

/* This looks at frames, so it is for the stages' thread. */
void chapter_note_begin(struct out *note, struct call_paths *paths, const struct batch *batch,
			const struct register_values *registers);
/* Adds the values. The size is then a multiple of 8. */
void chapter_note_finish(struct out *note, const struct batch *batch);
/*
 * Fills in batch->values, and @by_visit. The addresses of @batch begin at index 0. The result lasts
 * as long as @note.
 */
const struct register_values *chapter_note_read(struct bytes note, struct call_paths *paths,
						const struct batch *batch,
						const struct call_path **by_visit);

/* The same for a note of the stacks alone. Reading it returns where it ends. */
void chapter_note_stacks(struct out *note, struct call_paths *paths, const struct batch *batch);
const void *chapter_note_read_stacks(const void *stacks, struct call_paths *paths,
				     unsigned int count, const struct call_path **by_visit);

#endif
