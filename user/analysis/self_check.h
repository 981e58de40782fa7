/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests what must hold in any trace of a POWER core, and so tests its decoder too. */
#ifndef ANALYSIS_SELF_CHECK_H
#define ANALYSIS_SELF_CHECK_H

#include "pipeline/tracker.h"
#include "stream/sink.h"

enum check_kind {
	CHECK_FLOW,
	CHECK_ADDRESSES,
	CHECK_PAGES,
	CHECK_MARKS,
	CHECKS
};

struct check_result {
	const char *name;
	const char *claim; /* what it tests, for people */
	uint64_t tested;
	uint64_t failed;
	struct position first; /* that failed */
};

struct self_check {
	struct consumer consumer;
	struct tracker tracker;
	struct check_result results[CHECKS];

	/* Of the dump that is being read */
	struct counts pages;
	uint64_t excursions; /* count one whenever a mapping may have changed */
	struct task_switch last_mark;
};

void self_check_init(struct self_check *check);
void self_check_release(struct self_check *check);
void self_check_event(struct self_check *check, const struct event *event);
uint64_t self_check_failures(const struct self_check *check);

#endif
