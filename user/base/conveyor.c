// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/conveyor.h"

#define MOST_WAITING 64
/* Either side sleeps until the other has done so many, since waking up is slow. */
#define WORTH_WAKING 8

struct conveyor {
	void (*take)(void *context, void *item);
	void *context;
	GThread *thread; /* or NULL */
	GMutex lock;
	GCond changed;
	GQueue items;
	bool is_closed;
};

/* NULL at the end */
static void *conveyor_next(struct conveyor *conveyor)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&conveyor->lock);

	while (!conveyor->items.length && !conveyor->is_closed)
		g_cond_wait(&conveyor->changed, &conveyor->lock);
	if (conveyor->items.length == MOST_WAITING - WORTH_WAKING)
		g_cond_signal(&conveyor->changed);
	return g_queue_pop_head(&conveyor->items);
}

static void *conveyor_run(void *data)
{
	struct conveyor *conveyor = data;
	void *item;

	while ((item = conveyor_next(conveyor)))
		conveyor->take(conveyor->context, item);
	return NULL;
}

struct conveyor *conveyor_new(void (*take)(void *context, void *item), void *context,
			      bool is_threaded)
{
	struct conveyor *conveyor = g_new(struct conveyor, 1);

	*conveyor = (struct conveyor){ take, context };
	g_mutex_init(&conveyor->lock);
	g_cond_init(&conveyor->changed);
	if (is_threaded)
		conveyor->thread = g_thread_try_new(NULL, conveyor_run, conveyor, NULL);
	return conveyor;
}

void conveyor_add(struct conveyor *conveyor, void *item)
{
	if (!conveyor->thread) {
		conveyor->take(conveyor->context, item);
		return;
	}
	g_mutex_lock(&conveyor->lock);
	while (conveyor->items.length == MOST_WAITING)
		g_cond_wait(&conveyor->changed, &conveyor->lock);
	g_queue_push_tail(&conveyor->items, item);
	if (conveyor->items.length == WORTH_WAKING)
		g_cond_signal(&conveyor->changed);
	g_mutex_unlock(&conveyor->lock);
}

void conveyor_free(struct conveyor *conveyor)
{
	g_mutex_lock(&conveyor->lock);
	conveyor->is_closed = true;
	g_cond_signal(&conveyor->changed);
	g_mutex_unlock(&conveyor->lock);
	if (conveyor->thread)
		g_thread_join(conveyor->thread);
	g_cond_clear(&conveyor->changed);
	g_mutex_clear(&conveyor->lock);
	g_free(conveyor);
}
