// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives a session each line as a packet, and then all bytes as they are. */
#include "gdb/session.h"
#include "pipeline/pipeline.h"
#include "fuzz.h"

/* seeds.py writes it. */
#define RECORDING "../../corpus/gdb.htmtap"

static struct target_options options = { { .lp = HTMTAP_NO_LP, .selected_lp = HTMTAP_NO_LP } };
static struct trace_index trace;
static struct stream *stream;

static int take_event(struct sink *sink, const struct event *event)
{
	trace_index_take_event(&trace, event);
	return 0;
}

static int load(struct sink *sink, const struct summary *summary)
{
	return trace_index_load(&trace, summary->form);
}

static void open_recording(void)
{
	static struct sink sink = { .event = take_event, .finish = load };
	static struct pipeline_options stages;
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *path = g_build_filename(folder, RECORDING, NULL);

	trace_index_init(&trace, &options.symbols);
	sink_add(&sink, &trace.consumer);
	stages.symbols = options.symbols;
	stream = pipeline_new(&stages, &sink);
	if (input_run(path, NULL, NULL, stream) < 0 || pipeline_finish(stream))
		g_error("cannot read %s; run 'make fuzz-build'", path);
}

/* Whatever it says, a packet gets a reply. Only that to `k` is left out. */
static void feed_packet(struct session *session, const char *text, size_t size)
{
	auto_out struct out *packet = out_new_memory();

	out_packet(packet, text, size, false);
	out_discard(session->out);
	session_feed(session, packet->buffer, out_size(packet));
	g_assert(session->has_ended ||
		 (out_size(session->out) >= strlen("$#00") && session->out->end[-3] == '#'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree struct session *session = g_new(struct session, 1);
	const char *text = (const char *)data, *end = text + size;
	auto_out struct out *out = out_new_memory();
	struct target target;

	if (!stream)
		open_recording();
	options.is_kernel = size % 2;
	if (target_open(&target, &trace, &options))
		g_error(RECORDING " has nothing to debug");
	session_init(session, &target, stream->symbols, out);
	for (const char *line = text, *next; line < end; line = next + 1) {
		next = memchr(line, '\n', end - line) ?: end;
		feed_packet(session, line, next - line);
	}
	session_feed(session, text, size);
	session_release(session);
	target_release(&target);
	return 0;
}
