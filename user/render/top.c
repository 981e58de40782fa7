// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/top.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "render/terminal.h"
#include "stream/source.h"

#define KEYS "q: quit   z: count from zero"

static struct top *top_of(struct sink *sink)
{
	return container_of(sink, struct top, report.sink);
}

/* The screen's first lines cover the same time as its tables. */
static void out_screen(struct out *out, const struct top *top, const struct summary *summary)
{
	struct summary since = *summary;

	since.delivered -= top->zero.delivered;
	since.filtered -= top->zero.filtered;
	since.lost -= top->zero.lost;
	since.untranslated -= top->zero.untranslated;
	since.windows -= top->zero.windows;
	since.gaps -= top->zero.gaps;
	since.hardware_drops -= top->zero.hardware_drops;
	since.full_buffers -= top->zero.full_buffers;
	since.stalls -= top->zero.stalls;
	since.damaged -= top->zero.damaged;
	since.untimed_gaps -= top->zero.untimed_gaps;
	/* The summary takes back a window's times if its dump is cut, so they can shrink. */
	since.traced_ns -= MIN(since.traced_ns, top->zero.traced_ns);
	since.elapsed_ns -= MIN(since.elapsed_ns, top->zero.elapsed_ns);
	out_report(out, &top->report, &since, true);
}

/* Lines are written over the old ones, as clearing the screen first would flicker. */
static void top_draw(struct top *top, const char *text, struct screen_size size)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	unsigned int count = g_strv_length(lines) - 1;
	struct out *out = top->report.out;

	terminal_enter();
	for (unsigned int i = 0; i < size.lines; i++) {
		out_printf(out, "\033[%uH\033[K", i + 1);
		if (i < count && (i + 1 < size.lines || !i))
			out_bytes(out, lines[i], strlen(lines[i]));
	}
	if (size.lines > 1) {
		out_literal(out, "\033[7m");
		out_clipped(out, KEYS, size.columns);
		out_literal(out, "\033[m");
	}
	top->drawn = size;
}

static int top_idle(struct sink *sink, struct stream *stream)
{
	const struct summary *summary = &stream->summary;
	struct top *top = top_of(sink);
	struct screen_size size = screen_size();
	bool resized = terminal_entered() && memcmp(&size, &top->drawn, sizeof(size)) != 0;
	auto_out struct out *text = NULL;
	char key = terminal_key();

	if (key == 'q')
		return STOP;
	if (key == 'z') {
		stream_merge(stream);
		top->report.view->clear(top->report.view);
		top->zero = *summary;
	}
	if (interrupted() || !(key || resized || g_get_monotonic_time() >= top->due_us))
		return 0;

	stream_merge(stream);
	text = out_new_memory();
	out_screen(text, top, summary);
	if (top->on_terminal)
		top_draw(top, out_text(text), size);
	else
		out_printf(top->report.out, "%s\n", out_text(text));
	top->due_us = g_get_monotonic_time() + top->period_us;
	return out_flush(top->report.out);
}

/* The last screen is printed as plain text, so that it stays after the exit. */
static int top_finish(struct sink *sink, const struct summary *summary)
{
	struct top *top = top_of(sink);

	terminal_leave();
	out_screen(top->report.out, top, summary);
	return out_flush(top->report.out);
}

void top_init(struct top *top, struct view *view, struct out *out, uint64_t period_ns)
{
	*top = (struct top){
		.period_us = (int64_t)(period_ns / 1000),
		.on_terminal = isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
	};
	top->due_us = g_get_monotonic_time() + MIN(top->period_us, G_USEC_PER_SEC / 2);
	/* A call has no total until it ends, and the costliest never do. */
	view->consumer->needs &= ~NEED_NAMED_CALLS;
	report_init(&top->report, view, out, 0);
	/* A screen is of all workers, so none may be counting meanwhile. */
	top->report.sink.in_step = true;
	top->report.sink.reports = true;
	top->report.sink.interactive = true;
	top->report.sink.idle = top_idle;
	top->report.sink.finish = top_finish;
}
