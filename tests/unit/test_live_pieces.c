// SPDX-License-Identifier: GPL-2.0-or-later
/* Pieces that are each for one worker come out in order, however unevenly they are dealt. */
#include <unistd.h>

#include "lib/collect.h"
#include "lib/random_trace.h"
#include "stream/builder.h"

#define SEEDS 12
#define PIECES 200
#define MOST_WORKERS 4
#define BATCHES 3
#define PATIENCE_SECONDS 120

struct dealer {
	struct pieces pieces;
	struct stream *stream;
	struct dealt {
		unsigned int worker;
		unsigned int microseconds; /* for its take, and for each batch */
		bool settles;
	} plan[PIECES];
	GMutex lock;
	GCond changed;
	unsigned int next;

	struct sink sink;
	struct consumer consumer;
	uint64_t taken; /* batches */
};

struct numbered_product {
	struct product product;
	uint64_t seq;
};

static struct dealer *dealer_of(struct pieces *pieces)
{
	return container_of(pieces, struct dealer, pieces);
}

static bool dealer_has_for(const struct dealer *dealer, unsigned int worker)
{
	return dealer->next == PIECES || dealer->plan[dealer->next].worker == worker;
}

static bool dealer_is_due(struct pieces *pieces, unsigned int worker)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&dealer_of(pieces)->lock);

	return dealer_has_for(dealer_of(pieces), worker);
}

static void dealer_await(struct pieces *pieces, unsigned int worker)
{
	struct dealer *dealer = dealer_of(pieces);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&dealer->lock);

	while (!dealer_has_for(dealer, worker))
		g_cond_wait(&dealer->changed, &dealer->lock);
}

static void *job_new(struct pieces *pieces)
{
	return g_new(unsigned int, 1);
}

static bool job_take(struct pieces *pieces, void *job)
{
	struct dealer *dealer = dealer_of(pieces);
	unsigned int piece;

	g_mutex_lock(&dealer->lock);
	piece = *(unsigned int *)job = dealer->next;
	dealer->next += piece < PIECES;
	g_cond_broadcast(&dealer->changed);
	g_mutex_unlock(&dealer->lock);
	if (piece == PIECES)
		return false;
	g_usleep(dealer->plan[piece].microseconds);
	return true;
}

static void job_prepare(struct pieces *pieces, void *job, struct worker *worker, bool alone)
{
}

/* The offset of @where is its record's seq. */
static void batch_deliver(struct worker *worker, void *plan, struct bytes where)
{
	struct builder builder;

	g_usleep(((const struct dealt *)plan)->microseconds);
	builder_init(&builder, worker, false);
	builder_add_record(&builder, &(struct htmtap_record){ HTMTAP_INSN, .seq = where.offset },
			   NULL);
	g_assert_cmpint(builder_flush(&builder), ==, 0);
}

static int job_join(struct pieces *pieces, void *job)
{
	struct dealer *dealer = dealer_of(pieces);
	uint64_t piece = *(unsigned int *)job;

	for (uint64_t seq = piece * BATCHES; seq < (piece + 1) * BATCHES; seq++)
		stream_defer(dealer->stream, batch_deliver, &dealer->plan[piece],
			     (struct bytes){ .offset = seq });
	if (!dealer->plan[piece].settles)
		return 0;
	g_assert_cmpint(stream_settle(dealer->stream), ==, 0);
	g_assert_cmpuint(dealer->taken, ==, (piece + 1) * BATCHES);
	return 0;
}

static void product_free(struct product *product)
{
	g_free(product);
}

/* It claims so much memory that a worker which is ahead soon has to wait. */
static int dealer_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct numbered_product *made = g_new(struct numbered_product, 1);

	*made = (struct numbered_product){ { 10 << 20, product_free },
					   visit_seq(batch, batch->visits) };
	return sink_give(&container_of(consumer, struct dealer, consumer)->sink, batch,
			 &made->product);
}

static int dealer_take(struct sink *sink, struct product *product)
{
	struct dealer *dealer = container_of(sink, struct dealer, sink);

	g_assert_cmpuint(((struct numbered_product *)product)->seq, ==, dealer->taken);
	dealer->taken++;
	product_free(product);
	return 0;
}

static void test_in_order(void)
{
	alarm(PATIENCE_SECONDS);
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		struct pipeline_options options = plain_options();
		struct dealer dealer = {
			{ 1 + seed % MOST_WORKERS, false, job_new, g_free, job_take, job_prepare,
			  job_join, dealer_await, dealer_is_due },
			.sink.take = dealer_take,
			.consumer.batch = dealer_batch,
		};

		options.threads = dealer.pieces.most;
		for (unsigned int i = 0; i < PIECES; i++)
			dealer.plan[i] = (struct dealt){ below(rand, options.threads),
							 below(rand, 8) ? 0 : below(rand, 1000),
							 !below(rand, 30) };
		sink_add(&dealer.sink, &dealer.consumer);
		dealer.stream = pipeline_new(&options, &dealer.sink);
		g_assert_cmpint(stream_read(dealer.stream, &dealer.pieces), ==, 0);
		g_assert_cmpint(pipeline_finish(dealer.stream), ==, 0);
		g_assert_cmpuint(dealer.taken, ==, (uint64_t)PIECES * BATCHES);
		pipeline_free(dealer.stream);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/live-pieces/in-order", test_in_order);
	return g_test_run();
}
