// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"

static int stat_or_standard(const char *path, int standard_fd, struct stat *st)
{
	return strcmp(path, "-") ? stat(path, st) : fstat(standard_fd, st);
}

static bool same_file(const char *output, const char *other, int other_fd)
{
	struct stat a, b;

	return !stat_or_standard(output, STDOUT_FILENO, &a) && S_ISREG(a.st_mode) &&
	       !stat_or_standard(other, other_fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int outfile_spare(const char *path, const char *input)
{
	if (input && same_file(path, input, STDIN_FILENO))
		return fail(
			"%s: the output would overwrite this input; give the output another name",
			strcmp(input, "-") ? input : path);
	return 0;
}

/* Beside the destination, because rename() stays within a file system. */
static char *outfile_temporary_name(const struct outfile *file)
{
	g_autofree char *folder = g_path_get_dirname(file->path);

	return g_strdup_printf("%s/.htmtap-%08x%08x", folder, g_random_int(), g_random_int());
}

/* A file without a name vanishes however the process dies. NFS and FAT have no such files. */
static int outfile_create(struct outfile *file, mode_t mode)
{
	g_autofree char *folder = g_path_get_dirname(file->path);
	int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	file->temporary = outfile_temporary_name(file);
	return open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
}

/* The new file gets the old one's owner and mode. A symbolic link to it stays a link. */
static int outfile_create_like(struct outfile *file, const char *path, const struct stat *old)
{
	int fd;

	file->path = realpath(path, NULL);
	if (!file->path || access(path, W_OK))
		return -1;
	fd = outfile_create(file, 0600);
	/* If the old group cannot be kept, its permissions are dropped. */
	if (fd >= 0)
		fchmod(fd, old->st_mode & (fchown(fd, old->st_uid, old->st_gid) ? 0707 : 0777));
	return fd;
}

static int outfile_open_fd(struct outfile *file, const char *path)
{
	struct stat st;

	/* /dev/stdout can lead to a file that the shell has opened for appending. */
	if (!strcmp(path, "-") || same_file(path, "-", STDOUT_FILENO))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (!stat(path, &st))
		return S_ISREG(st.st_mode) ? outfile_create_like(file, path, &st)
					   : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (errno != ENOENT || !*path)
		return -1;
	file->path = g_strdup(path);
	return outfile_create(file, 0666);
}

static void outfile_free(struct outfile *file)
{
	out_free(file->out);
	g_free(file->path);
	g_free(file->temporary);
	g_free(file);
}

struct outfile *outfile_open(const char *path)
{
	const char *name = strcmp(path, "-") ? intern(path) : "standard output";
	struct outfile *file = g_new0(struct outfile, 1);
	int fd = outfile_open_fd(file, path);

	if (fd < 0) {
		complain("%s: cannot write: %s; choose another place", name, strerror(errno));
		outfile_free(file);
		return NULL;
	}
	file->out = out_new(fd, name);
	return file;
}

/* linkat() replaces nothing, so the file needs a name of its own first. */
static int outfile_link(struct outfile *file)
{
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", file->out->fd);

	file->temporary = outfile_temporary_name(file);
	return linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
}

static int outfile_close(struct outfile *file)
{
	int fd = file->out->fd;

	file->out->fd = -1;
	return close(fd);
}

int outfile_commit(struct outfile *file)
{
	int status = out_flush(file->out);

	/* NFS reports a full disk only at close(). */
	if (!status && file->path &&
	    ((!file->temporary && outfile_link(file)) || outfile_close(file) ||
	     rename(file->temporary, file->path)))
		status = fail("%s: cannot write: %s", file->out->name, strerror(errno));
	if (!status)
		g_clear_pointer(&file->temporary, g_free);
	outfile_discard(file);
	return status;
}

void outfile_discard(struct outfile *file)
{
	if (!file->path)
		out_flush(file->out);
	if (file->out->fd >= 0)
		outfile_close(file);
	if (file->temporary)
		unlink(file->temporary);
	outfile_free(file);
}

void outfile_abandon(struct outfile *file)
{
	note("interrupted; %s was not written%s", file->out->name,
	     access(file->path, F_OK) ? "" : ", and the old one is kept");
	outfile_discard(file);
}
