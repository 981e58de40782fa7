// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/report.h"

#include <unistd.h>

#include "render/coverage.h"
#include "render/json_lines.h"
#include "render/notes.h"
#include "render/text.h"

static int report_event(struct sink *sink, const struct event *event)
{
	struct view *view = report_of(sink)->view;

	view->event(view, event);
	return 0;
}

void report_init(struct report *report, struct view *view, struct out *out, size_t rows)
{
	*report = (struct report){
		.sink.event = view->event ? report_event : NULL,
		.view = view,
		.out = out,
		.rows = rows,
	};
	sink_add(&report->sink, view->consumer);
}

void out_report(struct out *out, const struct report *report, const struct summary *summary,
		bool fit)
{
	struct document *document = coverage_document(summary);
	struct screen_size size = screen_size();
	/* The last line is for the prompt, or for top's keys. */
	struct extent extent = { report->rows, size.lines - 1, fit, .form = summary->form,
				 .threads = report->sink.threads };
	bool bold = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");

	report->view->show(report->view, document, extent);
	out_document(out, document, fit || report->view->one_screen ? size.columns : 0, bold);
	document_free(document);
}

int report_finish_text(struct sink *sink, const struct summary *summary)
{
	struct report *report = report_of(sink);

	out_report(report->out, report, summary, false);
	return out_flush(report->out);
}

int report_finish_json(struct sink *sink, const struct summary *summary)
{
	struct report *report = report_of(sink);
	struct document *document = document_new();

	report->view->show(
		report->view, document,
		(struct extent){ report->rows, .whole = true, .threads = sink->threads });
	out_document_json(report->out, document);
	document_free(document);
	out_json_summary(report->out, summary);
	return out_flush(report->out);
}
