// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

extern char **environ;

/* Negative numbers wrap around, as they do in a register. */
__u64 parse_number(const char *text)
{
	__u64 number;
	char *end;

	if (!text)
		errx(EXIT_USAGE, "a number is missing; see 'hvmodel --help'");
	errno = 0;
	number = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		errx(EXIT_USAGE, "'%s' is not a number", text);
	return number;
}

__u64 parse_target(const char *text)
{
	static const char *const prefixes[] = { "n", ".p", ".c" };
	unsigned long part[3] = { 0 };
	char *rest = (char *)text;
	int found = 0;

	for (; found < 3 && !strncmp(rest, prefixes[found], strlen(prefixes[found])); found++)
		part[found] = strtoul(rest + strlen(prefixes[found]), &rest, 10);
	if (found < 3 || *rest || (part[0] | part[1] | part[2]) > 0xffff)
		errx(EXIT_USAGE, "'%s' is not a target such as n0.p2.c0", text);
	return HTM_TARGET(part[0], part[1], part[2]);
}

void model_run_program(char *const argv[])
{
	int status;
	pid_t pid;

	errno = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
	if (errno || waitpid(pid, &status, 0) < 0)
		err(EXIT_FAILURE, "%s", argv[0]);
	if (status)
		errx(EXIT_FAILURE, "%s failed", argv[0]);
}

bool model_is_loaded(void)
{
	return !access(HVMODEL_PATH, F_OK);
}

void model_load(void)
{
	if (model_is_loaded())
		return;
	model_run_program((char *[]){ "modprobe", "hvmodel", NULL });
	scatter_install((struct hvmodel_set){ .setting = SET_MAP }, 0);
}

static void model_ioctl(unsigned long command, void *argument)
{
	int fd = open(HVMODEL_PATH, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && !ioctl(fd, command, argument)) {
		close(fd);
		return;
	}
	if (errno == EBUSY)
		errx(EXIT_FAILURE, "cannot change the mode while a target is configured");
	if (errno == ENODEV)
		errx(EXIT_FAILURE, "--live needs the QEMU plugin; boot with tests/guest/run");
	if (errno == ENOSPC)
		errx(EXIT_FAILURE, "too many --fail and --at are waiting; --heal drops them");
	err(EXIT_FAILURE, HVMODEL_PATH);
}

void model_set(struct hvmodel_set set)
{
	model_ioctl(HVMODEL_SET, &set);
}

long model_call(struct hvmodel_call call)
{
	model_ioctl(HVMODEL_CALL, &call);
	return call.code;
}

/* Configures, starts, stops or deconfigures. */
void model_step(__u64 target, enum htm_type type, enum htm_op op)
{
	static const char *const names[HTM_OPS] = HTM_OP_NAMES;
	__u64 mode = op == HTM_CONFIGURE ? -1ULL : 0;
	long code = model_call((struct hvmodel_call){ .flags = HTM_HARDWARE_TARGET | HTM_NO_WRAP,
						      .target = target,
						      .operation = HTM_OPERATION(op, type),
						      .p = { mode, mode } });

	if (code)
		errx(EXIT_FAILURE, "%s returned %ld", names[op], code);
}
