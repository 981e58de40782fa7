/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that takes items in the order in which another adds them. Only a few wait at a time. */
#ifndef BASE_CONVEYOR_H
#define BASE_CONVEYOR_H

#include "base/base.h"

struct conveyor;

/* Without @is_threaded, or if the system has no thread to give, conveyor_add() calls @take. */
struct conveyor *conveyor_new(void (*take)(void *context, void *item), void *context,
			      bool is_threaded);
/* @item is not NULL. */
void conveyor_add(struct conveyor *conveyor, void *item);
/* Returns once all items have been taken. */
void conveyor_free(struct conveyor *conveyor);

#endif
