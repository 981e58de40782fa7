// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/why.h"

#include "analysis/crashes.h"
#include "render/way.h"

#define DEFAULT_STEPS 200

/* The last access to the variable: its last store, if it has any */
struct last_access {
	bool is_found;
	bool is_store;
	struct position at;
	struct htmtap_span bytes;
};

struct why_view {
	struct view view;
	struct consumer consumer;
	struct why_query query;
	struct history history;
	struct listing *listing;
	struct crashes crashes;
	struct last_access access;
	struct way way;
};

static struct why_view *why_view_of(struct view *view)
{
	return container_of(view, struct why_view, view);
}

static struct why_view *why_of_consumer(struct consumer *consumer)
{
	return container_of(consumer, struct why_view, consumer);
}

static void why_see(struct consumer *consumer, const struct batch *batch,
		    const struct register_values *registers)
{
	history_add(&why_of_consumer(consumer)->history, batch, registers);
}

static int why_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct why_view *why = why_of_consumer(consumer);

	if (why->history.ledger.status < 0)
		return -1;
	if (why->query.subject == WHY_CRASH)
		return why->crashes.consumer.batch(&why->crashes.consumer, NULL, batch);
	if (why->query.subject != WHY_VARIABLE)
		return 0;
	batch_walk(rec, batch, WALK_WITH_DATA) {
		bool is_store = rec.site->facts.flags & HTMTAP_WRITES;

		if (is_store || (!why->access.is_store && rec.site->facts.op == HTMTAP_OP_LOAD))
			why->access =
				(struct last_access){ true,
						      is_store,
						      { batch->source, batch->window, rec.seq },
						      batch->variable };
	}
	return 0;
}

static void why_cut(struct consumer *consumer)
{
	struct consumer *crashes = &why_of_consumer(consumer)->crashes.consumer;

	crashes->cut(crashes);
}

static void why_event(struct view *view, const struct event *event)
{
	listing_event(why_view_of(view)->listing, event);
}

static char *why_follow_crash(struct why_view *why)
{
	const GPtrArray *all = why->crashes.all;

	if (!why->crashes.kernel_named)
		return g_strdup(
			"finding it takes the kernel's instructions and names, so give --kallsyms, and no filter that removes them");
	if (!all->len)
		return g_strdup("there is none in this trace");
	if (all->len > 1)
		note("--crash: this is the last of %u; choose another with --pid", all->len);
	return way_from_crash(&why->way, &why->history, all->pdata[all->len - 1], why->listing);
}

int why_view_answer(struct view *view, size_t rows, struct position_form form)
{
	static const char *const options[] = { NULL, "--crash", "--at", "--var" };
	struct why_view *why = why_view_of(view);
	g_autofree char *lack = NULL;

	why->history.form = form;
	why->way.most = rows ?: DEFAULT_STEPS;
	if (why->history.ledger.status < 0)
		return -1;
	if (why->query.subject == WHY_CRASH)
		lack = why_follow_crash(why);
	else if (why->query.subject == WHY_POSITION)
		lack = way_from_position(&why->way, &why->history, why->query.position,
					 why->query.slot);
	else if (why->access.is_found)
		lack = way_from_variable(&why->way, &why->history, why->access.at,
					 why->access.bytes);
	else
		lack = g_strdup("the variable has no value in this trace");
	if (why->history.ledger.status < 0)
		return -1;
	return lack ? fail("%s: %s", options[why->query.subject], lack) : 0;
}

static void why_show(struct view *view, struct document *document, struct extent extent)
{
	struct why_view *why = why_view_of(view);

	way_add_notes(document, &why->way, why->history.form);
	if (why->way.is_cut)
		document_add_note(
			document, "Partial", MESSAGE_WARNING, "",
			g_strdup_printf("the way goes on after these %zu steps; see --rows",
					why->way.most));
	document_add(document, way_grid(g_strdup("The value's way, newest first"), &why->way,
					why->listing, why->history.form));
}

static void why_view_free(struct view *view)
{
	struct why_view *why = why_view_of(view);

	way_release(&why->way);
	crashes_release(&why->crashes);
	history_release(&why->history);
	listing_free(why->listing);
	g_free(why);
}

struct view *why_view_new(struct why_query query, const char *symfs)
{
	struct why_view *why = g_new0(struct why_view, 1);

	why->query = query;
	why->listing = listing_new(symfs);
	history_init(&why->history);
	crashes_init(&why->crashes);
	way_init(&why->way, 0, query.is_unfolded);
	why->consumer = (struct consumer){ .needs = WAY_NEEDS,
					   .ordered = true,
					   .see = why_see,
					   .batch = why_batch,
					   .cut = why_cut };
	why->view = (struct view){ .consumer = &why->consumer,
				   .event = why_event,
				   .show = why_show,
				   .free = why_view_free };
	return &why->view;
}
