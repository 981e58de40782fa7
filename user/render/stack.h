/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stack in a report, innermost first */
#ifndef RENDER_STACK_H
#define RENDER_STACK_H

#include "analysis/crash.h"
#include "pipeline/call_path.h"
#include "render/grid.h"

/* Of struct crash_frame. @title may be NULL. */
struct grid *frames_grid(const char *title, GArray *frames, bool is_cut);
/* The innermost frame is at @ip and @srcline, which are 0 where unknown. NULL if @path is. */
struct grid *call_path_grid(const char *title, const struct call_path *path, uint64_t ip,
			    const char *srcline);
/* "f a.c:3 < main a.c:9" for the first @most callers of @path, or NULL if it has none. Free it. */
char *callers_to_string(const struct call_path *path, unsigned int most);

#endif
