// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/trace_index.h"

#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/message.h"

#define LONGEST_ACCESS 128

/* A chapter that is being indexed */
struct indexing {
	struct trace_index *index;
	uint32_t pid;
	uint32_t space;
};

HTMTAP_INLINE void indexing_add_part(const struct indexing *indexing, uint64_t instant,
				     const struct htmtap_site *site,
				     const struct htmtap_address *at, uint64_t key,
				     unsigned int size)
{
	bool stores = site->facts.flags & HTMTAP_WRITES;
	uint64_t ea = at->ea;

	key = page_key(key, indexing->pid, ea);
	access_index_add(&indexing->index->accesses, key, ea, size, stores);
	if (!is_user_address(ea))
		translations_use(&indexing->index->translations, KERNEL_SPACE, ea, key, instant,
				 stores);
	else if (site->mode == HTMTAP_MODE_USER || !(at->known & HTMTAP_HAS_LOGICAL) ||
		 ea != at->logical) /* else the kernel runs untranslated */
		translations_use(&indexing->index->translations, indexing->space, ea, key, instant,
				 stores);
}

/* It may add more bytes than were accessed. With one address, both pages are of a larger one. */
static void indexing_add_access(const struct indexing *indexing, uint64_t instant,
				const struct htmtap_site *site, const struct htmtap_address *given)
{
	const struct htmtap_facts *facts = &site->facts;
	unsigned int size = facts->size ?: LONGEST_ACCESS, first;
	struct htmtap_address at = *given;
	uint64_t key = address_key(&at);

	if (!(at.known & HTMTAP_HAS_EA) ||
	    (facts->op != HTMTAP_OP_LOAD && !(facts->flags & HTMTAP_WRITES)))
		return;
	if (facts->flags & HTMTAP_ALIGNS || facts->op == HTMTAP_OP_CACHE)
		at.ea &= -(uint64_t)size;
	first = MIN(size, SHADOW_PAGE - at.ea % SHADOW_PAGE);
	indexing_add_part(indexing, instant, site, &at, key, first);
	if (htmtap_likely(first == size) || (!facts->size && site->parts != 2))
		return;
	at.ea += first;
	at.logical += first;
	key = site->parts == 2 ? address_key(given + 1) : key + !!key;
	indexing_add_part(indexing, instant, site, &at, key, size - first);
}

static void index_chapter(struct history_observer *observer, uint32_t chapter,
			  const struct batch *batch)
{
	struct trace_index *index = container_of(observer, struct trace_index, observer);
	const struct chapter *kept = history_chapter(&index->history, chapter);
	const struct cast_process *process = cast_add(&index->cast, kept, batch)->thread->process;
	struct indexing indexing = { index, batch->thread ? batch->thread->pid : 0,
				     process->space };
	uint64_t instant = instant_of(chapter, 0);

	if (kept->joint.memory == LOSS_ALL)
		index->crashes.consumer.cut(&index->crashes.consumer);
	index->crashes.consumer.batch(&index->crashes.consumer, NULL, batch);
	access_index_begin(&index->accesses, chapter);
	batch_for_each_visit(visit, batch) {
		const struct run *run = visit->run;
		bool is_user = run->sites[0]->traced.mode == HTMTAP_MODE_USER;

		if (!run_is_followed(run))
			continue;
		code_index_add(&index->code, run, is_user ? process->space : KERNEL_SPACE, chapter);
		for (uint32_t left = run->with_data; left; left &= left - 1) {
			unsigned int i = __builtin_ctz(left);

			indexing_add_access(&indexing, instant + i, &run->sites[i]->traced,
					    &batch->addresses[visit->data + run->first_access[i]]);
		}
		instant += run->length;
	}
	access_index_end(&index->accesses);
}

/* Only the registers show where such a store goes. */
static void index_unplaced_stores(struct trace_index *index, uint32_t chapter)
{
	const struct scene *scene = scenes_get(&index->scenes, chapter);

	access_index_begin(&index->accesses, chapter);
	for (unsigned int i = 0; i < scene->accesses->len; i++) {
		const struct scene_access *access =
			&g_array_index(scene->accesses, struct scene_access, i);

		if (access->flags & ACCESS_STORES && !scene->insns[access->insn].site->traced.parts)
			access_index_add(&index->accesses, access->key, access->ea, access->size,
					 true);
	}
	access_index_end(&index->accesses);
}

/* Gives a store without an address the page that its effective one last led to. */
static uint64_t index_place(struct scenes *scenes, uint64_t instant, uint64_t ea)
{
	struct trace_index *index = container_of(scenes, struct trace_index, scenes);
	struct translation_list list = translations_find(
		&index->translations, trace_index_space(index, instant_chapter(instant), ea), ea,
		instant);

	return list.count ? list.all[list.begun - !!list.begun].key : 0;
}

void trace_index_init(struct trace_index *index, const struct symbol_options *symbols)
{
	*index = (struct trace_index){ .consumer.needs = HISTORY_NEEDS,
				       .observer.chapter = index_chapter,
				       .listing = crash_listing_new(symbols),
				       .pages = g_array_new(false, false, sizeof(struct page)) };
	history_init(&index->history);
	scenes_init(&index->scenes, &index->history, index_place);
	cast_init(&index->cast, &index->history);
	code_index_init(&index->code);
	access_index_init(&index->accesses);
	translations_init(&index->translations);
	crashes_init(&index->crashes);
}

void trace_index_release(struct trace_index *index)
{
	crashes_release(&index->crashes);
	translations_release(&index->translations);
	access_index_release(&index->accesses);
	code_index_release(&index->code);
	cast_release(&index->cast);
	scenes_release(&index->scenes);
	history_release(&index->history);
	listing_free(index->listing);
	g_array_unref(index->pages);
}

void trace_index_take_event(struct trace_index *index, const struct event *event)
{
	listing_event(index->listing, event);
	cast_take_event(&index->cast, event);
	if (event->kind == EVENT_PAGE && event->page.build_id)
		g_array_append_vals(index->pages, &event->page, 1);
	if (event->kind == EVENT_END)
		index->last_end = *event;
	if (event->kind == EVENT_COMMAND && WIFSIGNALED(event->command.wait_status))
		index->signal = WTERMSIG(event->command.wait_status);
}

int trace_index_load(struct trace_index *index, struct position_form form)
{
	struct history *history = &index->history;

	history_open(history, index->consumer.catalog);
	history->observer = &index->observer;
	history->form = form;
	if (history_load_all(history) || interrupted())
		return -1;
	cast_finish(&index->cast);
	crashes_event(&index->crashes, &index->last_end);
	for (unsigned int i = 0; i < history->unplaced->len; i++)
		index_unplaced_stores(index, writer_at(history->unplaced, i)->chapter);
	return history->ledger.status < 0 ? -1 : 0;
}

const char *trace_index_build_id(const struct trace_index *index, const struct site *site)
{
	const char *only = NULL;
	bool has_others = false;

	for (unsigned int i = 0; i < index->pages->len; i++) {
		const struct page *page = &g_array_index(index->pages, struct page, i);

		if (page->path != site->names->dso)
			continue;
		if (site->traced.ip.logical - page->logical < page->size)
			return page->build_id;
		has_others |= only && only != page->build_id;
		only = page->build_id;
	}
	return has_others ? NULL : only;
}

bool trace_index_instruction(struct trace_index *index, uint64_t instant, struct scene_insn *insn)
{
	const struct scene *scene = scenes_get(&index->scenes, instant_chapter(instant));

	*insn = scene->insns[MIN(instant_index(instant), scene->count)];
	return insn->site;
}

struct position trace_index_position(struct trace_index *index, uint64_t instant)
{
	const struct chapter *chapter = history_chapter(&index->history, instant_chapter(instant));
	struct position position = chapter->first;
	struct scene_insn insn;

	position.seq = trace_index_instruction(index, instant, &insn) ? insn.seq : chapter->end_seq;
	return position;
}

static uint64_t chapter_find_position(struct trace_index *index, uint32_t number,
				      struct position position)
{
	const struct chapter *chapter = history_chapter(&index->history, number);
	const struct scene *scene;

	if (!position_is_in(&position, chapter->first.source, chapter->first.window) ||
	    position.seq < chapter->first.seq || position.seq >= chapter->end_seq)
		return NEVER;
	scene = scenes_get(&index->scenes, number);
	for (uint32_t i = 0; i < scene->count; i++)
		if (scene->insns[i].seq == position.seq)
			return instant_of(number, i);
	return NEVER;
}

char *trace_index_find_position(struct trace_index *index, struct position position,
				uint64_t *instant)
{
	char one[POSITION_SIZE], other[POSITION_SIZE];

	*instant = NEVER;
	for (uint32_t i = 0; i < index->cast.chapters->len; i++) {
		uint64_t found = chapter_find_position(index, i, position);

		if (found != NEVER && *instant != NEVER)
			return g_strdup_printf(
				"that could be %s or %s; give one of those",
				position_to_string(trace_index_position(index, *instant),
						   index->history.form, one),
				position_to_string(trace_index_position(index, found),
						   index->history.form, other));
		*instant = MIN(*instant, found);
	}
	return *instant == NEVER ? g_strdup("this trace has no instruction of its partition there")
				 : NULL;
}

uint64_t trace_index_find_ip(struct trace_index *index, uint32_t space, uint64_t ip,
			     struct sweep sweep)
{
	for (uint32_t chapter;
	     (chapter = code_index_find(&index->code, space, ip, sweep)) != NO_CHAPTER;
	     sweep = sweep_past(sweep, chapter)) {
		const struct scene *scene = scenes_get(&index->scenes, chapter);
		struct indexes met = sweep_instructions(sweep, chapter, scene->count);

		for (size_t n = 0; n < met.count; n++) {
			const struct htmtap_site *site =
				&scene->insns[indexes_nth(met, n)].site->traced;

			if (site->ip.ea == ip &&
			    (space == ANY_SPACE || site->mode == HTMTAP_MODE_USER))
				return instant_of(chapter, indexes_nth(met, n));
		}
	}
	return NEVER;
}

static bool scene_find_access(const struct scene *scene, struct wanted_access wanted,
			      struct sweep sweep, struct found_access *found)
{
	struct indexes all = { 0, scene->accesses->len, sweep.backward };

	for (size_t n = 0; n < all.count; n++) {
		const struct scene_access *access =
			&g_array_index(scene->accesses, struct scene_access, indexes_nth(all, n));
		uint64_t instant = instant_of(scene->chapter, access->insn);

		if (access_is_wanted(access, wanted) && sweep_has(sweep, instant)) {
			*found = (struct found_access){ instant, scene->insns[access->insn].visit,
							*access };
			return true;
		}
	}
	return false;
}

bool trace_index_find_access(struct trace_index *index, struct wanted_access wanted,
			     struct sweep sweep, struct found_access *found)
{
	for (uint32_t chapter;
	     (chapter = access_index_find(&index->accesses, wanted, sweep)) != NO_CHAPTER;
	     sweep = sweep_past(sweep, chapter))
		if (scene_find_access(scenes_get(&index->scenes, chapter), wanted, sweep, found))
			return true;
	return false;
}
