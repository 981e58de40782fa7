// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/console.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "cmd/outcome.h"

#define PROGRESS_PERIOD_US (G_USEC_PER_SEC / 4)
#define KEPT_WARNINGS 100

/* Several workers may send messages at once. */
static atomic_bool progress_shown, progress_off;
static enum message_level least_shown = MESSAGE_INFO;
static const char *warnings[KEPT_WARNINGS + 2];
static atomic_ullong warning_count;

static void console_keep(const char *warning)
{
	uint64_t index = warning_count++;

	if (index < KEPT_WARNINGS)
		warnings[index] = intern(warning);
	else if (index == KEPT_WARNINGS)
		warnings[index] = "the terminal showed more warnings than these";
}

const char *const *console_warnings(void)
{
	return warnings;
}

static void console_message(enum message_level level, const char *text)
{
	g_autofree char *safe = printable(text);

	if (level < least_shown)
		return;
	if (level >= MESSAGE_WARNING)
		console_keep(safe);
	progress_clear();
	fprintf(stderr, "htmtap: %s\n", safe);
}

static void console_progress(const char *what, uint64_t done, uint64_t total)
{
	static _Thread_local gint64 due;
	g_autofree char *name = NULL;
	gint64 now = g_get_monotonic_time();
	bool first = !due;

	if (!what)
		progress_clear();
	if (!what || progress_off || now < due)
		return;
	due = now + PROGRESS_PERIOD_US;
	/* Quick work shows none. */
	if (first) {
		progress_off = !isatty(STDERR_FILENO);
		return;
	}
	name = printable(what);
	fprintf(stderr, "\r%s: %.1f MiB", name, (double)done / (1 << 20));
	if (total)
		fprintf(stderr, " (%.0f%%)", 100.0 * (double)MIN(done, total) / (double)total);
	fputs("\033[K", stderr);
	progress_shown = true;
}

void progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void progress_disable(void)
{
	progress_clear();
	progress_off = true;
}

void console_quiet(void)
{
	least_shown = MESSAGE_WARNING;
	progress_disable();
}

void console_verbose(void)
{
	least_shown = MESSAGE_DETAIL;
}

bool console_is_verbose(void)
{
	return least_shown == MESSAGE_DETAIL;
}

/*
 * A file that took a closed standard stream's number would get what is meant for that stream. Each
 * stand-in is opened the wrong way round, so that using it still fails.
 */
static void console_reserve_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* GLib would abort when an allocation fails. Nothing here allocates. */
static void console_fatal(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
	if (!strstr(text, "allocat")) {
		g_log_default_handler(domain, level, text, NULL);
		return;
	}
	progress_clear();
	fputs("htmtap: out of memory; count by coarser keys, such as page in place of addr, select less of the trace, or use fewer --threads\n",
	      stderr);
	exit(EXIT_FAILED);
}

void console_init(void)
{
	static const struct message_handler handler = { console_message, console_progress };

	console_reserve_streams();
	message_set_handler(&handler);
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, console_fatal, NULL);
}
