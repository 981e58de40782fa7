// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who owns a page. The page is not ours: at any moment it can be freed, split, moved or taken
 * offline. So nothing here sleeps, follows a pointer that no lock or reference protects, or keeps
 * a file or a file system alive.
 */
#include <linux/fs.h>
#include <linux/memory.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/rcupdate.h>

#include "owner.h"
#include "slab.h"

/* Frames that are coming online. The hotplug lock admits one such range at a time. */
static DEFINE_SPINLOCK(arriving_lock);
static unsigned long arriving_start, arriving_count;

static void owner_set_arriving(unsigned long start, unsigned long count)
{
	spin_lock(&arriving_lock);
	arriving_start = start;
	arriving_count = count;
	spin_unlock(&arriving_lock);
}

/*
 * Memory is left alone from MEM_GOING_ONLINE until its struct pages are all set up. Sections are
 * marked offline before MEM_OFFLINE, and their struct pages are freed after it. The grace period
 * pairs with the read section in htmtap_owner_find().
 */
static int owner_memory_changes(struct notifier_block *block, unsigned long action, void *data)
{
	const struct memory_notify *range = data;

	if (action == MEM_GOING_ONLINE)
		owner_set_arriving(range->start_pfn, range->nr_pages);
	else if (action == MEM_ONLINE || action == MEM_CANCEL_ONLINE)
		owner_set_arriving(0, 0);
	else if (action == MEM_OFFLINE)
		synchronize_rcu();
	return NOTIFY_OK;
}

/* A section that is seen online is past MEM_GOING_ONLINE, so test in this order. */
static struct page *owner_online_page(unsigned long pfn)
{
	struct page *page = pfn_to_online_page(pfn);

	/*
	 * Pairs with the locks that the kernel takes between the notifier and marking the section.
	 */
	smp_rmb();
	spin_lock(&arriving_lock);
	if (pfn - arriving_start < arriving_count)
		page = NULL;
	spin_unlock(&arriving_lock);
	return page;
}

static struct notifier_block owner_notifier = { .notifier_call = owner_memory_changes };

int htmtap_owner_init(void)
{
	return register_memory_notifier(&owner_notifier);
}

void htmtap_owner_exit(void)
{
	unregister_memory_notifier(&owner_notifier);
}

/* A name of the file that is not deleted. RCU keeps it and its parents in memory. */
static struct dentry *inode_name_rcu(struct inode *inode)
{
	struct dentry *alias, *found = NULL;

	spin_lock(&inode->i_lock);
	htmtap_for_each_alias(alias, inode) {
		if (!d_unhashed(alias) && !IS_ROOT(alias)) {
			found = alias;
			break;
		}
	}
	spin_unlock(&inode->i_lock);
	return found;
}

static void owner_name_file(struct htmtap_page *out, struct inode *inode)
{
	struct dentry *dentry = inode_name_rcu(inode);
	char *path = dentry ? dentry_path_raw(dentry, out->name, sizeof(out->name)) : NULL;

	out->dev_major = MAJOR(inode->i_sb->s_dev);
	out->dev_minor = MINOR(inode->i_sb->s_dev);
	out->inode = inode->i_ino;
	if (!path || IS_ERR(path))
		out->name[0] = '\0';
	else
		memmove(out->name, path, strlen(path) + 1);
}

/* While a folio is locked and in a mapping, that mapping's inode cannot be evicted. */
static enum htmtap_owner owner_of_file(struct htmtap_page *out, struct folio *folio,
				       struct page *page)
{
	enum htmtap_owner owner = HTMTAP_OWNER_UNKNOWN;
	struct address_space *mapping;

	if (!folio_trylock(folio))
		return HTMTAP_OWNER_FILE;
	mapping = folio_mapping(folio);
	if (mapping && mapping->host) {
		owner = HTMTAP_OWNER_FILE;
		out->file_offset = folio_pos(folio) + folio_page_idx(folio, page) * PAGE_SIZE;
		/*
		 * Where a huge page lies in its file is counted differently from kernel to kernel.
		 */
		if (!folio_test_hugetlb(folio))
			owner_name_file(out, mapping->host);
	}
	folio_unlock(folio);
	return owner;
}

/* A referenced folio that is none of the kernel's own kinds */
static enum htmtap_owner owner_of_folio(struct htmtap_page *out, struct folio *folio,
					struct page *page)
{
	/* Only behind these flags is it safe to lock a folio, or to believe its mapping. */
	if (!folio_test_lru(folio) && !folio_test_uptodate(folio))
		return HTMTAP_OWNER_OTHER;
	if (folio_test_anon(folio))
		return HTMTAP_OWNER_ANON;
	/* It has left its process or its file, and nothing tells which that was. */
	if (folio_test_swapcache(folio) || !READ_ONCE(folio->mapping))
		return HTMTAP_OWNER_UNKNOWN;
	return owner_of_file(out, folio, page);
}

static enum htmtap_owner owner_of_reserved(u64 logical, const struct htmtap_claim *claim)
{
	u64 start = (u64)__va(logical);

	if (start + PAGE_SIZE > claim->text_start && start < claim->text_end)
		return HTMTAP_OWNER_KERNEL_TEXT;
	return HTMTAP_OWNER_KERNEL_DATA;
}

static enum htmtap_owner owner_of_slab(struct htmtap_page *out, struct folio *folio)
{
	htmtap_slab_describe(folio, out);
	return HTMTAP_OWNER_SLAB;
}

/* We hold a reference, so the folio can be neither split nor reused while its flags are tested. */
static enum htmtap_owner owner_of_referenced(struct htmtap_page *out, struct folio *folio,
					     struct page *page, const struct htmtap_claim *claim)
{
	if (PageReserved(&folio->page))
		return owner_of_reserved(out->logical, claim);
	if (folio_test_slab(folio))
		return owner_of_slab(out, folio);
	if (PageTable(&folio->page))
		return HTMTAP_OWNER_PAGETABLE;
	return owner_of_folio(out, folio, page);
}

static enum htmtap_owner owner_of_page(struct htmtap_page *out, struct page *page,
				       const struct htmtap_claim *claim)
{
	struct folio *folio = page_folio(page);
	enum htmtap_owner owner = HTMTAP_OWNER_UNKNOWN;

	/*
	 * Newer kernels keep a slab's reference count at 0. PageSlab() finds the head page itself
	 * and asserts nothing about it, so unlike the folio tests it is safe without a reference.
	 */
	if (!folio_try_get(folio))
		return PageSlab(page) ? owner_of_slab(out, folio) : htmtap_unreferenced_owner(page);
	if (page_folio(page) == folio)
		owner = owner_of_referenced(out, folio, page, claim);
	folio_put(folio);
	return owner;
}

void htmtap_owner_set_file(struct htmtap_page *out, struct inode *inode, u64 offset)
{
	out->owner = HTMTAP_OWNER_FILE;
	out->file_offset = offset;
	rcu_read_lock();
	owner_name_file(out, inode);
	rcu_read_unlock();
}

void htmtap_owner_find(struct htmtap_page *out, u64 logical, const struct htmtap_claim *claim)
{
	struct page *page;

	memset(out, 0, offsetof(struct htmtap_page, name));
	out->name[0] = '\0';
	out->logical = logical & PAGE_MASK;
	out->size = PAGE_SIZE;
	out->node = NUMA_NO_NODE;

	rcu_read_lock();
	page = owner_online_page(PHYS_PFN(logical));
	if (page) {
		out->node = page_to_nid(page);
		out->owner = owner_of_page(out, page, claim);
	}
	rcu_read_unlock();
}
