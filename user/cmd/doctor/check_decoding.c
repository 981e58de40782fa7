// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs `htmtap check` on the dump that the doctor has taken. */
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/doctor/doctor.h"
#include "formats/input.h"
#include "pipeline/pipeline.h"
#include "render/check.h"
#include "render/report.h"

static int stream_dump(struct stream *stream, const struct dump *dump)
{
	int fd = memfd_create("dump", MFD_CLOEXEC), status = -1;
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	if (fd < 0)
		return -1;
	if (write(fd, dump->bytes->data, dump->bytes->len) == (ssize_t)dump->bytes->len)
		status = stream_map(stream, "the memory map", dump->map->data, dump->map->len)
				 ?: input_run(path, NULL, &input_core_trace, stream);
	close(fd);
	return status;
}

/* Returns how many parts of the dump are damaged, or -1 if it cannot be read. */
static int64_t doctor_run_check(const struct doctor *doctor, struct check_view *view)
{
	const struct message_handler *handler = message_set_handler(NULL);
	uint32_t lp = doctor->device.info.partition;
	struct pipeline_options options = { .selection.filter.lp = HTMTAP_NO_LP,
					    .symbols = { .lp = lp, .selected_lp = lp } };
	struct stream *stream;
	struct report report;
	int64_t damaged = -1;

	report_init(&report, &view->view, NULL, 0);
	stream = pipeline_new(&options, &report.sink);
	if (stream && stream_dump(stream, &doctor->dump) >= 0 && pipeline_finish(stream) >= 0)
		damaged = (int64_t)stream->summary.damaged;
	g_clear_pointer(&stream, pipeline_free);
	message_set_handler(handler);
	return damaged;
}

static char *results_to_string(const struct self_check *check)
{
	GString *list = g_string_new(NULL);

	for (const struct check_result *result = check->results; result < check->results + CHECKS;
	     result++)
		if (result->failed)
			list_append(list, g_strdup_printf("%s failed %" PRIu64 " of %" PRIu64
							  " tests, first at %" PRIu64,
							  result->name, result->failed,
							  result->tested, result->first.seq));
		else if (result->tested)
			list_append(list, g_strdup_printf("%s passed %" PRIu64 " tests",
							  result->name, result->tested));
	return g_string_free(list, !list->len);
}

void check_decoding(struct doctor *doctor)
{
	const struct dump *dump = &doctor->dump;
	g_autofree char *results = NULL;
	struct check_view view;
	int64_t damaged;

	if (dump->target.type != HTMTAP_CORE || !dump->bytes || !dump->bytes->len)
		return;
	check_view_init(&view);
	damaged = doctor_run_check(doctor, &view);
	results = results_to_string(&view.check);
	if (damaged < 0 || !results)
		finding(&doctor->findings, VERDICT_SKIP, "check", "the dump has nothing to test");
	else if (damaged || self_check_failures(&view.check))
		finding(&doctor->findings, VERDICT_WARN, "check", "%s%s; " REPORT_IT,
			damaged ? "the dump is damaged, and " : "", results);
	else
		finding(&doctor->findings, VERDICT_OK, "check", "%s", results);
	self_check_release(&view.check);
}
