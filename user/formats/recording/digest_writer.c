// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/digest_writer.h"

#include <htmtap/filter.h>

#include "base/counts.h"
#include "formats/recording/digest_layout.h"

#define PAGE_SHIFT 12
#define RECENT_BITS 12
#define ENTRY_BYTES 64 /* no entry has more in numbers */

/* A reach is an access's size, over these. */
#define REACH_OP 0x07
#define REACH_ALIGNS 0x08
#define REACH_SIZE_SHIFT 4

/* Entries of counts, so all members are words */
struct code_entry {
	const char *sym, *aliases, *inlined, *dso, *build_id;
	uint64_t mode;

	uint64_t in_chunk;
};

struct file_entry {
	uint64_t task;
	const char *dso;
	uint64_t bias;
	uint64_t lp_and_mode;

	uint64_t order;
	uint64_t ea, phys, known, dso_ip_plus_one;
	const char *build_id;
};

/* The accesses of one task and op to a variable, or without one to a page */
struct place_entry {
	uint64_t task_and_op;
	const char *sym;
	uint64_t start;

	uint64_t used;
	struct htmtap_span bytes;
};

#define WORDS(type) (sizeof(type) / sizeof(uint64_t))
#define KEY_WORDS(type, first_value) (offsetof(type, first_value) / sizeof(uint64_t))
#define CODE_KEY KEY_WORDS(struct code_entry, in_chunk)
#define FILE_KEY KEY_WORDS(struct file_entry, order)
#define PLACE_KEY KEY_WORDS(struct place_entry, used)

struct digest_writer {
	GHashTable *build_ids; /* by path */
	struct counts code;
	size_t code_written;
	struct counts variables;
	size_t variables_written;

	/* Of the chunk */
	bool unnamed;
	size_t bound;
	GArray *code_used;
	struct counts marks;
	struct counts tasks; /* with their records */
	struct counts files;
	struct counts places;
	uint64_t task; /* the index of the batch's */
	struct run_digest last_file;
	uint64_t file_changes;
	/* Accesses that the places are known to cover */
	struct recent_access {
		uint64_t where; /* its address, or without a variable its page's */
		uint64_t how;	/* its task and its reach */
		const char *sym;
	} recent[1 << RECENT_BITS];
};

struct digest_writer *digest_writer_new(void)
{
	struct digest_writer *writer = g_new0(struct digest_writer, 1);

	writer->build_ids = g_hash_table_new(NULL, NULL);
	writer->code_used = g_array_new(false, false, sizeof(uint32_t));
	counts_init(&writer->code, CODE_KEY, WORDS(struct code_entry) - CODE_KEY);
	counts_init(&writer->variables, 1, 0);
	counts_init(&writer->marks, 1, 0);
	counts_init(&writer->tasks, 1, 1);
	counts_init(&writer->files, FILE_KEY, WORDS(struct file_entry) - FILE_KEY);
	counts_init(&writer->places, PLACE_KEY, WORDS(struct place_entry) - PLACE_KEY);
	return writer;
}

void digest_writer_free(struct digest_writer *writer)
{
	g_hash_table_unref(writer->build_ids);
	g_array_unref(writer->code_used);
	counts_release(&writer->code);
	counts_release(&writer->variables);
	counts_release(&writer->marks);
	counts_release(&writer->tasks);
	counts_release(&writer->files);
	counts_release(&writer->places);
	g_free(writer);
}

void digest_writer_see_page(struct digest_writer *writer, const struct page *page)
{
	if (page->path)
		g_hash_table_insert(writer->build_ids, (void *)page->path, (void *)page->build_id);
}

/* Finds or adds the entry whose key @entry has, and counts a new one towards the bound. */
static void *writer_find(struct digest_writer *writer, struct counts *counts, const void *entry,
			 const char *const *strings, unsigned int string_count)
{
	size_t count = counts->count, index;
	uint64_t key[CODE_KEY];

	memcpy(key, entry, counts->key_words * sizeof(*key));
	index = counts_find(counts, key, counts->key_words);
	for (unsigned int i = 0; index == count && i < string_count; i++)
		writer->bound += strings[i] ? strlen(strings[i]) : 0;
	writer->bound += index == count ? ENTRY_BYTES : 0;
	return counts_key(counts, index);
}

uint32_t digest_writer_code(struct digest_writer *writer, const struct site *site)
{
	const struct code_names *names = site->names;
	struct code_entry entry = { names->sym,
				    names->aliases,
				    names->inlined,
				    names->dso,
				    g_hash_table_lookup(writer->build_ids, names->dso),
				    site->traced.mode };
	const char *strings[] = { entry.aliases ?: entry.sym, entry.inlined, entry.dso,
				  entry.build_id };

	return (struct code_entry *)writer_find(writer, &writer->code, &entry, strings,
						G_N_ELEMENTS(strings)) -
	       (struct code_entry *)writer->code.entries;
}

void run_digest_init(struct run_digest *run, uint32_t *reaches, const struct site *const *sites,
		     unsigned int length)
{
	const struct htmtap_address *ip = &sites[0]->traced.ip;
	uint64_t dso_ip = sites[0]->names->dso_ip_plus_one;

	*run = (struct run_digest){ reaches, sites[0]->names->dso, dso_ip ? ip->ea - dso_ip : 0,
				    ip->known & HTMTAP_HAS_LOGICAL ? ip->lp : HTMTAP_NO_LP,
				    sites[0]->traced.mode };
	for (unsigned int i = 0; i < length; i++) {
		const struct htmtap_site *site = &sites[i]->traced;
		struct htmtap_reach reach = htmtap_facts_reach(&site->facts);

		for (unsigned int part = 0; part < site->parts; part++)
			*reaches++ = site->type == HTMTAP_MARK
					     ? 0
					     : reach.size << REACH_SIZE_SHIFT | site->facts.op |
						       (~reach.mask ? REACH_ALIGNS : 0);
	}
}

void digest_writer_add_code(struct digest_writer *writer, uint32_t code)
{
	uint64_t *in_chunk = counts_values(&writer->code, code);

	if (*in_chunk)
		return;
	*in_chunk = true;
	g_array_append_val(writer->code_used, code);
	writer->bound += sizeof(code);
}

void digest_writer_add_batch(struct digest_writer *writer, const struct batch *batch)
{
	const char *comm = batch->task ? batch->task->comm : NULL;
	uint64_t *entry = writer_find(writer, &writer->tasks, &batch->task, &comm, 1);

	entry[1] += batch->selected;
	writer->task = (entry - writer->tasks.entries) / writer->tasks.words;
	writer->unnamed |= !batch->named;
	writer->last_file.reaches = NULL;
}

static G_GNUC_NO_INLINE void writer_add_file(struct digest_writer *writer,
					     const struct run_digest *run, const struct site *site)
{
	const struct htmtap_address *ip = &site->traced.ip;
	const char *build_id = g_hash_table_lookup(writer->build_ids, run->dso);
	struct file_entry file = { writer->task,
				   run->dso,
				   run->bias,
				   (uint64_t)run->lp << 8 | run->mode,
				   ++writer->file_changes,
				   ip->ea,
				   ip->phys,
				   ip->known & HTMTAP_TRACED,
				   site->names->dso_ip_plus_one,
				   build_id };

	memcpy(writer_find(writer, &writer->files, &file, (const char *[]){ run->dso, build_id },
			   2),
	       &file, sizeof(file));
	writer->last_file = *run;
}

static G_GNUC_NO_INLINE void writer_add_place(struct digest_writer *writer, uint32_t reach,
					      uint64_t ea, const struct data_names *names)
{
	uint64_t size = reach >> REACH_SIZE_SHIFT, first = reach & REACH_ALIGNS ? ea & -size : ea;
	struct htmtap_span bytes = { first, first + MIN(size - 1, ~first) };
	struct place_entry key = { writer->task << 8 | (reach & REACH_OP), names->sym,
				   names->sym ? names->sym_start : ea >> PAGE_SHIFT };
	struct place_entry *place = writer_find(writer, &writer->places, &key, &key.sym, 1);

	if (!names->sym) {
		bytes.first = MIN(bytes.first, ea >> PAGE_SHIFT << PAGE_SHIFT);
		bytes.last = MAX(bytes.last, ea | ((1U << PAGE_SHIFT) - 1));
	}
	place->bytes.first = place->used ? MIN(place->bytes.first, bytes.first) : bytes.first;
	place->bytes.last = MAX(place->bytes.last, bytes.last);
	place->used = true;
}

void digest_writer_add_accesses(struct digest_writer *writer, const struct run_digest *run,
				const struct site *site, const struct batch *batch,
				unsigned int data, unsigned int count)
{
	const struct run_digest *last = &writer->last_file;

	if (!last->reaches || run->dso != last->dso || run->bias != last->bias ||
	    run->lp != last->lp || run->mode != last->mode)
		writer_add_file(writer, run, site);
	for (unsigned int i = 0; i < count; i++) {
		const struct data_names *names =
			batch->data ? &batch->data[data + i] : &no_data_names;
		uint64_t ea = batch->addresses[data + i].ea, reach = run->reaches[i];
		bool exact = names->sym || (ea ^ (ea + (reach >> REACH_SIZE_SHIFT))) >> PAGE_SHIFT;
		struct recent_access access = {
			exact ? ea : ea >> PAGE_SHIFT,
			(writer->task + 1) << 32 | (exact ? reach : reach & REACH_OP),
			names->sym,
		};
		struct recent_access *recent =
			&writer->recent[htmtap_hash(access.how, access.where) >>
					(64 - RECENT_BITS)];

		if (htmtap_unlikely(!reach)) {
			writer_find(writer, &writer->marks, &ea, NULL, 0);
		} else if ((recent->where != access.where || recent->how != access.how ||
			    recent->sym != access.sym) &&
			   batch->addresses[data + i].known & HTMTAP_HAS_EA) {
			*recent = access;
			writer_add_place(writer, reach, ea, names);
		}
	}
}

size_t digest_writer_bound(const struct digest_writer *writer)
{
	return writer->bound + ENTRY_BYTES;
}

static int number_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void writer_put_code(struct digest_writer *writer, struct wire *wire)
{
	uint32_t last = 0;

	wire_value(wire, writer->code_written);
	wire_value(wire, writer->code.count - writer->code_written);
	for (; writer->code_written < writer->code.count; writer->code_written++) {
		const struct code_entry *entry =
			(const void *)counts_key(&writer->code, writer->code_written);

		wire_digest_code(wire, &(struct digest_code){ { entry->sym, entry->dso,
								.inlined = entry->inlined,
								.aliases = entry->aliases },
							      entry->build_id,
							      entry->mode });
	}
	g_array_sort(writer->code_used, number_compare);
	for (unsigned int i = 0; i < writer->code_used->len; i++) {
		uint32_t code = g_array_index(writer->code_used, uint32_t, i);

		wire_value(wire, code - last);
		*counts_values(&writer->code, code) = false;
		last = code;
	}
}

static void writer_put_marks(struct digest_writer *writer, struct wire *wire)
{
	const uint64_t *payloads = writer->marks.entries;

	for (size_t i = 0; i < writer->marks.count; i++)
		wire_value(wire, zigzag(payloads[i] - (i ? payloads[i - 1] : 0)));
}

static void writer_put_tasks(struct digest_writer *writer, struct wire *wire)
{
	for (size_t i = 0; i < writer->tasks.count; i++) {
		const uint64_t *entry = counts_key(&writer->tasks, i);

		wire_digest_task(
			wire, &(struct digest_task){ (const void *)(uintptr_t)entry[0], entry[1] });
	}
}

static int file_compare(const void *a, const void *b)
{
	return COMPARE(((const struct file_entry *)a)->order,
		       ((const struct file_entry *)b)->order);
}

static int place_compare(const void *first, const void *second)
{
	const struct place_entry *a = first, *b = second;

	return COMPARE(a->task_and_op, b->task_and_op) ?: COMPARE(a->bytes.first, b->bytes.first);
}

/* 1 more than its number in all digests, or 0 for NULL */
static uint64_t writer_variable(struct digest_writer *writer, const char *sym)
{
	return sym ? counts_find(&writer->variables, &(uint64_t){ (uintptr_t)sym }, 1) + 1 : 0;
}

static void writer_put_files(struct digest_writer *writer, struct wire *wire)
{
	struct file_entry *files = (struct file_entry *)writer->files.entries;

	qsort(files, writer->files.count, sizeof(*files), file_compare);
	wire_value(wire, writer->files.count);
	for (const struct file_entry *at = files; at < files + writer->files.count; at++) {
		struct digest_file file = {
			.site = { .mode = at->lp_and_mode,
				  .ip = { at->ea, at->phys, .known = at->known } },
			.names = { .dso = at->dso, .dso_ip_plus_one = at->dso_ip_plus_one },
			.build_id = at->build_id,
		};

		wire_value(wire, at->task);
		wire_digest_file(wire, &file);
	}
}

static void writer_put_data(struct digest_writer *writer, struct wire *wire)
{
	struct place_entry *places = (struct place_entry *)writer->places.entries;
	const struct place_entry *end = places + writer->places.count;
	uint64_t last = 0;

	qsort(places, writer->places.count, sizeof(*places), place_compare);
	for (const struct place_entry *place = places; place < end; place++)
		writer_variable(writer, place->sym);
	wire_value(wire, writer->variables_written);
	wire_value(wire, writer->variables.count - writer->variables_written);
	for (; writer->variables_written < writer->variables.count; writer->variables_written++)
		wire_string(wire, &(const char *){ (const char *)(uintptr_t)*counts_key(
					  &writer->variables, writer->variables_written) });
	writer_put_files(writer, wire);
	for (const struct place_entry *place = places; place < end; place++) {
		wire_value(wire, place->task_and_op >> 8);
		wire_op(wire, &(__u8){ place->task_and_op });
		wire_value(wire, writer_variable(writer, place->sym));
		wire_value(wire, zigzag(place->bytes.first - last));
		wire_value(wire, place->bytes.last - place->bytes.first);
		last = place->bytes.last;
	}
}

void digest_writer_end(struct digest_writer *writer, struct out *out)
{
	static void (*const parts[])(struct digest_writer *,
				     struct wire *) = { writer_put_code, writer_put_marks,
							writer_put_tasks, writer_put_data };
	auto_out struct out *part = out_new_memory();
	struct wire whole = wire_begin(out);

	wire_value(&whole, !writer->unnamed);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		struct wire wire = wire_begin(part);

		parts[i](writer, &wire);
		wire_commit(&wire);
		wire_bytes(&whole, &(const void *){ part->buffer }, &(size_t){ out_size(part) });
		out_discard(part);
	}
	wire_commit(&whole);

	writer->unnamed = false;
	writer->bound = 0;
	g_array_set_size(writer->code_used, 0);
	counts_clear(&writer->marks);
	counts_clear(&writer->tasks);
	counts_clear(&writer->files);
	counts_clear(&writer->places);
	memset(writer->recent, 0, sizeof(writer->recent));
}
