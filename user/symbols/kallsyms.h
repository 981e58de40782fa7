/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's symbols as text: /proc/kallsyms, a copy of it, or System.map. */
#ifndef SYMBOLS_KALLSYMS_H
#define SYMBOLS_KALLSYMS_H

#include "symbols/symtab.h"

#define KERNEL_DSO "[kernel.kallsyms]"
#define SMALLEST_PAGE 4096

/* Where the kernel's parts lie; empty where that is unknown. */
struct kernel_layout {
	struct extent text;
	struct extent constants;
	struct extent init; /* freed after the start, and then anybody's memory */
};

struct kallsyms {
	GArray *symtab; /* each symbol's data is its dso, interned */
	GStringChunk *names;
	struct kernel_layout layout;
};

/* NULL after a message. @running: it is this machine's, so it can be asked what has no symbol. */
struct kallsyms *kallsyms_read(const char *path, bool running);
void kallsyms_free(struct kallsyms *kallsyms);

#endif
