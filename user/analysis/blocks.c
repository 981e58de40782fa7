// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blocks.h"

static void blocks_cut(struct consumer *consumer)
{
	container_of(consumer, struct blocks, consumer)->next_seq = UINT64_MAX;
}

static int number_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

int blocks_flush(struct blocks *blocks)
{
	int status;

	if (!blocks->length)
		return 0;
	g_array_sort(blocks->seen, number_compare);
	status = blocks->emit(blocks);
	for (unsigned int i = 0; i < blocks->seen->len; i++)
		*counts_values(&blocks->all, g_array_index(blocks->seen, uint32_t, i)) = 0;
	g_array_set_size(blocks->seen, 0);
	blocks->length = 0;
	return status;
}

static void blocks_add(struct blocks *blocks, const struct htmtap_site *site, uint64_t seq)
{
	if (seq != blocks->next_seq || site->flags & HTMTAP_DIVERTED)
		blocks->current =
			counts_find(&blocks->all, (uint64_t[]){ site->ip.ea, site->ip.phys }, 2);
	blocks->next_seq = site->facts.op == HTMTAP_OP_BRANCH ? UINT64_MAX : seq + 1;
	if (!(*counts_values(&blocks->all, blocks->current))++)
		g_array_append_vals(blocks->seen, &(uint32_t){ blocks->current }, 1);
	blocks->length++;
}

static int blocks_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct blocks *blocks = container_of(consumer, struct blocks, consumer);
	int status = 0;

	batch_for_each(rec, batch) {
		if (rec.site->type == HTMTAP_INSN && rec.site->ip.known & HTMTAP_HAS_EA)
			blocks_add(blocks, rec.site, rec.seq);
		else
			blocks->left_out += rec.site->type != HTMTAP_MARK;
		if (blocks->length == blocks->interval && (status = blocks_flush(blocks)))
			break;
	}
	return status;
}

void blocks_init(struct blocks *blocks, uint64_t interval, int (*emit)(struct blocks *blocks))
{
	*blocks = (struct blocks){
		.consumer = { .ordered = true,
			      .code_only = true,
			      .batch = blocks_batch,
			      .cut = blocks_cut },
		.interval = interval,
		.emit = emit,
		.next_seq = UINT64_MAX,
		.seen = g_array_new(false, false, sizeof(uint32_t)),
	};
	counts_init(&blocks->all, 2, 1);
}

void blocks_release(struct blocks *blocks)
{
	g_array_unref(blocks->seen);
	counts_release(&blocks->all);
}
