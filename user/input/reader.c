// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/reader.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/interrupt.h"
#include "core/message.h"

/* Fits the second-level cache, and holds any block of debugfs, which must be read in one go. */
#define READ_SIZE ((size_t)128 * 1024)

struct reader {
	const char *name;
	struct pipeline *pipeline;
	struct archive *archive;
	int fd;
	uint64_t file_size, file_offset;
	uint64_t offset;
	bool ended;

	const uint8_t *data; /* unread, in libarchive's block or in peeked */
	size_t size;
	GByteArray *peeked;
	uint8_t buffer[READ_SIZE];
};

static la_ssize_t reader_fill(struct archive *archive, void *context, const void **data)
{
	struct reader *reader = context;
	ssize_t size;

	if (reader->pipeline) {
		if (!reader->file_size)
			pipeline_idle(reader->pipeline);
		progress(reader->name, reader->file_offset, reader->file_size);
	}
	do
		size = interrupted() ? 0 : read(reader->fd, reader->buffer, READ_SIZE);
	while (size < 0 && errno == EINTR);
	if (size < 0) {
		archive_set_error(archive, errno, "%s", strerror(errno));
		return -1;
	}
	reader->file_offset += size;
	*data = reader->buffer;
	return size;
}

static int reader_fail(struct reader *reader)
{
	reader->ended = true;
	if (interrupted())
		return 0;
	return fail("%s: cannot read: %s", reader->name,
		    archive_error_string(reader->archive) ?: "the compressed data is damaged");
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

struct reader *reader_open(const char *path, struct pipeline *pipeline)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct reader *reader;
	struct stat st;

	if (fd < 0) {
		note("%s: cannot open: %s", path, strerror(errno));
		return NULL;
	}
	reader = g_new0(struct reader, 1);
	reader->name = standard ? "standard input" : path;
	reader->pipeline = pipeline;
	reader->archive = archive_read_new();
	reader->fd = fd;
	reader->peeked = g_byte_array_new();
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		reader->file_size = st.st_size;
	if (!reader_start(reader))
		return reader;
	reader_close(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	archive_read_free(reader->archive);
	g_byte_array_unref(reader->peeked);
	close(reader->fd);
	g_free(reader);
}

/* Replaces what is unread with libarchive's next block. */
static int reader_block(struct reader *reader)
{
	const void *data = NULL;
	la_int64_t offset;
	int status = ARCHIVE_EOF;

	if (!reader->ended && !interrupted())
		status = archive_read_data_block(reader->archive, &data, &reader->size, &offset);
	reader->data = data;
	if (status == ARCHIVE_OK)
		return 0;
	reader->size = 0;
	reader->ended = true;
	return status == ARCHIVE_EOF ? 0 : reader_fail(reader);
}

static ssize_t reader_take(struct reader *reader, const uint8_t **data, size_t most)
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

const char *reader_name(const struct reader *reader)
{
	return reader->name;
}

uint64_t reader_offset(const struct reader *reader)
{
	return reader->offset;
}
