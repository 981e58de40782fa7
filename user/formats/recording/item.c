// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/item.h"

#include <htmtap/map_parse.h>

#define RAW_MAX_OFFSET (1ULL << 48)

/* The order of these tables is in the files: only ever append. */
static const unsigned int trace_types[] = { 0, HTMTAP_NEST, HTMTAP_CORE };
static const unsigned int dump_ends[] = {
	HTMTAP_END_NONE,    HTMTAP_END_COMPLETE,      HTMTAP_END_ZEROS,
	HTMTAP_END_BUFFER,  HTMTAP_END_NOT_AVAILABLE, HTMTAP_END_FILE,
	HTMTAP_END_STOPPED, HTMTAP_END_MARK,	      HTMTAP_END_STALE,
};
static const unsigned int gap_causes[] = {
	GAP_BETWEEN_WINDOWS, GAP_DROPPED,      GAP_BUFFER_FULL, GAP_PAUSED, GAP_SEAM,
	GAP_OVERFLOW,	     GAP_UNTRACED_CPU,
};
static const unsigned int early_ends[] = { EARLY_END_NONE, EARLY_END_STOPPED, EARLY_END_SIGNAL,
					   EARLY_END_FAILURE };
static const unsigned int switch_causes[] = { SWITCH_SCHEDULE, SWITCH_START,  SWITCH_EXEC,
					      SWITCH_RENAME,   SWITCH_STOP,   SWITCH_TICK,
					      SWITCH_CALL,     SWITCH_RETURN, SWITCH_WAKE };
static const unsigned int part_flags[] = { HTMTAP_PART_OVERWRITTEN, HTMTAP_PART_UNORDERED };
static const unsigned int freezes[] = { FREEZE_NONE, FREEZE_HELD, FREEZE_CHECKED };
static const unsigned int checksum_bases[] = { CHECKSUM_OF_FILE, CHECKSUM_OF_OLDER_FILE,
					       CHECKSUM_OF_COMPILER };
static const unsigned int range_states[] = { 0, HTMTAP_HAS_LOGICAL, HTMTAP_UNSTABLE };

static void item_origin(struct wire *wire, struct event *event)
{
	struct origin *origin = &event->origin;

	wire_string(wire, &origin->host);
	wire_string(wire, &origin->kernel_release);
	wire_string(wire, &origin->kernel_build_id);
	wire_string(wire, &origin->command_line);
	wire_string(wire, &origin->filters);
	wire_number(wire, origin->realtime_ns);
	wire_number(wire, origin->lp);
	wire_number(wire, origin->selected_lp);
}

static void item_page(struct wire *wire, struct event *event)
{
	struct page *page = &event->page;

	wire_number(wire, page->logical);
	wire_number(wire, page->size);
	wire_signed(wire, page->node);
	wire_string(wire, &page->owner);
	wire_string(wire, &page->path);
	wire_string(wire, &page->build_id);
	wire_number(wire, page->file_offset);
	if (wire_has_more(wire, page->is_plain_slab))
		wire_number(wire, page->is_plain_slab);
	wire->bad |= __builtin_popcount(page->size) != 1 || page->logical & (page->size - 1);
}

static void item_window(struct wire *wire, struct event *event)
{
	struct window *window = &event->span;
	bool has_capture = window->sources_after || window->freeze || window->pinned_pid;
	bool has_part =
		has_capture || window->part.flags || window->part.offset || window->part.left_out;
	bool has_walks = has_part || window->walk_pairs;
	bool has_nonce = has_walks || window->nonce.module;

	wire_enum(wire, window->type, trace_types);
	wire_number(wire, window->raw);
	wire_number(wire, window->facts.start_ns);
	wire_number(wire, window->facts.stop_ns);
	wire_number(wire, window->facts.buffer_size);
	wire_number(wire, window->facts.bytes);
	wire_number(wire, window->facts.markers);
	wire_number(wire, window->facts.side_drops);
	wire_number(wire, window->facts.generation);
	wire_enum(wire, window->facts.end, dump_ends);
	wire_number(wire, window->facts.skipped);
	wire_number(wire, window->facts.cut);
	if (wire_has_more(wire, has_nonce || window->stalls))
		wire_number(wire, window->stalls);
	if (wire_has_more(wire, has_nonce)) {
		wire_number(wire, window->nonce.module);
		wire_number(wire, window->nonce.window);
		wire_number(wire, window->nonce.since_ns);
	}
	if (wire_has_more(wire, has_walks)) {
		wire_number(wire, window->walk_pairs);
		wire_number(wire, window->walk_conflicts);
	}
	if (wire_has_more(wire, has_part)) {
		wire_flags(wire, window->part.flags, part_flags);
		wire_number(wire, window->part.offset);
		wire_number(wire, window->part.left_out);
		wire_number(wire, window->part.from_ns);
	}
	if (wire_has_more(wire, has_capture)) {
		wire_number(wire, window->sources_after);
		wire_enum(wire, window->freeze, freezes);
	}
	if (wire_has_more(wire, window->pinned_pid))
		wire_number(wire, window->pinned_pid);
	wire->bad |= window->raw && !window->type;
}

static void item_raw(struct wire *wire, struct event *event)
{
	wire_number(wire, event->raw.offset);
	wire_bytes(wire, &event->raw.data, &event->raw.size);
	wire->bad |= event->raw.offset > RAW_MAX_OFFSET;
}

static void item_gap(struct wire *wire, struct event *event)
{
	bool zeros = event->gap.cause == GAP_ZEROS;

	if (zeros)
		event->gap.cause = GAP_SEAM;
	wire_enum(wire, event->gap.cause, gap_causes);
	wire_number(wire, event->gap.start_ns);
	wire_number(wire, event->gap.stop_ns);
	wire_number(wire, event->gap.offset);
	wire_number(wire, event->gap.seq);
	wire_number(wire, event->gap.dropped);
	if (wire_has_more(wire, zeros))
		wire_number(wire, zeros);
	if (zeros)
		event->gap.cause = GAP_ZEROS;
}

static void item_damage(struct wire *wire, struct event *event)
{
	wire_string(wire, &event->damage.reason);
	wire_number(wire, event->damage.offset);
	wire_number(wire, event->damage.size);
	wire->bad |= !event->damage.reason;
}

static void item_command(struct wire *wire, struct event *event)
{
	wire_number(wire, event->command.wait_status);
	wire_number(wire, event->command.whole);
}

static void item_switch(struct wire *wire, struct event *event)
{
	struct task_switch *change = &event->task_switch;
	struct task task = wire->writing ? *change->task : (struct task){};

	wire_enum(wire, change->cause, switch_causes);
	wire_number(wire, change->seq);
	wire_number(wire, change->time_ns);
	wire_task(wire, &task);
	change->has_switches = wire_has_more(wire, change->has_switches);
	if (change->has_switches)
		wire_number(wire, change->switches);
	if (wire_has_more(wire, change->resumes || change->woken_tid))
		wire_number(wire, change->resumes);
	if (wire_has_more(wire, change->woken_tid))
		wire_number(wire, change->woken_tid);
	if (!wire->writing && !wire->bad)
		change->task = task_intern(task);
}

static void item_triggers(struct wire *wire, struct event *event)
{
	wire_number(wire, event->triggers.calls);
	wire_number(wire, event->triggers.fired);
	wire_number(wire, event->triggers.missed);
	if (wire_has_more(wire, event->triggers.untimed))
		wire_number(wire, event->triggers.untimed);
}

static void item_checksum(struct wire *wire, struct event *event)
{
	wire_string(wire, &event->checksum.dso);
	wire_string(wire, &event->checksum.path);
	wire_string(wire, &event->checksum.md5);
	wire_enum(wire, event->checksum.basis, checksum_bases);
}

static const struct {
	enum event_kind event;
	void (*layout)(struct wire *wire, struct event *event);
} event_items[] = {
	[ITEM_ORIGIN] = { EVENT_ORIGIN, item_origin },
	[ITEM_PAGE] = { EVENT_PAGE, item_page },
	[ITEM_BEGIN] = { EVENT_BEGIN, item_window },
	[ITEM_RAW] = { EVENT_RAW, item_raw },
	[ITEM_END] = { EVENT_END, item_window },
	[ITEM_GAP] = { EVENT_GAP, item_gap },
	[ITEM_DAMAGE] = { EVENT_DAMAGE, item_damage },
	[ITEM_COMMAND] = { EVENT_COMMAND, item_command },
	[ITEM_SWITCH] = { EVENT_SWITCH, item_switch },
	[ITEM_TRIGGERS] = { EVENT_TRIGGERS, item_triggers },
	[ITEM_CHECKSUM] = { EVENT_CHECKSUM, item_checksum },
};

enum item_kind item_of_event(enum event_kind kind)
{
	enum item_kind item = ITEM_ORIGIN;

	while (event_items[item].event != kind)
		item++;
	return item;
}

bool item_event(struct wire *wire, unsigned int kind, struct event *event)
{
	if (kind >= G_N_ELEMENTS(event_items) || !event_items[kind].layout)
		return false;
	event->kind = event_items[kind].event;
	wire_string(wire, &event->source);
	wire_number(wire, event->window);
	event_items[kind].layout(wire, event);
	return true;
}

void item_context(struct wire *wire, struct context *context)
{
	wire_number(wire, context->recording);
	wire_number(wire, context->chunks);
	wire_number(wire, context->records);
	wire_number(wire, context->maps);
	wire_number(wire, context->readings);
	wire_number(wire, context->pages);
	wire_number(wire, context->windows);
	wire_number(wire, context->in_window);
	if (context->in_window)
		item_event(wire, ITEM_BEGIN, &context->begin);
}

void item_totals(struct wire *wire, struct totals *totals)
{
	wire_number(wire, totals->filtered);
	wire_number(wire, totals->lost);
}

void item_finish(struct wire *wire, struct finish *finish)
{
	wire_enum(wire, finish->early_end, early_ends);
	wire_number(wire, finish->elapsed_ns);
}

void item_writer(struct wire *wire, struct writer_identity *writer)
{
	wire_string(wire, &writer->version);
	wire_string(wire, &writer->host);
	wire_string(wire, &writer->command_line);
	wire_number(wire, writer->live);
}

void item_columns(struct wire *wire, struct chunk_columns *columns)
{
	wire_number(wire, columns->dictionary);
	wire_number(wire, columns->translated);
	for (unsigned int i = 0; i < CHUNK_PARTS; i++)
		if (i < PART_NUMBERS || wire_has_more(wire, true))
			wire_number(wire, columns->sizes[i]);
}

void item_segment(struct wire *wire, struct segment_item *segment)
{
	struct htmtap_span *seqs = &segment->seqs;

	wire_number(wire, segment->visits);
	wire_number(wire, segment->records);
	wire_number(wire, seqs->first);
	seqs->last = seqs->first + wire_value(wire, seqs->last - seqs->first);
	wire_number(wire, segment->named);
	wire_number(wire, segment->timed);
	if (wire_has_more(wire, segment->untranslated))
		wire_number(wire, segment->untranslated);
	wire->bad |= !segment->visits || segment->visits > UINT32_MAX ||
		     segment->records < segment->visits ||
		     segment->untranslated > segment->records ||
		     segment->records > segment->visits * RUN_SITES;
}

void item_part(struct wire *wire, struct part *part)
{
	wire_number(wire, part->offset);
	wire_number(wire, part->total);
}

void item_range(struct wire *wire, struct htmtap_range *range, uint64_t *end)
{
	range->phys = *end + wire_value(wire, range->phys - *end);
	wire_number(wire, range->size);
	wire_enum(wire, range->known, range_states);
	wire_number(wire, range->logical);
	wire_number(wire, range->lp);
	wire_number(wire, range->tier);
	wire_number(wire, range->type);
	wire->bad |= !range->size || range->phys >= HTMTAP_PHYS_LIMIT ||
		     range->size > HTMTAP_PHYS_LIMIT - range->phys ||
		     range->size - 1 > ~range->logical;
	*end = range->phys + range->size;
}

unsigned int item_next(struct wire *chunk, struct wire *body)
{
	size_t left = chunk->end - chunk->at;
	uint8_t *header = chunk->at;
	uint32_t size = 0;

	if (left >= ITEM_HEADER_SIZE)
		memcpy(&size, header + 1, sizeof(size));
	size = le32toh(size);
	if (left < ITEM_HEADER_SIZE + (size_t)size) {
		*body = (struct wire){ .bad = true };
		return 0;
	}
	chunk->at += ITEM_HEADER_SIZE + size;
	*body = (struct wire){ .at = header + ITEM_HEADER_SIZE, .end = chunk->at };
	return header[0];
}
