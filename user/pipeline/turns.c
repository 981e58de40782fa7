// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/turns.h"

/* A worker may be so far ahead, which is what the stacks need of a recording's chunk. */
#define TURN_BYTES ((size_t)40 << 20)
/* Less is not worth taking the lock from another CPU, or waking a worker. */
#define PASSED_BYTES ((size_t)256 << 10)

struct turn {
	GQueue results;
	size_t size;
	bool closed;

	/* Its worker's alone: the results that follow those */
	GQueue fresh;
	size_t fresh_size;
};

struct turn *turns_open(struct turns *turns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
	struct turn *turn = g_new0(struct turn, 1);

	g_queue_push_tail(&turns->turns, turn);
	return turn;
}

/* The caller holds the lock, here and in the next two. */
static bool turns_can_commit(struct turns *turns)
{
	const struct turn *first = g_queue_peek_head(&turns->turns);

	return !turns->committing && first && (first->results.length || first->closed);
}

/* Commits all that can be, if no other worker is at it. */
static void turns_commit(struct turns *turns)
{
	while (turns_can_commit(turns)) {
		struct turn *first = g_queue_peek_head(&turns->turns);
		GList *link = g_queue_pop_head_link(&first->results);
		size_t size = link ? ((struct queued *)link->data)->size : 0;

		if (link) {
			turns->committing = true;
			g_mutex_unlock(&turns->lock);
			turns->commit(turns, link->data);
			g_mutex_lock(&turns->lock);
			turns->committing = false;
			first->size -= size;
			turns->size -= size;
		} else {
			g_free(g_queue_pop_head(&turns->turns));
		}
		/* A sleeper's own turn may be due now, or short again. */
		if (turns->sleepers &&
		    (!link || !first->results.length ||
		     (first->size <= TURN_BYTES / 2 && first->size + size > TURN_BYTES / 2)))
			g_cond_broadcast(&turns->changed);
	}
}

static void turns_help(struct turns *turns)
{
	if (turns_can_commit(turns)) {
		turns_commit(turns);
		return;
	}
	turns->sleepers++;
	g_cond_wait(&turns->changed, &turns->lock);
	turns->sleepers--;
}

static bool turn_is_first(struct turns *turns, const struct turn *turn)
{
	return turn == g_queue_peek_head(&turns->turns);
}

static bool turn_is_clear(struct turns *turns, const struct turn *turn)
{
	return turn_is_first(turns, turn) && !turn->results.length && !turns->committing;
}

static void turn_pass_fresh(struct turns *turns, struct turn *turn)
{
	while (turn->fresh.length)
		g_queue_push_tail_link(&turn->results, g_queue_pop_head_link(&turn->fresh));
	turn->size += turn->fresh_size;
	turns->size += turn->fresh_size;
	turn->fresh_size = 0;
}

void turn_begin(struct turns *turns, const struct turn *turn)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);

	while (turns->size > TURN_BYTES * (turns->workers - 1) && !turn_is_first(turns, turn))
		turns_help(turns);
}

bool turn_is_due(struct turns *turns, struct turn *turn, bool insists)
{
	bool is_due;

	if (turn->fresh.length)
		return false;
	g_mutex_lock(&turns->lock);
	is_due = turn_is_clear(turns, turn) && (insists || !turns->sleepers);
	g_mutex_unlock(&turns->lock);
	return is_due;
}

void turn_add(struct turns *turns, struct turn *turn, struct queued *result)
{
	result->link = (GList){ result };
	g_queue_push_tail_link(&turn->fresh, &result->link);
	turn->fresh_size += result->size;
	if (turn->fresh_size < PASSED_BYTES)
		return;
	g_mutex_lock(&turns->lock);
	turn_pass_fresh(turns, turn);
	if (turn_is_first(turns, turn) && !turns->sleepers)
		turns_commit(turns);
	else if (turn_is_first(turns, turn) && !turns->committing)
		g_cond_signal(&turns->changed);
	while (turn->size > TURN_BYTES)
		turns_help(turns);
	g_mutex_unlock(&turns->lock);
}

void turn_settle(struct turns *turns, struct turn *turn)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);

	turn_pass_fresh(turns, turn);
	while (!turn_is_clear(turns, turn))
		turns_help(turns);
}

void turn_close(struct turns *turns, struct turn *turn)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);

	turn_pass_fresh(turns, turn);
	turn->closed = true;
	turns_commit(turns);
}

void turns_release(struct turns *turns)
{
	g_cond_clear(&turns->changed);
	g_mutex_clear(&turns->lock);
}
