// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/columns.h"

#include "base/memory.h"

/* Small enough for a batch to stay in the processor's cache from stage to stage */
#define MOST_VISITS 1024
#define MOST_ADDRESSES (BATCH_ADDRESSES - 2 * RUN_SITES)

struct column_reader *column_reader_new(bool whole)
{
	struct column_reader *reader = g_new0(struct column_reader, 1);

	reader->state.whole = whole;
	return reader;
}

void column_reader_free(struct column_reader *reader)
{
	column_state_release(&reader->state);
	array_free(reader->tally);
	g_free(reader);
}

static uint64_t reader_next_skip(struct column_reader *reader)
{
	struct wire *skips = &reader->columns[COLUMN_SKIPS];

	return skips->at < skips->end ? wire_get(skips) : UINT64_MAX;
}

void column_reader_reset(struct column_reader *reader, const struct wire *columns)
{
	column_state_reset(&reader->state);
	memcpy(reader->columns, columns, sizeof(reader->columns));
	reader->until_skip = reader_next_skip(reader);
	reader->bad = false;
	if (reader->tallied)
		memset(reader->tally, 0, reader->tally_capacity * sizeof(*reader->tally));
	reader->tallied = 0;
}

struct column_bookmark {
	struct column_state state;
	struct wire columns[COLUMNS];
	uint64_t until_skip;
	struct column_slot slots[];
};

static size_t reader_slot_bytes(const struct column_reader *reader)
{
	return reader->state.slot_count * sizeof(struct column_slot);
}

struct column_bookmark *column_reader_mark(const struct column_reader *reader,
					   struct column_bookmark *old)
{
	struct column_bookmark *bookmark = g_realloc(old, sizeof(*old) + reader_slot_bytes(reader));

	bookmark->state = reader->state;
	memcpy(bookmark->columns, reader->columns, sizeof(reader->columns));
	bookmark->until_skip = reader->until_skip;
	memcpy(bookmark->slots, reader->state.slots, reader_slot_bytes(reader));
	return bookmark;
}

void column_reader_return(struct column_reader *reader, const struct column_bookmark *bookmark)
{
	reader->state = bookmark->state;
	memcpy(reader->columns, bookmark->columns, sizeof(reader->columns));
	reader->until_skip = bookmark->until_skip;
	memcpy(reader->state.slots, bookmark->slots, reader_slot_bytes(reader));
}

/* Takes the skip before the next visit, if there is one. Returns how many visits follow on. */
static uint64_t reader_skip(struct column_reader *reader)
{
	struct wire *skips = &reader->columns[COLUMN_SKIPS];

	if (!reader->until_skip) {
		reader->state.seq += unzigzag(wire_get(skips));
		reader->state.cycles += unzigzag(wire_get(skips));
		reader->until_skip = reader_next_skip(reader);
		reader->bad |= skips->bad || !reader->until_skip;
	}
	return reader->until_skip;
}

/* A column has slack, so a narrow one too can be read as a word. */
HTMTAP_INLINE uint32_t visit_run(const uint8_t *at, size_t bytes)
{
	uint32_t number;

	memcpy(&number, at, sizeof(number));
	return le32toh(number) & UINT32_MAX >> (32 - 8 * bytes);
}

/* Eight at a time, since how many there are is hard to predict. */
HTMTAP_INLINE void slots_list(uint32_t *slots, const struct column_shape *shape)
{
	const uint32_t first = shape->slot, count = shape->accesses;

	for (unsigned int k = 0; k < 8; k++)
		slots[k] = first + k;
	for (unsigned int k = 8; htmtap_unlikely(k < count); k++)
		slots[k] = first + k;
}

/* Appends up to @count visits that have no skip between them, as far as the batch has room. */
static G_GNUC_NO_INLINE unsigned int reader_take_visits(struct column_reader *reader,
							struct traced *traced, unsigned int count,
							bool has_room)
{
	const struct column_shape *shapes = reader->state.shapes;
	const size_t shape_count = reader->state.shape_count;
	const size_t bytes = column_visit_bytes(&reader->state);
	const uint8_t *numbers = reader->columns[COLUMN_VISITS].at;
	struct htmtap_visit *visits = reader->visits + traced->visits.count;
	const uint32_t first = reader->state.seq - traced->visits.first_seq;
	const size_t most_seq =
		has_room ? UINT16_MAX
			 : MIN(first + BATCH_RECORDS - traced->visits.records, UINT16_MAX) -
				   RUN_SITES;
	const size_t most_data = has_room ? BATCH_ADDRESSES : MOST_ADDRESSES;
	size_t data = traced->visits.end_address, i;
	size_t seq = first;

	for (i = 0; i < count; i++) {
		const struct column_shape *shape;
		uint32_t number;

		if (htmtap_unlikely((int64_t)((most_seq - seq) | (most_data - data)) < 0))
			break;
		number = visit_run(numbers + i * bytes, bytes);
		if (htmtap_unlikely(number >= shape_count)) {
			reader->bad = true;
			break;
		}
		shape = &shapes[number];
		visits[i] = (struct htmtap_visit){ shape->number, seq, data };
		seq += shape->length;
		slots_list(reader->slots + data, shape);
		data += shape->accesses;
	}
	for (unsigned int k = 0; traced->visits.cycles && k < i; k++)
		reader->cycles[traced->visits.count + k] = reader->state.cycles;
	reader->columns[COLUMN_VISITS].at += i * bytes;
	reader->state.seq += seq - first;
	reader->until_skip -= i;
	traced->visits.records += seq - first;
	traced->visits.count += i;
	traced->visits.end_address = data;
	return i;
}

static G_GNUC_NO_INLINE uint64_t reader_surprise(struct column_reader *reader,
						 struct column_slot *slot, uint64_t ea)
{
	struct wire *wire = &reader->columns[COLUMN_SURPRISES];
	struct column_state *state = &reader->state;
	uint64_t what = wire_get(wire), name;

	if (what & SURPRISE_FAR)
		ea = wire_get(wire);
	if (what & SURPRISE_PAGE) {
		uint32_t known = what >> SURPRISE_KNOWN_SHIFT;
		uint64_t to_phys = *column_region(state, ea) += unzigzag(wire_get(wire));
		size_t page = column_page_index(ea);

		state->pages[page] = (struct column_page){ to_phys, known & HTMTAP_TRACED };
		if (state->whole) {
			state->pages[page].known = known;
			state->translations[page].to_logical = to_phys + unzigzag(wire_get(wire));
			state->translations[page].lp = wire_get(wire);
		}
	}
	if (what & SURPRISE_NAME) {
		name = wire_get(wire);
		wire->bad |= name >= reader->name_count;
		if (reader->only_syms)
			slot->sym = wire->bad ? NULL : reader->names[name].sym;
		else
			slot->name = wire->bad ? 0 : name;
	}
	return ea;
}

/* The columns that a loop fills */
#define TAKE_EAS (1U << 0)
#define TAKE_ADDRESSES (1U << 1)
#define TAKE_LOGICAL (1U << 2) /* in those */
#define TAKE_NAMES (1U << 3)
#define TAKE_SYMS (1U << 4)

/* @columns is a constant. */
HTMTAP_INLINE void reader_take_accesses(struct column_reader *reader, size_t count,
					unsigned int columns)
{
	static const uint64_t masks[] = { UINT64_MAX >> 56, UINT64_MAX >> 48, UINT64_MAX >> 40,
					  UINT64_MAX >> 32, UINT64_MAX >> 24, UINT64_MAX >> 16,
					  UINT64_MAX >> 8,  UINT64_MAX };
	struct column_state *state = &reader->state;
	struct column_slot *slots = state->slots;
	const struct data_names *names = reader->names;
	uint8_t *at = reader->columns[COLUMN_DELTAS].at;
	struct recent_deltas recent = state->recent;
	uint64_t ea = state->last_ea;

	for (size_t i = 0; i < count; i++) {
		struct htmtap_address *address = &reader->addresses[i];
		struct column_slot *slot = &slots[reader->slots[i]];
		size_t more = *at & DELTA_MORE_BYTES, page;
		uint64_t word;

		memcpy(&word, at, sizeof(word));
		word = le64toh(word) & masks[more];
		at += 1 + more;
		if (htmtap_likely(slot->ea))
			ea = slot->ea;
		ea += delta_decode(&recent, word >> DELTA_SHIFT);
		if (htmtap_unlikely(word & DELTA_SURPRISE))
			ea = reader_surprise(reader, slot, ea);
		slot->ea = ea;
		page = column_page_index(ea);
		if (columns & TAKE_EAS)
			reader->eas[i] = ea;
		if (columns & TAKE_ADDRESSES) {
			address->ea = ea;
			address->phys = ea + state->pages[page].to_phys;
			address->known = state->pages[page].known;
		}
		if (columns & TAKE_LOGICAL) {
			address->logical = ea + state->translations[page].to_logical;
			address->lp = state->translations[page].lp;
		}
		if (columns & TAKE_NAMES)
			reader->data[i] = names[slot->name];
		if (columns & TAKE_SYMS)
			reader->syms[i] = slot->sym;
	}
	state->last_ea = ea;
	state->recent = recent;
	reader->columns[COLUMN_DELTAS].at = at;
	reader->bad |=
		at > reader->columns[COLUMN_DELTAS].end || reader->columns[COLUMN_SURPRISES].bad;
}

/* Inlined, these loops would lack the registers. */
static G_GNUC_NO_INLINE void reader_take_eas(struct column_reader *reader, unsigned int count)
{
	reader_take_accesses(reader, count, TAKE_EAS);
}

static G_GNUC_NO_INLINE void reader_take_lines(struct column_reader *reader, unsigned int count)
{
	reader_take_accesses(reader, count, TAKE_EAS | TAKE_ADDRESSES | TAKE_SYMS);
}

static G_GNUC_NO_INLINE void reader_take_addresses(struct column_reader *reader, unsigned int count,
						   bool named)
{
	if (reader->state.whole && named)
		reader_take_accesses(reader, count, TAKE_ADDRESSES | TAKE_LOGICAL | TAKE_NAMES);
	else if (reader->state.whole)
		reader_take_accesses(reader, count, TAKE_ADDRESSES | TAKE_LOGICAL);
	else if (named)
		reader_take_accesses(reader, count, TAKE_ADDRESSES | TAKE_NAMES);
	else
		reader_take_accesses(reader, count, TAKE_ADDRESSES);
}

static void reader_tally(struct column_reader *reader, uint64_t visits)
{
	const size_t bytes = column_visit_bytes(&reader->state);
	const uint32_t runs = MAX(reader->state.shape_count, COLUMN_NARROW_RUNS);
	struct wire *numbers = &reader->columns[COLUMN_VISITS];
	const uint8_t *at = numbers->at, *end;
	uint32_t *tally;

	reader->bad |= visits > (numbers->end - at) / bytes;
	if (reader->bad)
		return;
	if (runs >= reader->tally_capacity)
		reader->tally =
			array_reach(reader->tally, &reader->tally_capacity, runs, sizeof(*tally));
	tally = reader->tally;
	end = numbers->at += visits * bytes;
	reader->tallied = visits;
	reader->tallied_visit = visits < reader->state.shape_count ? at : NULL;
	reader->tallied_run = 0;
	for (; bytes == sizeof(uint32_t) && at < end; at += sizeof(uint32_t))
		tally[MIN(visit_run(at, sizeof(uint32_t)), runs)]++;
#pragma GCC unroll 8
	for (; at < end; at += sizeof(uint16_t))
		tally[visit_run(at, sizeof(uint16_t))]++;
}

/* A run that may have a tally. Unless the columns are bad, it is one of the chunk's. */
static uint32_t reader_next_tallied(struct column_reader *reader)
{
	const size_t bytes = column_visit_bytes(&reader->state);

	if (!reader->tallied_visit)
		return reader->tallied_run++;
	reader->tallied_visit += bytes;
	return visit_run(reader->tallied_visit - bytes, bytes);
}

static struct traced reader_take_tallied(struct column_reader *reader, uint64_t visits)
{
	struct traced traced = { { reader->visits }, .repeats = reader->repeats };
	unsigned int sites = 0;

	if (!reader->tallied)
		reader_tally(reader, visits);
	reader->taken = 0;
	while (reader->tallied && sites + RUN_SITES <= BATCH_RECORDS) {
		uint32_t run = reader_next_tallied(reader), repeats;
		struct column_shape shape;

		reader->bad |= run >= reader->state.shape_count;
		if (reader->bad)
			break;
		repeats = reader->tally[run];
		if (!repeats)
			continue;
		shape = reader->state.shapes[run];
		reader->tally[run] = 0;
		reader->tallied -= repeats;
		reader->repeats[traced.visits.count] = repeats;
		reader->visits[traced.visits.count++] = (struct htmtap_visit){ shape.number };
		reader->taken += repeats;
		traced.visits.records += repeats * shape.length;
		sites += shape.length;
	}
	return traced;
}

struct traced column_reader_take(struct column_reader *reader, struct column_request request)
{
	const struct wire *numbers = &reader->columns[COLUMN_VISITS];
	unsigned int most = MIN(request.visits, request.first_seq ? BATCH_RECORDS : MOST_VISITS);
	struct traced traced = { { reader->visits, request.addresses ? reader->addresses : NULL,
				   request.cycles ? reader->cycles : NULL },
				 .eas = request.eas ? reader->eas : NULL };

	if (request.repeats)
		return reader_take_tallied(reader, request.visits);
	reader->bad |= most > (numbers->end - numbers->at) / column_visit_bytes(&reader->state);
	while (traced.visits.count < most && !reader->bad) {
		uint64_t in_a_row = reader_skip(reader);
		unsigned int count = MIN(in_a_row, most - traced.visits.count);

		if (!traced.visits.count)
			traced.visits.first_seq =
				request.first_seq ? *request.first_seq : reader->state.seq;
		if (reader->state.seq - traced.visits.first_seq > UINT16_MAX ||
		    (!request.first_seq && traced.visits.records + RUN_SITES > BATCH_RECORDS) ||
		    reader_take_visits(reader, &traced, count, request.first_seq) < count)
			break;
	}
	reader->taken = traced.visits.count;
	if (reader->bad)
		return traced;
	if (reader->only_syms) {
		traced.eas = reader->eas;
		traced.syms = request.names ? reader->syms : NULL;
	} else if (request.names) {
		traced.data = reader->data;
	}
	if (!request.addresses && !request.eas)
		return traced;
	if (request.eas ||
	    (traced.visits.count && visits_end(&traced.visits) <= request.wanted_seq))
		reader_take_eas(reader, traced.visits.end_address);
	else if (reader->only_syms)
		reader_take_lines(reader, traced.visits.end_address);
	else
		reader_take_addresses(reader, traced.visits.end_address, request.names);
	return traced;
}
