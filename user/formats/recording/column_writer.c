// SPDX-License-Identifier: GPL-2.0-or-later
/* A live capture is blind while this runs, so an access that is as guessed costs as little as it
 * can. */
#include "formats/recording/columns.h"

#define NAME_WORDS (sizeof(struct data_names) / sizeof(uint64_t))

struct column_writer *column_writer_new(bool whole)
{
	struct column_writer *writer = g_new0(struct column_writer, 1);

	column_state_init(&writer->state, whole);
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

static void writer_skip(struct column_writer *writer, uint64_t seq, uint64_t cycles)
{
	struct wire wire = wire_begin(writer->columns[COLUMN_SKIPS]);

	wire_value(&wire, writer->unskipped);
	wire_value(&wire, zigzag(seq - writer->state.seq));
	wire_value(&wire, zigzag(cycles - writer->state.cycles));
	wire_commit(&wire);
	writer->unskipped = 0;
	writer->state.cycles = cycles;
}

/* Unknown members can hold anything, which is not for the file. */
HTMTAP_INLINE struct column_page address_page(const struct htmtap_address *at, uint64_t ea,
					      bool whole)
{
	struct column_page page = { (at->known & HTMTAP_HAS_PHYS ? at->phys : 0) - ea,
				    .known = at->known & HTMTAP_TRACED };

	if (whole)
		page = (struct column_page){ page.to_phys, at->logical - ea, at->lp, at->known };
	return page;
}

HTMTAP_INLINE bool pages_differ(const struct column_page *a, const struct column_page *b)
{
	return (a->to_phys ^ b->to_phys) | (a->to_logical ^ b->to_logical) | (a->lp ^ b->lp) |
	       (a->known ^ b->known);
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

	if (!writer->state.whole)
		names = (struct data_names){ names.sym, names.type, .sym_start = names.sym_start };
	memcpy(key, &names, sizeof(key));
	number = counts_find(&writer->names, key, NAME_WORDS);
	if (number == count)
		writer->name_bytes +=
			sizeof(names) + strlen(names.sym ?: "") + strlen(names.type ?: "");
	return number;
}

static G_GNUC_NO_INLINE void writer_surprise(struct column_writer *writer, unsigned int what,
					     struct column_slot *slot,
					     const struct htmtap_address *at,
					     const struct data_names *names)
{
	struct wire wire = wire_begin(writer->columns[COLUMN_SURPRISES]);
	struct column_state *state = &writer->state;
	struct column_page page = address_page(at, slot->ea, state->whole);

	wire_value(&wire, what | (what & SURPRISE_PAGE ? page.known << SURPRISE_KNOWN_SHIFT : 0));
	if (what & SURPRISE_FAR)
		wire_value(&wire, slot->ea);
	if (what & SURPRISE_PAGE) {
		wire_value(&wire, zigzag(page.to_phys - *column_region(state, slot->ea)));
		*column_region(state, slot->ea) = page.to_phys;
		*column_page(state, slot->ea) = page;
	}
	if (what & SURPRISE_PAGE && state->whole) {
		wire_value(&wire, zigzag(page.to_logical - page.to_phys));
		wire_value(&wire, page.lp);
	}
	if (what & SURPRISE_NAME) {
		slot->name = writer_find_names(writer, *names);
		wire_value(&wire, slot->name);
	}
	wire_commit(&wire);
}

HTMTAP_INLINE void writer_put_accesses(struct column_writer *writer, struct column_shape shape,
				       const struct htmtap_address *at,
				       const struct data_names *names, bool whole)
{
	struct column_state *state = &writer->state;
	struct column_slot *slot = &g_array_index(state->slots, struct column_slot, shape.slot);
	char *end = out_room(writer->columns[COLUMN_DELTAS]);
	struct recent_deltas recent = state->recent;
	uint64_t last = state->last_ea;

	G_STATIC_ASSERT(2 * RUN_SITES * sizeof(uint64_t) <= OUT_ROOM);
	for (unsigned int i = 0; i < shape.accesses; i++, slot++, at++) {
		/* A mark has no address, and its payload in that place. */
		uint64_t ea = (at->known & HTMTAP_TRACED) == HTMTAP_HAS_PHYS ? 0 : at->ea;
		uint64_t word = delta_code(&recent, ea - (slot->ea ?: last));
		const struct data_names *own = names ? &names[i] : &no_data_names;
		struct column_page page = address_page(at, ea, whole);
		unsigned int what = word >> (64 - DELTA_SHIFT) ? SURPRISE_FAR : 0, more;

		what |= pages_differ(&page, column_page(state, ea)) ? SURPRISE_PAGE : 0;
		what |= names_differ(own, writer_names(writer, slot->name), whole) ? SURPRISE_NAME
										   : 0;
		slot->ea = last = ea;
		word = what & SURPRISE_FAR ? DELTA_ZERO : word;
		delta_decode(&recent, word);
		word <<= DELTA_SHIFT;
		if (htmtap_unlikely(what)) {
			word |= DELTA_SURPRISE;
			writer_surprise(writer, what, slot, at, own);
		}
		more = (63 - __builtin_clzll(word | 1)) / 8;
		word = htole64(word | more);
		memcpy(end, &word, sizeof(word));
		end += 1 + more;
	}
	out_commit(writer->columns[COLUMN_DELTAS], end);
	state->last_ea = last;
	state->recent = recent;
}

void column_writer_put(struct column_writer *writer, uint32_t run, uint64_t seq,
		       const uint64_t *cycles, const struct htmtap_address *addresses,
		       const struct data_names *names)
{
	struct column_state *state = &writer->state;
	struct column_shape shape = g_array_index(state->shapes, struct column_shape, run);
	struct out *visits = writer->columns[COLUMN_VISITS];
	uint16_t number = htole16(run);

	if (htmtap_unlikely(seq != state->seq || (cycles && *cycles != state->cycles)))
		writer_skip(writer, seq, cycles ? *cycles : state->cycles);
	writer->unskipped++;
	state->seq = seq + shape.length;
	out_commit(visits, put_bytes(out_room(visits), (const char *)&number, sizeof(number)));
	if (!addresses || !shape.accesses)
		return;
	if (state->whole)
		writer_put_accesses(writer, shape, addresses, names, true);
	else
		writer_put_accesses(writer, shape, addresses, names, false);
}
