// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/code_writer.h"

/* With so many sites or runs, the numbers start again at the next chunk. */
#define ENOUGH_NUMBERS (MAX_NUMBERS / 4 * 3)

/* All that is stored of a site. It has no padding. */
struct site_key {
	struct htmtap_site site;
	const char *strings[SITE_STRINGS];
	const char *aliases;
	uint64_t symoff;
	uint64_t dso_ip_plus_one;
	uint64_t named;
};

struct written_site {
	struct site_key key;
	uint64_t chunk; /* as in struct written_run */
	uint32_t place;
	uint32_t number;
	uint32_t code; /* in the digests */
};

static guint site_hash(const void *data)
{
	const struct site_key *key = data;
	uint64_t hash = htmtap_hash(htmtap_hash(key->site.ip.phys, key->site.target),
				    key->site.ip.ea ^ key->site.insn << 20 ^ key->site.flags);

	return htmtap_hash(hash, (uintptr_t)key->strings[STRING_LABEL]) >> 32;
}

static int site_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct site_key));
}

static guint run_hash(const void *data)
{
	const struct written_run *run = data;
	uint64_t hash = 0;

	for (unsigned int i = 0; i < run->length; i++)
		hash = htmtap_hash(hash, (uintptr_t)run->sites[i]);
	return hash >> 32;
}

static int run_equal(const void *first, const void *second)
{
	const struct written_run *a = first, *b = second;

	return a->length == b->length && !memcmp(a->sites, b->sites, a->length * sizeof(void *));
}

struct code_writer *code_writer_new(struct column_writer *columns, struct digest_writer *digest)
{
	struct code_writer *writer = g_new(struct code_writer, 1);

	*writer = (struct code_writer){
		columns,
		digest,
		.sites = g_hash_table_new_full(site_hash, site_equal, g_free, NULL),
		.runs = g_hash_table_new_full(run_hash, run_equal, g_free, NULL),
		.strings = g_hash_table_new(NULL, NULL),
	};
	for (unsigned int i = PART_STRINGS; i < PART_COLUMNS; i++)
		writer->parts[i] = out_new_memory();
	return writer;
}

void code_writer_free(struct code_writer *writer)
{
	g_hash_table_unref(writer->sites);
	g_hash_table_unref(writer->runs);
	g_hash_table_unref(writer->strings);
	for (unsigned int i = PART_STRINGS; i < PART_COLUMNS; i++)
		out_free(writer->parts[i]);
	g_free(writer);
}

static unsigned int writer_most_numbers(const struct code_writer *writer)
{
	return MAX(g_hash_table_size(writer->sites), g_hash_table_size(writer->runs));
}

bool code_writer_has_room(const struct code_writer *writer)
{
	return writer->columns->state.shapes->len + BATCH_RECORDS <= COLUMN_RUNS_MOST &&
	       writer_most_numbers(writer) + BATCH_RECORDS <= MAX_NUMBERS;
}

struct code_memo *code_memo_new(void)
{
	return g_new0(struct code_memo, 1);
}

void code_memo_free(void *memo)
{
	memo_release(&((struct code_memo *)memo)->runs);
	memo_release(&((struct code_memo *)memo)->sites);
	g_free(memo);
}

void code_memo_enter(struct code_memo *memo, const struct code_writer *writer,
		     const struct batch *batch)
{
	if (memo->dictionary != writer->dictionary) {
		memo_clear(&memo->runs);
		memo_clear(&memo->sites);
	}
	memo->dictionary = writer->dictionary;
	memo->named = batch->named;
	memo_enter(&memo->runs, batch);
	memo_enter(&memo->sites, batch);
}

static struct site_key site_key(const struct site *site, bool named)
{
	const struct code_names *names = site->names;
	struct site_key key = {
		site->traced,
		{ [STRING_SRCLINE] = names->srcline,
		  [STRING_TARGET_SYM] = names->target_sym,
		  [STRING_INLINED] = names->inlined,
		  [STRING_SYM] = names->sym,
		  [STRING_SRCFILE] = names->srcfile,
		  [STRING_DSO] = names->dso,
		  [STRING_LABEL] = names->label },
		names->aliases,
		names->sym ? names->symoff : 0,
		names->dso_ip_plus_one,
		named,
	};

	key.site.tag = 0;
	key.site.flags &= HTMTAP_SITE_FLAGS;
	key.site.ip = (struct htmtap_address){ key.site.ip.ea, key.site.ip.phys,
					       .known = key.site.ip.known & HTMTAP_TRACED };
	if (key.site.type == HTMTAP_INSN)
		key.site.facts = (struct htmtap_facts){};
	return key;
}

static struct written_site *writer_find_site(struct code_writer *writer, struct code_memo *memo,
					     const struct site *site)
{
	struct written_site *written = (void *)(uintptr_t)memo_get(&memo->sites, site->number);
	struct site_key key;

	if (written)
		return written;
	key = site_key(site, memo->named);
	written = g_hash_table_lookup(writer->sites, &key);
	if (!written) {
		written = g_new(struct written_site, 1);
		*written =
			(struct written_site){ key, .number = g_hash_table_size(writer->sites),
					       .code = digest_writer_code(writer->digest, site) };
		g_hash_table_add(writer->sites, written);
	}
	memo_set(&memo->sites, &site->number, (uintptr_t)written);
	return written;
}

struct written_run *code_writer_find(struct code_writer *writer, struct code_memo *memo,
				     const struct run *run, unsigned int first, unsigned int length)
{
	size_t size = sizeof(struct written_run) + length * sizeof(void *);
	struct written_run *key = g_alloca0(size), *written;

	key->length = length;
	for (unsigned int i = 0; i < length; i++) {
		key->sites[i] = writer_find_site(writer, memo, run->sites[first + i]);
		key->accesses += run->sites[first + i]->traced.parts;
	}
	written = g_hash_table_lookup(writer->runs, key);
	if (!written) {
		written = memcpy(g_malloc(size + key->accesses * sizeof(uint32_t)), key, size);
		written->number = g_hash_table_size(writer->runs);
		run_digest_init(&written->digest, (uint32_t *)((char *)written + size),
				run->sites + first, length);
		g_hash_table_add(writer->runs, written);
	}
	if (length == run->length)
		memo_set(&memo->runs, &run->number, (uintptr_t)written);
	return written;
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
	writer->last_site = (struct stored_site){};
	memset(writer->last_strings, 0, sizeof(writer->last_strings));
}

static void writer_describe_site(struct code_writer *writer, struct written_site *site)
{
	const struct site_key *key = &site->key;
	struct stored_site stored = { key->site, key->symoff, key->dso_ip_plus_one, site->number,
				      .named = key->named };
	uint32_t word = htole32(key->site.insn);
	struct wire wire;

	if (writer->site_count % BLOCK_SITES == 0)
		writer_begin_block(writer);
	for (enum site_string string = 0; string < SITE_STRINGS; string++) {
		const char *aliases = string == STRING_SYM ? key->aliases : NULL;
		const char *own = aliases ?: key->strings[string];

		stored.strings[string] =
			own == writer->last_strings[string]
				? writer->last_site.strings[string]
				: writer_string(writer, key->strings[string], aliases);
		writer->last_strings[string] = own;
	}
	wire = wire_begin(writer->parts[PART_SITES]);
	stored_site_write(&wire, &writer->last_site, &stored);
	wire_commit(&wire);
	out_bytes(writer->parts[PART_WORDS], &word, sizeof(word));
	digest_writer_add_code(writer->digest, site->code);
	writer->last_site = stored;
	site->chunk = writer->chunk + 1;
	site->place = writer->site_count++;
}

void code_writer_describe(struct code_writer *writer, struct written_run *run)
{
	struct wire wire = wire_begin(writer->parts[PART_RUNS]);

	for (unsigned int i = 0; i < run->length; i++)
		if (run->sites[i]->chunk != writer->chunk + 1)
			writer_describe_site(writer, run->sites[i]);
	wire_value(&wire, zigzag((uint64_t)run->number - writer->last_number));
	wire_value(&wire, run->length);
	wire_value(&wire, run->accesses);
	for (unsigned int first = 0, end; first < run->length; first = end) {
		uint32_t place = run->sites[first]->place;

		for (end = first + 1;
		     end < run->length && run->sites[end]->place == place + end - first;)
			end++;
		wire_value(&wire, zigzag((uint64_t)place - writer->last_place));
		wire_value(&wire, run->length - end);
		writer->last_place = place + end - first;
	}
	wire_commit(&wire);
	writer->last_number = run->number;
	run->chunk = writer->chunk + 1;
	run->place = column_writer_define(writer->columns, run->length, run->accesses);
}

void code_writer_end(struct code_writer *writer)
{
	const struct counts *all = &writer->columns->names;
	struct wire wire = wire_begin(writer->parts[PART_NAMES]);
	uint64_t last_start = 0;

	writer_end_block(writer);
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
	writer->site_count = writer->last_place = writer->last_number = 0;
	writer->chunk++;
	if (writer_most_numbers(writer) < ENOUGH_NUMBERS)
		return;
	g_hash_table_remove_all(writer->runs);
	g_hash_table_remove_all(writer->sites);
	writer->dictionary++;
}
