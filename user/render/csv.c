// SPDX-License-Identifier: GPL-2.0-or-later
/* A row for each record, quoted as RFC 4180 has it. */
#include "render/export.h"
#include "render/rows.h"

struct csv {
	struct exporter exporter;
	struct rows rows;
};

/* A spreadsheet runs a cell that begins so, even in quotes; an apostrophe makes it text. */
static bool begins_like_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

/* Some spreadsheets split at semicolons. Tabs and line ends come out as \xNN. */
static void csv_text(struct out *out, const char *text)
{
	bool formula = begins_like_formula(text);
	g_autofree char *safe = NULL;

	if (!formula && !strpbrk(text, ",;\"")) {
		out_string(out, text);
		return;
	}
	out_bytes(out, "\"'", formula ? 2 : 1);
	if (strchr(text, '"')) {
		g_auto(GStrv) parts = g_strsplit(text, "\"", -1);

		safe = g_strjoinv("\"\"", parts);
	}
	out_string(out, safe ?: text);
	out_bytes(out, "\"", 1);
}

static void csv_value(struct out *out, enum field field, uint64_t value)
{
	char text[9];

	if (field_info[field].kind == KIND_STRING)
		csv_text(out, field_string(value));
	else if (field_info[field].kind != KIND_TEXT)
		out_value(out, field, value);
	else if (mark_text(value, text))
		csv_text(out, text);
}

static void csv_end_cell(struct out *out, const struct field_list *fields, unsigned int column)
{
	out_bytes(out, column + 1 < fields->count ? "," : "\n", 1);
}

static void csv_cell(struct out *out, const struct field_list *fields, unsigned int column,
		     const uint64_t *value)
{
	if (value &&
	    !(fields->fields[column] == FIELD_SYM && sym_is_stand_in(field_string(*value))))
		csv_value(out, fields->fields[column], *value);
	else if (fields->count == 1)
		out_literal(out, "\"\""); /* readers skip empty lines */
	csv_end_cell(out, fields, column);
}

static int csv_finish(struct sink *sink, const struct summary *summary)
{
	return out_flush(sink->out);
}

static void csv_free(struct exporter *exporter)
{
	g_free(container_of(exporter, struct csv, exporter));
}

struct exporter *csv_new(struct out *out, const struct field_list *fields)
{
	struct csv *csv = g_new(struct csv, 1);

	csv->exporter = (struct exporter){ { .out = out, .finish = csv_finish }, csv_free };
	rows_init(&csv->rows, fields, csv_cell);
	sink_add(&csv->exporter.sink, &csv->rows.consumer);
	for (unsigned int column = 0; column < fields->count; column++) {
		out_string(out, field_info[fields->fields[column]].name);
		csv_end_cell(out, fields, column);
	}
	return &csv->exporter;
}
