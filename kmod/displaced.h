/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DISPLACED_H
#define HTMTAP_DISPLACED_H

#include <linux/fs.h>
#include <linux/xarray.h>

#include "context.h"

/* An instruction in a file */
struct htmtap_code {
	struct file *file; /* with a reference, which keeps the inode too */
	struct inode *inode;
	loff_t offset;
	u32 word;
};

/* The anonymous copies of files' pages that hold a breakpoint, by page frame */
struct htmtap_copies {
	struct xarray pages;
	atomic_t count;
};

/* On success @code has a reference to @file. */
int htmtap_code_read(struct htmtap_code *code, struct file *file, struct inode *inode,
		     loff_t offset);

/* In a uprobe's handler: where the instruction under the breakpoint at regs->nip leads */
unsigned long htmtap_code_next_ip(const struct htmtap_code *code, const struct pt_regs *regs);
/* Likewise: tells the trace what that breakpoint stands for. */
void htmtap_displaced_mark(struct htmtap_marker *marker, struct htmtap_copies *copies,
			   const struct htmtap_code *code, const struct pt_regs *regs);

void htmtap_copies_init(struct htmtap_copies *copies);
/* If @page is a copy, this makes it the file's. */
void htmtap_copies_name(struct htmtap_copies *copies, struct htmtap_page *page);
void htmtap_copies_forget(struct htmtap_copies *copies);

#endif
