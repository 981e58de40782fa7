/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A flag that one thread sets, and others wait for, alone or with other descriptors. */
#ifndef BASE_LATCH_H
#define BASE_LATCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define FOREVER UINT64_MAX

struct latch {
	int fd;
};

/* Makes all the latches before the NULL, or fails and leaves none. */
int latches_init(struct latch *first, ...) G_GNUC_NULL_TERMINATED G_GNUC_WARN_UNUSED_RESULT;
void latch_destroy(struct latch *latch);
/* What the thread wrote before is visible to whoever then finds the latch set. */
void latch_set(struct latch *latch);
void latch_clear(struct latch *latch);

#define LATCH_SET (1U << 0)
#define LATCH_OTHER (1U << 1)

/* Whether @latch was set, and a descriptor readable, within @ns. A signal ends the wait too. */
unsigned int latch_wait_any(const struct latch *latch, int second_fd, int third_fd, uint64_t ns);

static inline bool latch_wait_or(const struct latch *latch, int other_fd, uint64_t ns)
{
	return latch_wait_any(latch, other_fd, -1, ns);
}

static inline bool latch_wait(const struct latch *latch, uint64_t ns)
{
	return latch_wait_or(latch, -1, ns);
}

static inline uint64_t monotonic_ns(void)
{
	return g_get_monotonic_time() * 1000;
}

/* A thread that takes no signals: they are for the main thread. */
GThread *quiet_thread_new(const char *name, GThreadFunc function, void *data);

#endif
