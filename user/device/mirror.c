// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/mirror.h"

#include <string.h>

static void mirror_describe_run(struct dictionary *dictionary, uint32_t number,
				struct traced_run *run)
{
	const struct mirror *mirror = container_of(dictionary, struct mirror, dictionary);
	uint32_t first = number ? mirror->run_ends[number - 1] : 0;

	run->length = mirror->run_ends[number] - first;
	run->accesses = 0;
	for (unsigned int i = 0; i < run->length; i++) {
		run->places[i] = run->numbers[i] = mirror->members[first + i];
		run->accesses += mirror->sites[run->numbers[i]].parts;
	}
}

static void mirror_describe_site(struct dictionary *dictionary, uint32_t number,
				 struct htmtap_site *site, struct code_names *names)
{
	*site = container_of(dictionary, struct mirror, dictionary)->sites[number];
}

/* Only what is used of the arrays takes memory. */
static struct mirror *mirror_new(void)
{
	struct mirror *mirror = g_atomic_rc_box_new0(struct mirror);

	mirror->dictionary =
		(struct dictionary){ .run = mirror_describe_run, .site = mirror_describe_site };
	dictionary_renew(&mirror->dictionary);
	mirror->sites = g_new(struct htmtap_site, HTMTAP_MAX_SITES);
	mirror->members = g_new(uint32_t, (size_t)HTMTAP_MAX_SITES * HTMTAP_RUN_SITES);
	mirror->run_ends = g_new(uint32_t, HTMTAP_MAX_SITES);
	return mirror;
}

static void mirror_release(void *data)
{
	struct mirror *mirror = data;

	g_free(mirror->run_ends);
	g_free(mirror->members);
	g_free(mirror->sites);
}

struct mirror *mirror_ref(struct mirror *mirror)
{
	return g_atomic_rc_box_acquire(mirror);
}

void mirror_unref(void *mirror)
{
	if (mirror)
		g_atomic_rc_box_release_full(mirror, mirror_release);
}

static void mirror_add_runs(struct mirror *mirror, const uint32_t *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		mirror->members[mirror->member_count++] = members[i] & ~HTMTAP_RUN_END;
		if (members[i] & HTMTAP_RUN_END)
			mirror->run_ends[mirror->run_count++] = mirror->member_count;
	}
}

bool mirror_take(struct mirror **mirror, const struct htmtap_entry *entry)
{
	const struct htmtap_event *event = &entry->event;

	if (event->kind == HTMTAP_EVENT_SITES && !event->offset) {
		mirror_unref(*mirror);
		*mirror = mirror_new();
	}
	if (event->kind == HTMTAP_EVENT_SITES)
		memcpy((*mirror)->sites + event->offset, entry->sites, event->size);
	else if (event->kind == HTMTAP_EVENT_RUNS)
		mirror_add_runs(*mirror, entry->members, event->size / sizeof(*entry->members));
	else
		return false;
	return true;
}

struct traced mirror_unpack(struct mirror *mirror, const struct htmtap_packed *packed)
{
	__u64 *words = (__u64 *)packed->words;
	struct htmtap_visits visits = {
		.all = (struct htmtap_visit *)words,
		.addresses = (struct htmtap_address *)(words + packed->addresses_at) -
			     packed->first_address,
		.cycles = packed->cycles_at ? words + packed->cycles_at : NULL,
		.first_seq = packed->first_seq,
		.first_cycle = packed->first_cycle,
		.count = packed->count,
		.first_address = packed->first_address,
		.end_address = packed->end_address,
		.records = packed->records,
	};

	return (struct traced){ visits, &mirror->dictionary, .translated = true };
}
