/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What names come from. symbols.c keeps it up to date, and the namers share it. */
#ifndef SYMBOLS_NAME_SOURCES_H
#define SYMBOLS_NAME_SOURCES_H

#include "symbols/kernel.h"
#include "symbols/pages.h"
#include "symbols/processes.h"
#include "symbols/symbols.h"

#define NEED_SYMBOLS (NEED_NAMES & ~NEED_OWNER)
#define MAX_KERNELS 2

/* A kernel, and the partition that runs it or HTMTAP_NO_LP */
struct partition_kernel {
	struct kernel *kernel;
	uint32_t lp;
};

struct name_sources {
	/* These change only while no namer runs. */
	unsigned int needs;
	uint64_t generation; /* grows with each such change */
	bool mapped;	     /* there is a map, so that partitions can be told apart */
	struct partition_kernel kernels[MAX_KERNELS];
	unsigned int kernel_count;
	uint32_t pages_lp;

	/* For the pages, and for every look-up in a kernel or a program, which reads it lazily */
	GMutex lock;
	struct programs *programs;
	struct pages pages;
	struct processes processes;
	bool told_of_own_line; /* under the lock */
};

struct name_sources *symbols_sources(struct symbols *symbols);

#endif
