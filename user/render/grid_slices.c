// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/grid_slices.h"

#include "base/threads.h"

#define SLICE_ROWS 2048

struct slicing {
	const struct grid *grid;
	struct out *out;
	void (*take)(const struct slice *slice, void *context);
	void *context;
	size_t count;
	atomic_size_t taken;
	struct sequencer writing;
};

static void slicing_work(void *context, unsigned int thread)
{
	struct slicing *slicing = context;
	auto_out struct out *text = out_new_memory();

	for (size_t index; (index = slicing->taken++) < slicing->count;) {
		struct slice slice = { slicing->grid, index * SLICE_ROWS,
				       MIN((index + 1) * SLICE_ROWS, slicing->grid->rows), text };
		int status;

		out_discard(text);
		slicing->take(&slice, slicing->context);
		sequencer_enter(&slicing->writing, index);
		out_bytes(slicing->out, text->buffer, out_size(text));
		status = slicing->out->status;
		sequencer_leave(&slicing->writing);
		if (status)
			break;
	}
}

void grid_slices(const struct grid *grid, struct out *out,
		 void (*take)(const struct slice *slice, void *context), void *context)
{
	struct slicing slicing = { grid, out, take, context,
				   (grid->rows + SLICE_ROWS - 1) / SLICE_ROWS };

	threads_run(MAX(MIN(grid->threads, slicing.count), 1), slicing_work, &slicing);
	sequencer_release(&slicing.writing);
}
