/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reports on calls */
#ifndef RENDER_CALLS_VIEW_H
#define RENDER_CALLS_VIEW_H

#include "analysis/calls.h"
#include "render/view.h"
#include "stream/selection.h"

struct view *calls_view_new(struct calls_query query);

struct view *each_view_new(const char *function);
struct view *outlier_view_new(const char *function);
struct view *waits_view_new(const struct selection *selection);

/* Cells that the reports on calls share. @function is NULL if it is unknown. */
void describe_function(struct cells *cells, const struct function *function, uint32_t depth,
		       unsigned int flags);
void describe_off_cpu(struct cells *cells, struct off_cpu time, unsigned int flags);
void describe_position(struct cells *cells, const char *name, struct position position,
		       struct position_form form, unsigned int flags);

#endif
