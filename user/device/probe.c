// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/probe.h"

#include "base/interrupt.h"
#include "base/message.h"
#include "device/trial.h"
#include "stream/stream.h"

struct probe {
	struct trial trial;
	bool seen;
	uint32_t lp;
};

static bool probe_take_mark(struct trial *trial, uint64_t payload, const struct htmtap_site *site)
{
	struct probe *probe = container_of(trial, struct probe, trial);

	probe->seen = payload == trial->payload;
	probe->lp = site->ip.known & HTMTAP_HAS_LOGICAL ? site->ip.lp : HTMTAP_NO_LP;
	return !probe->seen;
}

/* Each has a new payload: buffers may keep old data, and others may probe too. */
static struct probe probe_new(struct htmtap_target target, int cpu)
{
	uint64_t payload = (uint64_t)g_random_int() << 32 | g_random_int();

	return (struct probe){ { target, cpu, payload, .take_mark = probe_take_mark } };
}

/* The cores that a search has been through without finding the CPU */
struct misses {
	unsigned int traced, left_out;
	char *first_reason; /* of those left out */
};

static int probe_missed(int cpu, const struct misses *misses)
{
	if (misses->first_reason)
		note("left out %s", misses->first_reason);
	if (misses->left_out)
		return fail(
			"CPU %d is on none of the %u cores that could be traced; it may be one of the %u that have SMT on, are in use or have no buffer",
			cpu, misses->traced, misses->left_out);
	return fail(
		"CPU %d shows up on none of the %u cores: SMT may be on, or the partition may share its processors; see 'htmtap doctor'",
		cpu, misses->traced);
}

/* Returns 0 also if the core cannot be traced; else STOP or -1. */
static int probe_core(struct probe *probe, struct misses *misses)
{
	g_autofree char *words = trial_run(&probe->trial);
	const struct device_error *error = &probe->trial.error;

	if (interrupted())
		return STOP;
	if (!words) {
		misses->traced++;
		return 0;
	}
	if (!device_error_is_core_refused(error) && error->failure.cause != HTMTAP_CAUSE_CLAIMED &&
	    error->failure.cause != HTMTAP_CAUSE_BUFFER_SIZE)
		return fail("%s", words);
	misses->left_out++;
	if (!misses->first_reason)
		misses->first_reason = g_steal_pointer(&words);
	return 0;
}

static int probe_search(const struct survey *cores, int cpu, struct misses *misses,
			struct probe_result *result)
{
	bool blind = survey_is_blind(cores);
	unsigned int count = blind ? SURVEY_TARGETS : cores->sightings->len;

	note("tracing up to %u cores, each for a moment, to find CPU %d; other partitions' cores are among them, and tracing probably slows a core and turns its error recovery off",
	     count, cpu);
	for (unsigned int i = 0; i < count; i++) {
		struct htmtap_target target =
			blind ? survey_target(i, HTMTAP_CORE) : survey_at(cores, i)->target;
		struct probe probe = probe_new(target, cpu);
		int status = probe_core(&probe, misses);

		if (status || probe.seen) {
			*result = (struct probe_result){ target, probe.lp };
			return status;
		}
	}
	return probe_missed(cpu, misses);
}

int probe_cpu(const struct survey *cores, int cpu, struct probe_result *result)
{
	struct misses misses = {};
	int status;

	if (cores->sightings->len && !cores->buffers)
		return fail("no core has a trace buffer to probe with; see 'htmtap setup'");
	device_warn_of_smt();
	status = probe_search(cores, cpu, &misses, result);
	g_free(misses.first_reason);
	return status;
}

int probe_confirm(struct htmtap_target target, int cpu)
{
	struct probe probe = probe_new(target, cpu);
	g_autofree char *words = trial_run(&probe.trial);

	if (interrupted())
		return STOP;
	if (words && !device_error_is_core_refused(&probe.trial.error))
		return fail("%s", words);
	if (words)
		note("%s", words);
	if (probe.seen)
		return 0;
	return fail(
		"-C %d: %s was that CPU's core, but %s, as when the partition has moved or its processors have changed; run 'htmtap targets --probe -C %d' again",
		cpu, target_name(target),
		words ? "cannot be traced now" : "its trace no longer shows the CPU", cpu);
}
