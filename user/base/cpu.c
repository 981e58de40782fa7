// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/cpu.h"

#include <glob.h>
#include <string.h>

#include "base/message.h"

bool cpu_pin(int cpu)
{
	struct cpus only = {};

	CPU_SET_S(cpu, sizeof(only), only.sets);
	return !sched_setaffinity(0, sizeof(only), only.sets);
}

static bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpu < MAX_CPUS && CPU_ISSET_S(cpu, sizeof(*cpus), cpus->sets);
}

/* As "0-3, 8, 16". Free it. */
static char *cpus_to_string(const struct cpus *cpus)
{
	GString *text = g_string_new(NULL);

	for (int first = 0, last; first < MAX_CPUS; first = last + 1) {
		for (last = first; cpus_has(cpus, last) && cpus_has(cpus, last + 1);)
			last++;
		if (cpus_has(cpus, first))
			g_string_append_printf(text, "%s%d", text->len ? ", " : "", first);
		if (last > first)
			g_string_append_printf(text, "-%d", last);
	}
	return g_string_free(text, false);
}

/* The kernel cuts a mask of all CPUs down to those that are online and in our cpuset. */
static int cpu_refuse(int cpu, const struct cpus *before)
{
	g_autofree char *usable = NULL;
	struct cpus all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), all.sets);
	sched_getaffinity(0, sizeof(all), all.sets);
	sched_setaffinity(0, sizeof(*before), before->sets);
	usable = cpus_to_string(&all);
	return fail(
		"-C %d: that CPU does not exist, is offline (as most are once SMT is off), or is outside our cpuset; choose one of %s",
		cpu, usable);
}

int cpu_avoid(int cpu)
{
	struct cpus others = {};

	sched_getaffinity(0, sizeof(others), others.sets);
	if (!cpu_pin(cpu))
		return cpu_refuse(cpu, &others);
	CPU_CLR_S(cpu, sizeof(others), others.sets);
	if (sched_setaffinity(0, sizeof(others), others.sets))
		note("-C %d: htmtap may use no other CPU, so it will be in its own trace", cpu);
	return 0;
}

/* Only CPUs that are online have such a list, and only they are in it. */
bool cpu_find_smt(char **siblings)
{
	glob_t lists;

	*siblings = NULL;
	if (glob("/sys/devices/system/cpu/cpu*/topology/thread_siblings_list", 0, NULL, &lists))
		return false;
	for (size_t i = 0; i < lists.gl_pathc && !*siblings; i++) {
		g_autofree char *list = NULL;

		if (g_file_get_contents(lists.gl_pathv[i], &list, NULL, NULL) &&
		    strpbrk(list, "-,"))
			*siblings = g_strdup(g_strchomp(list));
	}
	globfree(&lists);
	return true;
}
