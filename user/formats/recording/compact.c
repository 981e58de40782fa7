// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/compact.h"

G_STATIC_ASSERT(BATCH_ADDRESSES <= UINT16_MAX >> ACCESS_NAME_SHIFT);

/* A compact that is being made */
struct compaction {
	struct compactor *compactor;
	const struct batch *batch;
	struct column_accesses *accesses;
	unsigned int name_count;
	struct compact_visit *visit; /* the next */
	/* The batch's addresses between these are wanted, and not copied yet. */
	unsigned int first;
	unsigned int end;
};

static void compaction_copy_names(struct compaction *compaction, uint16_t *tag)
{
	const struct data_names *data = compaction->batch->data;
	struct data_names *names = compaction->compactor->names;
	struct data_names *last = names + compaction->name_count - 1;

	for (const struct data_names *own = data + compaction->first; own < data + compaction->end;
	     own++, tag++) {
		if (!((uintptr_t)own->sym | (uintptr_t)own->type | own->sym_start))
			continue;
		if (own->sym != last->sym || own->type != last->type ||
		    own->sym_start != last->sym_start)
			*++last = (struct data_names){ own->sym, own->type,
						       .sym_start = own->sym_start };
		*tag |= (last - names) << ACCESS_NAME_SHIFT;
	}
	compaction->name_count = last + 1 - names;
}

static void compaction_copy(struct compaction *compaction)
{
	const struct htmtap_address *at = compaction->batch->addresses + compaction->first;
	struct column_accesses *accesses = compaction->accesses;
	struct column_access *access = accesses->all + accesses->count;
	unsigned int count = compaction->end - compaction->first;
	uint16_t *tag = accesses->tags + accesses->count;

	for (unsigned int i = 0; i < count; i++) {
		access[i] = column_access(&at[i]);
		tag[i] = at[i].known & HTMTAP_TRACED;
	}
	if (compaction->batch->data)
		compaction_copy_names(compaction, tag);
	accesses->count += count;
}

HTMTAP_INLINE void compaction_add(struct compaction *compaction, const struct visit *visit,
				  struct compact_visit made, unsigned int data,
				  unsigned int accesses)
{
	const struct batch *batch = compaction->batch;

	if (batch->cycles)
		compaction->compactor->cycles[compaction->visit - compaction->compactor->visits] =
			batch->cycles[visit - batch->visits];
	*compaction->visit++ = made;
	if (htmtap_unlikely(data != compaction->end)) {
		compaction_copy(compaction);
		compaction->first = data;
	}
	compaction->end = data + accesses;
}

/* What is not selected stays out of the file, so each row of selected records is a run. */
static void compaction_add_rows(struct compaction *compaction, const struct visit *visit)
{
	for (uint64_t left = visit->mask; left;) {
		unsigned int first = __builtin_ctzll(left),
			     length = __builtin_ctzll(~(left >> first));
		struct written_run *run =
			code_memo_find(&compaction->compactor->memo, visit->run, first, length);

		compaction_add(compaction, visit,
			       (struct compact_visit){ run, visit->seq + first, true },
			       visit->data + visit->run->first_access[first], run->accesses);
		left &= UINT64_MAX << (first + length);
	}
}

static unsigned int batch_count_untranslated_data(const struct batch *batch)
{
	unsigned int count = 0;

	batch_walk(rec, batch, WALK_WITH_DATA)
		count += !htmtap_untranslated(&rec.site->ip) &&
			 (htmtap_untranslated(rec.addr) || htmtap_untranslated(record_addr2(&rec)));
	return count;
}

static void compact_free_product(struct product *product)
{
	compact_free(container_of(product, struct compact, product));
}

static void *compact_keep(struct compact *compact, const void *column, size_t size)
{
	compact->product.size += size;
	return g_memdup2(column, size);
}

/* It has room for all addresses of @batch. */
static struct compact *compact_alloc(struct code_table *table, const struct batch *batch)
{
	unsigned int most = batch_count_addresses(batch);
	size_t size =
		sizeof(struct compact) + most * (sizeof(struct column_access) + sizeof(uint16_t));
	struct compact *compact = g_malloc(size);

	*compact = (struct compact){
		.product = { size, compact_free_product },
		.table = code_table_ref(table),
		.task = batch->task,
		.first_seq = batch->first_seq,
		.records = batch->selected,
		.named = batch->named,
		.untranslated = batch->untranslated ? batch_count_untranslated_data(batch) : 0,
	};
	compact->accesses.all = (struct column_access *)(compact + 1);
	compact->accesses.tags = (uint16_t *)(compact->accesses.all + most);
	return compact;
}

struct compact *compact_new(struct compactor *compactor, struct code_table *table,
			    const struct batch *batch)
{
	struct compact *compact = compact_alloc(table, batch);
	struct compaction compaction = { compactor, batch, &compact->accesses, 1,
					 compactor->visits };

	code_memo_enter(&compactor->memo, table, batch);
	batch_for_each_visit(visit, batch) {
		struct written_run *run = code_memo_has(&compactor->memo, visit);

		if (htmtap_likely(run))
			compaction_add(&compaction, visit,
				       (struct compact_visit){ run, visit->seq }, visit->data,
				       visit->run->accesses);
		else
			compaction_add_rows(&compaction, visit);
	}
	compaction_copy(&compaction);

	compact->count = compaction.visit - compactor->visits;
	compact->visits =
		compact_keep(compact, compactor->visits, compact->count * sizeof(*compact->visits));
	if (batch->cycles)
		compact->cycles = compact_keep(compact, compactor->cycles,
					       compact->count * sizeof(*compact->cycles));
	compact->accesses.names = compact_keep(compact, compactor->names,
					       compaction.name_count * sizeof(*compactor->names));
	return compact;
}

void compact_free(struct compact *compact)
{
	if (!compact)
		return;
	code_table_unref(compact->table);
	g_free(compact->accesses.names);
	g_free(compact->cycles);
	g_free(compact->visits);
	g_free(compact);
}

/*
 * A worker's batches come in their order. So a run that it has met before has its number, unless
 * the table has changed while this batch was waiting.
 */
void compact_number(struct compact *compact, struct code_table *table)
{
	struct compact_visit *visit = compact->visits, *end = visit + compact->count;

	if (compact->table == table) {
		for (; visit < end; visit++)
			if (visit->fresh)
				code_table_number(table, visit->run);
		return;
	}
	for (; visit < end; visit++) {
		visit->run = code_table_adopt(table, visit->run);
		code_table_number(table, visit->run);
	}
	code_table_unref(compact->table);
	compact->table = code_table_ref(table);
}
