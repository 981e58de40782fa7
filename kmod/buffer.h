/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_BUFFER_H
#define HTMTAP_BUFFER_H

#include "capture.h"
#include "seam.h"

/* What one hypervisor call has given. It lies in the hcall buffer. */
struct htmtap_chunk {
	const u8 *bytes;
	size_t size; /* 0 if there is an `end` */
	u64 offset;  /* counted from where the plan begins */
	enum htmtap_end end;
};

/* A stopped target's trace buffer. Its calls must not overlap. All zeros is a closed one. */
struct htmtap_buffer {
	const struct htmtap_target *target;
	struct htmtap_plan plan;
	u64 offset;		   /* of the next chunk */
	struct htmtap_chunk first; /* if opening has read it already */
	struct htmtap_seam *seam;  /* of one that wraps; a second pass does not search again */
};

/* Plans a pass over the buffer of target @index. @last_bytes is as in struct htmtap_dump_end. */
int htmtap_buffer_open(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       const struct htmtap_capture *capture, unsigned int index, u64 last_bytes);
/* The first chunk is read with the @hv of the opening. After an error, @chunk is an end too. */
int htmtap_buffer_read(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       struct htmtap_chunk *chunk);
/* At the window's end */
void htmtap_buffer_close(struct htmtap_buffer *buffer);

/* @size without the zero words at the end */
size_t htmtap_bytes_used(const u8 *bytes, size_t size);

#endif
