/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The views that use the order of data addresses. */
#ifndef RENDER_MEMORY_H
#define RENDER_MEMORY_H

#include "analysis/misses.h"
#include "render/view.h"

struct view *cache_view_new(const struct field_list *keys, const struct cache_config *config);
struct view *heap_view_new(bool errors, const char *symfs);
struct view *locks_view_new(void);
struct view *walks_view_new(const struct field_list *keys);

/* Says that the figures are a model's, and what limits them. */
void misses_describe(const struct misses *misses, struct document *document);
/* Says that so many records of htmtap's own threads are left out, if there are any. */
void tracer_describe(uint64_t records, struct document *document);

#endif
