// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/digest_writer.h"

#include <htmtap/filter.h>

#include "formats/recording/digest_layout.h"

#define PAGE_SHIFT 12
#define ENTRY_BYTES 64 /* no entry has more in numbers */

/* Entries of counts, so all members are words */
struct code_entry {
	const char *sym, *aliases, *inlined, *dso, *build_id;
	uint64_t mode;
};

struct file_entry {
	uint64_t task;
	const char *dso;
	uint64_t bias;
	uint64_t lp_and_mode;

	uint64_t order;
	const struct written_site *site;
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
#define CODE_KEY WORDS(struct code_entry)
#define FILE_KEY KEY_WORDS(struct file_entry, order)
#define PLACE_KEY KEY_WORDS(struct place_entry, used)

struct digest_run {
	const struct written_site *site; /* its first */
	uint32_t first_slot;
	uint32_t accesses;
	uint32_t task_plus_one; /* of its last visit; the next member and its slots are for that */
	uint32_t file;
};

/* The places cover an access of this slot to `sym` that begins less than `room` after `first`. */
struct digest_slot {
	uint64_t first;
	const char *sym;
	uint32_t room;
	uint32_t reach;
};

struct digest_writer {
	bool unnamed;
	size_t bound;
	struct counts code;
	struct counts marks;
	struct counts tasks; /* with their records */
	struct counts files;
	struct counts places;
	GArray *runs; /* by place, and the slots as the columns have them */
	GArray *slots;
	uint64_t task;	       /* the index of the batch's */
	GHashTable *build_ids; /* the batch's */
	uint64_t file_changes;
	struct digest_numbers *numbers; /* while it is written */
};

void digest_numbers_init(struct digest_numbers *numbers)
{
	counts_init(&numbers->code, CODE_KEY, 0);
	counts_init(&numbers->variables, 1, 0);
}

void digest_numbers_release(struct digest_numbers *numbers)
{
	counts_release(&numbers->code);
	counts_release(&numbers->variables);
}

struct digest_writer *digest_writer_new(void)
{
	struct digest_writer *writer = g_new0(struct digest_writer, 1);

	writer->runs = g_array_new(false, false, sizeof(struct digest_run));
	writer->slots = g_array_new(false, false, sizeof(struct digest_slot));
	counts_init(&writer->code, CODE_KEY, 0);
	counts_init(&writer->marks, 1, 0);
	counts_init(&writer->tasks, 1, 1);
	counts_init(&writer->files, FILE_KEY, WORDS(struct file_entry) - FILE_KEY);
	counts_init(&writer->places, PLACE_KEY, WORDS(struct place_entry) - PLACE_KEY);
	return writer;
}

void digest_writer_free(struct digest_writer *writer)
{
	if (!writer)
		return;
	g_clear_pointer(&writer->runs, g_array_unref);
	g_clear_pointer(&writer->slots, g_array_unref);
	counts_release(&writer->code);
	counts_release(&writer->marks);
	counts_release(&writer->tasks);
	counts_release(&writer->files);
	counts_release(&writer->places);
	g_free(writer);
}

/* Finds or adds the entry whose key @entry has, and counts a new one towards the bound. */
HTMTAP_INLINE size_t writer_find(struct digest_writer *writer, struct counts *counts,
				 const void *entry, unsigned int key_words,
				 const char *const *strings, unsigned int string_count)
{
	size_t count = counts->count, index;
	uint64_t key[CODE_KEY];

	memcpy(key, entry, key_words * sizeof(*key));
	index = counts_find(counts, key, key_words);
	if (htmtap_likely(index != count))
		return index;
	for (unsigned int i = 0; i < string_count; i++)
		writer->bound += strings[i] ? strlen(strings[i]) : 0;
	writer->bound += ENTRY_BYTES;
	return index;
}

void digest_writer_add_batch(struct digest_writer *writer, const struct compact *compact,
			     GHashTable *build_ids)
{
	const char *comm = compact->task ? compact->task->comm : NULL;

	writer->task = writer_find(writer, &writer->tasks, &compact->task, 1, &comm, 1);
	*counts_values(&writer->tasks, writer->task) += compact->records;
	writer->unnamed |= !compact->named;
	writer->build_ids = build_ids;
}

static const char *writer_build_id(const struct digest_writer *writer, const char *dso)
{
	return dso ? g_hash_table_lookup(writer->build_ids, dso) : NULL;
}

void digest_writer_add_code(struct digest_writer *writer, const struct written_site *site)
{
	const char *const *own = site->names->strings;
	struct code_entry entry = { own[STRING_SYM],
				    site->names->aliases,
				    own[STRING_INLINED],
				    own[STRING_DSO],
				    writer_build_id(writer, own[STRING_DSO]),
				    site->mode };
	const char *strings[] = { entry.aliases ?: entry.sym, entry.inlined, entry.dso,
				  entry.build_id };

	writer_find(writer, &writer->code, &entry, CODE_KEY, strings, G_N_ELEMENTS(strings));
}

void digest_writer_define(struct digest_writer *writer, const struct written_run *run)
{
	struct digest_run own = { run->sites[0], writer->slots->len, run->accesses };
	struct digest_slot slots[2 * RUN_SITES], *slot = slots;

	for (unsigned int i = 0; i < run->length; i++)
		for (unsigned int part = 0; part < run->sites[i]->parts; part++)
			*slot++ = (struct digest_slot){ .reach = run->sites[i]->reach };
	g_array_append_vals(writer->slots, slots, slot - slots);
	g_array_append_val(writer->runs, own);
}

static struct file_entry *writer_file(const struct digest_writer *writer, size_t index)
{
	return (struct file_entry *)writer->files.entries + index;
}

/* @run comes in another task than before. */
static G_GNUC_NO_INLINE void writer_enter_run(struct digest_writer *writer, struct digest_run *run)
{
	const struct written_site *site = run->site;
	const char *dso = site->names->strings[STRING_DSO],
		   *build_id = writer_build_id(writer, dso);
	struct file_entry file = { writer->task, dso, site->names->dso_bias,
				   (uint64_t)site->lp << 8 | site->mode };

	run->task_plus_one = writer->task + 1;
	if (!run->accesses)
		return;
	run->file = writer_find(writer, &writer->files, &file, FILE_KEY,
				(const char *[]){ dso, build_id }, 2);
	writer_file(writer, run->file)->build_id = build_id;
	for (unsigned int i = 0; i < run->accesses; i++)
		g_array_index(writer->slots, struct digest_slot, run->first_slot + i).room = 0;
}

void digest_writer_add_visits(struct digest_writer *writer, const uint32_t *places,
			      unsigned int count)
{
	struct digest_run *runs = (struct digest_run *)writer->runs->data;
	uint32_t task_plus_one = writer->task + 1, last_file = UINT32_MAX;

	for (unsigned int i = 0; i < count; i++) {
		struct digest_run *run = &runs[places[i]];

		if (htmtap_unlikely(run->task_plus_one != task_plus_one))
			writer_enter_run(writer, run);
		if (htmtap_unlikely(run->file != last_file) && run->accesses) {
			last_file = run->file;
			writer_file(writer, last_file)->order = ++writer->file_changes;
			writer_file(writer, last_file)->site = run->site;
		}
	}
}

static G_GNUC_NO_INLINE void writer_add_place(struct digest_writer *writer,
					      struct digest_slot *slot, uint64_t ea,
					      const struct data_names *names)
{
	uint64_t size = slot->reach >> REACH_SIZE_SHIFT;
	uint64_t first = slot->reach & REACH_ALIGNS ? ea & -size : ea;
	struct htmtap_span bytes = { first, first + MIN(size - 1, ~first) };
	struct place_entry key = { writer->task << 8 | (slot->reach & REACH_OP), names->sym,
				   names->sym ? names->sym_start : ea >> PAGE_SHIFT };
	size_t index = writer_find(writer, &writer->places, &key, PLACE_KEY, &key.sym, 1);
	struct place_entry *place = (struct place_entry *)writer->places.entries + index;

	if (!names->sym) {
		bytes.first = MIN(bytes.first, ea >> PAGE_SHIFT << PAGE_SHIFT);
		bytes.last = MAX(bytes.last, ea | ((1U << PAGE_SHIFT) - 1));
	}
	place->bytes.first = place->used ? MIN(place->bytes.first, bytes.first) : bytes.first;
	place->bytes.last = MAX(place->bytes.last, bytes.last);
	place->used = true;

	/* An access that aligns may reach below its address, but not below an aligned start. */
	if (names->sym && !(slot->reach & REACH_ALIGNS))
		bytes = place->bytes;
	slot->first = bytes.first;
	slot->sym = names->sym;
	slot->room = MAX(MIN(bytes.last - bytes.first, INT32_MAX) + 2, size) - size;
}

void digest_writer_add_accesses(struct digest_writer *writer,
				const struct column_accesses *accesses, const uint32_t *slots)
{
	struct digest_slot *all = (struct digest_slot *)writer->slots->data;
	const struct column_accesses from = *accesses;

	for (unsigned int i = 0; i < from.count; i++) {
		const struct data_names *names = &from.names[from.tags[i] >> ACCESS_NAME_SHIFT];
		struct digest_slot *slot = &all[slots[i]];
		uint64_t ea = from.all[i].ea;

		if (htmtap_likely(ea - slot->first < slot->room && names->sym == slot->sym))
			continue;
		if (!slot->reach)
			writer_find(writer, &writer->marks, &ea, 1, NULL, 0);
		else if (from.tags[i] & HTMTAP_HAS_EA)
			writer_add_place(writer, slot, ea, names);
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
	g_autofree uint32_t *used = g_new(uint32_t, writer->code.count);
	struct counts *all = &writer->numbers->code;
	size_t first_new = all->count;

	for (size_t i = 0; i < writer->code.count; i++)
		used[i] = counts_find(all, counts_key(&writer->code, i), CODE_KEY);
	wire_value(wire, first_new);
	wire_value(wire, all->count - first_new);
	for (size_t i = first_new; i < all->count; i++) {
		const struct code_entry *entry = (const void *)counts_key(all, i);

		wire_digest_code(wire, &(struct digest_code){ { entry->sym, entry->dso,
								.inlined = entry->inlined,
								.aliases = entry->aliases },
							      entry->build_id,
							      entry->mode });
	}
	qsort(used, writer->code.count, sizeof(*used), number_compare);
	for (size_t i = 0; i < writer->code.count; i++)
		wire_value(wire, used[i] - (i ? used[i - 1] : 0));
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
	uint64_t key = (uintptr_t)sym;

	return sym ? counts_find(&writer->numbers->variables, &key, 1) + 1 : 0;
}

static void writer_put_files(struct digest_writer *writer, struct wire *wire)
{
	struct file_entry *files = (struct file_entry *)writer->files.entries;

	wire_value(wire, writer->files.count);
	for (const struct file_entry *at = files; at < files + writer->files.count; at++) {
		struct digest_file file = {
			.site = { .mode = at->site->mode,
				  .ip = { at->site->ea, at->site->phys,
					  .known = at->site->known } },
			.names = { .dso = at->dso,
				   .has_dso_ip = at->site->names->has_dso_ip,
				   .dso_bias = at->bias },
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
	const struct counts *variables = &writer->numbers->variables;
	size_t first_new = variables->count;
	uint64_t last = 0;

	for (const struct place_entry *place = places; place < end; place++)
		writer_variable(writer, place->sym);
	wire_value(wire, first_new);
	wire_value(wire, variables->count - first_new);
	for (size_t i = first_new; i < variables->count; i++)
		wire_string(wire,
			    &(const char *){ (const char *)(uintptr_t)variables->entries[i] });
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

void digest_writer_seal(struct digest_writer *writer)
{
	g_clear_pointer(&writer->runs, g_array_unref);
	g_clear_pointer(&writer->slots, g_array_unref);
	qsort(writer->files.entries, writer->files.count, sizeof(struct file_entry), file_compare);
	qsort(writer->places.entries, writer->places.count, sizeof(struct place_entry),
	      place_compare);
}

void digest_writer_put(struct digest_writer *writer, struct digest_numbers *numbers,
		       struct out *out)
{
	static void (*const parts[])(struct digest_writer *,
				     struct wire *) = { writer_put_code, writer_put_marks,
							writer_put_tasks, writer_put_data };
	auto_out struct out *part = out_new_memory();
	struct wire whole = wire_begin(out);

	writer->numbers = numbers;
	wire_value(&whole, !writer->unnamed);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		struct wire wire = wire_begin(part);

		parts[i](writer, &wire);
		wire_commit(&wire);
		wire_bytes(&whole, &(const void *){ part->buffer }, &(size_t){ out_size(part) });
		out_discard(part);
	}
	wire_commit(&whole);
}
