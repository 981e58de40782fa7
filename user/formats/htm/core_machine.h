/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a dump from bare metal, where Linux runs in hypervisor state, from that of a partition. */
#ifndef FORMATS_HTM_CORE_MACHINE_H
#define FORMATS_HTM_CORE_MACHINE_H

#include "base/reader.h"
#include "formats/htm/core_trace.h"

/* How much of a dump is looked at before its first record is delivered */
#define CORE_MACHINE_HEAD_BYTES ((size_t)1 << 20)

/* What the first @size bytes of a dump show. Only a hypervisor gives @stream a map. */
enum htmtap_machine core_machine_of(const struct stream *stream, const uint8_t *head, size_t size);
/* The same for what @reader has yet to read. -1 after a message. */
int core_machine_peek(const struct stream *stream, struct reader *reader);
/* Tells the stream and the user what @trace has turned out to be. */
void core_machine_report(const struct core_trace *trace);

#endif
