// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the hypervisor model and tells it what to answer. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../mailbox.h"
#include "client.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PARSE_NAME(names, text) parse_name(names, COUNT(names), text)

static const char usage[] =
	"usage: hvmodel OPTION... [-- COMMAND...]\n"
	"Answer H_HTM in the hypervisor's place. What is not named stays as it is.\n"
	"\n"
	"  --trace FILE            serve this dump in every window, on 2 nodes x 4 chips x 16 cores\n"
	"  --live                  serve what the CPUs execute; n0.p0.cN is CPU N\n"
	"  --scramble              with --live: CPU 0 is n0.p1.c2, and CPU 1 is n0.p0.c3\n"
	"  --map FILE              serve this map\n"
	"  --scatter SEED          serve a built-in map; the first one has seed 0\n"
	"  --at OP:N               make that change of map just before the Nth OP from now\n"
	"  --buffer-size SIZE      the trace buffer's size, a power of two from 4K to 1T; by default\n"
	"                          256M, or as much as the trace needs\n"
	"  --end-cursor 0|-1       how a list ends; -1 by default\n"
	"  --partial               succeed with H_PARTIAL wherever there is a reply\n"
	"  --fail OP:N:CODE[:TIMES|always]  return CODE from the Nth OP from now\n"
	"  --lie LIE               give replies that cannot be right\n"
	"  --habit HABIT           do what a real machine may do\n"
	"  --short-dump BYTES      write no more than this of a dump's reply\n"
	"  --smt TARGET:CODE       refuse to configure this core, with CODE\n"
	"  --heal                  forget earlier --fail, --lie, --habit, --short-dump, --smt, --at\n"
	"  --leave TARGET[:configured|running|stopped[:core|nest]]  as another tool would\n"
	"  --save-trace TARGET:FILE  trace while COMMAND runs\n"
	"  --save-map FILE\n"
	"  --status                print the state of targets and the calls so far, as JSON\n"
	"  --off                   unload the model; with other options, start afresh\n"
	"\n"
	"OP: capabilities status setup configure start stop deconfigure details dump map processors\n"
	"\n"
	"LIE:\n"
	"  count              claim more entries than the buffer holds\n"
	"  cursor-loop        lead from the map's last block back to its first\n"
	"  cursor-stuck       always give the same cursor\n"
	"  endless-map        repeat the first block, with a cursor that always grows\n"
	"  endless-dump       repeat the --trace file for ever, past the buffer's size\n"
	"  buffer-size        report a trace buffer of 2^255 bytes\n"
	"  no-reply           report success, and leave the buffer untouched\n"
	"\n"
	"HABIT, of which all but the last shape live traces:\n"
	"  stalls             write a \"trace full\" stamp for every 997 instructions, and go on\n"
	"  mixed-stamps       write time stamps with several flags inside records\n"
	"  walk-heads         write page-table walks in which an address looks like a record's head\n"
	"  stray-word         write one untagged word between two records\n"
	"  late-start         write the start stamp at byte 8\n"
	"  no-stamps          write no start, complete or buffer-full stamp\n"
	"  old-trace          never clear a buffer, so that older data follows a short trace\n"
	"  silent             trace nothing; with old-trace, the dump is an earlier window's\n"
	"  busy-hypervisor    interrupt after every 11th instruction, and not every 4,999th\n"
	"  hidden-hypervisor  leave the hypervisor's own instructions out\n"
	"  busy-neighbour     have the other partition run a program too, at 0x10000000\n"
	"  own-core           never give the core to another partition\n"
	"  status-for-all     answer the status call for any target, whether or not it exists\n";

/* In the order in which they take effect */
enum option_id {
	OPT_HELP,
	OPT_OFF,
	OPT_HEAL,
	OPT_SCRAMBLE,
	OPT_AT,
	OPT_BUFFER_SIZE,
	OPT_END_CURSOR,
	OPT_PARTIAL,
	OPT_HABIT,
	OPT_SHORT_DUMP,
	OPT_SMT,
	OPT_LIVE,
	OPT_TRACE,
	OPT_MAP,
	OPT_SCATTER,
	OPT_LEAVE,
	OPT_SAVE_TRACE,
	OPT_SAVE_MAP,
	OPT_FAIL,
	OPT_LIE,
	OPT_STATUS,
	OPT_COUNT
};

static const struct option options[] = { { "help", no_argument, NULL, OPT_HELP },
					 { "off", no_argument, NULL, OPT_OFF },
					 { "heal", no_argument, NULL, OPT_HEAL },
					 { "scramble", no_argument, NULL, OPT_SCRAMBLE },
					 { "at", required_argument, NULL, OPT_AT },
					 { "buffer-size", required_argument, NULL,
					   OPT_BUFFER_SIZE },
					 { "end-cursor", required_argument, NULL, OPT_END_CURSOR },
					 { "partial", no_argument, NULL, OPT_PARTIAL },
					 { "habit", required_argument, NULL, OPT_HABIT },
					 { "short-dump", required_argument, NULL, OPT_SHORT_DUMP },
					 { "smt", required_argument, NULL, OPT_SMT },
					 { "live", no_argument, NULL, OPT_LIVE },
					 { "trace", required_argument, NULL, OPT_TRACE },
					 { "map", required_argument, NULL, OPT_MAP },
					 { "scatter", required_argument, NULL, OPT_SCATTER },
					 { "leave", required_argument, NULL, OPT_LEAVE },
					 { "save-trace", required_argument, NULL, OPT_SAVE_TRACE },
					 { "save-map", required_argument, NULL, OPT_SAVE_MAP },
					 { "fail", required_argument, NULL, OPT_FAIL },
					 { "lie", required_argument, NULL, OPT_LIE },
					 { "status", no_argument, NULL, OPT_STATUS },
					 { 0 } };

static const char *const lies[] = {
	[LIE_COUNT] = "count",
	[LIE_CURSOR_LOOP] = "cursor-loop",
	[LIE_CURSOR_STUCK] = "cursor-stuck",
	[LIE_ENDLESS_MAP] = "endless-map",
	[LIE_ENDLESS_DUMP] = "endless-dump",
	[LIE_BUFFER_SIZE] = "buffer-size",
	[LIE_NO_REPLY] = "no-reply",
};

static const char *const habits[] = {
	[HABIT_STALLS] = "stalls",
	[HABIT_MIXED_STAMPS] = "mixed-stamps",
	[HABIT_WALK_HEADS] = "walk-heads",
	[HABIT_STRAY_WORD] = "stray-word",
	[HABIT_LATE_START] = "late-start",
	[HABIT_NO_STAMPS] = "no-stamps",
	[HABIT_OLD_TRACE] = "old-trace",
	[HABIT_SILENT] = "silent",
	[HABIT_BUSY_HYPERVISOR] = "busy-hypervisor",
	[HABIT_HIDDEN_HYPERVISOR] = "hidden-hypervisor",
	[HABIT_BUSY_NEIGHBOUR] = "busy-neighbour",
	[HABIT_OWN_CORE] = "own-core",
	[HABIT_STATUS_FOR_ALL] = "status-for-all",
};

struct plan {
	bool given[OPT_COUNT];
	struct hvmodel_set map; /* when the map changes */
	char **command;
};

static unsigned int parse_name(const char *const names[], size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && !strcmp(names[i], text))
			return i;
	errx(EXIT_USAGE, "'%s' is unknown; see 'hvmodel --help'", text);
}

/* Takes OP:N off the front of the text. */
static void parse_call(char **text, struct hvmodel_set *set)
{
	static const char *const names[] = HTM_OP_NAMES;

	set->op = PARSE_NAME(names, strsep(text, ":"));
	set->nth = parse_number(strsep(text, ":"));
	if ((__s64)set->nth < 1)
		errx(EXIT_USAGE, "calls are counted from 1");
}

static int parse_size_log2(const char *text)
{
	static const char units[] = "KMGT";
	char *end;
	__u64 size = strtoull(text, &end, 0);
	const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
	int log2 = __builtin_ffsll((long long)size) - 1 + (unit ? 10 * (int)(unit - units + 1) : 0);

	if ((*end && !unit) || __builtin_popcountll(size) != 1 || log2 < 12 || log2 > 40)
		errx(EXIT_USAGE, "--buffer-size %s: not a power of two from 4K to 1T", text);
	return log2;
}

static void set_value(enum hvmodel_setting setting, __u64 value)
{
	model_set((struct hvmodel_set){ .setting = setting, .value = (__s64)value });
}

static void set_file(struct hvmodel_set set, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat info;
	void *data;

	if (fd < 0 || fstat(fd, &info))
		err(EXIT_FAILURE, "%s", path);
	if (!S_ISREG(info.st_mode))
		errx(EXIT_FAILURE, "%s: not a regular file", path);
	/* One byte more, because an empty mapping is an error. */
	data = mmap(NULL, info.st_size + 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(EXIT_FAILURE, "%s", path);
	set.data = (unsigned long)data;
	set.size = info.st_size;
	model_set(set);
}

static void set_failure(char *text)
{
	struct hvmodel_set set = { .setting = SET_FAIL, .times = 1 };

	parse_call(&text, &set);
	set.value = (__s64)parse_number(strsep(&text, ":"));
	if (text)
		set.times = strcmp(text, "always") ? parse_number(text) : -1ULL;
	model_set(set);
}

static void set_smt(char *text)
{
	struct hvmodel_set set = { .setting = SET_SMT, .data = parse_target(strsep(&text, ":")) };

	set.value = (__s64)parse_number(text);
	model_set(set);
}

static void leave_target(char *text)
{
	static const char *const states[] = {
		[HTM_CONFIGURE] = "configured", [HTM_START] = "running", [HTM_STOP] = "stopped"
	};
	static const char *const types[] = { [HTM_NEST] = "nest", [HTM_CORE] = "core" };
	__u64 target = parse_target(strsep(&text, ":"));
	enum htm_op last = text ? PARSE_NAME(states, strsep(&text, ":")) : HTM_CONFIGURE;
	enum htm_type type = text ? PARSE_NAME(types, text) : HTM_CORE;

	for (enum htm_op op = HTM_CONFIGURE; op <= last; op++)
		model_step(target, type, op);
}

static void trace_command(char *text, char **command)
{
	__u64 target = parse_target(strsep(&text, ":"));

	if (!text)
		errx(EXIT_USAGE, "--save-trace takes TARGET:FILE");
	save_trace(text, target, command);
}

/* An earlier map need not hold the guest's memory. */
static void go_live(const struct plan *plan)
{
	scatter_install((struct hvmodel_set){ .setting = SET_MAP }, 0);
	set_value(SET_LIVE, plan->given[OPT_SCRAMBLE]);
}

static void option_apply(struct plan *plan, enum option_id id, char *text)
{
	switch (id) {
	case OPT_HEAL:
		return set_value(SET_HEAL, 0);
	case OPT_AT:
		return parse_call(&text, &plan->map);
	case OPT_BUFFER_SIZE:
		return set_value(SET_BUFFER_LOG2, parse_size_log2(text));
	case OPT_END_CURSOR:
		return set_value(SET_END_CURSOR, parse_number(text));
	case OPT_PARTIAL:
		return set_value(SET_PARTIAL, 0);
	case OPT_HABIT:
		return set_value(SET_HABIT, PARSE_NAME(habits, text));
	case OPT_SHORT_DUMP:
		return set_value(SET_SHORT_DUMP, parse_number(text));
	case OPT_SMT:
		return set_smt(text);
	case OPT_LIVE:
		return go_live(plan);
	case OPT_TRACE:
		return set_file((struct hvmodel_set){ .setting = SET_TRACE,
						      .value = plan->given[OPT_LIVE] },
				text);
	case OPT_MAP:
		return set_file(plan->map, text);
	case OPT_SCATTER:
		return scatter_install(plan->map, parse_number(text));
	case OPT_LEAVE:
		return leave_target(text);
	case OPT_SAVE_TRACE:
		return trace_command(text, plan->command);
	case OPT_SAVE_MAP:
		return save_map(text);
	case OPT_FAIL:
		return set_failure(text);
	case OPT_LIE:
		return set_value(SET_LIE, PARSE_NAME(lies, text));
	case OPT_STATUS:
		return model_run_program((char *[]){ "cat", HVMODEL_PATH, NULL });
	default:
		return;
	}
}

static void plan_read(struct plan *plan, int argc, char **argv)
{
	const bool *given = plan->given;

	for (int id; (id = getopt_long(argc, argv, "+", options, NULL)) != -1;
	     plan->given[id] = true)
		if (id >= OPT_COUNT)
			errx(EXIT_USAGE, "see 'hvmodel --help'");
	plan->command = argv + optind;
	if (argc == 1)
		errx(EXIT_USAGE, "nothing to do; see 'hvmodel --help'");
	if (given[OPT_SAVE_TRACE] != (optind < argc))
		errx(EXIT_USAGE, "--save-trace and a COMMAND go together");
	if (given[OPT_AT] && !given[OPT_MAP] && !given[OPT_SCATTER])
		errx(EXIT_USAGE, "--at needs --map or --scatter");
	if (given[OPT_SCRAMBLE] && !given[OPT_LIVE])
		errx(EXIT_USAGE, "--scramble needs --live");
}

static void plan_apply(struct plan *plan, int argc, char **argv)
{
	model_load();
	for (int turn = 0, id; turn < OPT_COUNT; turn++) {
		optind = 0;
		while ((id = getopt_long(argc, argv, "+", options, NULL)) != -1)
			if (id == turn)
				option_apply(plan, id, optarg);
	}
}

int main(int argc, char **argv)
{
	struct plan plan = { .map.setting = SET_MAP };

	plan_read(&plan, argc, argv);
	if (plan.given[OPT_HELP])
		return fputs(usage, stdout) < 0;
	if (plan.given[OPT_OFF] && model_is_loaded())
		model_run_program((char *[]){ "rmmod", "hvmodel", NULL });
	/* With other options, --off is a fresh start. */
	if (!plan.given[OPT_OFF] || argc > 2)
		plan_apply(&plan, argc, argv);
	return EXIT_SUCCESS;
}
