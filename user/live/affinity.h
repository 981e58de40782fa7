/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves a running process to one CPU, and remembers which CPUs each of its threads had. */
#ifndef LIVE_AFFINITY_H
#define LIVE_AFFINITY_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/cpu.h"

struct affinity;

/* The CPUs that thread @tid may use, to be freed; or NULL if it has gone. */
struct cpus *affinity_read(pid_t tid);

/* Takes note of the threads of @pid, and changes nothing yet. */
struct affinity *affinity_save(pid_t pid, int cpu);
void affinity_free(struct affinity *affinity);

/* False, with errno set, if the kernel refuses a thread. */
bool affinity_pin(struct affinity *affinity);

/* Thread @creator has made thread @tid of process @pid, which has its CPUs. */
void affinity_inherit(struct affinity *affinity, pid_t creator, pid_t pid, pid_t tid);
void affinity_forget(struct affinity *affinity, pid_t tid);

/* Returns how many threads got their CPUs back. One that has since chosen others keeps those. */
unsigned int affinity_restore(struct affinity *affinity);

#endif
