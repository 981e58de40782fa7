// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/rows.h"

#include "render/site_text.h"

static void out_cells(struct out *out, const struct rows *rows, const struct cell_run *run,
		      const struct batch *batch, const struct record *rec)
{
	for (unsigned int column = run->first; column < run->end; column++) {
		uint64_t value;
		bool known = field_get(rows->fields.fields[column], batch, rec, &value);

		rows->cell(out, &rows->fields, column, known ? &value : NULL);
	}
}

/* A segment for each run of @origin */
static void out_segments(struct out *out, const struct rows *rows, const struct row_plan *plan,
			 enum field_origin origin, const struct batch *batch,
			 const struct record *rec)
{
	for (const struct cell_run *run = plan->runs; run < plan->runs + plan->count; run++) {
		if (run->origin == origin) {
			size_t opened = segment_open(out);

			out_cells(out, rows, run, batch, rec);
			segment_close(out, opened);
		}
	}
}

static enum row_shape row_shape(const struct record *rec)
{
	const struct htmtap_site *site = rec->site;

	if (!site->parts)
		return ROW_PLAIN;
	return site->parts == 1 && site->type != HTMTAP_MARK ? ROW_ACCESS : ROW_ANY;
}

static void out_row(const struct rows *rows, struct site_text *text, const struct batch *batch,
		    const struct record *rec)
{
	const struct row_plan *plan = &rows->plans[row_shape(rec)];
	const char *of_site, *of_batch = text->of_batch->buffer;
	const struct site *site = record_site(rec);

	if (!site_text_find(text, site))
		out_segments(site_text_add(text, site), rows, plan, OF_SITE, batch, rec);
	of_site = site_text_find(text, site);
	for (const struct cell_run *run = plan->runs; run < plan->runs + plan->count; run++) {
		if (run->origin == OF_SITE)
			of_site = out_segment(batch->out, of_site);
		else if (run->origin == OF_BATCH)
			of_batch = out_segment(batch->out, of_batch);
		else
			out_cells(batch->out, rows, run, batch, rec);
	}
}

static int rows_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	const struct rows *rows = container_of(consumer, struct rows, consumer);
	struct record first = visit_record(batch, batch->visits, 0);
	struct site_text *text = state;

	site_text_enter(text, batch);
	/* Every plan has the same OF_BATCH runs. */
	out_segments(text->of_batch, rows, rows->plans, OF_BATCH, batch, &first);
	batch_for_each(rec, batch)
		out_row(rows, text, batch, &rec);
	return batch->out->status;
}

/* A field that records of this shape never have is written as unknown, once for the site. */
static enum field_origin cell_origin(enum field field, enum row_shape shape)
{
	enum field_origin origin = field_info[field].origin;

	if (origin < OF_ADDRESS)
		return origin;
	if (shape == ROW_PLAIN ||
	    (shape == ROW_ACCESS && (origin == OF_MARK || field_is_of_addr2(field))))
		return OF_SITE;
	return OF_POSITION;
}

static void row_plan_init(struct row_plan *plan, const struct field_list *fields,
			  enum row_shape shape)
{
	for (unsigned int column = 0; column < fields->count; column++) {
		enum field_origin origin = cell_origin(fields->fields[column], shape);

		if (!plan->count || plan->runs[plan->count - 1].origin != origin)
			plan->runs[plan->count++] = (struct cell_run){ origin, column };
		plan->runs[plan->count - 1].end = column + 1;
	}
}

void rows_init(struct rows *rows, const struct field_list *fields, cell_fn *cell)
{
	*rows = (struct rows){
		.consumer = { .needs = field_list_needs(fields),
			      .state_new = site_text_new,
			      .state_free = site_text_free,
			      .batch = rows_batch },
		.fields = *fields,
		.cell = cell,
	};
	for (enum row_shape shape = 0; shape < ROW_SHAPES; shape++)
		row_plan_init(&rows->plans[shape], fields, shape);
}
