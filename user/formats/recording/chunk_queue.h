/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets the workers write several chunks at once.
 *
 * The inputs up to one that ends a chunk are a job. A job's inputs go through one chunk writer in
 * their order, on whichever worker comes by. If that keeps up, there is one job at a time. If not,
 * the stream runs ahead, and another worker begins the next job.
 *
 * A live capture's piece must wait for one particular worker, so all others would soon wait for the
 * one that writes. There, a worker leaves that to a helper, which is a thread of its own.
 */
#ifndef FORMATS_RECORDING_CHUNK_QUEUE_H
#define FORMATS_RECORDING_CHUNK_QUEUE_H

#include "formats/recording/chunk_writer.h"

struct chunk_queue;

/* @path is for messages. */
struct chunk_queue *chunk_queue_new(const char *path);
void chunk_queue_free(struct chunk_queue *queue);

/* These three are called one at a time, in the stream's order. */

/* Takes @input over. */
void chunk_queue_add(struct chunk_queue *queue, struct chunk_input *input);
/* The file's next chunk, or NULL if that is not sealed yet */
struct sealed_chunk *chunk_queue_take(struct chunk_queue *queue);
/* Returns once no input waits, with the writer of the open chunk, or NULL if there is none. */
const struct chunk_writer *chunk_queue_settle(struct chunk_queue *queue);

/* Any worker may call these at any time. */

/* There is one more worker, so more inputs may wait. */
void chunk_queue_add_worker(struct chunk_queue *queue);
/* There may then be one fewer at a time than there are workers. */
void chunk_queue_allow_helpers(struct chunk_queue *queue);
/* Does a little of a job, or starts a helper. While too many inputs wait, it goes on or sleeps. */
void chunk_queue_work(struct chunk_queue *queue);
/* Does all that no other worker is at. */
void chunk_queue_work_off(struct chunk_queue *queue);

#endif
