// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/owners.h"

#include "symbols/mounts.h"
#include "symbols/vdso.h"

static const char *const owner_names[] = {
	[HTMTAP_OWNER_OTHER] = "other",
	[HTMTAP_OWNER_KERNEL_TEXT] = "kernel-text",
	[HTMTAP_OWNER_KERNEL_DATA] = "kernel-data",
	[HTMTAP_OWNER_SLAB] = "slab",
	[HTMTAP_OWNER_PAGETABLE] = "pagetable",
	[HTMTAP_OWNER_ANON] = "anon",
	[HTMTAP_OWNER_FILE] = "file",
	[HTMTAP_OWNER_FREE] = "free",
};

static const char *owner_string(uint32_t owner, const char *name)
{
	g_autofree char *text = NULL;

	if (owner >= G_N_ELEMENTS(owner_names) || !owner_names[owner])
		return NULL;
	if (!*name)
		return intern(owner_names[owner]);
	text = g_strconcat(owner_names[owner], ":", name, NULL);
	return intern(text);
}

/* A driver can map a page of `other` into a process, but that cannot be told from reuse. */
bool owner_is_kernel_only(const char *owner)
{
	return owner && (g_str_has_prefix(owner, owner_names[HTMTAP_OWNER_SLAB]) ||
			 g_str_equal(owner, owner_names[HTMTAP_OWNER_PAGETABLE]) ||
			 g_str_equal(owner, owner_names[HTMTAP_OWNER_OTHER]));
}

static char *owners_find_elsewhere(struct owners *owners, const struct htmtap_page *page,
				   const char **path)
{
	if (!owners->other_mounts)
		owners->other_mounts = mounts_read_others();
	return mounts_route(owners->other_mounts, page, path);
}

/* Owner, path and build id. There is a path only where the very file was found. */
static struct page *owners_find_file(struct owners *owners, struct programs *programs,
				     const struct htmtap_page *page)
{
	struct page *file = g_new0(struct page, 1);
	struct elf_file elf;
	bool found;
	const char *path = mounts_complete(owners->mounts, page, &found);
	g_autofree char *route = found ? NULL : owners_find_elsewhere(owners, page, &path);

	found |= route != NULL;
	file->owner = owner_string(HTMTAP_OWNER_FILE, path);
	file->path = found ? path : NULL;
	if (!found || !elf_file_open(&elf, route ?: path))
		return file;
	if (elf.stat.st_ino != page->inode)
		file->path = NULL;
	else if (elf.build_id)
		file->build_id = elf.build_id;
	else
		programs_vouch(programs, path, &elf.stat);
	if (route && file->path)
		program_set_route(programs_find(programs, path, elf.build_id), route);
	elf_file_close(&elf);
	return file;
}

static struct page owners_file(struct owners *owners, struct programs *programs,
			       const struct htmtap_page *page)
{
	g_autofree char *key = g_strdup_printf("%u:%u %llu %s", page->dev_major, page->dev_minor,
					       (unsigned long long)page->inode, page->name);
	struct page *file;

	if (!owners->files) {
		owners->mounts = mounts_read("/proc/self/mountinfo");
		owners->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	}
	file = g_hash_table_lookup(owners->files, key);
	if (!file) {
		file = owners_find_file(owners, programs, page);
		g_hash_table_insert(owners->files, g_steal_pointer(&key), file);
	}
	return *file;
}

static void owners_add_vdso(struct page *page)
{
	struct elf_file vdso;

	if (!vdso_page(page->logical, &page->file_offset) || !elf_file_open_vdso(&vdso))
		return;
	page->path = intern(VDSO_PATH);
	page->build_id = vdso.build_id;
	elf_file_close(&vdso);
}

struct page owners_describe(struct owners *owners, struct programs *programs,
			    const struct htmtap_page *page)
{
	struct page described = {};

	if (page->owner == HTMTAP_OWNER_FILE && page->name[0]) {
		described = owners_file(owners, programs, page);
		described.file_offset = page->file_offset;
	} else {
		described.owner = owner_string(page->owner, page->name);
	}
	described.logical = page->logical;
	described.size = page->size;
	described.node = page->node;
	described.is_plain_slab = page->flags & HTMTAP_PAGE_PLAIN_SLAB;
	owners_add_vdso(&described);
	return described;
}

void owners_forget(struct owners *owners)
{
	g_clear_pointer(&owners->mounts, g_array_unref);
	g_clear_pointer(&owners->other_mounts, g_array_unref);
	g_clear_pointer(&owners->files, g_hash_table_unref);
}
