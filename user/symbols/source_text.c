// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/source_text.h"

#include <sys/stat.h>

#include "base/word.h"

#define MAX_SOURCE_BYTES (16 << 20)
#define CODE_NAME "\\.(c|cc|cpp|cxx|h|hh|hpp|hxx|tcc|s|f|f77|f90|f95|go|rs|d|adb|ads|zig)$"

struct source_file {
	char *bytes;
	size_t size;
	int64_t written_ns;
};

bool source_is_code(const char *path)
{
	return g_regex_match_simple(CODE_NAME, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A trace names the path, so it may be a device, a pipe, or huge. */
static bool file_read(struct source_file *file, const char *root, const char *path)
{
	g_autofree char *whole = root ? g_build_filename(root, path, NULL) : g_strdup(path);
	struct stat status;

	if (stat(whole, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > MAX_SOURCE_BYTES)
		return false;
	file->written_ns = time_to_ns(status.st_mtim);
	return g_file_get_contents(whole, &file->bytes, &file->size, NULL);
}

static char *md5_of(const char *bytes, size_t size)
{
	return g_compute_checksum_for_data(G_CHECKSUM_MD5, (const unsigned char *)bytes, size);
}

static bool md5_is(const char *md5, const char *bytes, size_t size)
{
	g_autofree char *found = md5_of(bytes, size);

	return !strcmp(found, md5);
}

static const char *file_text(const struct source_file *file)
{
	return file->bytes + (g_str_has_prefix(file->bytes, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
}

/* A checkout on another system may change the line ends or add a BOM, and moves no line. */
static bool file_matches(const struct source_file *file, const char *md5)
{
	g_auto(GStrv) pieces = g_strsplit(file_text(file), "\r\n", -1);
	g_autofree char *lf = g_strjoinv("\n", pieces);
	g_auto(GStrv) lines = g_strsplit(lf, "\n", -1);
	g_autofree char *crlf = g_strjoinv("\r\n", lines);

	return md5_is(md5, file->bytes, file->size) || md5_is(md5, lf, strlen(lf)) ||
	       md5_is(md5, crlf, strlen(crlf));
}

static enum source_state file_state(const struct source_file *file,
				    const struct source_checksum *wanted, int64_t built_ns)
{
	if (!wanted->md5)
		return built_ns && file->written_ns > built_ns ? SOURCE_NEWER : SOURCE_UNVERIFIED;
	if (!file_matches(file, wanted->md5))
		return SOURCE_CHANGED;
	return wanted->basis == CHECKSUM_OF_FILE ? SOURCE_AS_RECORDED : SOURCE_VERIFIED;
}

static void text_read(struct source_text *text, const char *root,
		      const struct source_checksum *wanted, int64_t built_ns)
{
	g_autofree char **lines = NULL;
	struct source_file file;

	if (!file_read(&file, root, wanted->path))
		return;
	text->state = file_state(&file, wanted, built_ns);
	if (text->state != SOURCE_CHANGED)
		lines = g_strsplit(file_text(&file), "\n", -1);
	for (char **line = lines; line && *line; line++)
		g_ptr_array_add(text->lines, g_strdelimit(g_strstrip(*line), "\t", ' '));
	g_free(file.bytes);
}

struct source_text *source_text_read(const struct source_checksum *wanted,
				     struct source_search search)
{
	struct source_text *text = g_new0(struct source_text, 1);

	text->lines = g_ptr_array_new_with_free_func(g_free);
	if (search.symfs)
		text_read(text, search.symfs, wanted, search.built_ns);
	if (!text->lines->len)
		text_read(text, NULL, wanted, search.built_ns);
	return text;
}

void source_text_free(struct source_text *text)
{
	if (!text)
		return;
	g_ptr_array_unref(text->lines);
	g_free(text);
}

bool source_checksum_take(struct source_checksum *checksum, struct source_search search)
{
	g_autofree char *md5 = NULL;
	struct source_file file;

	if (!(search.symfs && file_read(&file, search.symfs, checksum->path)) &&
	    !file_read(&file, NULL, checksum->path))
		return false;
	md5 = md5_of(file.bytes, file.size);
	g_free(file.bytes);
	checksum->md5 = intern(md5);
	checksum->basis = search.built_ns && file.written_ns <= search.built_ns
				  ? CHECKSUM_OF_OLDER_FILE
				  : CHECKSUM_OF_FILE;
	return true;
}
