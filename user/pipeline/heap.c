// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the calls of allocators. */
#include "pipeline/heap.h"

#include "pipeline/stretch.h"
#include "pipeline/syscalls.h"
#include "symbols/match.h"
#include "symbols/source_place.h"

/* What heap.runs has for a run */
#define RUN_NOTED 1U
#define RUN_CALLS_SYSTEM 2U

#define POOL_ARGUMENTS 3 /* a pool's own FREE takes its block as one of the first so many */
#define GLIBC_HEADER 8
#define LEAST_ADDRESS 4096 /* below it are NULL, and the kernel's block of no size */
#define MOST_UNTAGGED 4096 /* bytes of a freed object that are searched for pointers to itself */

struct open_call {
	struct frame *frame; /* a reference */
	struct value argument;
	struct value size;
	struct value count;
	uint32_t block; /* the tag of its argument's block, until that has been dealt with */
	bool has_freed;
	uint64_t serial;		 /* of the next block, when it began */
	struct htmtap_address stored_at; /* for ALLOCATES_INTO */
	struct value stored;
};

static void open_call_free(void *call)
{
	frame_unref(((struct open_call *)call)->frame);
	g_free(call);
}

static unsigned int event_hash(const void *data)
{
	const struct heap_event *event = data;

	return htmtap_hash(htmtap_hash(event->kind + (uintptr_t)event->previous,
				       (uintptr_t)event->allocated),
			   (uintptr_t)event->freed) >>
	       32;
}

static int event_equal(const void *one, const void *other)
{
	return !memcmp(one, other, sizeof(struct heap_event));
}

void heap_init(struct heap *heap, struct tracker *tracker, const char *const *pools,
	       const char *symfs)
{
	*heap = (struct heap){
		tracker,
		g_rc_box_new0(struct heap_findings),
		.calls = g_hash_table_new_full(NULL, NULL, NULL, open_call_free),
		.allocations = g_hash_table_new(NULL, NULL),
		.missed = g_hash_table_new(NULL, NULL),
		.plain_slabs = g_hash_table_new(NULL, NULL),
		.listing = listing_new(symfs),
	};
	heap->findings->events = g_hash_table_new_full(event_hash, event_equal, g_free, NULL);
	call_paths_init(&heap->findings->paths);
	allocators_init(&heap->allocators, pools);
	heap_blocks_init(&heap->blocks);
	counts_init(&heap->places, 2, 1);
	counts_init(&heap->pages, 2, 1);
}

static void findings_release(void *data)
{
	struct heap_findings *findings = data;

	g_hash_table_unref(findings->events);
	call_paths_release(&findings->paths);
}

void heap_findings_unref(void *findings)
{
	g_rc_box_release_full(findings, findings_release);
}

void heap_release(struct heap *heap)
{
	g_hash_table_unref(heap->calls);
	g_hash_table_unref(heap->allocations);
	g_hash_table_unref(heap->missed);
	g_hash_table_unref(heap->plain_slabs);
	counts_release(&heap->pages);
	listing_free(heap->listing);
	counts_release(&heap->places);
	memo_release(&heap->runs);
	heap_blocks_release(&heap->blocks);
	allocators_release(&heap->allocators);
	heap_findings_unref(heap->findings);
}

void heap_finish(struct heap *heap)
{
	g_hash_table_remove_all(heap->calls);
}

/* A call whose frame nothing else refers to has ended without a return, as by an exception. */
static int open_call_keep(void *frame, void *data, void *user_data)
{
	struct renumbering *renumbering = user_data;
	struct open_call *call = data;

	renumbering_keep(renumbering, &call->argument);
	renumbering_keep(renumbering, &call->size);
	renumbering_keep(renumbering, &call->count);
	renumbering_keep(renumbering, &call->stored);
	renumbering->tags_seen[call->block] = true;
	return call->frame->references == 1;
}

void heap_keep(struct heap *heap, struct renumbering *renumbering)
{
	g_hash_table_foreach_remove(heap->calls, open_call_keep, renumbering);
	heap_blocks_keep(&heap->blocks, renumbering);
}

static void heap_end_process(struct heap *heap, uint32_t pid)
{
	heap_blocks_end_process(&heap->blocks, pid);
	g_hash_table_remove(heap->missed, GUINT_TO_POINTER(pid));
}

void heap_take_event(struct heap *heap, const struct event *event)
{
	listing_event(heap->listing, event);
	if (event->kind == EVENT_PAGE && event->page.is_plain_slab && event->page.owner)
		g_hash_table_add(heap->plain_slabs, (void *)event->page.owner);
	else if (event->kind == EVENT_PAGE)
		g_hash_table_remove(heap->plain_slabs, event->page.owner);
	if (event->kind == EVENT_SWITCH && event->task_switch.cause == SWITCH_EXEC)
		heap_end_process(heap, event->task_switch.task->pid);
}

const struct heap_event *heap_intern(struct heap *heap, struct heap_event event)
{
	struct heap_event *found = g_hash_table_lookup(heap->findings->events, &event);

	if (!found)
		g_hash_table_add(heap->findings->events, found = g_memdup2(&event, sizeof(event)));
	return found;
}

static struct known heap_known(const struct heap *heap, struct value value)
{
	return value_known(&heap->tracker->machine.unknowns, value);
}

uint64_t heap_locate(struct heap *heap, struct heap_block *block)
{
	struct known start = block->address ? (struct known){} : heap_known(heap, block->start);

	if (start.certainty && start.number)
		heap_blocks_place(&heap->blocks, block, start.number);
	return block->address;
}

static struct arena heap_arena(const struct heap *heap, const struct batch *batch)
{
	return (struct arena){ heap->call.path->from_ip >> 63 ? KERNEL_PID : batch_pid(batch),
			       heap->call.pool };
}

/* The block that @pointer is the start of, by its tag; or NULL */
static struct heap_block *heap_tagged(struct heap *heap, struct arena arena, struct value pointer)
{
	struct heap_block *block = heap_blocks_at(&heap->blocks, pointer.tag);
	struct known known = heap_known(heap, pointer);

	if (!block || memcmp(&block->arena, &arena, sizeof(arena)) != 0)
		return NULL;
	return known.certainty && heap_locate(heap, block) && block->address != known.number
		       ? NULL
		       : block;
}

/* The live block of a call's argument, or NULL. Another thread may have got its address since. */
static struct heap_block *heap_argument(struct heap *heap, struct arena arena,
					const struct open_call *call)
{
	struct heap_block *block = heap_blocks_at(&heap->blocks, call->block);
	struct known known = heap_known(heap, call->argument);

	if (block && block->state == BLOCK_LIVE)
		return block;
	if (!known.certainty) {
		g_hash_table_add(heap->missed, GUINT_TO_POINTER(arena.pid));
		return NULL;
	}
	block = heap_blocks_find(&heap->blocks, arena, known.number);
	return block && block->serial < call->serial ? block : NULL;
}

/* What a constructor has set up stays in a slab's object, and serves its next life. */
static void heap_untag_own_pointers(struct heap *heap, const struct heap_block *block)
{
	struct machine *machine = &heap->tracker->machine;
	uint64_t end = block->address + MIN(block->reach, MOST_UNTAGGED), key;

	for (uint64_t ea = block->address; ea < end && (key = linear_key(ea, machine->lp));
	     ea += 8) {
		struct value *cell = shadow_cell(shadow_map(machine->shadow, ea, key), ea);

		if (cell->tag == block->tag)
			cell->tag = TAG_NONE;
	}
}

static const struct heap_event *heap_free(struct heap *heap, struct heap_block *block)
{
	struct heap_event event = *block->event;

	heap_locate(heap, block);
	heap_blocks_end(&heap->blocks, block, BLOCK_FREED);
	if (block->arena.pid == KERNEL_PID && block->address)
		heap_untag_own_pointers(heap, block);
	event.kind = HEAP_STALE_ACCESS;
	event.freed = heap->call.path;
	block->event = heap_intern(heap, event);
	event.kind = HEAP_FREE;
	return heap_intern(heap, event);
}

static unsigned int heap_block_slot(struct heap *heap, struct arena arena)
{
	const struct value *slots = heap->tracker->core->core.slots;

	if (!arena.pool || heap->call.allocator->action != FREES)
		return heap->call.allocator->block;
	for (unsigned int slot = SLOT_RESULT; slot < SLOT_RESULT + POOL_ARGUMENTS; slot++)
		if (heap_tagged(heap, arena, slots[slot]))
			return slot;
	return SLOT_RESULT;
}

/* A block is freed at once if its tag tells which, since an allocator that aborts never returns. */
static const struct heap_event *heap_begin_call(struct heap *heap, struct arena arena,
						struct open_call *call)
{
	const struct allocator *allocator = heap->call.allocator;
	struct value *slots = heap->tracker->core->core.slots;
	unsigned int slot = heap_block_slot(heap, arena);
	struct heap_block *block = slot ? heap_tagged(heap, arena, slots[slot]) : NULL;
	struct heap_event event;

	call->argument = slots[slot ?: SLOT_RESULT];
	call->size = slots[allocator->size];
	call->count = allocator->count ? slots[allocator->count] : value_constant(1);
	call->serial = heap->blocks.serial;
	call->block = block ? block->tag : TAG_NONE;
	if (allocator->action != FREES && allocator->action != REALLOCATES)
		return NULL;
	/* The allocator's own lists get no tags. */
	slots[slot].tag = TAG_NONE;
	if (block && block->state == BLOCK_FREED && !block->is_reused) {
		event = *block->event;
		event.kind = HEAP_DOUBLE_FREE;
		call->has_freed = true;
		return heap_intern(heap, event);
	}
	call->has_freed = block && block->state == BLOCK_LIVE && allocator->action == FREES;
	return call->has_freed ? heap_free(heap, block) : NULL;
}

static uint64_t *heap_place(struct heap *heap, const char *dso, uint64_t ip)
{
	return counts_at(&heap->places, (uint64_t[]){ (uintptr_t)dso, ip }, 2);
}

/* Its end is looked at once, and not at each visit. */
static void heap_note_run(struct heap *heap, const struct run *run)
{
	const struct flow *exit = &run->stretch->exit;
	bool is_syscall = exit->branch == HTMTAP_BRANCH_SYSCALL && exit->mode == HTMTAP_MODE_USER;

	if (exit->branch != HTMTAP_BRANCH_RETURN && source_is_of_library(exit->srcfile))
		*heap_place(heap, run_last(run)->names->dso, exit->ip) =
			site_dso_ip_plus_one(run_last(run));
	memo_set(&heap->runs, &run->number, RUN_NOTED | (is_syscall ? RUN_CALLS_SYSTEM : 0));
}

void heap_enter(struct heap *heap, struct batch *batch, const struct visit *visit)
{
	struct frame *frame = batch->frames[visit - batch->visits];
	const struct call_path *path = frame && allocators_under(&heap->allocators, frame)
					       ? call_paths_find(&heap->findings->paths, frame)
					       : NULL;
	const struct code_names *names;
	struct open_call *call;

	memo_enter(&heap->runs, batch);
	if (!memo_get(&heap->runs, visit->run->number))
		heap_note_run(heap, visit->run);
	if (path != heap->path)
		heap->call = path ? *allocators_find(&heap->allocators, path)
				  : (struct allocator_call){};
	heap->frame = frame;
	heap->path = path;
	if (!path || heap->call.path != path)
		return;
	names = visit->run->sites[0]->names;
	if (names->sym != path->function->sym ||
	    site_symoff(visit->run->sites[0]) > AFTER_FTRACE_CALL ||
	    g_hash_table_contains(heap->calls, frame))
		return;
	call = g_new0(struct open_call, 1);
	call->frame = frame_ref(frame);
	g_hash_table_insert(heap->calls, frame, call);
	batch->heap_events[visit - batch->visits] =
		heap_begin_call(heap, heap_arena(heap, batch), call);
}

/*
 * The user's line that makes @call, or NULL. Where a container's code is inlined, only the
 * program's file has that.
 */
static const char *heap_own_line(struct heap *heap, const struct call_path *call)
{
	const char *dso = call->caller->function->dso;
	uint64_t place = *heap_place(heap, dso, call->from_ip);

	if (dso && place)
		return listing_own_line(heap->listing, dso, place - 1);
	if (!call->from_srcfile || source_is_of_library(call->from_srcfile) ||
	    strstr(call->from_srcfile, "libstdc++"))
		return NULL;
	return call->from_srcline;
}

/* A template of the library can have the user's code inlined, as that of std::thread has. */
static const char *heap_name_site(struct heap *heap, const struct call_path *call)
{
	g_autofree char *function = NULL, *site = NULL;
	const struct call_path *last = allocation_call(call);

	while (call != last && !(g_str_has_prefix(call->caller->function->sym ?: "", "_Z") &&
				 heap_own_line(heap, call)))
		call = call->caller;
	function = function_words(call->caller->function, true);
	site = g_strjoin(" ", function, heap_own_line(heap, call) ?: call->from_srcline, NULL);
	return intern(site);
}

static const struct heap_event *heap_allocation(struct heap *heap)
{
	const struct call_path *path = heap->call.path;
	const struct heap_event *event = g_hash_table_lookup(heap->allocations, path);

	if (!event) {
		event = heap_intern(heap, (struct heap_event){ HEAP_ALLOCATION,
							       heap_name_site(heap, path), path });
		g_hash_table_insert(heap->allocations, (void *)path, (void *)event);
	}
	return event;
}

/* All but its tag and serial */
static struct heap_block heap_describe(struct heap *heap, struct arena arena,
				       const struct open_call *call, struct value start)
{
	const struct allocator *allocator = heap->call.allocator;
	struct known size = heap_known(heap, call->size), count = heap_known(heap, call->count);
	struct heap_event event = *heap_allocation(heap);
	struct heap_block block = { arena, .start = { start.offset, start.unknown },
				    .limit = NO_LIMIT, .is_reused = allocator->from_cache };

	event.kind = HEAP_ACCESS;
	block.event = heap_intern(heap, event);
	block.is_sized = allocator->size && size.certainty == SURE && count.certainty == SURE &&
			 (size.number | count.number) < NO_LIMIT &&
			 size.number * count.number < NO_LIMIT;
	if (block.is_sized)
		block.limit = size.number * count.number;
	if (dso_matches("libc.so*", heap->call.path->function->dso))
		block.header = GLIBC_HEADER;
	block.sees_frees = heap->tracker->machine.shadow->process.is_alone &&
			   !g_hash_table_contains(heap->missed, GUINT_TO_POINTER(arena.pid));
	return block;
}

/* Tags *@result, unless the allocation has failed. @old is a block that has grown in place. */
static const struct heap_event *heap_allocate(struct heap *heap, struct arena arena,
					      const struct open_call *call, struct value *result,
					      struct heap_block *old)
{
	struct known known = heap_known(heap, *result);
	struct heap_block made, *block = old;

	if (known.certainty && known.number < LEAST_ADDRESS)
		return NULL;
	made = heap_describe(heap, arena, call, *result);
	if (old) {
		made.tag = old->tag;
		made.serial = heap->blocks.serial++;
		*old = made;
	} else {
		block = heap_blocks_add(&heap->blocks, made);
	}
	heap_locate(heap, block);
	result->tag = block->tag;
	return heap_allocation(heap);
}

/* Where a block has not moved, its old pointers stay good. */
static const struct heap_event *heap_reallocate(struct heap *heap, struct arena arena,
						const struct open_call *call, struct value *result)
{
	struct heap_block *old = call->has_freed ? NULL : heap_argument(heap, arena, call);
	struct known known = heap_known(heap, *result);
	const struct heap_event *freed, *made;
	struct heap_event both;

	if (!old)
		return heap_allocate(heap, arena, call, result, NULL);
	if (known.certainty && known.number < LEAST_ADDRESS) { /* it has failed, or freed it */
		heap_blocks_end(&heap->blocks, old, BLOCK_LOST);
		return NULL;
	}
	freed = heap_free(heap, old);
	if (!known.certainty || !old->address)
		old->state = BLOCK_LOST;
	made = heap_allocate(heap, arena, call, result,
			     old->state == BLOCK_FREED && known.number == old->address ? old
										       : NULL);
	both = *made;
	both.kind = HEAP_FREE_AND_ALLOCATION;
	both.previous = freed;
	return heap_intern(heap, both);
}

static const struct heap_event *heap_allocate_into(struct heap *heap, struct arena arena,
						   struct open_call *call)
{
	const struct htmtap_address *at = &call->stored_at;
	struct shadow *shadow = heap->tracker->machine.shadow;
	const struct heap_event *event;

	if (!address_key(at))
		return NULL;
	event = heap_allocate(heap, arena, call, &call->stored, NULL);
	shadow_cell(shadow_map(shadow, at->ea, address_key(at)), at->ea)->tag = call->stored.tag;
	return event;
}

static const struct heap_event *heap_end_call(struct heap *heap, struct arena arena,
					      struct open_call *call)
{
	struct value *result = &heap->tracker->core->core.slots[SLOT_RESULT];
	struct heap_block *block;

	switch (heap->call.allocator->action) {
	case ALLOCATES:
		return heap_allocate(heap, arena, call, result, NULL);
	case ALLOCATES_INTO:
		return heap_allocate_into(heap, arena, call);
	case REALLOCATES:
		return heap_reallocate(heap, arena, call, result);
	case FREES:
		block = call->has_freed ? NULL : heap_argument(heap, arena, call);
		return block ? heap_free(heap, block) : NULL;
	case MEASURES:
		block = heap_argument(heap, arena, call);
		if (block) {
			block->limit = NO_LIMIT;
			block->is_sized = false;
		}
		result->tag = TAG_NONE;
		return NULL;
	default:
		return NULL;
	}
}

/* NULL if the trace lacks the beginning of the call that the visit is in */
static struct open_call *heap_open_call(struct heap *heap)
{
	const struct frame *frame = heap->frame;

	for (const struct call_path *path = heap->path; frame && path != heap->call.path;
	     path = path->caller)
		frame = frame->caller;
	return g_hash_table_lookup(heap->calls, frame);
}

static void heap_watch_stores(struct heap *heap, const struct batch *batch,
			      const struct visit *visit, const struct moved *moved)
{
	struct open_call *call = heap_open_call(heap);
	struct known place = call ? heap_known(heap, call->argument) : (struct known){};

	for (uint32_t left = visit->run->with_data; left && place.certainty; left &= left - 1) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(left));

		if (rec.site->facts.op == HTMTAP_OP_STORE && rec.addr->ea == place.number &&
		    moved[rec.addr - batch->addresses].size == 8) {
			call->stored_at = *rec.addr;
			call->stored = moved[rec.addr - batch->addresses].value;
		}
	}
}

void heap_leave(struct heap *heap, struct batch *batch, const struct visit *visit,
		const struct moved *moved)
{
	const struct htmtap_site *last;
	const struct heap_event **event = &batch->heap_events[visit - batch->visits];
	struct open_call *call;

	if (!heap->call.path) {
		heap_judge_accesses(heap, batch, visit, moved);
		if (memo_get(&heap->runs, visit->run->number) & RUN_CALLS_SYSTEM &&
		    syscall_ends_process(&heap->tracker->machine))
			heap_end_process(heap, batch_pid(batch));
		return;
	}
	if (heap->call.allocator->action == ALLOCATES_INTO)
		heap_watch_stores(heap, batch, visit, moved);
	last = &run_last(visit->run)->traced;
	if (!heap->call.ends_here || last->facts.branch != HTMTAP_BRANCH_RETURN ||
	    !(last->flags & HTMTAP_TAKEN))
		return;
	call = heap_open_call(heap);
	if (!call)
		return;
	*event = heap_end_call(heap, heap_arena(heap, batch), call) ?: *event;
	g_hash_table_remove(heap->calls, call->frame);
}
