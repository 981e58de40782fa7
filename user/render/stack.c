// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/stack.h"

#include "symbols/demangle.h"

static void describe_frame(struct cells *row, const void *item, const struct grid *grid)
{
	const struct crash_frame *frame = item;

	cell_sym(row, frame->sym);
	cell_text(row, "name", frame->words, CELL_FUNCTION);
	cell_text(row, "srcline", frame->srcline, CELL_OPTIONAL);
	cell_text(row, "dso", frame->dso, CELL_OPTIONAL);
	cell_add(row, "ip", CELL_ADDRESS, frame->ip, CELL_ONLY_JSON | known_if(frame->ip));
}

struct grid *frames_grid(const char *title, GArray *frames, bool is_cut)
{
	struct grid *grid = grid_of_array(g_strdup(title), describe_frame, frames, SIZE_MAX);

	if (is_cut)
		grid->footnote = g_strdup("and more callers");
	return grid;
}

struct grid *call_path_grid(const char *title, const struct call_path *path, uint64_t ip,
			    const char *srcline)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct crash_frame));

	if (!path)
		return NULL;
	for (; path && frames->len < CRASH_DEPTH; path = path->caller) {
		struct crash_frame frame = crash_frame_of(path->function);

		if (!call_path_is_entry(path)) {
			frame.ip = ip;
			frame.srcline = srcline;
		}
		g_array_append_val(frames, frame);
		ip = path->from_ip;
		srcline = path->from_srcline;
	}
	return frames_grid(title, frames, path);
}

char *callers_to_string(const struct call_path *path, unsigned int most)
{
	GString *text = g_string_new(NULL);

	for (; path && path->caller && most; path = path->caller, most--) {
		const struct function *function = path->caller->function;
		g_autofree char *whole = function_words(function, true);
		g_autofree char *name = name_shorten(whole, NAME_IN_TEXT);

		g_string_append_printf(text, "%s%s", text->len ? " < " : "", name);
		if (path->from_srcline && !call_path_is_entry(path->caller))
			g_string_append_printf(text, " %s", path->from_srcline);
	}
	return g_string_free(text, !text->len);
}
