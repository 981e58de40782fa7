// SPDX-License-Identifier: GPL-2.0-or-later
/* Basic-block vectors as SimPoint reads them: a line "T:id:count :id:count" for each interval. */
#include "analysis/blocks.h"
#include "base/message.h"
#include "render/export.h"

struct bbv {
	struct exporter exporter;
	struct blocks blocks;
	struct out *out;
};

static struct bbv *bbv_of(struct sink *sink)
{
	return container_of(sink, struct bbv, exporter.sink);
}

static int bbv_line(struct blocks *blocks)
{
	struct out *out = container_of(blocks, struct bbv, blocks)->out;

	out_literal(out, "T");
	for (unsigned int i = 0; i < blocks->seen->len; i++) {
		uint32_t number = g_array_index(blocks->seen, uint32_t, i);

		out_printf(out, ":%u:%" PRIu64 " ", number + 1, blocks_count(blocks, number));
	}
	out_end_line(out);
	return out->status;
}

static int bbv_finish(struct sink *sink, const struct summary *summary)
{
	struct blocks *blocks = &bbv_of(sink)->blocks;

	if (blocks->left_out)
		note("records that are no instructions with an address are in no vector: %" PRIu64,
		     blocks->left_out);
	if (blocks->length)
		inform("the last interval has only %" PRIu64 " of %" PRIu64 " instructions",
		       blocks->length, blocks->interval);
	blocks_flush(blocks);
	return out_flush(bbv_of(sink)->out);
}

static void bbv_free(struct exporter *exporter)
{
	struct bbv *bbv = bbv_of(&exporter->sink);

	blocks_release(&bbv->blocks);
	g_free(bbv);
}

struct exporter *bbv_new(struct out *out, uint64_t interval)
{
	struct bbv *bbv = g_new(struct bbv, 1);

	bbv->exporter = (struct exporter){ { .finish = bbv_finish, .by_core = true }, bbv_free };
	bbv->out = out;
	blocks_init(&bbv->blocks, interval, bbv_line);
	sink_add(&bbv->exporter.sink, &bbv->blocks.consumer);
	return &bbv->exporter;
}
