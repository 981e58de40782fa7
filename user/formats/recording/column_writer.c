// SPDX-License-Identifier: GPL-2.0-or-later
/* A live capture is blind while this runs, so an access that is as guessed must cost little. */
#include "formats/recording/columns.h"

#define NAME_WORDS (sizeof(struct data_names) / sizeof(uint64_t))

struct column_writer *column_writer_new(bool whole)
{
	struct column_writer *writer = g_new0(struct column_writer, 1);

	writer->state.whole = whole;
	for (unsigned int i = 0; i < COLUMNS; i++)
		writer->columns[i] = out_new_memory();
	counts_init(&writer->names, NAME_WORDS, 0);
	column_writer_reset(writer);
	return writer;
}

void column_writer_free(struct column_writer *writer)
{
	column_state_release(&writer->state);
	for (unsigned int i = 0; i < COLUMNS; i++)
		out_free(writer->columns[i]);
	counts_release(&writer->names);
	g_free(writer);
}

void column_writer_reset(struct column_writer *writer)
{
	column_state_reset(&writer->state);
	for (unsigned int i = 0; i < COLUMNS; i++)
		out_discard(writer->columns[i]);
	counts_clear(&writer->names);
	counts_find(&writer->names, (uint64_t[NAME_WORDS]){}, NAME_WORDS);
	writer->unskipped = writer->name_bytes = 0;
}

static void writer_widen_visits(struct column_writer *writer)
{
	struct out *visits = writer->columns[COLUMN_VISITS];
	size_t count = out_size(visits) / sizeof(uint16_t);
	g_autofree uint16_t *narrow = g_memdup2(visits->buffer, out_size(visits));

	out_discard(visits);
	for (size_t i = 0; i < count; i++)
		out_bytes(visits, (uint16_t[]){ narrow[i], 0 }, sizeof(uint32_t));
}

uint32_t column_writer_define(struct column_writer *writer, unsigned int length,
			      unsigned int accesses)
{
	if (writer->state.shape_count == COLUMN_NARROW_RUNS)
		writer_widen_visits(writer);
	return column_state_define(&writer->state, 0, length, accesses);
}

void column_writer_skip(struct column_writer *writer, uint64_t seq, uint64_t cycles)
{
	struct wire wire = wire_begin(writer->columns[COLUMN_SKIPS]);

	wire_value(&wire, writer->unskipped);
	wire_value(&wire, zigzag(seq - writer->state.seq));
	wire_value(&wire, zigzag(cycles - writer->state.cycles));
	wire_commit(&wire);
	writer->unskipped = 0;
	writer->state.cycles = cycles;
}

/* All that leads from an effective address to the others */
struct mapping {
	struct column_page page;
	struct column_translation translation; /* if the writer is `whole` */
};

HTMTAP_INLINE bool state_lacks_mapping(const struct column_state *state, uint64_t ea,
				       struct mapping own, bool whole)
{
	size_t index = column_page_index(ea);
	const struct column_page *page = &state->pages[index];
	uint64_t differences = (page->to_phys ^ own.page.to_phys) | (page->known ^ own.page.known);

	if (whole)
		differences |=
			(state->translations[index].to_logical ^ own.translation.to_logical) |
			(state->translations[index].lp ^ own.translation.lp);
	return differences;
}

HTMTAP_INLINE bool names_differ(const struct data_names *a, const struct data_names *b, bool whole)
{
	return a->sym != b->sym || a->type != b->type || a->sym_start != b->sym_start ||
	       (whole && (a->owner != b->owner || a->node_plus_one != b->node_plus_one));
}

static const struct data_names *writer_names(const struct column_writer *writer, uint32_t number)
{
	return (const struct data_names *)writer->names.entries + number;
}

static uint32_t writer_find_names(struct column_writer *writer, struct data_names names)
{
	size_t count = writer->names.count, number;
	uint64_t key[NAME_WORDS];

	memcpy(key, &names, sizeof(key));
	number = counts_find(&writer->names, key, NAME_WORDS);
	if (number == count)
		writer->name_bytes +=
			sizeof(names) + strlen(names.sym ?: "") + strlen(names.type ?: "");
	return number;
}

static G_GNUC_NO_INLINE void writer_surprise(struct column_writer *writer, unsigned int what,
					     struct column_slot *slot, struct mapping mapping,
					     const struct data_names *names)
{
	const struct column_page page = mapping.page;
	struct wire wire = wire_begin(writer->columns[COLUMN_SURPRISES]);
	struct column_state *state = &writer->state;

	wire_value(&wire, what | (what & SURPRISE_PAGE ? page.known << SURPRISE_KNOWN_SHIFT : 0));
	if (what & SURPRISE_FAR)
		wire_value(&wire, slot->ea);
	if (what & SURPRISE_PAGE) {
		wire_value(&wire, zigzag(page.to_phys - *column_region(state, slot->ea)));
		*column_region(state, slot->ea) = page.to_phys;
		state->pages[column_page_index(slot->ea)] = page;
	}
	if (what & SURPRISE_PAGE && state->whole) {
		wire_value(&wire, zigzag(mapping.translation.to_logical - page.to_phys));
		wire_value(&wire, mapping.translation.lp);
		state->translations[column_page_index(slot->ea)] = mapping.translation;
	}
	if (what & SURPRISE_NAME) {
		slot->name = writer_find_names(writer, *names);
		wire_value(&wire, slot->name);
	}
	wire_commit(&wire);
}

/* What a row of accesses keeps in registers */
struct row {
	char *end;
	struct recent_deltas recent;
	uint64_t last_ea;
};

#define ROW_ACCESSES (OUT_ROOM / sizeof(uint64_t))

HTMTAP_INLINE struct row row_begin(struct column_writer *writer)
{
	return (struct row){ out_room(writer->columns[COLUMN_DELTAS]), writer->state.recent,
			     writer->state.last_ea };
}

HTMTAP_INLINE void row_end(struct column_writer *writer, const struct row *row)
{
	out_commit(writer->columns[COLUMN_DELTAS], row->end);
	writer->state.recent = row->recent;
	writer->state.last_ea = row->last_ea;
}

/* @names are new to the slot if it is @renamed. */
HTMTAP_INLINE void row_put(struct column_writer *writer, struct row *row, struct column_slot *slot,
			   uint64_t ea, struct mapping mapping, const struct data_names *names,
			   bool renamed, bool whole)
{
	uint64_t delta = ea - (slot->ea ?: row->last_ea), word = delta_code(&row->recent, delta);
	bool far = word >> (64 - DELTA_SHIFT);
	bool moved = state_lacks_mapping(&writer->state, ea, mapping, whole);
	unsigned int more, surprise = 0;

	slot->ea = row->last_ea = ea;
	if (htmtap_unlikely(far | moved | renamed)) {
		writer_surprise(writer,
				(far ? SURPRISE_FAR : 0) | (moved ? SURPRISE_PAGE : 0) |
					(renamed ? SURPRISE_NAME : 0),
				slot, mapping, names);
		word = far ? DELTA_ZERO : word;
		surprise = DELTA_SURPRISE;
	}
	/* As delta_decode() will */
	row->recent.before = word >= DELTA_BEFORE ? row->recent.last : row->recent.before;
	row->recent.last = word >= DELTA_BEFORE ? delta : row->recent.last;
	word = word << DELTA_SHIFT | surprise;
	more = (63 - __builtin_clzll(word | 1)) / 8;
	word = htole64(word | more);
	memcpy(row->end, &word, sizeof(word));
	row->end += 1 + more;
}

void column_writer_put_accesses(struct column_writer *writer,
				const struct column_accesses *accesses, const uint32_t *slots)
{
	struct column_slot *all = writer->state.slots;
	const struct column_accesses from = *accesses;

	for (size_t i = 0; i < from.count;) {
		size_t end = MIN(i + ROW_ACCESSES, from.count);
		struct row row = row_begin(writer);

		for (; i < end; i++) {
			struct column_slot *slot = &all[slots[i]];
			unsigned int tag = from.tags[i], name = tag >> ACCESS_NAME_SHIFT;
			struct mapping mapping = { { from.all[i].to_phys, tag & HTMTAP_TRACED } };
			bool renamed = (name | slot->name) &&
				       names_differ(&from.names[name],
						    writer_names(writer, slot->name), false);

			row_put(writer, &row, slot, from.all[i].ea, mapping, &from.names[name],
				renamed, false);
		}
		row_end(writer, &row);
	}
}

void column_writer_put(struct column_writer *writer, uint32_t run, uint64_t seq,
		       const uint64_t *cycles, const struct htmtap_address *addresses,
		       const struct data_names *names)
{
	struct column_shape shape = column_writer_put_visit(writer, run, seq, cycles);
	struct row row;

	G_STATIC_ASSERT(2 * RUN_SITES <= ROW_ACCESSES);
	if (!addresses || !shape.accesses)
		return;
	row = row_begin(writer);
	for (unsigned int i = 0; i < shape.accesses; i++) {
		struct column_slot *slot = &writer->state.slots[shape.slot + i];
		const struct data_names *own = names ? &names[i] : &no_data_names;
		const struct htmtap_address *at = &addresses[i];
		struct column_access access = column_access(at);
		struct mapping mapping = { { access.to_phys, at->known },
					   { at->logical - access.ea, at->lp } };

		row_put(writer, &row, slot, access.ea, mapping, own,
			names_differ(own, writer_names(writer, slot->name), true), true);
	}
	row_end(writer, &row);
}
