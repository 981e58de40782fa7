// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/flight_recorder.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/message.h"

/* --window, --windows, --freeze and --slower-than ask for other windows. */
void flight_recorder_choose(struct request *request)
{
	struct live_options *live = &request->live;
	bool has_workload = live->command || live->process.pid;

	if (request->input || live->type != HTMTAP_CORE || live->window_ns || live->freeze ||
	    request->pipeline.selection.slower_than_ns || (live->windows && !live->command))
		return;
	if (!request->pipeline.selection.last && !(request->wants_end && has_workload))
		return;
	live->flight = live->wrap = true;
	interrupt_catch_finish();
}

/* With --var, any process may have its last records anywhere in the buffer. */
static bool needs_whole_buffer(const struct stream *stream)
{
	const struct selection *selection = stream->selection;
	bool one_process = selection->tasks.by_pid || selection->tasks.by_tid;

	return stream->needs & NEED_STACKS || (selection->vars && !one_process) ||
	       selection->observed || selection->by_seq || selection->from.text ||
	       selection->until.text;
}

struct stream *flight_recorder_counter(const struct request *request, const struct stream *stream,
				       struct sink *sink)
{
	struct pipeline_options options = request->pipeline;
	const struct message_handler *handler;
	struct stream *counter;

	if (!request->live.flight || request->live.target_count > 1 || !options.selection.last ||
	    needs_whole_buffer(stream))
		return NULL;
	options.selection.last = options.selection.limit = 0;
	handler = message_set_handler(NULL);
	counter = pipeline_new(&options, sink);
	message_set_handler(handler);
	return counter;
}

void flight_recorder_warn(const struct stream *stream)
{
	const struct selection *selection = stream->selection;
	const struct summary *summary = &stream->summary;
	uint64_t wanted = MIN(selection->last, selection->limit ?: UINT64_MAX);
	int status = summary->command.wait_status;

	if (summary->unordered)
		note("warning: the buffer filled, and neither a stamp nor a context mark shows where it wrapped, so the last records need not be the newest");
	if (!summary->overwritten)
		return;
	if (summary->delivered < wanted && !summary->early_end)
		note("warning: --last %" PRIu64 ": only %" PRIu64
		     " such records were left, because the buffer had wrapped; enlarge it with 'htmtap setup', or trace the whole run with --freeze",
		     selection->last, summary->delivered);
	if (summary->has_command && WIFSIGNALED(status) && WCOREDUMP(status))
		note("warning: the command dumped core, which may have overwritten its last moments in the buffer; 'ulimit -c 0' prevents that");
}
