// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "pipeline/pipeline.h"
#include "stream/field.h"

static const struct htmtap_range ranges[] = {
	{ .phys = 0, .size = 0x10000, .logical = 0x50000, .lp = 3, .known = HTMTAP_HAS_LOGICAL },
	{ .phys = 0x20000, .size = 0x1000 },
};

const struct htmtap_map fuzz_map = { ranges, G_N_ELEMENTS(ranges) };

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("fuzz", MFD_CLOEXEC);
		g_snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		/* No input gets to start IBM's decoder. */
		g_setenv("PATH", "/nonexistent", TRUE);
	}
	if (ftruncate(fd, (off_t)size) || pwrite(fd, data, size, 0) != (ssize_t)size)
		g_error("cannot write the input");
	return path;
}

static int check_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	uint64_t value;

	g_assert(batch->selected && batch->selected <= BATCH_RECORDS);
	batch_for_each(rec, batch)
		for (enum field field = 0; field < FIELD_COUNT; field++)
			field_get(field, batch, &rec, &value);
	return 0;
}

void fuzz_select(const struct input_format *format, const uint8_t *data, size_t size,
		 struct selection selection)
{
	struct pipeline_options options = {
		selection,
		.symbols = { .lp = HTMTAP_NO_LP, .selected_lp = HTMTAP_NO_LP },
	};
	struct consumer consumer = { NEED_NAMES, .batch = check_batch };
	struct sink sink = { .reports = true };
	struct stream *stream;

	/* A few bytes of a recording can stand for many records. */
	options.selection.limit = 100000;
	sink_add(&sink, &consumer);
	stream = pipeline_new(&options, &sink);
	if (!format || !format->probe)
		stream_event(stream, &(struct event){ EVENT_MAP, .map = fuzz_map });
	input_run(fuzz_file(data, size), NULL, format, stream);
	pipeline_finish(stream);
	pipeline_free(stream);
}

int fuzz_read(const struct input_format *format, const uint8_t *data, size_t size)
{
	fuzz_select(format, data, size, (struct selection){});
	return 0;
}
