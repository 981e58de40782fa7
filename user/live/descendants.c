// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/descendants.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TERMINATE_US 300000
#define KILL_US 5000000
#define POLL_US 20000

struct relative {
	pid_t pid, parent;
	bool exited;
};

/* "PID (NAME) STATE PARENT ...", where NAME may hold any character */
static bool process_read(struct relative *process, const char *pid)
{
	g_autofree char *path = g_build_filename("/proc", pid, "stat", NULL), *text = NULL;
	const char *rest = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;

	if (!rest || strlen(rest) < strlen(") S 1"))
		return false;
	*process = (struct relative){ (pid_t)g_ascii_strtoll(pid, NULL, 10),
				      (pid_t)g_ascii_strtoll(rest + 4, NULL, 10), rest[2] == 'Z' };
	return true;
}

static GArray *processes_read(void)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct relative));
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	struct relative process;
	const char *name;

	while (proc && (name = g_dir_read_name(proc)))
		if (g_ascii_isdigit(*name) && process_read(&process, name))
			g_array_append_val(all, process);
	return all;
}

/* Moves the children of @parent, but for those in @spared, from @all to @found. */
static void processes_take_children(GArray *all, pid_t parent, GHashTable *spared, GArray *found)
{
	for (unsigned int i = all->len; i--;) {
		struct relative process = g_array_index(all, struct relative, i);

		if (process.parent != parent ||
		    g_hash_table_contains(spared, GINT_TO_POINTER(process.pid)))
			continue;
		g_array_append_val(found, process);
		g_array_remove_index_fast(all, i);
	}
}

/* Parents come before their children. */
static GArray *descendants_find(const struct descendants *descendants)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct relative));
	g_autoptr(GArray) all = processes_read();

	processes_take_children(all, getpid(), descendants->spared, found);
	for (unsigned int i = 0; i < found->len; i++)
		processes_take_children(all, g_array_index(found, struct relative, i).pid,
					descendants->spared, found);
	return found;
}

/* Returns how many had not yet exited. */
static unsigned int descendants_signal(const struct descendants *descendants, int number)
{
	g_autoptr(GArray) found = descendants_find(descendants);
	unsigned int running = 0;

	for (unsigned int i = 0; i < found->len; i++) {
		const struct relative *process = &g_array_index(found, struct relative, i);

		kill(process->pid, number);
		running += !process->exited;
	}
	return running;
}

/* Sends the signal, which may be 0, until none is running or the time is up. */
static unsigned int descendants_await(const struct descendants *descendants, int number, gint64 us)
{
	gint64 deadline = g_get_monotonic_time() + us;
	unsigned int running;

	while ((running = descendants_signal(descendants, number)) &&
	       g_get_monotonic_time() < deadline)
		g_usleep(POLL_US);
	return running;
}

unsigned int descendants_terminate(const struct descendants *descendants)
{
	descendants_signal(descendants, SIGTERM);
	descendants_signal(descendants, SIGCONT);
	descendants_await(descendants, 0, TERMINATE_US);
	return descendants_await(descendants, SIGKILL, KILL_US);
}

void descendants_reap(void)
{
	while (waitpid(-1, NULL, WNOHANG | __WNOTHREAD) > 0)
		continue;
}

void descendants_spare(struct descendants *descendants, pid_t pid)
{
	g_hash_table_add(descendants->spared, GINT_TO_POINTER(pid));
}

void descendants_init(struct descendants *descendants)
{
	g_autoptr(GArray) found = NULL;

	descendants->spared = g_hash_table_new(NULL, NULL);
	found = descendants_find(descendants);
	for (unsigned int i = 0; i < found->len; i++)
		descendants_spare(descendants, g_array_index(found, struct relative, i).pid);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void descendants_destroy(struct descendants *descendants)
{
	descendants_reap();
	g_hash_table_unref(descendants->spared);
}
