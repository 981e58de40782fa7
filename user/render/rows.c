// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/rows.h"

#include "render/site_text.h"

struct rows_state {
	struct site_text sites;
	struct out *batch_text; /* the segments of OF_BATCH runs, which every plan has alike */
};

static void *rows_state_new(struct consumer *consumer)
{
	struct rows_state *state = g_new(struct rows_state, 1);

	site_text_init(&state->sites);
	state->batch_text = out_new_memory();
	return state;
}

static void rows_state_free(void *data)
{
	struct rows_state *state = data;

	site_text_release(&state->sites);
	out_free(state->batch_text);
	g_free(state);
}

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

static void out_row(const struct rows *rows, struct rows_state *state, const struct batch *batch,
		    const struct record *rec)
{
	const struct row_plan *plan = &rows->plans[row_shape(rec)];
	const char *of_site, *of_batch = state->batch_text->buffer;
	const struct site *site = record_site(rec);

	if (!site_text_find(&state->sites, site))
		out_segments(site_text_add(&state->sites, site), rows, plan, OF_SITE, batch, rec);
	of_site = site_text_find(&state->sites, site);
	for (const struct cell_run *run = plan->runs; run < plan->runs + plan->count; run++) {
		if (run->origin == OF_SITE)
			of_site = out_segment(batch->out, of_site);
		else if (run->origin == OF_BATCH)
			of_batch = out_segment(batch->out, of_batch);
		else
			out_cells(batch->out, rows, run, batch, rec);
	}
}

static int rows_batch(struct consumer *consumer, void *data, const struct batch *batch)
{
	const struct rows *rows = container_of(consumer, struct rows, consumer);
	struct record first = visit_record(batch, batch->visits, 0);
	struct rows_state *state = data;

	site_text_enter(&state->sites, batch);
	out_discard(state->batch_text);
	out_segments(state->batch_text, rows, rows->plans, OF_BATCH, batch, &first);
	batch_for_each(rec, batch)
		out_row(rows, state, batch, &rec);
	return batch->out->status;
}

/* A field of which such a record has nothing is unknown for all of its site. */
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
			      .state_new = rows_state_new,
			      .state_free = rows_state_free,
			      .batch = rows_batch },
		.fields = *fields,
		.cell = cell,
	};
	for (enum row_shape shape = 0; shape < ROW_SHAPES; shape++)
		row_plan_init(&rows->plans[shape], fields, shape);
}
