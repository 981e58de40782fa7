// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/reader.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "base/out.h"

/* Fits the second-level cache, and holds any block of debugfs, which must be read in one go. */
#define READ_SIZE ((size_t)128 * 1024)
#define SEEK_READ_SIZE ((size_t)4096) /* the first read after a seek */
#define IDLE_PERIOD_MS 100

struct reader {
	const char *name;
	int (*idle)(void *context);
	void *context;
	struct archive *archive;
	int fd;
	uint64_t file_size, file_offset;
	uint64_t offset;
	bool ended;
	bool shows_progress;
	bool uninterruptible;
	int read_error;
	char *fault;

	/* Once seekable, fd is read directly, and file_offset is where the next block begins. */
	bool seekable;
	uint64_t base; /* where in fd the input begins */
	size_t read_size;

	const uint8_t *data; /* unread, in libarchive's block or in peeked */
	size_t size;
	GByteArray *peeked;
	uint8_t buffer[READ_SIZE];
};

static bool reader_interrupted(const struct reader *reader)
{
	return !reader->uninterruptible && interrupted();
}

/* Calls idle() while a pipe has no data. That can end the input as Ctrl-C does. */
static void reader_wait(struct reader *reader)
{
	struct pollfd input = { reader->fd, POLLIN };

	do {
		if (reader->idle && reader->idle(reader->context))
			interrupt();
	} while (!reader_interrupted(reader) && poll(&input, 1, IDLE_PERIOD_MS) <= 0);
}

static ssize_t reader_raw(struct reader *reader, void *buffer, size_t most)
{
	ssize_t size;

	if (!reader->file_size)
		reader_wait(reader);
	if (reader->shows_progress)
		progress(reader->name, reader->file_offset, reader->file_size);
	do
		size = reader_interrupted(reader) ? 0 : read(reader->fd, buffer, most);
	while (size < 0 && errno == EINTR);
	if (size < 0)
		reader->read_error = errno;
	else
		reader->file_offset += size;
	return size;
}

static la_ssize_t reader_fill(struct archive *archive, void *context, const void **data)
{
	struct reader *reader = context;

	*data = reader->buffer;
	return reader_raw(reader, reader->buffer, READ_SIZE);
}

static int reader_fail(struct reader *reader)
{
	const char *detail = archive_error_string(reader->archive) ?: "no detail";

	reader->ended = true;
	if (reader_interrupted(reader))
		return 0;
	if (reader->read_error)
		return fail("%s: cannot read: %s", reader->name, strerror(reader->read_error));
	if (strstr(detail, ZSTD_getErrorString(ZSTD_error_frameParameter_windowTooLarge)))
		return fail(
			"%s: it was compressed with zstd --long, and needs a window of over 128 MiB; unpack it with 'zstd -d --long=31'",
			reader->name);
	reader->fault = g_strdup_printf("the compressed data is truncated or damaged (%s)", detail);
	return 0;
}

static int reader_start(struct reader *reader)
{
	struct archive_entry *entry;
	int status;

	archive_read_support_filter_gzip(reader->archive);
	archive_read_support_filter_xz(reader->archive);
	archive_read_support_filter_zstd(reader->archive);
	archive_read_support_format_empty(reader->archive);
	archive_read_support_format_raw(reader->archive);
	status = archive_read_open(reader->archive, reader, NULL, reader_fill, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(reader->archive, &entry);
	reader->ended = status == ARCHIVE_EOF;
	return status < ARCHIVE_OK ? reader_fail(reader) : 0;
}

static struct reader *reader_new(const char *path, int (*idle)(void *context), void *context,
				 bool uninterruptible)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct reader *reader;
	struct stat st;

	if (fd < 0) {
		complain("%s: cannot open: %s", path, strerror(errno));
		return NULL;
	}
	reader = g_atomic_rc_box_new0(struct reader);
	reader->name = standard ? "standard input" : path;
	reader->idle = idle;
	reader->uninterruptible = uninterruptible;
	reader->context = context;
	reader->archive = archive_read_new();
	reader->fd = fd;
	reader->peeked = g_byte_array_new();
	reader->shows_progress = idle;
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_size) {
		reader->base = lseek(fd, 0, SEEK_CUR);
		reader->file_size = st.st_size - reader->base;
	}
	if (!reader_start(reader))
		return reader;
	reader_close(reader);
	return NULL;
}

struct reader *reader_open(const char *path, int (*idle)(void *context), void *context)
{
	return reader_new(path, idle, context, false);
}

struct reader *reader_open_uninterruptible(const char *path)
{
	return reader_new(path, NULL, NULL, true);
}

struct reader *reader_ref(struct reader *reader)
{
	return g_atomic_rc_box_acquire(reader);
}

static void reader_release(void *data)
{
	struct reader *reader = data;

	archive_read_free(reader->archive);
	g_byte_array_unref(reader->peeked);
	close(reader->fd);
	g_free(reader->fault);
}

void reader_close(struct reader *reader)
{
	g_atomic_rc_box_release_full(reader, reader_release);
}

void reader_show_progress(struct reader *reader)
{
	reader->shows_progress = true;
}

static int reader_direct_block(struct reader *reader)
{
	ssize_t size = reader_raw(reader, reader->buffer, reader->read_size);

	reader->read_size = MIN(2 * reader->read_size, READ_SIZE);
	reader->data = reader->buffer;
	reader->size = MAX(size, 0);
	reader->ended = size <= 0;
	return size < 0 ? reader_fail(reader) : 0;
}

/* Replaces what is unread with libarchive's next block. */
static int reader_block(struct reader *reader)
{
	const void *data = NULL;
	la_int64_t offset;
	int status = ARCHIVE_EOF;

	if (reader->seekable)
		return reader_direct_block(reader);
	if (!reader->ended && !reader_interrupted(reader))
		status = archive_read_data_block(reader->archive, &data, &reader->size, &offset);
	reader->data = data;
	if (status == ARCHIVE_OK)
		return 0;
	reader->size = 0;
	reader->ended = true;
	return status == ARCHIVE_EOF ? 0 : reader_fail(reader);
}

ssize_t reader_take(struct reader *reader, const uint8_t **data, size_t most)
{
	size_t size;

	if (!reader->size && reader_block(reader))
		return -1;
	size = MIN(most, reader->size);
	*data = reader->data;
	if (size)
		reader->data += size;
	reader->size -= size;
	reader->offset += size;
	return (ssize_t)size;
}

ssize_t reader_next(struct reader *reader, const uint8_t **data)
{
	return reader_take(reader, data, SIZE_MAX);
}

ssize_t reader_peek(struct reader *reader, const uint8_t **data, size_t size)
{
	if (reader->size < size) {
		GByteArray *joined = g_byte_array_new();
		int status;

		g_byte_array_append(joined, reader->data, reader->size);
		do {
			status = reader_block(reader);
			g_byte_array_append(joined, reader->data, reader->size);
		} while (!reader->ended && joined->len < size);
		g_byte_array_unref(reader->peeked);
		reader->peeked = joined;
		reader->data = joined->data;
		reader->size = joined->len;
		if (status)
			return -1;
	}
	*data = reader->data;
	return (ssize_t)reader->size;
}

ssize_t reader_read(struct reader *reader, void *buffer, size_t size)
{
	size_t done = 0;

	if (!buffer && reader->seekable && size > reader->size) {
		done = MIN(size, reader->file_size - MIN(reader->offset, reader->file_size));
		reader_seek(reader, reader->offset + done);
		return (ssize_t)done;
	}
	while (done < size) {
		const uint8_t *data;
		ssize_t part = reader_take(reader, &data, size - done);

		if (part <= 0)
			return part ?: (ssize_t)done;
		if (buffer)
			memcpy((char *)buffer + done, data, part);
		done += part;
	}
	return (ssize_t)done;
}

bool reader_is_plain_file(const struct reader *reader)
{
	return reader->file_size && archive_filter_code(reader->archive, 0) == ARCHIVE_FILTER_NONE;
}

ssize_t reader_next_into(struct reader *reader, void *buffer, size_t most)
{
	const uint8_t *data;
	ssize_t size;

	if (!reader_is_plain_file(reader)) {
		size = reader_take(reader, &data, most);
		if (size > 0)
			memcpy(buffer, data, size);
		return size;
	}
	reader_make_seekable(reader);
	size = reader_raw(reader, buffer, most);
	reader->offset = reader->file_offset;
	return size < 0 ? reader_fail(reader) : size;
}

ssize_t reader_read_at(const struct reader *reader, void *buffer, size_t size, uint64_t offset)
{
	size_t done = 0;

	if (reader->shows_progress)
		progress(reader->name, offset, reader->file_size);
	while (done < size && offset < reader->file_size) {
		ssize_t part =
			TEMP_FAILURE_RETRY(pread(reader->fd, (char *)buffer + done, size - done,
						 (off_t)(reader->base + offset + done)));

		if (part < 0)
			return fail("%s: cannot read: %s", reader->name, strerror(errno));
		if (!part)
			break;
		done += part;
	}
	return (ssize_t)done;
}

const char *reader_fault(const struct reader *reader)
{
	return reader->fault;
}

int reader_check(const struct reader *reader)
{
	return reader->fault ? fail("%s: %s; copy it again", reader->name, reader->fault) : 0;
}

bool reader_whole(const struct reader *reader)
{
	return !reader->fault && !reader_interrupted(reader);
}

/* Each byte keeps its offset. What was read before is a hole. */
static int reader_spool(struct reader *reader)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "htmtap-XXXXXX", NULL);
	g_autofree char *name =
		g_strdup_printf("a copy of %s in %s (TMPDIR)", reader->name, g_get_tmp_dir());
	auto_out struct out *out = out_new(mkostemp(path, O_CLOEXEC), name);
	const uint8_t *data;
	ssize_t size = 0;

	if (out->fd < 0)
		return fail("%s: cannot create: %s", name, strerror(errno));
	unlink(path);
	lseek(out->fd, (off_t)reader->offset, SEEK_SET);
	while (!out->status && (size = reader_next(reader, &data)) > 0)
		out_bytes(out, data, size);
	close(reader->fd);
	reader->fd = out->fd;
	reader->base = 0;
	reader->file_size = reader->offset;
	return out_flush(out) || size < 0 ? -1 : 0;
}

int reader_make_seekable(struct reader *reader)
{
	uint64_t offset = reader->offset;

	if (reader->seekable)
		return 0;
	if (!reader_is_plain_file(reader) && reader_spool(reader))
		return -1;
	reader->seekable = true;
	reader_seek(reader, offset);
	return 0;
}

uint64_t reader_size(const struct reader *reader)
{
	return reader->file_size;
}

void reader_seek(struct reader *reader, uint64_t offset)
{
	reader->offset = offset;
	reader->file_offset = MIN(offset, reader->file_size);
	reader->size = 0;
	reader->ended = false;
	reader->read_size = SEEK_READ_SIZE;
	lseek(reader->fd, (off_t)(reader->base + reader->file_offset), SEEK_SET);
}

const char *reader_name(const struct reader *reader)
{
	return reader->name;
}

uint64_t reader_offset(const struct reader *reader)
{
	return reader->offset;
}
