// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/task.h"

static unsigned int task_hash(const void *key)
{
	const struct task *task = key;

	return (task->tid * 31 + task->cpu) * 31 + g_direct_hash(task->comm);
}

static int task_equal(const void *first, const void *second)
{
	const struct task *a = first, *b = second;

	return a->pid == b->pid && a->tid == b->tid && a->comm == b->comm && a->cpu == b->cpu;
}

const struct task *task_intern(struct task task)
{
	static GHashTable *tasks;
	static GMutex lock;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct task *known;

	task.comm = intern(task.comm);
	if (!tasks)
		tasks = g_hash_table_new(task_hash, task_equal);
	known = g_hash_table_lookup(tasks, &task);
	if (!known) {
		known = g_memdup2(&task, sizeof(task));
		g_hash_table_add(tasks, known);
	}
	return known;
}

bool task_is_tracer(const struct task *task)
{
	return task &&
	       (g_str_equal(task->comm, OWN_COMM) || g_str_has_prefix(task->comm, OWN_COMM ":") ||
		g_str_equal(task->comm, GUARD_NAME));
}
