// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/code_writer.h"

#include "base/memory.h"

static void places_set(struct places *places, uint32_t number, uint32_t place)
{
	if (number >= places->capacity)
		places->all = array_reach(places->all, &places->capacity, number, sizeof(place));
	places->end = MAX(places->end, number + 1);
	places->all[number] = place + 1;
}

static void places_clear(struct places *places)
{
	if (places->end)
		memset(places->all, 0, places->end * sizeof(*places->all));
	places->end = 0;
}

struct code_writer *code_writer_new(struct column_writer *columns)
{
	struct code_writer *writer = g_new(struct code_writer, 1);

	*writer = (struct code_writer){ columns, .numbers = out_new_memory(),
					.strings = g_hash_table_new(NULL, NULL) };
	for (unsigned int i = PART_STRINGS; i < PART_COLUMNS; i++)
		writer->parts[i] = out_new_memory();
	return writer;
}

void code_writer_free(struct code_writer *writer)
{
	array_free(writer->sites.all);
	array_free(writer->runs.all);
	g_hash_table_unref(writer->strings);
	for (unsigned int i = PART_STRINGS; i < PART_COLUMNS; i++)
		out_free(writer->parts[i]);
	out_free(writer->numbers);
	g_free(writer);
}

bool code_writer_has_room(const struct code_writer *writer)
{
	const struct column_state *state = &writer->columns->state;

	return state->shape_count + BATCH_RECORDS <= COLUMN_RUNS_MOST &&
	       state->slot_count + BATCH_ADDRESSES <= COLUMN_SLOTS_MOST;
}

/* 1 more than its index, or 0 for NULL */
static uint32_t writer_string(struct code_writer *writer, const char *name, const char *aliases)
{
	void *key = (void *)(aliases ?: name);
	uint32_t code = name ? GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings, key)) : 0;
	struct wire wire;

	if (code || !name)
		return code;
	wire = wire_begin(writer->parts[PART_STRINGS]);
	wire_symbol(&wire, &name, &aliases);
	wire_commit(&wire);
	code = g_hash_table_size(writer->strings) + 1;
	g_hash_table_insert(writer->strings, key, GUINT_TO_POINTER(code));
	return code;
}

/* A block begins with its size, in two bytes. */
static void writer_end_block(struct code_writer *writer)
{
	struct out *sites = writer->parts[PART_SITES];
	uint16_t size = htole16(out_size(sites) - writer->block_start);

	if (writer->site_count)
		memcpy(sites->buffer + writer->block_start - sizeof(size), &size, sizeof(size));
}

static void writer_begin_block(struct code_writer *writer)
{
	writer_end_block(writer);
	out_bytes(writer->parts[PART_SITES], &(uint16_t){ 0 }, sizeof(uint16_t));
	writer->block_start = out_size(writer->parts[PART_SITES]);
	writer->stored[0] = (struct stored_site){};
}

static void writer_enter_names(struct code_writer *writer, const struct written_site *site)
{
	const struct written_names *names = site->names;

	for (enum site_string string = 0; string < SITE_STRINGS; string++) {
		const char *aliases = string == STRING_SYM ? names->aliases : NULL;
		const char *own = aliases ?: names->strings[string];

		if (own != writer->last_strings[string])
			writer->codes[string] =
				writer_string(writer, names->strings[string], aliases);
		writer->last_strings[string] = own;
	}
	digest_writer_add_code(writer->digest, site);
}

/* Member by member, since the rest of @stored stays 0. */
static void site_store(struct stored_site *stored, const struct written_site *site,
		       const uint32_t *codes)
{
	const struct written_names *names = site->names;

	stored->site.type = site->type;
	stored->site.mode = site->mode;
	stored->site.flags = site->flags;
	stored->site.parts = site->parts;
	stored->site.walk_reads = site->walk_reads;
	stored->site.insn = site->insn;
	stored->site.target = site->target;
	stored->site.ip.ea = site->ea;
	stored->site.ip.phys = site->phys;
	stored->site.ip.known = site->known;
	stored->site.facts = names->facts;
	stored->symoff = names->strings[STRING_SYM] ? site->ea - names->sym_start : 0;
	stored->dso_ip_plus_one = names->has_dso_ip ? site->ea - names->dso_bias + 1 : 0;
	stored->number = site->number_plus_one - 1;
	stored->named = names->named;
	memcpy(stored->strings, codes, sizeof(stored->strings));
}

static void writer_end_row(struct code_writer *writer)
{
	struct wire wire = wire_begin(writer->numbers);

	if (writer->row_length) {
		wire_value(&wire, zigzag((uint64_t)writer->row_start - writer->last_row_end));
		wire_value(&wire, writer->row_length);
	}
	wire_commit(&wire);
	writer->last_row_end = writer->row_start + writer->row_length;
	writer->row_length = 0;
}

static void writer_put_number(struct code_writer *writer, uint32_t number)
{
	if (number != writer->row_start + writer->row_length) {
		writer_end_row(writer);
		writer->row_start = number;
	}
	writer->row_length++;
}

/* Returns its place. */
static uint32_t writer_describe_site(struct code_writer *writer, const struct written_site *site)
{
	const struct written_site *last = writer->last_site;
	unsigned int turn = writer->site_count % 2;
	uint32_t word = htole32(site->insn);
	struct wire wire;

	G_STATIC_ASSERT(BLOCK_SITES % 2 == 0);
	if (writer->site_count % BLOCK_SITES == 0)
		writer_begin_block(writer);
	if (!last || site->names != last->names || site->mode != last->mode)
		writer_enter_names(writer, site);
	site_store(&writer->stored[!turn], site, writer->codes);
	wire = wire_begin(writer->parts[PART_SITES]);
	stored_site_write(&wire, &writer->stored[turn], &writer->stored[!turn]);
	wire_commit(&wire);
	out_bytes(writer->parts[PART_WORDS], &word, sizeof(word));
	writer_put_number(writer, site->number_plus_one - 1);
	writer->last_site = site;
	places_set(&writer->sites, site->number_plus_one - 1, writer->site_count);
	return writer->site_count++;
}

uint32_t code_writer_describe(struct code_writer *writer, const struct written_run *run)
{
	uint32_t number = run->number_plus_one - 1, places[RUN_SITES], place;
	struct wire wire = wire_begin(writer->parts[PART_RUNS]);

	for (unsigned int i = 0; i < run->length; i++) {
		place = places_get(&writer->sites, run->sites[i]->number_plus_one - 1);
		places[i] = place ? place - 1 : writer_describe_site(writer, run->sites[i]);
	}
	wire_value(&wire, zigzag((uint64_t)number - writer->last_number));
	wire_value(&wire, run->length);
	wire_value(&wire, run->accesses);
	for (unsigned int first = 0, end; first < run->length; first = end) {
		for (end = first + 1; end < run->length && places[end] == places[end - 1] + 1;)
			end++;
		wire_value(&wire, zigzag((uint64_t)places[first] - writer->last_place));
		wire_value(&wire, run->length - end);
		writer->last_place = places[end - 1] + 1;
	}
	wire_commit(&wire);
	writer->last_number = number;
	digest_writer_define(writer->digest, run);
	place = column_writer_define(writer->columns, run->length, run->accesses);
	places_set(&writer->runs, number, place);
	return place;
}

void code_writer_end(struct code_writer *writer)
{
	const struct counts *all = &writer->columns->names;
	struct wire wire = wire_begin(writer->parts[PART_NAMES]);
	uint64_t last_start = 0;

	writer_end_block(writer);
	writer_end_row(writer);
	for (size_t i = 1; i < all->count; i++) {
		const struct data_names *names = (const struct data_names *)counts_key(all, i);

		wire_value(&wire, writer_string(writer, names->sym, NULL));
		wire_value(&wire, writer_string(writer, names->type, NULL));
		if (wire_value(&wire, names->sym_start != 0)) {
			wire_value(&wire, zigzag(names->sym_start - last_start));
			last_start = names->sym_start;
		}
	}
	wire_commit(&wire);
}

void code_writer_reset(struct code_writer *writer)
{
	for (unsigned int i = PART_STRINGS; i < PART_COLUMNS; i++)
		out_discard(writer->parts[i]);
	g_hash_table_remove_all(writer->strings);
	out_discard(writer->numbers);
	writer->site_count = writer->last_place = writer->last_number = 0;
	writer->last_row_end = writer->row_start = 0;
	writer->last_site = NULL;
	memset(writer->last_strings, 0, sizeof(writer->last_strings));
	memset(writer->codes, 0, sizeof(writer->codes));
	places_clear(&writer->sites);
	places_clear(&writer->runs);
}
