// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes wrong requests of /dev/htmtap, and prints what each is answered. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <htmtap/abi.h>

static const struct htmtap_target core = { .type = HTMTAP_CORE };
static int fd;

static void ask(const char *what, unsigned long request, const void *argument)
{
	printf("%s: %s\n", what, ioctl(fd, request, argument) ? strerrorname_np(errno) : "ok");
}

/* A good claim, but for what @change does to it */
#define CLAIM(what, change)                                                                        \
	do {                                                                                       \
		struct htmtap_claim claim = { HTMTAP_ABI_VERSION, .target_count = 1,               \
					      .targets = { core, core } };                         \
		change;                                                                            \
		ask(what, HTMTAP_IOC_CLAIM, &claim);                                               \
	} while (0)

/* On a descriptor of its own, whose target has no marks */
static void ask_for_triggers(void)
{
	ask("arm without an aim", HTMTAP_IOC_ARM, NULL);
	ask("probe without an aim", HTMTAP_IOC_PROBE, &(struct htmtap_probe){ HTMTAP_PROBE_CALL });
	ask("aim without a claim", HTMTAP_IOC_AIM, &(struct htmtap_aim){});
	CLAIM("claim with marks", claim.flags = HTMTAP_CLAIM_CONTEXT);
	ask("unknown aim", HTMTAP_IOC_AIM, &(struct htmtap_aim){ .flags = 1U << 31 });
	ask("slow calls without wrapping", HTMTAP_IOC_AIM,
	    &(struct htmtap_aim){ .slower_than_ns = 1 });
	ask("aim at no process", HTMTAP_IOC_AIM, &(struct htmtap_aim){ .pid = ~0U });
	ask("aim at no CPU", HTMTAP_IOC_AIM, &(struct htmtap_aim){});
}

static void ask_for_workloads(void)
{
	ask("thaw without a workload", HTMTAP_IOC_THAW, &(struct htmtap_thaw){});
	ask("hold no process", HTMTAP_IOC_HOLD_EXIT, &(__s32){ -1 });
	ask("hold our own exit", HTMTAP_IOC_HOLD_EXIT, &(__s32){ getpid() });
	ask("discard no window", HTMTAP_IOC_DISCARD, NULL);
}

static void open_device(void)
{
	fd = open("/dev/htmtap", O_RDWR);
	if (fd < 0)
		err(1, "/dev/htmtap");
}

int main(void)
{
	char reply[16];
	struct htmtap_query query = { HTMTAP_HTM_MAP, sizeof(reply), core, 0, (size_t)reply };

	open_device();
	ask_for_triggers();
	ask_for_workloads();
	close(fd);
	open_device();
	ask("unknown request", _IO(HTMTAP_IOC_MAGIC, 99), NULL);
	ask("other size", _IOWR(HTMTAP_IOC_MAGIC, 2, char[4000]), NULL);
	ask("no argument", HTMTAP_IOC_CLAIM, NULL);
	ask("no room for the answer", HTMTAP_IOC_INFO, NULL);
	ask("start without a claim", HTMTAP_IOC_START, NULL);
	CLAIM("other version", claim.abi_version++);
	CLAIM("unknown flag", claim.flags = 1U << 31);
	CLAIM("reserved member", claim.reserved[5] = 1);
	CLAIM("too many workers", claim.workers = HTMTAP_MAX_WORKERS + 1);
	CLAIM("no target", claim.target_count = 0);
	CLAIM("too many targets", claim.target_count = HTMTAP_MAX_TARGETS + 1);
	CLAIM("same target twice", claim.target_count = 2);
	CLAIM("decoded nest", claim.targets[0].type = HTMTAP_NEST);
	ask("small buffer", HTMTAP_IOC_QUERY, &query);
	query.size = ~0U;
	query.buffer = 0;
	ask("no buffer", HTMTAP_IOC_QUERY, &query);
	query.operation = HTMTAP_HTM_START;
	ask("query that changes things", HTMTAP_IOC_QUERY, &query);
	ask("huge trace buffer", HTMTAP_IOC_SETUP, &(struct htmtap_setup){ core, 200 });
	ask("page beyond memory", HTMTAP_IOC_PAGE, &(struct htmtap_page){ .logical = ~0ULL });

	CLAIM("claim", (void)0);
	CLAIM("second claim", (void)0);
	ask("dump before start", HTMTAP_IOC_DUMP, NULL);
	ask("start", HTMTAP_IOC_START, NULL);
	ask("dump while running", HTMTAP_IOC_DUMP, NULL);
	ask("reset of a claimed target", HTMTAP_IOC_RESET, &core);
	ask("stop", HTMTAP_IOC_STOP, NULL);
	ask("dump without BPF", HTMTAP_IOC_DUMP, NULL);
	ask("start again", HTMTAP_IOC_START, NULL);
	if (setuid(1000))
		err(1, "setuid");
	ask("without the capability", HTMTAP_IOC_STOP, NULL);
	return 0;
}
