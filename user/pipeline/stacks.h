/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage that keeps a stack for each thread. It needs the cores of a window merged by time. */
#ifndef PIPELINE_STACKS_H
#define PIPELINE_STACKS_H

#include "pipeline/stage.h"
#include "pipeline/stretch.h"

/*
 * The consumers of @sink get the calls. With NEED_FRAMES in @needs, it gives each visit its frame,
 * which costs nothing until stacks_charge(). Otherwise it is the last stage, and the selected
 * records have been delivered.
 */
struct stage *stacks_new(struct functions *functions, const struct sink *sink,
			 const struct selection *selection, unsigned int needs);
/* The selected records of @batch, which has frames, are delivered. */
void stacks_charge(const struct batch *batch);
/* Tells the user what could not be followed. */
void stacks_tell(struct stage *stage);

#endif
