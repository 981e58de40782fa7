// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/htm/core_machine.h"

#include "base/message.h"
#include "formats/input.h"

enum htmtap_machine core_machine_of(const struct stream *stream, const uint8_t *head, size_t size)
{
	g_autofree struct htmtap_decoder *decoder = g_malloc(htmtap_decoder_size());
	enum htmtap_machine machine;

	if (stream->has_map)
		return HTMTAP_MACHINE_PARTITIONED;
	htmtap_decoder_init(decoder);
	htmtap_decoder_set_machine(decoder, HTMTAP_MACHINE_UNKNOWN);
	htmtap_decoder_skim(decoder, head, MIN(size, CORE_MACHINE_HEAD_BYTES));
	machine = htmtap_decoder_progress(decoder)->machine;
	return machine == HTMTAP_MACHINE_KVM_HOST ? HTMTAP_MACHINE_PARTITIONED : machine;
}

/* A partition shows at once, so its records need not wait for more of a pipe. */
int core_machine_peek(const struct stream *stream, struct reader *reader)
{
	const uint8_t *head;
	ssize_t size = reader_peek(reader, &head, INPUT_PROBE_SIZE);

	if (size >= 0 && core_machine_of(stream, head, MIN(size, INPUT_PROBE_SIZE)) ==
				 HTMTAP_MACHINE_PARTITIONED)
		return HTMTAP_MACHINE_PARTITIONED;
	if (size >= 0)
		size = reader_peek(reader, &head, CORE_MACHINE_HEAD_BYTES);
	return size < 0 ? -1 : (int)core_machine_of(stream, head, size);
}

void core_machine_report(const struct core_trace *trace)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(trace->decoder);

	trace->stream->bare_metal = progress->machine == HTMTAP_MACHINE_BARE_METAL;
	if (progress->machine != HTMTAP_MACHINE_KVM_HOST)
		return;
	stream_settle(trace->stream);
	note("%s: Linux starts a guest at byte %llu, so its own code has mode kernel before that and hypervisor after it, and the kernel's symbols fit only one of the two parts; cut the file there, and read each with its own",
	     trace->name, progress->guest_offset);
}
