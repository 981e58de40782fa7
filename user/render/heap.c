// SPDX-License-Identifier: GPL-2.0-or-later
/* report --heap and --heap-errors */
#include "analysis/heap_use.h"
#include "render/listed.h"
#include "render/memory.h"
#include "render/source.h"
#include "render/stack.h"

#define SITES_SHOWN 20
#define ERRORS_SHOWN 10

struct heap_view {
	struct view view;
	struct heap_use use;
	struct listing *listing;
	struct position_form form;
};

static const char *const error_names[] = { [HEAP_USE_AFTER_FREE] = "use-after-free",
					   [HEAP_OVERFLOW] = "overflow",
					   [HEAP_DOUBLE_FREE] = "double-free" };

static struct heap_view *heap_view_of(struct view *view)
{
	return container_of(view, struct heap_view, view);
}

static uint64_t site_accesses(const struct heap_site *site)
{
	return site->loads + site->stores;
}

static int site_compare(const void *one, const void *other)
{
	const struct heap_site *a = one, *b = other;

	return COMPARE(site_accesses(b), site_accesses(a))
		       ?: COMPARE(b->blocks, a->blocks) ?: g_strcmp0(a->site, b->site);
}

static void describe_site(struct cells *row, const void *item, const struct grid *grid)
{
	const struct heap_site *site = item;

	cell_count(row, "blocks", site->blocks, known_if(site->site));
	cell_count(row, "freed", site->freed, known_if(site->site));
	cell_count(row, "loads", site->loads, 0);
	cell_count(row, "stores", site->stores, 0);
	cell_text(row, "alloc_site", site->site, CELL_FUNCTION);
}

/* Says what share of the accesses have a known block, since the answer covers only those. */
static void heap_tell_share(const struct heap_use *use, struct document *document)
{
	uint64_t all = 0, unknown = 0, blocks = 0;
	g_autofree char *share = NULL, *accesses = NULL, *count = NULL;

	for (unsigned int i = 0; i < use->sites->len; i++) {
		const struct heap_site *site = &g_array_index(use->sites, struct heap_site, i);

		all += site_accesses(site);
		unknown += site->site ? 0 : site_accesses(site);
		blocks += site->blocks;
	}
	if (!blocks && !all) {
		document_add_note(
			document, "Heap", MESSAGE_WARNING, "heap: ",
			g_strdup(
				"no call of an allocator is in this trace; they are known by name, so see that the code has names, or give --allocator"));
		return;
	}
	count = count_noun(blocks, "block");
	share = share_words(unknown, MAX(all, 1));
	accesses = count_words(all);
	document_add_note(
		document, "Heap", MESSAGE_INFO, "heap: ",
		g_strdup_printf("%s; of %s accesses to their pages, %s have no known block", count,
				accesses, share));
}

static void heap_show_sites(struct view *view, struct document *document, struct extent extent)
{
	const struct heap_use *use = &heap_view_of(view)->use;
	g_autoptr(GArray) sites = g_array_copy(use->sites);
	struct grid *grid;

	g_array_sort(sites, site_compare);
	heap_tell_share(use, document);
	grid = grid_of_array(g_strdup("Allocation sites, by accesses"), describe_site, sites,
			     extent_rows(extent, SITES_SHOWN));
	for (size_t i = grid->rows; i < sites->len; i++)
		grid->rest_count += site_accesses(&g_array_index(sites, struct heap_site, i));
	grid->rest_rows = sites->len - grid->rows;
	grid->footnote = rest_to_string(grid, "more site", "; see --rows");
	document_add(document, grid);
}

static void describe_error_stacks(struct cells *row, const struct heap_error *error)
{
	g_autofree char *count = count_noun(error->count, "time");
	g_autofree char *title =
		g_strdup_printf("%s, %s; first by", error_names[error->event->kind], count);

	cell_details(row, "stack", CELL_ROWS,
		     call_path_grid(title, error->path, error->ip, error->listed.names.srcline), 0);
	cell_details(row, "freed", CELL_ROWS,
		     call_path_grid("The block was freed by", error->event->freed, 0, NULL),
		     CELL_OPTIONAL);
	cell_details(row, "allocated", CELL_ROWS,
		     call_path_grid("The block was allocated by", error->event->allocated, 0, NULL),
		     0);
}

static void describe_error(struct cells *row, const void *item, const struct grid *grid)
{
	const struct heap_view *view = grid->context;
	const struct heap_error *error = item;
	const struct code_names *names = &error->listed.names;
	const struct task *task = error->task ?: &(struct task){};
	char at[POSITION_SIZE];

	cell_text(row, "error", error_names[error->event->kind], 0);
	cell_count(row, "count", error->count, 0);
	cell_made(row, "first at", g_strdup(position_to_string(error->at, view->form, at)),
		  CELL_NO_JSON);
	cell_made(row, "at", g_strdup(position_to_string(error->at, (struct position_form){}, at)),
		  CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_PID, task->pid, CELL_ONLY_JSON | known_if(error->task));
	cell_field(row, NULL, FIELD_TID, task->tid, CELL_ONLY_JSON | known_if(error->task));
	cell_made(row, "function", function_words(error->path->function, true),
		  CELL_NO_JSON | CELL_FUNCTION);
	describe_place(row, &error->listed);
	cell_text(row, "srcline", names->srcline, CELL_OPTIONAL);
	cell_text(row, "asm", error->listed.spelling, CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_ADDR, error->addr, CELL_ONLY_JSON | known_if(error->addr));
	cell_text(row, "alloc_site", error->event->site, CELL_FUNCTION);
	cell_field(row, NULL, FIELD_ALLOC_OFFSET, error->offset_plus_one - 1,
		   CELL_OPTIONAL | known_if(error->offset_plus_one));
	cell_text(row, "source", source_to_string(view->listing, &error->listed),
		  CELL_NO_JSON | CELL_OPTIONAL);
	describe_error_stacks(row, error);
}

static void heap_show_errors(struct view *view, struct document *document, struct extent extent)
{
	const struct heap_use *use = &heap_view_of(view)->use;
	struct grid *grid = grid_of_array(
		g_strdup(use->errors->len ? "Heap errors, oldest first" : "No heap error"),
		describe_error, use->errors, extent_rows(extent, ERRORS_SHOWN));

	heap_tell_share(use, document);
	for (size_t i = grid->rows; i < use->errors->len; i++)
		grid->rest_count += g_array_index(use->errors, struct heap_error, i).count;
	grid->rest_rows = use->errors->len - grid->rows;
	grid->footnote = rest_to_string(grid, "more error", "; see --rows");
	if (extent.is_page)
		listing_restrict(heap_view_of(view)->listing);
	heap_view_of(view)->form = extent.form;
	document_add(document, grid)->context = heap_view_of(view);
}

static void heap_event(struct view *view, const struct event *event)
{
	listing_event(heap_view_of(view)->listing, event);
}

static void heap_view_free(struct view *view)
{
	heap_use_release(&heap_view_of(view)->use);
	listing_free(heap_view_of(view)->listing);
	g_free(heap_view_of(view));
}

struct view *heap_view_new(bool errors, const char *symfs)
{
	struct heap_view *view = g_new0(struct heap_view, 1);

	heap_use_init(&view->use);
	if (errors)
		view->use.consumer.needs |= NEED_OWNER;
	view->listing = listing_new(symfs);
	view->view = (struct view){
		.consumer = &view->use.consumer,
		.event = heap_event,
		.show = errors ? heap_show_errors : heap_show_sites,
		.free = heap_view_free,
	};
	return &view->view;
}
