// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/print.h"

#include <unistd.h>

#include "render/notes.h"

static void column_cell(struct out *out, const struct field_list *fields, unsigned int column,
			const uint64_t *value)
{
	enum field field = fields->fields[column];
	size_t length = value ? out_value(out, field, *value) : out_string(out, "-");

	if (column + 1 < fields->count)
		out_pad(out, length, field_info[field].width);
	else
		out_literal(out, "\n");
}

static void json_cell(struct out *out, const struct field_list *fields, unsigned int column,
		      const uint64_t *value)
{
	struct json json = { out, true };

	if (value && !column)
		json_line(out, field_string(*value));
	else if (value)
		json_field(&json, NULL, fields->fields[column], *value);
	if (column + 1 == fields->count)
		json_end_line(&json);
}

static int print_json_event(struct sink *sink, const struct event *event)
{
	out_json_event(sink->out, event);
	return sink->out->status;
}

static int print_idle(struct sink *sink, struct stream *stream)
{
	return out_flush(sink->out);
}

static int print_finish(struct sink *sink, const struct summary *summary)
{
	if (sink->reports)
		out_json_summary(sink->out, summary);
	return out_flush(sink->out);
}

/* Every object begins with its type. */
static void printer_init_json(struct printer *printer, const struct field_list *fields)
{
	struct field_list typed = { { FIELD_TYPE }, 1 };

	for (unsigned int i = 0; i < fields->count; i++)
		field_list_add(&typed, fields->fields[i]);
	rows_init(&printer->rows, &typed, json_cell);
	printer->sink.reports = true;
	printer->sink.event = print_json_event;
}

void printer_init(struct printer *printer, enum print_style style, const struct field_list *fields)
{
	printer->sink = (struct sink){
		.interactive = true,
		.for_people = style != PRINT_JSON,
		.out = out_new(STDOUT_FILENO, "standard output"),
		.idle = print_idle,
		.finish = print_finish,
	};
	if (style == PRINT_LINES)
		line_layout_init(&printer->lines, fields);
	else if (style == PRINT_COLUMNS)
		rows_init(&printer->rows, fields, column_cell);
	else
		printer_init_json(printer, fields);
	sink_add(&printer->sink,
		 style == PRINT_LINES ? &printer->lines.consumer : &printer->rows.consumer);
}

void printer_destroy(struct printer *printer)
{
	out_free(printer->sink.out);
}
