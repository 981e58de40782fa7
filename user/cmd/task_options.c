// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/task_options.h"

#include "cmd/cmd.h"
#include "stream/task.h"

enum {
	OPTION_PID = 0x100,
	OPTION_TID,
	OPTION_COMM,
};

static const struct argp_option options[] = {
	{ "pid", OPTION_PID, "N", 0, "Only this process", 12 },
	{ "tid", OPTION_TID, "N", 0, "Only this thread" },
	{ "comm", OPTION_COMM, "NAME", 0, "Only tasks while they have this name" },
	{},
};

static uint32_t parse_id(const char *option, const char *text, bool *given)
{
	parse_once(option, *given);
	*given = true;
	return parse_number(option, text, 0, INT32_MAX);
}

/* A longer name is cut as the kernel cuts it. */
static const char *parse_comm(const char *text)
{
	g_autofree char *comm = g_strndup(text, COMM_LENGTH);

	return intern(comm);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct task_selection *tasks = state->input;

	switch (key) {
	case OPTION_PID:
		tasks->pid = parse_id("--pid", arg, &tasks->by_pid);
		return 0;
	case OPTION_TID:
		tasks->tid = parse_id("--tid", arg, &tasks->by_tid);
		return 0;
	case OPTION_COMM:
		parse_once("--comm", tasks->comm);
		tasks->comm = parse_comm(arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp task_argp = { options, parse_option };
