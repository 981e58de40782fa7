// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/affinity.h"

#include <errno.h>

#include "base/proc.h"

/* A process that keeps moving its threads itself must not keep htmtap busy. */
#define MOST_PASSES 16

struct saved {
	pid_t pid;
	const struct cpus *cpus;
};

struct affinity {
	pid_t pid;
	struct cpus only;
	GPtrArray *masks;
	GHashTable *threads; /* struct saved, by thread id */
};

/* sched_getaffinity() leaves out offline CPUs, which a thread would then lose for good. */
struct cpus *affinity_read(pid_t tid)
{
	g_autofree char *mask = proc_status(tid, "Cpus_allowed");
	struct cpus *cpus = mask ? g_new0(struct cpus, 1) : NULL;
	unsigned int cpu = 0;

	for (const char *digit = mask ? g_strreverse(mask) : ""; *digit; digit++)
		for (int bit = 0; bit < 4 && g_ascii_isxdigit(*digit); bit++, cpu++)
			if (g_ascii_xdigit_value(*digit) >> bit & 1)
				CPU_SET_S(cpu, sizeof(*cpus), cpus->sets);
	return cpus;
}

static void affinity_note(struct affinity *affinity, pid_t tid, struct saved saved)
{
	g_hash_table_insert(affinity->threads, GINT_TO_POINTER(tid),
			    g_memdup2(&saved, sizeof(saved)));
}

static const struct saved *affinity_of(const struct affinity *affinity, pid_t tid)
{
	return g_hash_table_lookup(affinity->threads, GINT_TO_POINTER(tid));
}

struct affinity *affinity_save(pid_t pid, int cpu)
{
	struct affinity *affinity = g_new0(struct affinity, 1);
	g_autoptr(GArray) tids = proc_threads(pid);

	affinity->pid = pid;
	CPU_SET_S(cpu, sizeof(affinity->only), affinity->only.sets);
	affinity->masks = g_ptr_array_new_with_free_func(g_free);
	affinity->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (unsigned int i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		struct cpus *cpus = affinity_read(tid);

		g_ptr_array_add(affinity->masks, cpus);
		if (cpus)
			affinity_note(affinity, tid, (struct saved){ pid, cpus });
	}
	return affinity;
}

void affinity_free(struct affinity *affinity)
{
	g_hash_table_unref(affinity->threads);
	g_ptr_array_unref(affinity->masks);
	g_free(affinity);
}

static bool cpus_equal(const struct cpus *a, const struct cpus *b)
{
	return CPU_EQUAL_S(sizeof(*a), a->sets, b->sets);
}

static bool thread_is_pinned(const struct affinity *affinity, pid_t tid)
{
	struct cpus now = {};

	return !sched_getaffinity(tid, sizeof(now), now.sets) && cpus_equal(&now, &affinity->only);
}

/* A thread that is not pinned yet may make another, so this goes on until a pass finds none. */
bool affinity_pin(struct affinity *affinity)
{
	bool moved = true;

	for (int pass = 0; moved && pass < MOST_PASSES; pass++) {
		g_autoptr(GArray) tids = proc_threads(affinity->pid);

		moved = false;
		for (unsigned int i = 0; i < tids->len; i++) {
			pid_t tid = g_array_index(tids, pid_t, i);

			if (thread_is_pinned(affinity, tid))
				continue;
			if (!sched_setaffinity(tid, sizeof(affinity->only), affinity->only.sets))
				moved = true;
			else if (errno != ESRCH)
				return false;
		}
	}
	return true;
}

void affinity_inherit(struct affinity *affinity, pid_t creator, pid_t pid, pid_t tid)
{
	const struct saved *saved = affinity_of(affinity, creator);

	if (saved)
		affinity_note(affinity, tid, (struct saved){ pid, saved->cpus });
	else
		affinity_forget(affinity, tid);
}

void affinity_forget(struct affinity *affinity, pid_t tid)
{
	g_hash_table_remove(affinity->threads, GINT_TO_POINTER(tid));
}

/* A thread whose start went unseen is given the CPUs of another of its process. */
static unsigned int process_restore(const struct affinity *affinity, const struct saved *other)
{
	g_autoptr(GArray) tids = proc_threads(other->pid);
	unsigned int count = 0;

	other = affinity_of(affinity, other->pid) ?: other;
	for (unsigned int i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		const struct cpus *cpus = (affinity_of(affinity, tid) ?: other)->cpus;

		if (thread_is_pinned(affinity, tid) &&
		    !sched_setaffinity(tid, sizeof(*cpus), cpus->sets))
			count += !thread_is_pinned(affinity, tid);
	}
	return count;
}

unsigned int affinity_restore(struct affinity *affinity)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	unsigned int count = 0;
	GHashTableIter threads;
	struct saved *saved;

	g_hash_table_iter_init(&threads, affinity->threads);
	while (g_hash_table_iter_next(&threads, NULL, (void **)&saved))
		if (g_hash_table_add(done, GINT_TO_POINTER(saved->pid)))
			count += process_restore(affinity, saved);
	return count;
}
