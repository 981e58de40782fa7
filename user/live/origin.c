// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/origin.h"

#include <sys/utsname.h>

#include "base/message.h"
#include "symbols/symbols.h"

static const char *command_line(void)
{
	g_autofree char *text = NULL;
	gsize size;

	if (!g_file_get_contents("/proc/self/cmdline", &text, &size, NULL))
		return NULL;
	for (gsize i = 0; i + 1 < size; i++)
		if (!text[i])
			text[i] = ' ';
	return intern(text);
}

int origin_send(struct stream *stream, uint32_t lp)
{
	struct event event = { EVENT_ORIGIN };
	struct utsname system;

	uname(&system);
	event.origin = (struct origin){
		.host = intern(system.nodename),
		.kernel_release = intern(system.release),
		.kernel_build_id = symbols_kernel_build_id(),
		.command_line = command_line(),
		.filters = selection_words(stream->selection),
		.realtime_ns = g_get_real_time() * 1000,
		.lp = lp,
		.selected_lp = stream_lp(stream),
		.live = true,
	};
	return stream_event(stream, &event);
}
