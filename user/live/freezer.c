// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/freezer.h"

#include <errno.h>

#include "base/message.h"

#define MARGIN 8
#define MIN_LENGTH_NS 5000
#define MAX_LENGTH_NS 3600000000000
/* An instruction's word, and the two of its data address */
#define LOAD_BYTES 24

int freezer_attach(struct device *device, const struct live_options *options, pid_t pid,
		   uint32_t flags, const char *option)
{
	struct htmtap_workload workload = { pid, flags };
	struct device_error error;

	if (options->command)
		workload.flags |= HTMTAP_WORKLOAD_CHILDREN;
	if (device_try(device, HTMTAP_IOC_ATTACH, &workload, &error))
		return 0;
	if (error.number == EINVAL)
		return fail("-p %d: that is a kernel thread, which %s cannot hold; leave %s out",
			    pid, option, option);
	return fail("%s: cannot hold process %d: %s", option, pid, g_strerror(error.number));
}

double loads_fill_rate(uint64_t ns, uint64_t buffer_size)
{
	return ns ? TIMED_LOADS * LOAD_BYTES / (double)buffer_size / (double)ns : 0;
}

uint64_t safe_length_ns(double rate)
{
	if (MARGIN * rate * MAX_LENGTH_NS <= 1)
		return MAX_LENGTH_NS;
	return MAX((uint64_t)(1 / (MARGIN * rate)), MIN_LENGTH_NS);
}
