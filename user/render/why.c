// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/why.h"

#include "analysis/crashes.h"
#include "render/way.h"

#define DEFAULT_STEPS 200

/* A core's last access to the variable: its last store, if it has any */
struct last_access {
	bool is_store;
	struct position at;
	struct mark_span *span; /* a reference */
	struct htmtap_span bytes;
};

struct why_view {
	struct view view;
	struct consumer consumer;
	struct why_query query;
	struct history history;
	struct listing *listing;
	struct crashes crashes;
	GHashTable *accesses; /* by source */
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

static void access_free(void *access)
{
	g_rc_box_release(((struct last_access *)access)->span);
	g_free(access);
}

static int why_take_accesses(struct consumer *consumer, void *state, const struct batch *batch)
{
	GHashTable *accesses = why_of_consumer(consumer)->accesses;
	const struct last_access *known = g_hash_table_lookup(accesses, batch->source);
	struct last_access last = { known && known->is_store, .bytes = batch->variable };

	batch_walk(rec, batch, WALK_WITH_DATA) {
		bool is_store = rec.site->facts.flags & HTMTAP_WRITES;

		if (!is_store && (last.is_store || rec.site->facts.op != HTMTAP_OP_LOAD))
			continue;
		last.is_store = is_store;
		last.at = (struct position){ batch->source, batch->window, rec.seq };
		last.span = batch->span;
	}
	if (last.span) {
		g_rc_box_acquire(last.span);
		g_hash_table_insert(accesses, (void *)batch->source,
				    g_memdup2(&last, sizeof(last)));
	}
	return 0;
}

static int why_take_crashes(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct consumer *crashes = &why_of_consumer(consumer)->crashes.consumer;

	return crashes->batch(crashes, state, batch);
}

static void why_cut(struct consumer *consumer)
{
	struct consumer *crashes = &why_of_consumer(consumer)->crashes.consumer;

	crashes->cut(crashes);
}

static void why_event(struct view *view, const struct event *event)
{
	listing_event(why_view_of(view)->listing, event);
	crashes_event(&why_view_of(view)->crashes, event);
}

static char *why_follow_crash(struct why_view *why)
{
	const GPtrArray *all;

	if (!why->consumer.batch)
		ledger_note(&why->history.ledger,
			    crashes_search(&why->crashes, why->consumer.catalog));
	all = why->crashes.all;
	if (!why->crashes.kernel_named)
		return g_strdup(
			"finding it takes the kernel's instructions and names, so give --kallsyms, and no filter that removes them");
	if (!all->len)
		return g_strdup("there is none in this trace");
	if (all->len > 1)
		note("--crash: this is the last of %u; choose another with --pid", all->len);
	return way_from_crash(&why->way, &why->history, all->pdata[all->len - 1], why->listing);
}

static bool access_is_later(const struct last_access *one, const struct last_access *other)
{
	if (one->is_store != other->is_store)
		return one->is_store;
	return record_seems_before((struct record_time){ other->span, other->at.seq },
				   (struct record_time){ one->span, one->at.seq });
}

static char *why_follow_variable(struct why_view *why)
{
	const struct last_access *last = NULL, *each;
	GHashTableIter accesses;

	g_hash_table_iter_init(&accesses, why->accesses);
	while (g_hash_table_iter_next(&accesses, NULL, (void **)&each))
		if (!last || access_is_later(each, last))
			last = each;
	if (!last)
		return g_strdup("the variable has no value in this trace");
	return way_from_variable(&why->way, &why->history, last->at, last->bytes);
}

int why_view_answer(struct view *view, size_t rows, struct position_form form)
{
	static const char *const options[] = { NULL, "--crash", "--at", "--var" };
	struct why_view *why = why_view_of(view);
	g_autofree char *lack = NULL;

	why->history.form = form;
	why->way.most = rows ?: DEFAULT_STEPS;
	why->history.is_thorough = why->query.is_whole;
	history_open(&why->history, why->consumer.catalog);
	if (why->query.subject == WHY_CRASH)
		lack = why_follow_crash(why);
	else if (why->query.subject == WHY_POSITION)
		lack = way_from_position(&why->way, &why->history, why->query.position,
					 why->query.slot);
	else
		lack = why_follow_variable(why);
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
	g_hash_table_unref(why->accesses);
	history_release(&why->history);
	listing_free(why->listing);
	g_free(why);
}

struct view *why_view_new(struct why_query query, const struct selection *selection,
			  const struct symbol_options *symbols)
{
	struct why_view *why = g_new0(struct why_view, 1);

	why->query = query;
	why->listing = crash_listing_new(symbols);
	history_init(&why->history);
	crashes_init(&why->crashes);
	way_init(&why->way, 0, query.is_unfolded);
	why->accesses = g_hash_table_new_full(NULL, NULL, NULL, access_free);
	why->consumer = (struct consumer){ WAY_NEEDS, .ordered = true, .cut = why_cut };
	if (query.subject == WHY_VARIABLE)
		why->consumer.batch = why_take_accesses;
	/* Otherwise the crash is looked for afterwards, where the index shows one. */
	if (query.subject == WHY_CRASH && !selection_is_by_task(selection)) {
		why->consumer.needs |= why->crashes.consumer.needs;
		why->consumer.batch = why_take_crashes;
	}
	why->view = (struct view){ .consumer = &why->consumer,
				   .event = why_event,
				   .show = why_show,
				   .free = why_view_free };
	return &why->view;
}
