// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/intern.h"

struct mount {
	unsigned int id;
	unsigned int major;
	unsigned int minor;
	char *root; /* the part of the file system that it shows */
	char *point;
	char *via; /* what leads from here to the root that `point` counts from */
};

static void mount_clear(void *data)
{
	struct mount *mount = data;

	g_free(mount->root);
	g_free(mount->point);
	g_free(mount->via);
}

static void mounts_add(GArray *mounts, const char *line, const char *via)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 6);
	struct mount mount;

	if (g_strv_length(words) < 6 ||
	    sscanf(line, "%u %*u %u:%u", &mount.id, &mount.major, &mount.minor) != 3)
		return;
	mount.root = g_strcompress(words[3]);
	mount.point = g_strcompress(words[4]);
	mount.via = g_strdup(via);
	g_array_append_val(mounts, mount);
}

static GArray *mounts_new(void)
{
	GArray *mounts = g_array_new(false, false, sizeof(struct mount));

	g_array_set_clear_func(mounts, mount_clear);
	return mounts;
}

static void mounts_add_file(GArray *mounts, const char *mountinfo, const char *via)
{
	g_autofree char *text = NULL;

	g_file_get_contents(mountinfo, &text, NULL, NULL);
	for (char *rest = text; rest;)
		mounts_add(mounts, strsep(&rest, "\n"), via);
}

GArray *mounts_read(const char *mountinfo)
{
	GArray *mounts = mounts_new();

	mounts_add_file(mounts, mountinfo, "");
	return mounts;
}

/* True for the first process of its mount namespace. */
static bool namespace_is_new(GHashTable *seen, const char *process)
{
	g_autofree char *link = g_build_filename("/proc", process, "ns/mnt", NULL);
	char *name = g_file_read_link(link, NULL);

	return name && g_hash_table_add(seen, name);
}

GArray *mounts_read_others(void)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	GArray *mounts = mounts_new();
	const char *name;

	namespace_is_new(seen, "self");
	while (proc && (name = g_dir_read_name(proc))) {
		g_autofree char *mountinfo = g_build_filename("/proc", name, "mountinfo", NULL);
		g_autofree char *root = g_build_filename("/proc", name, "root", NULL);

		if (g_ascii_isdigit(*name) && namespace_is_new(seen, name))
			mounts_add_file(mounts, mountinfo, root);
	}
	return mounts;
}

/* Where @mount would show the file, or NULL. */
static char *mount_path(const struct mount *mount, const struct htmtap_page *page)
{
	size_t length = g_str_equal(mount->root, "/") ? 0 : strlen(mount->root);

	if (mount->major != page->dev_major || mount->minor != page->dev_minor ||
	    strncmp(page->name, mount->root, length) != 0 ||
	    (page->name[length] && page->name[length] != '/'))
		return NULL;
	return g_build_filename(mount->point, page->name + length, NULL);
}

enum sighting {
	SIGHTING_HIDDEN, /* by another mount, or by permissions */
	SIGHTING_GONE,
	SIGHTING_FOUND,
};

static enum sighting mount_look(const struct mount *mount, const char *path, __u64 inode)
{
	g_autofree char *route = g_strconcat(mount->via, path, NULL);
	struct statx file;

	if (statx(AT_FDCWD, route, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_INO | STATX_MNT_ID,
		  &file))
		return errno == ENOENT ? SIGHTING_GONE : SIGHTING_HIDDEN;
	/* btrfs gives each subvolume a device of its own, so the mount's id counts too. */
	if ((file.stx_dev_major != mount->major || file.stx_dev_minor != mount->minor) &&
	    !(file.stx_mask & STATX_MNT_ID && file.stx_mnt_id == mount->id))
		return SIGHTING_HIDDEN;
	return file.stx_ino == inode ? SIGHTING_FOUND : SIGHTING_GONE;
}

const char *mounts_complete(const GArray *mounts, const struct htmtap_page *page, bool *found)
{
	g_autofree char *deleted = NULL;

	for (unsigned int i = 0; i < mounts->len; i++) {
		const struct mount *mount = &g_array_index(mounts, struct mount, i);
		g_autofree char *path = mount_path(mount, page);
		enum sighting sighting =
			path ? mount_look(mount, path, page->inode) : SIGHTING_HIDDEN;

		*found = sighting == SIGHTING_FOUND;
		if (*found)
			return intern(path);
		if (sighting == SIGHTING_GONE && !deleted)
			deleted = g_strconcat(path, " (deleted)", NULL);
	}
	*found = false;
	return intern(deleted ?: page->name);
}

char *mounts_route(const GArray *mounts, const struct htmtap_page *page, const char **path)
{
	for (unsigned int i = 0; i < mounts->len; i++) {
		const struct mount *mount = &g_array_index(mounts, struct mount, i);
		g_autofree char *there = mount_path(mount, page);

		if (there && mount_look(mount, there, page->inode) == SIGHTING_FOUND) {
			*path = intern(there);
			return g_strconcat(mount->via, there, NULL);
		}
	}
	return NULL;
}
