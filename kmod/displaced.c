// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a uprobe would cost a trace. The kernel emulates the instruction under the breakpoint, so
 * the core never runs it; and the page becomes an anonymous copy, which has no names.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include <asm/sstep.h>

#include "displaced.h"
#include "owner.h"

#define MAX_COPIES 4096

/* It has a reference to the page, so that the frame is not reused before the dump. */
struct copy {
	struct file *file;
	struct inode *inode;
	loff_t offset;
};

int htmtap_code_read(struct htmtap_code *code, struct file *file, struct inode *inode,
		     loff_t offset)
{
	loff_t position = offset;
	ssize_t size;

	if (!S_ISREG(inode->i_mode) || !(file->f_mode & FMODE_READ) || offset < 0 || offset & 3)
		return -EINVAL;
	size = kernel_read(file, &code->word, sizeof(code->word), &position);
	if (size < (ssize_t)sizeof(code->word))
		return size < 0 ? size : -EINVAL;
	code->file = get_file(file);
	code->inode = inode;
	code->offset = offset;
	return 0;
}

static void copy_free(struct copy *copy, struct page *page)
{
	fput(copy->file);
	kfree(copy);
	put_page(page);
}

static void copies_add(struct htmtap_copies *copies, const struct htmtap_code *code,
		       unsigned long address)
{
	struct copy *copy = NULL;
	struct page *page;

	if (atomic_read(&copies->count) >= MAX_COPIES ||
	    get_user_pages_fast(address, 1, 0, &page) != 1)
		return;
	if (!xa_load(&copies->pages, page_to_pfn(page)))
		copy = kmalloc(sizeof(*copy), GFP_KERNEL);
	if (!copy) {
		put_page(page);
		return;
	}
	*copy = (struct copy){ get_file(code->file), code->inode, code->offset & PAGE_MASK };
	if (xa_insert(&copies->pages, page_to_pfn(page), copy, GFP_KERNEL))
		copy_free(copy, page);
	else
		atomic_inc(&copies->count);
}

static unsigned long op_next_ip(const struct instruction_op *op, const struct pt_regs *regs)
{
	return GETTYPE(op->type) == BRANCH && op->type & BRTAKEN ? op->val : regs->nip + 4;
}

unsigned long htmtap_code_next_ip(const struct htmtap_code *code, const struct pt_regs *regs)
{
	struct instruction_op op;

	analyse_instr(&op, regs, ppc_inst(code->word));
	return op_next_ip(&op, regs);
}

void htmtap_displaced_mark(struct htmtap_marker *marker, struct htmtap_copies *copies,
			   const struct htmtap_code *code, const struct pt_regs *regs)
{
	struct htmtap_displaced displaced = { .ip = regs->nip, .insn = code->word };
	struct instruction_op op;

	copies_add(copies, code, regs->nip);
	if (!htmtap_marker_is_open(marker))
		return;
	analyse_instr(&op, regs, ppc_inst(code->word));
	displaced.next_ip = op_next_ip(&op, regs);
	if (OP_IS_LOAD_STORE(GETTYPE(op.type)))
		displaced.data = op.ea;
	htmtap_marker_displaced(marker, &displaced);
	/* This load gives the decoder the instruction's physical address. */
	fault_in_readable((const char __user *)regs->nip, 1);
}

void htmtap_copies_init(struct htmtap_copies *copies)
{
	xa_init(&copies->pages);
}

void htmtap_copies_name(struct htmtap_copies *copies, struct htmtap_page *page)
{
	const struct copy *copy;

	xa_lock(&copies->pages);
	copy = xa_load(&copies->pages, PHYS_PFN(page->logical));
	if (copy)
		htmtap_owner_set_file(page, copy->inode, copy->offset);
	xa_unlock(&copies->pages);
}

void htmtap_copies_forget(struct htmtap_copies *copies)
{
	struct copy *copy;
	unsigned long pfn;

	xa_for_each(&copies->pages, pfn, copy) {
		xa_erase(&copies->pages, pfn);
		atomic_dec(&copies->count);
		copy_free(copy, pfn_to_page(pfn));
	}
}
