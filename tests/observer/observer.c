// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads observer.bpf.c, and prints its counts at Ctrl-C. docs/abi.md explains both. */
#include <signal.h>
#include <stdio.h>

#include <htmtap/abi.h>

#include "observer.skel.h"

int main(void)
{
	struct observer_bpf *observer = observer_bpf__open_and_load();
	const __u64 *counts;
	sigset_t stop;
	int number;

	if (!observer || observer_bpf__attach(observer)) {
		perror("observer: cannot attach; it needs root, and the htmtap module loaded");
		observer_bpf__destroy(observer);
		return 1;
	}
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	fputs("observer: attached; Ctrl-C prints the counts\n", stderr);
	sigwait(&stop, &number);

	counts = observer->bss->instructions;
	printf("user %llu\nkernel %llu\nhypervisor %llu\nrepeats %llu\n", counts[HTMTAP_MODE_USER],
	       counts[HTMTAP_MODE_KERNEL], counts[HTMTAP_MODE_HYPERVISOR], observer->bss->repeats);
	observer_bpf__destroy(observer);
	return 0;
}
