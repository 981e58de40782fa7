// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/heap_use.h"

#define ERROR_KEY_WORDS 5

static struct heap_site *heap_use_site(struct heap_use *use, const char *site)
{
	size_t number = counts_find(&use->site_numbers, &(uint64_t){ (uintptr_t)site }, 1);

	if (number == use->sites->len)
		g_array_append_vals(use->sites, &(struct heap_site){ site }, 1);
	return &g_array_index(use->sites, struct heap_site, number);
}

/* A copy has several loads and stores, and is one error. Callers tell library functions apart. */
static void heap_use_add_error(struct heap_use *use, const struct batch *batch,
			       const struct record *rec, const struct access_value *value)
{
	const struct call_path *path = call_paths_find(&use->paths, record_frame(batch, rec));
	uint64_t key[ERROR_KEY_WORDS] = { value->block->kind, (uintptr_t)value->block->site,
					  (uintptr_t)path->function,
					  rec->names->srcline &&
							  value->block->kind != HEAP_DOUBLE_FREE
						  ? (uintptr_t)rec->names->srcline
						  : path->from_ip,
					  value->block->freed ? value->block->freed->from_ip : 0 };
	size_t number = counts_find(&use->error_numbers, key, ERROR_KEY_WORDS);

	if (number == use->errors->len) {
		struct heap_error error = {
			0,
			value->block,
			{ batch->source, batch->window, rec->seq },
			batch->task,
			path,
			rec->site->ip.ea,
			listed_of_site(rec->site, rec->names,
				       run_table_disassemble(batch->table, rec->site)),
			value->block->kind == HEAP_DOUBLE_FREE ? 0 : rec->addr->ea,
			value->offset_plus_one,
		};

		g_array_append_val(use->errors, error);
	}
	g_array_index(use->errors, struct heap_error, number).count++;
}

static void heap_use_count_call(struct heap_use *use, const struct batch *batch,
				const struct visit *visit, const struct heap_event *event)
{
	if (event->previous)
		heap_use_site(use, event->previous->site)->freed++;
	if (event->kind == HEAP_DOUBLE_FREE) {
		struct record rec = visit_record(batch, visit, 0);

		heap_use_add_error(use, batch, &rec, &(struct access_value){ .block = event });
	} else if (event->kind == HEAP_FREE) {
		heap_use_site(use, event->site)->freed++;
	} else {
		heap_use_site(use, event->site)->blocks++;
	}
}

static void heap_use_count_access(struct heap_use *use, const struct batch *batch,
				  struct record rec)
{
	const struct access_value *value = record_value(batch, &rec);
	struct heap_site *site = heap_use_site(use, value->block->site);

	site->loads += rec.site->facts.op == HTMTAP_OP_LOAD;
	site->stores += rec.site->facts.op == HTMTAP_OP_STORE;
	if (value->block->kind >= HEAP_USE_AFTER_FREE)
		heap_use_add_error(use, batch, &rec, value);
}

static int heap_use_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct heap_use *use = container_of(consumer, struct heap_use, consumer);

	batch_for_each_visit(visit, batch) {
		const struct heap_event *event = batch->heap_events[visit - batch->visits];

		for (uint32_t left = visit_mask(visit, WALK_WITH_DATA); left; left &= left - 1) {
			unsigned int index = __builtin_ctz(left);

			if (batch->values[visit->data + visit->run->first_access[index]].block)
				heap_use_count_access(use, batch,
						      visit_record(batch, visit, index));
		}
		if (event && visit->mask)
			heap_use_count_call(use, batch, visit, event);
	}
	return 0;
}

void heap_use_init(struct heap_use *use)
{
	*use = (struct heap_use){
		.consumer = { .needs = NEED_HEAP | NEED_ASM,
			      .ordered = true,
			      .batch = heap_use_batch },
		.sites = g_array_new(false, false, sizeof(struct heap_site)),
		.errors = g_array_new(false, false, sizeof(struct heap_error)),
	};
	counts_init(&use->site_numbers, 1, 0);
	counts_init(&use->error_numbers, ERROR_KEY_WORDS, 0);
	call_paths_init(&use->paths);
}

void heap_use_release(struct heap_use *use)
{
	g_array_unref(use->sites);
	g_array_unref(use->errors);
	counts_release(&use->site_numbers);
	counts_release(&use->error_numbers);
	call_paths_release(&use->paths);
}
