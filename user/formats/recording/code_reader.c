// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/code_reader.h"

#include "base/memory.h"
#include "stream/sink.h"

/* A row's length is hard to predict, so it is filled in with so many numbers at a time. */
#define NUMBERS_AT_ONCE 16

struct known_run {
	uint32_t offset;     /* of its sites, in the last chunk that has it */
	uint32_t last_place; /* before those */
	uint8_t length;	     /* 0 until a chunk has had it */
	uint8_t accesses;
};

struct string {
	uint8_t *at; /* NULL once it is read */
	const char *name;
	const char *aliases;
};

static struct code_reader *reader_of(struct dictionary *dictionary)
{
	return container_of(dictionary, struct code_reader, dictionary);
}

static G_GNUC_NO_INLINE void reader_read_string(struct code_reader *reader, struct string *string)
{
	struct wire wire = { g_steal_pointer(&string->at),
			     content_wire(reader->content, PART_STRINGS).end };

	wire_symbol(&wire, &string->name, &string->aliases);
	reader->dictionary.bad |= wire.bad;
}

/* @code is 1 more than its index, or 0 for none. */
static inline const struct string *reader_string(struct code_reader *reader, uint64_t code)
{
	struct string *string = (struct string *)reader->strings->data;

	if (htmtap_unlikely(code >= reader->strings->len))
		reader->dictionary.bad = true;
	else
		string += code;
	if (htmtap_unlikely(string->at))
		reader_read_string(reader, string);
	return string;
}

static void reader_find_strings(struct code_reader *reader)
{
	struct wire wire = content_unpack(reader->content, PART_STRINGS);

	reader->has_strings = true;
	g_array_set_size(reader->strings, 1);
	while (wire.at < wire.end && !wire.bad) {
		struct string string = { wire.at };
		const void *data = NULL;
		size_t size = 0;

		wire_bytes(&wire, &data, &size);
		g_array_append_val(reader->strings, string);
	}
	reader->dictionary.bad |= wire.bad;
}

static void reader_find_blocks(struct code_reader *reader)
{
	struct wire sites = content_unpack(reader->content, PART_SITES);
	struct wire words = content_unpack(reader->content, PART_WORDS);
	struct wire block = { .end = sites.at };
	uint16_t size;

	reader->has_sites = true;
	for (unsigned int i = 0; i < RECENT_BLOCKS; i++)
		reader->recent[i].number_plus_one = 0;
	g_array_set_size(reader->blocks, 0);
	while (sites.end - block.end >= (ssize_t)sizeof(size)) {
		memcpy(&size, block.end, sizeof(size));
		block.at = block.end + sizeof(size);
		if (le16toh(size) > sites.end - block.at)
			break;
		block.end = block.at + le16toh(size);
		g_array_append_val(reader->blocks, block);
	}
	reader->dictionary.bad |= sites.bad || block.end != sites.end || words.bad;
	reader->site_count = (words.end - words.at) / sizeof(uint32_t);
}

static G_GNUC_NO_INLINE void reader_read_sites(struct code_reader *reader, struct site_block *block,
					       uint32_t place)
{
	struct wire words = content_wire(reader->content, PART_WORDS);
	uint32_t number = place / BLOCK_SITES;

	reader->dictionary.bad |= number >= reader->blocks->len;
	if (reader->dictionary.bad)
		return;
	if (block->number_plus_one != number + 1) {
		block->number_plus_one = number + 1;
		block->rest = g_array_index(reader->blocks, struct wire, number);
		block->read = 0;
	}
	stored_sites_read(&block->rest, block->sites + block->read,
			  words.at + sizeof(uint32_t) * (number * BLOCK_SITES + block->read),
			  place % BLOCK_SITES + 1 - block->read);
	block->read = place % BLOCK_SITES + 1;
	reader->dictionary.bad |= block->rest.bad;
}

static inline const struct stored_site *reader_site(struct code_reader *reader, uint32_t place)
{
	struct site_block *block = &reader->recent[place / BLOCK_SITES % RECENT_BLOCKS];

	if (block->number_plus_one != place / BLOCK_SITES + 1 || block->read <= place % BLOCK_SITES)
		reader_read_sites(reader, block, place);
	return &block->sites[reader->dictionary.bad ? 0 : 1 + place % BLOCK_SITES];
}

/* Returns how many the rows have that make sense. */
static uint32_t wire_numbers(struct wire wire, uint32_t *numbers, uint32_t most)
{
	uint64_t number = 0;
	uint32_t count = 0;

	while (wire.at < wire.end) {
		uint64_t first = number + unzigzag(wire_get(&wire)), length = wire_get(&wire);

		if (wire.bad || length > most - count)
			break;
		for (uint32_t done = 0; done < length; done += NUMBERS_AT_ONCE)
			for (uint32_t i = 0; i < NUMBERS_AT_ONCE; i++)
				numbers[(size_t)count + done + i] = (uint32_t)first + done + i;
		count += length;
		number = first + length;
	}
	return count;
}

/* Their own part spares a look at the sites that the worker knows. */
static void reader_find_numbers(struct code_reader *reader)
{
	struct wire wire = content_unpack(reader->content, PART_NUMBERS);
	uint32_t count = reader->site_count;

	if (count + NUMBERS_AT_ONCE > reader->number_capacity)
		reader->numbers = array_reach(reader->numbers, &reader->number_capacity,
					      count + NUMBERS_AT_ONCE, sizeof(*reader->numbers));
	for (uint32_t place = wire_numbers(wire, reader->numbers, count); place < count; place++)
		reader->numbers[place] = reader_site(reader, place)->number;
}

/* Reads the places of a run's @length sites, which are rows of neighbours. @places may be NULL. */
static void wire_places(struct wire *wire, unsigned int length, uint32_t *last_place,
			uint32_t *places)
{
	for (unsigned int left = length; left && !wire->bad;) {
		uint32_t place = *last_place + unzigzag(wire_get(wire));
		uint64_t after = wire_get(wire);

		wire->bad |= after >= left;
		if (wire->bad)
			return;
		for (unsigned int i = 0; places && i < left - after; i++)
			places[length - left + i] = place + i;
		*last_place = place + left - after;
		left = after;
	}
}

static void reader_describe_run(struct dictionary *dictionary, uint32_t number,
				struct traced_run *run)
{
	struct code_reader *reader = reader_of(dictionary);
	struct known_run known = reader->runs[number];
	struct wire wire = content_wire(reader->content, PART_RUNS);

	if (!reader->has_strings)
		reader_find_strings(reader);
	if (!reader->has_sites) {
		reader_find_blocks(reader);
		reader_find_numbers(reader);
	}
	wire.at += known.offset;
	run->length = known.length;
	run->accesses = known.accesses;
	wire_places(&wire, known.length, &known.last_place, run->places);
	for (unsigned int i = 0; i < run->length; i++) {
		uint32_t place = run->places[i];

		run->numbers[i] = place < reader->site_count ? reader->numbers[place] : MAX_NUMBERS;
		dictionary->bad |= run->numbers[i] >= MAX_NUMBERS;
	}
}

static void reader_describe_site(struct dictionary *dictionary, uint32_t place,
				 struct htmtap_site *site, struct code_names *names)
{
	struct code_reader *reader = reader_of(dictionary);
	const struct stored_site *stored = reader_site(reader, place);
	const struct string *sym = reader_string(reader, stored->strings[STRING_SYM]);

	*site = stored->site;
	names->sym = sym->name;
	names->aliases = sym->aliases;
	names_set_symoff(names, site->ip.ea, stored->symoff);
	names->dso = reader_string(reader, stored->strings[STRING_DSO])->name;
	names_set_dso_ip(names, site->ip.ea, stored->dso_ip_plus_one);
	names->label = reader_string(reader, stored->strings[STRING_LABEL])->name;
	names->target_sym = reader_string(reader, stored->strings[STRING_TARGET_SYM])->name;
	names->in_no_file = stored->named && site->mode == HTMTAP_MODE_USER && !names->dso;
	if (reader->needs & (NEED_SRCLINE | NEED_INLINED))
		names->inlined = reader_string(reader, stored->strings[STRING_INLINED])->name;
	if (reader->needs & NEED_SRCLINE) {
		names->srcline = reader_string(reader, stored->strings[STRING_SRCLINE])->name;
		names->srcfile = reader_string(reader, stored->strings[STRING_SRCFILE])->name;
	}
}

static bool reader_has_shape(struct dictionary *dictionary, uint32_t number, unsigned int length,
			     unsigned int accesses)
{
	struct known_run known = reader_of(dictionary)->runs[number];

	return known.length == length && known.accesses == accesses;
}

void code_reader_init(struct code_reader *reader, struct chunk_content *content, uint32_t input)
{
	*reader = (struct code_reader){
		{ .bad = true,
		  .run = reader_describe_run,
		  .site = reader_describe_site,
		  .has_shape = reader_has_shape },
		input,
		.strings = g_array_new(false, true, sizeof(struct string)),
		.blocks = g_array_new(false, false, sizeof(struct wire)),
		.names = g_array_new(false, true, sizeof(struct data_names)),
		.recent = g_new0(struct site_block, RECENT_BLOCKS),
		.content = content,
	};
}

void code_reader_release(struct code_reader *reader)
{
	array_free(reader->runs);
	array_free(reader->numbers);
	g_array_unref(reader->strings);
	g_array_unref(reader->blocks);
	g_array_unref(reader->names);
	g_free(reader->recent);
}

/* A number that has had another shape would lead the pipeline astray. */
static bool reader_define_runs(struct code_reader *reader, struct column_reader *columns)
{
	struct wire wire = content_unpack(reader->content, PART_RUNS);
	const uint8_t *start = wire.at;
	uint32_t last_place = 0;
	uint64_t number = 0;

	for (unsigned int count = 0; wire.at < wire.end; count++) {
		uint64_t step = unzigzag(wire_get(&wire)), length = wire_get(&wire);
		uint64_t accesses = wire_get(&wire);
		struct known_run *known;

		number += step;
		if (count == COLUMN_RUNS_MOST || number >= MAX_NUMBERS || !length ||
		    length > RUN_SITES || accesses > 2 * length ||
		    columns->state.slot_count + accesses > COLUMN_SLOTS_MOST)
			return false;
		if (number >= reader->run_capacity)
			reader->runs = array_reach(reader->runs, &reader->run_capacity, number,
						   sizeof(*known));
		known = &reader->runs[number];
		if (known->length && (known->length != length || known->accesses != accesses))
			return false;
		*known = (struct known_run){ wire.at - start, last_place, length, accesses };
		wire_places(&wire, length, &last_place, NULL);
		column_reader_define(columns, number, length, accesses);
		if (wire.bad)
			return false;
	}
	return !wire.bad;
}

bool code_reader_begin(struct code_reader *reader, uint64_t number, struct column_reader *columns)
{
	if (reader->dictionary.bad || reader->number != number) {
		dictionary_renew(&reader->dictionary);
		g_clear_pointer(&reader->runs, array_free);
		reader->run_capacity = 0;
	}
	reader->number = number;
	reader->dictionary.family = number >> 32 ? 0 : (uint64_t)reader->input << 32 | number;
	reader->has_strings = reader->has_sites = false;
	reader->dictionary.bad = !reader_define_runs(reader, columns);
	columns->names = NULL;
	columns->name_count = UINT32_MAX;
	return !reader->dictionary.bad;
}

bool code_reader_name_data(struct code_reader *reader, struct column_reader *columns)
{
	struct wire wire = content_unpack(reader->content, PART_NAMES);
	uint64_t last_start = 0;

	reader_find_strings(reader);
	g_array_set_size(reader->names, 1);
	while (wire.at < wire.end && !wire.bad) {
		struct data_names names = { reader_string(reader, wire_get(&wire))->name };
		uint64_t type = wire_get(&wire);

		if (reader->needs & NEED_ADDR_TYPE)
			names.type = reader_string(reader, type)->name;
		if (wire_get(&wire))
			names.sym_start = last_start += unzigzag(wire_get(&wire));
		g_array_append_val(reader->names, names);
	}
	columns->names = (const struct data_names *)reader->names->data;
	columns->name_count = reader->names->len;
	return !wire.bad && !reader->dictionary.bad;
}
