/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sinks of `htmtap export`. Each writes to a struct out, which the caller still owns. */
#ifndef RENDER_EXPORT_H
#define RENDER_EXPORT_H

#include "analysis/timeline.h"
#include "render/value.h"

struct exporter {
	struct sink sink;
	void (*free)(struct exporter *exporter);
};

struct exporter *perfetto_new(struct out *out, enum axis axis, uint64_t min_cost);
struct exporter *folded_new(struct out *out, bool demangle);
struct exporter *callgrind_new(struct out *out);
struct exporter *csv_new(struct out *out, const struct field_list *fields);
struct exporter *qtrace_new(struct out *out);
struct exporter *bbv_new(struct out *out, uint64_t interval);
/* @symfs is where the traced system's files are, or NULL. */
struct exporter *autofdo_new(struct out *out, const char *symfs);
/* Likewise. @vmlinux may be NULL. */
struct exporter *lcov_new(struct out *out, const char *symfs, const char *vmlinux);

#endif
