// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/flight_recorder.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "base/message.h"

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
