// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/latch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/base.h"
#include "base/message.h"

#define NS_PER_SECOND 1000000000

static int latches_init_rest(struct latch *latch, va_list *rest)
{
	if (!latch)
		return 0;
	latch->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (latch->fd < 0)
		return fail("cannot make an eventfd: %s; see 'ulimit -n'", g_strerror(errno));
	if (!latches_init_rest(va_arg(*rest, struct latch *), rest))
		return 0;
	latch_destroy(latch);
	return -1;
}

int latches_init(struct latch *first, ...)
{
	va_list rest;
	int status;

	va_start(rest, first);
	status = latches_init_rest(first, &rest);
	va_end(rest);
	return status;
}

void latch_destroy(struct latch *latch)
{
	close(latch->fd);
}

void latch_set(struct latch *latch)
{
	eventfd_write(latch->fd, 1);
}

void latch_clear(struct latch *latch)
{
	eventfd_t count;

	eventfd_read(latch->fd, &count);
}

unsigned int latch_wait_any(const struct latch *latch, int second_fd, int third_fd, uint64_t ns)
{
	struct pollfd fds[] = { { latch->fd, POLLIN },
				{ second_fd, POLLIN },
				{ third_fd, POLLIN } };
	struct timespec timeout = { ns / NS_PER_SECOND, ns % NS_PER_SECOND };

	if (ppoll(fds, G_N_ELEMENTS(fds), ns == FOREVER ? NULL : &timeout, NULL) <= 0)
		return 0;
	return (fds[0].revents ? LATCH_SET : 0) |
	       (fds[1].revents || fds[2].revents ? LATCH_OTHER : 0);
}

GThread *quiet_thread_new(const char *name, GThreadFunc function, void *data)
{
	g_autofree char *comm = g_strconcat(OWN_COMM ":", name, NULL);
	sigset_t all, before;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	thread = g_thread_new(comm, function, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
