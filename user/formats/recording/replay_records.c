// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/replay_records.h"

#include "formats/recording/item.h"

void replay_records_init(struct replay_records *records, struct replay_progress *progress)
{
	*records = (struct replay_records){ progress };
}

void replay_records_release(struct replay_records *records)
{
	g_clear_pointer(&records->predictor, predictor_free);
}

static void progress_reach(struct replay_progress *progress, uint64_t position)
{
	unsigned long long reached = progress->reached;

	while (reached < position &&
	       !atomic_compare_exchange_weak(&progress->reached, &reached, position))
		continue;
}

void replay_records_begin(struct replay_records *records, uint64_t position)
{
	if (records->predictor)
		predictor_reset(records->predictor);
	records->position = position;
	records->bad = false;
	progress_reach(records->progress, position);
}

void replay_records_pass(struct replay_records *records, uint64_t count)
{
	records->position += count;
	records->progress->decoded += count;
	progress_reach(records->progress, records->position);
}

static void builder_set_named(struct builder *builder, bool named)
{
	struct worker *worker = builder->worker;

	builder_flush(builder);
	builder->named = named;
	builder->data = named && worker->stream->needs & (NEED_ADDR_SYM | NEED_ADDR_TYPE)
				? worker->data
				: NULL;
}

void replay_records_deliver(struct worker *worker, void *context, struct bytes items)
{
	struct wire rest = { (uint8_t *)items.data, (uint8_t *)items.data + items.size }, body = {};
	struct replay_records *records = context;
	struct builder builder;
	uint64_t count = 0;

	if (records->bad)
		return;
	records->predictor = records->predictor ?: predictor_new();
	builder_init(&builder, worker, false);
	while (rest.at < rest.end && !body.bad && !builder.status) {
		item_next(&rest, &body);
		if (!wire_get(&body) == builder.named)
			builder_set_named(&builder, !builder.named);
		count += predictor_decode(records->predictor, &body, &builder);
	}
	replay_records_pass(records, count);
	records->bad = body.bad;
	if (!builder_flush(&builder) && body.bad)
		worker_report(worker, &(struct damage){ CHUNK_NONSENSE, items.offset }, 0);
}

uint64_t replay_progress_lost(const struct replay_progress *progress)
{
	return progress->reached - MIN(progress->reached, progress->decoded);
}
