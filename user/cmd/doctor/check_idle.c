// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a trace goes on after its CPU has been idle. On bare metal, idle states must be off. */
#include <unistd.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/proc.h"
#include "cmd/doctor/doctor.h"
#include "device/trial.h"
#include "render/document.h"

#define SLEEP_MS 20 /* long enough for the deepest idle state */
#define MAX_IDLE_STATES 10
#define IDLE_STATE "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/%s"
#define IDLE_REMEDY                                                                                \
	"while you trace, write 1 to /sys/devices/system/cpu/cpu%d/cpuidle/state*/disable, and " REPORT_IT

struct nap {
	struct trial trial;
	bool before; /* marks were seen */
	bool after;
	bool filled;
	unsigned int gaps; /* between those marks */
	char *slept;	   /* how, in words */
};

static bool nap_take_mark(struct trial *trial, uint64_t payload, const struct htmtap_site *site)
{
	struct nap *nap = container_of(trial, struct nap, trial);

	nap->before |= payload == trial->payload;
	nap->after = nap->before && payload == trial->payload + 1;
	return !nap->after;
}

static bool nap_take(struct trial *trial, const struct htmtap_entry *entry)
{
	struct nap *nap = container_of(trial, struct nap, trial);
	const struct htmtap_notice *notice = (const void *)entry->payload;

	if (entry->event.kind == HTMTAP_EVENT_NOTICE) {
		nap->filled |= notice->kind == HTMTAP_GAP_FULL;
		nap->gaps += nap->before;
	}
	return true;
}

/* NULL if there is no such state. Free it. */
static char *idle_state_read(int cpu, int state, const char *file)
{
	g_autofree char *path = g_strdup_printf(IDLE_STATE, cpu, state, file);

	return proc_text(path);
}

/* How often the CPU has entered it */
static uint64_t idle_state_usage(int cpu, int state)
{
	g_autofree char *usage = idle_state_read(cpu, state, "usage");

	return usage ? g_ascii_strtoull(usage, NULL, 10) : 0;
}

/* Names the deepest state whose usage has grown. Free it. */
static char *sleep_to_string(int cpu, const uint64_t *usages)
{
	g_autofree char *name = NULL;

	for (int state = MAX_IDLE_STATES; !name && state--;)
		if (idle_state_usage(cpu, state) > usages[state])
			name = idle_state_read(cpu, state, "name");
	return g_strdup_printf("CPU %d slept for %d ms in a window (deepest cpuidle state: %s)",
			       cpu, SLEEP_MS, name ?: "none");
}

static void nap_sleep(struct trial *trial)
{
	uint64_t usages[MAX_IDLE_STATES];

	for (int state = 0; state < MAX_IDLE_STATES; state++)
		usages[state] = idle_state_usage(trial->cpu, state);
	g_usleep(SLEEP_MS * 1000UL);
	container_of(trial, struct nap, trial)->slept = sleep_to_string(trial->cpu, usages);
}

static void nap_judge(const struct nap *nap, struct findings *findings)
{
	const char *slept = nap->slept;
	g_autofree char *gaps = count_noun(nap->gaps, "gap");
	int cpu = nap->trial.cpu;

	if (nap->filled && !nap->after)
		finding(findings, VERDICT_SKIP, "idle",
			"the buffer filled before the sleep was over");
	else if (!nap->before)
		finding(findings, VERDICT_SKIP, "idle",
			"the trace lacks the marks from before the sleep, so %s is not CPU %d's core",
			target_name(nap->trial.target), cpu);
	else if (!nap->after)
		finding(findings, VERDICT_WARN, "idle",
			"%s, and the trace has nothing after it; " IDLE_REMEDY, slept, cpu);
	else if (nap->gaps)
		finding(findings, VERDICT_WARN, "idle",
			"%s, and the trace went on, but with %s; " IDLE_REMEDY, slept, gaps, cpu);
	else
		finding(findings, VERDICT_OK, "idle", "%s, and the trace went on", slept);
}

void check_idle(struct doctor *doctor)
{
	const struct dump *dump = &doctor->dump;
	/* The buffer may keep an earlier run's marks, so these have the pid. */
	struct nap nap = { { dump->target, dump->cpu, (uint64_t)getpid() << 32, .take = nap_take,
			     .take_mark = nap_take_mark, .pause = nap_sleep } };
	g_autofree char *words = NULL;

	if (dump->target.type != HTMTAP_CORE || !dump->bytes || !dump->bytes->len || interrupted())
		return;
	if (dump->cpu == NO_CPU) {
		finding(&doctor->findings, VERDICT_SKIP, "idle", "needs the target's CPU, with -C");
		return;
	}
	words = trial_run(&nap.trial);
	if (words)
		finding(&doctor->findings, VERDICT_FAIL, "idle", "%s", words);
	else
		nap_judge(&nap, &doctor->findings);
	g_free(nap.slept);
}
