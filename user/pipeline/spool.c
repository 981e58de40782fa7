// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/message.h"
#include "formats/recording/columns.h"

/* So much waits as it is, which is all of a triggered window. */
#define PLAIN_BYTES ((size_t)4 << 20)
/* Of what is packed with a note, the latest also stays as it is, for it is soon copied. */
#define RECENT_BYTES ((size_t)24 << 20)
#define BLOCK_BYTES ((size_t)2 << 20)

/* A block has the columns of columns.h, and these as they lie in memory. */
enum {
	COLUMN_RUNS = COLUMNS, /* by their numbers in the block */
	COLUMN_NAMES,
	COLUMN_MASKS, /* by visit: the bits in which it differs from run.kept */
	COLUMN_VERDICTS,
	COLUMN_VALUES,
	COLUMN_HEAP_EVENTS,
	COLUMN_NOTES,
	BLOCK_COLUMNS
};

struct block {
	uint64_t offset; /* in the file */
	uint32_t packed[BLOCK_COLUMNS];
	uint32_t sizes[BLOCK_COLUMNS];
	const GList *first; /* its first item */
};

struct spool_item {
	struct held *held;   /* of a packed batch, only what is no column */
	struct block *block; /* NULL unless it is packed */
	unsigned int packed_visits;
	unsigned int index;  /* in its block */
	struct bytes note;   /* if it is packed, its offset in place of its data */
	struct held *recent; /* or NULL; the data of `note` is then there too */
};

struct spool {
	struct ledger *ledger;
	GQueue items;
	uint64_t added;
	size_t plain_bytes;
	size_t most_plain;
	GQueue recent; /* the items that have that, oldest first */
	size_t recent_bytes;

	int fd; /* or -1 */
	uint64_t file_size;
	GQueue blocks; /* that are in the file, and not yet read */

	/* The block that is being written. All this is NULL until a batch is packed. */
	struct column_writer *writer;
	struct block *open; /* or NULL between two */
	unsigned int open_items;
	struct out *columns[BLOCK_COLUMNS];
	GHashTable *numbers; /* of the runs, plus 1 */

	struct column_reader *reader;
	uint8_t *read[BLOCK_COLUMNS];
	const uint32_t *masks;
	const uint16_t *verdicts;
	struct access_value *values;
	const struct heap_event **heap_events;

	const struct block *copied; /* that spool_copy() has read, or NULL */
	GPtrArray *copies;	    /* of all its batches */
};

struct spool *spool_new(struct ledger *ledger)
{
	struct spool *spool = g_new(struct spool, 1);

	*spool = (struct spool){ ledger, .most_plain = PLAIN_BYTES, .fd = -1,
				 .copies = g_ptr_array_new_with_free_func(
					 (GDestroyNotify)held_free) };
	return spool;
}

void spool_keep_plain(struct spool *spool)
{
	spool->most_plain = SIZE_MAX;
}

static void item_free(void *data)
{
	struct spool_item *item = data;

	held_free(item->held);
	g_clear_pointer(&item->recent, held_free);
	g_free((void *)item->note.data);
	g_free(item);
}

void spool_free(struct spool *spool)
{
	g_queue_clear_full(&spool->items, item_free);
	g_queue_clear(&spool->recent);
	g_queue_clear_full(&spool->blocks, g_free);
	g_free(spool->open);
	g_ptr_array_unref(spool->copies);
	if (spool->fd >= 0)
		close(spool->fd);
	for (unsigned int i = 0; i < BLOCK_COLUMNS; i++) {
		if (i >= COLUMNS)
			out_free(spool->columns[i]);
		g_free(spool->read[i]);
	}
	g_clear_pointer(&spool->writer, column_writer_free);
	g_clear_pointer(&spool->reader, column_reader_free);
	g_clear_pointer(&spool->numbers, g_hash_table_unref);
	g_free(spool);
}

static void spool_fail(struct spool *spool)
{
	if (spool->ledger->status >= 0)
		ledger_note(
			spool->ledger,
			fail("cannot keep the records that must wait in %s: %s; choose another folder with TMPDIR",
			     g_get_tmp_dir(), strerror(errno)));
}

static void spool_open(struct spool *spool)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "htmtap-XXXXXX", NULL);

	spool->fd = mkostemp(path, O_CLOEXEC);
	if (spool->fd < 0 || unlink(path))
		spool_fail(spool);
	spool->writer = column_writer_new(true);
	spool->reader = column_reader_new(true);
	spool->numbers = g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < BLOCK_COLUMNS; i++)
		spool->columns[i] = i < COLUMNS ? spool->writer->columns[i] : out_new_memory();
}

static void spool_write_block(struct spool *spool)
{
	const struct counts *names = &spool->writer->names;
	struct block *block = g_steal_pointer(&spool->open);

	if (!spool->blocks.length)
		spool->file_size = 0;
	block->offset = spool->file_size;
	out_bytes(spool->columns[COLUMN_NAMES], names->entries,
		  names->count * sizeof(struct data_names));
	for (unsigned int i = 0; i < BLOCK_COLUMNS; i++) {
		struct out *column = spool->columns[i];
		size_t size = ZSTD_compressBound(out_size(column));
		g_autofree void *packed = g_malloc(size);

		size = ZSTD_compress(packed, size, column->buffer, out_size(column), 1);
		errno = ENOSPC;
		if (ZSTD_isError(size) ||
		    pwrite(spool->fd, packed, size, (off_t)spool->file_size) != (ssize_t)size)
			spool_fail(spool);
		block->packed[i] = size;
		block->sizes[i] = out_size(column);
		spool->file_size += size;
		out_discard(column);
	}
	g_queue_push_tail(&spool->blocks, block);
	spool->open_items = 0;
	column_writer_reset(spool->writer);
	g_hash_table_remove_all(spool->numbers);
}

static uint32_t spool_number(struct spool *spool, const struct run *run)
{
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(spool->numbers, run));

	if (!number) {
		number = column_writer_define(spool->writer, run->length, run->accesses) + 1;
		g_hash_table_insert(spool->numbers, (void *)run, GUINT_TO_POINTER(number));
		out_bytes(spool->columns[COLUMN_RUNS], &run, sizeof(void *));
	}
	return number - 1;
}

/* NULL if @batch has none. Effective ones alone get @room. */
static const struct htmtap_address *
visit_addresses(const struct batch *batch, const struct visit *visit, struct htmtap_address *room)
{
	if (!batch->eas)
		return batch->addresses ? batch->addresses + visit->data : NULL;
	for (unsigned int i = 0; i < visit->run->accesses; i++) {
		uint64_t ea = batch->eas[visit->data + i];

		room[i] = (struct htmtap_address){ ea, ea, ea };
	}
	return room;
}

static void spool_pack(struct spool *spool, const struct batch *batch)
{
	struct htmtap_address room[2 * RUN_SITES];

	batch_for_each_visit(visit, batch) {
		const struct run *run = visit->run;

		column_writer_put(spool->writer, spool_number(spool, run), visit_seq(batch, visit),
				  batch->cycles ? &batch->cycles[visit - batch->visits] : NULL,
				  visit_addresses(batch, visit, room),
				  batch->data ? batch->data + visit->data : NULL);
		out_bytes(spool->columns[COLUMN_MASKS], &(uint32_t){ visit->mask ^ run->kept },
			  sizeof(uint32_t));
		if (batch->verdicts)
			out_bytes(spool->columns[COLUMN_VERDICTS], batch->verdicts + visit->seq,
				  run->length * sizeof(*batch->verdicts));
	}
	if (batch->values)
		out_bytes(spool->columns[COLUMN_VALUES], batch->values + batch->visits->data,
			  batch_count_addresses(batch) * sizeof(*batch->values));
	if (batch->heap_events)
		out_bytes(spool->columns[COLUMN_HEAP_EVENTS], batch->heap_events,
			  batch->count * sizeof(void *));
}

static bool spool_block_is_full(const struct spool *spool)
{
	size_t size = 0;

	for (unsigned int i = 0; i < BLOCK_COLUMNS; i++)
		size += out_size(spool->columns[i]);
	return size >= BLOCK_BYTES ||
	       g_hash_table_size(spool->numbers) + BATCH_RECORDS > COLUMN_NARROW_RUNS;
}

static struct spool_item *spool_add(struct spool *spool)
{
	g_queue_push_tail(&spool->items, g_new0(struct spool_item, 1));
	spool->added++;
	return spool->items.tail->data;
}

static void spool_pack_item(struct spool *spool, struct spool_item *item, const struct batch *batch,
			    struct bytes note)
{
	if (!spool->writer)
		spool_open(spool);
	if (!spool->open) {
		spool->open = g_new(struct block, 1);
		spool->open->first = spool->items.tail;
	}
	*item = (struct spool_item){ NULL,
				     spool->open,
				     batch->count,
				     spool->open_items++,
				     { NULL, note.size, out_size(spool->columns[COLUMN_NOTES]) } };
	spool_pack(spool, batch);
	if (note.size)
		out_bytes(spool->columns[COLUMN_NOTES], note.data, note.size);
	if (spool_block_is_full(spool))
		spool_write_block(spool);
}

static void spool_keep_recent(struct spool *spool, struct spool_item *item,
			      const struct batch *batch, struct bytes note)
{
	item->recent = held_batch(batch, false);
	item->note.data = g_memdup2(note.data, note.size);
	g_queue_push_tail(&spool->recent, item);
	spool->recent_bytes += item->recent->size + note.size;
	while (spool->recent_bytes > RECENT_BYTES) {
		struct spool_item *oldest = g_queue_pop_head(&spool->recent);

		spool->recent_bytes -= oldest->recent->size + oldest->note.size;
		g_clear_pointer(&oldest->recent, held_free);
		g_free((void *)g_steal_pointer(&oldest->note.data));
	}
}

const struct spool_item *spool_add_noted(struct spool *spool, const struct batch *batch,
					 struct bytes note)
{
	struct spool_item *item = spool_add(spool);
	struct batch plain = *batch;

	plain.frames = NULL;
	if (spool->plain_bytes >= spool->most_plain && batch->count) {
		spool_pack_item(spool, item, batch, note);
		if (note.size)
			spool_keep_recent(spool, item, &plain, note);
		plain.count = 0;
	} else {
		item->note = (struct bytes){ g_memdup2(note.data, note.size), note.size };
	}
	item->held = held_batch(&plain, false);
	spool->plain_bytes += item->block ? 0 : item->held->size + note.size;
	return item;
}

void spool_add_batch(struct spool *spool, const struct batch *batch)
{
	spool_add_noted(spool, batch, (struct bytes){});
}

void spool_add_event(struct spool *spool, const struct event *event)
{
	spool_add(spool)->held = held_event(event);
}

static bool spool_read_column(struct spool *spool, struct block *block, unsigned int column)
{
	size_t size = block->packed[column];
	g_autofree void *packed = g_malloc(size);

	spool->read[column] = g_realloc(spool->read[column], block->sizes[column] + COLUMN_SLACK);
	block->offset += size;
	errno = EIO;
	return pread(spool->fd, packed, size, (off_t)(block->offset - size)) == (ssize_t)size &&
	       ZSTD_decompress(spool->read[column], block->sizes[column], packed, size) ==
		       block->sizes[column];
}

static void spool_read_block(struct spool *spool, const struct block *wanted)
{
	struct column_reader *reader = spool->reader;
	struct block copy, *block = &copy;
	struct wire columns[COLUMNS];
	const struct run **runs;

	if (wanted == spool->open)
		spool_write_block(spool);
	copy = *wanted;
	for (unsigned int i = 0; i < BLOCK_COLUMNS && spool->ledger->status >= 0; i++)
		if (!spool_read_column(spool, block, i))
			spool_fail(spool);
	if (spool->ledger->status < 0)
		return;
	for (unsigned int i = 0; i < COLUMNS; i++)
		columns[i] = (struct wire){ spool->read[i], spool->read[i] + block->sizes[i] };
	column_reader_reset(reader, columns);
	reader->names = (const void *)spool->read[COLUMN_NAMES];
	reader->name_count = block->sizes[COLUMN_NAMES] / sizeof(struct data_names);
	runs = (const struct run **)spool->read[COLUMN_RUNS];
	for (uint32_t i = 0; i < block->sizes[COLUMN_RUNS] / sizeof(void *); i++)
		column_reader_define(reader, i, runs[i]->length, runs[i]->accesses);
	spool->masks = (const uint32_t *)spool->read[COLUMN_MASKS];
	spool->verdicts = (const uint16_t *)spool->read[COLUMN_VERDICTS];
	spool->values = (struct access_value *)spool->read[COLUMN_VALUES];
	spool->heap_events = (const struct heap_event **)spool->read[COLUMN_HEAP_EVENTS];
}

/* @batch has pointers that are not NULL for the columns that it had. */
static struct held *spool_unpack(struct spool *spool, struct batch batch, unsigned int count)
{
	const struct run **runs = (const struct run **)spool->read[COLUMN_RUNS];
	g_autofree struct visit *visits = g_new(struct visit, count);
	g_autofree uint16_t *verdicts = batch.verdicts ? g_new(uint16_t, BATCH_SEQS) : NULL;
	struct column_reader *reader = spool->reader;
	struct column_request request = { count,      batch.cycles,	batch.addresses,
					  batch.data, &batch.first_seq, .eas = batch.eas };
	struct traced traced = column_reader_take(reader, request);

	for (unsigned int i = 0; i < count; i++) {
		struct htmtap_visit visit = traced.visits.all[i];
		const struct run *run = runs[visit.run];

		visits[i] =
			(struct visit){ run, run->kept ^ *spool->masks++, visit.seq, visit.data };
		if (!verdicts)
			continue;
		memcpy(verdicts + visit.seq, spool->verdicts, run->length * sizeof(*verdicts));
		spool->verdicts += run->length;
	}
	batch.visits = visits;
	batch.count = count;
	batch.cycles = (uint64_t *)traced.visits.cycles;
	batch.addresses = traced.visits.addresses;
	batch.eas = traced.eas;
	batch.data = traced.data;
	batch.verdicts = verdicts;
	if (batch.values) {
		batch.values = spool->values - visits->data;
		spool->values += batch_count_addresses(&batch);
	}
	if (batch.heap_events) {
		batch.heap_events = spool->heap_events;
		spool->heap_events += count;
	}
	return held_batch(&batch, false);
}

struct held *spool_take(struct spool *spool)
{
	g_autofree struct spool_item *item = g_queue_pop_head(&spool->items);
	struct held *held;

	if (!item || !item->packed_visits) {
		spool->plain_bytes -= item && !item->held->is_event ? item->held->size : 0;
		return item ? item->held : NULL;
	}
	if (!item->index) {
		spool_read_block(spool, item->block);
		g_free(g_queue_pop_head(&spool->blocks));
	}
	if (spool->ledger->status < 0) {
		spool->ledger->summary->lost += item->held->batch.selected;
		return item->held;
	}
	held = spool_unpack(spool, item->held->batch, item->packed_visits);
	held_free(item->held);
	return held;
}

static void spool_copy_block(struct spool *spool, const struct block *block)
{
	g_ptr_array_set_size(spool->copies, 0);
	spool->copied = block;
	spool_read_block(spool, block);
	for (const GList *link = block->first; link && spool->ledger->status >= 0;
	     link = link->next) {
		const struct spool_item *item = link->data;

		if (item->block && item->block != block)
			break;
		if (item->block)
			g_ptr_array_add(spool->copies, spool_unpack(spool, item->held->batch,
								    item->packed_visits));
	}
}

struct held *spool_copy(struct spool *spool, const struct spool_item *item, struct bytes *note)
{
	const struct held *held = item->held;

	*note = item->note;
	if (item->recent)
		return held_batch(&item->recent->batch, false);
	if (item->block && item->block != spool->copied)
		spool_copy_block(spool, item->block);
	if (spool->ledger->status < 0)
		return NULL;
	if (item->block) {
		held = spool->copies->pdata[item->index];
		note->data = spool->read[COLUMN_NOTES] + note->offset;
	}
	return held_batch(&held->batch, false);
}

uint64_t spool_added(const struct spool *spool)
{
	return spool->added;
}

uint64_t spool_taken(const struct spool *spool)
{
	return spool->added - spool->items.length;
}
