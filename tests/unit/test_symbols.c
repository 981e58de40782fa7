// SPDX-License-Identifier: GPL-2.0-or-later
/* What a core trace on the host cannot show: other mounts, bus records, samples, stored names. */
#include <glib/gstdio.h>
#include <sys/sysmacros.h>

#include "lib/collect.h"
#include "symbols/kernel.h"
#include "symbols/mounts.h"

#define LP 3

static char *folder;

static char *write_file(const char *name, const char *text)
{
	char *path = g_build_filename(folder, name, NULL);

	g_assert_true(g_file_set_contents(path, text, -1, NULL));
	return path;
}

/* The file system's /sub dir is mounted on the test's folder, and its root is hidden. */
static void assert_completes(const char *name, int inode_error, const char *expected, bool exists)
{
	g_autofree char *file = write_file("a b", ""), *text = NULL, *mountinfo = NULL;
	struct htmtap_page page = {};
	g_autoptr(GArray) mounts = NULL;
	const char *path;
	struct stat facts;
	bool found;

	g_assert_cmpint(stat(file, &facts), ==, 0);
	page.dev_major = major(facts.st_dev);
	page.dev_minor = minor(facts.st_dev);
	page.inode = facts.st_ino + inode_error;
	g_strlcpy(page.name, name, sizeof(page.name));
	text = g_strdup_printf("1 1 4000:1 / %s rw - ext4 /dev/other rw\n"
			       "2 1 %u:%u / /dev/null rw - ext4 /dev/it rw\n"
			       "3 1 %u:%u /sub\\040dir %s rw - ext4 /dev/it rw\n",
			       folder, page.dev_major, page.dev_minor, page.dev_major,
			       page.dev_minor, folder);
	mountinfo = write_file("mountinfo", text);
	mounts = mounts_read(mountinfo);
	path = mounts_complete(mounts, &page, &found);
	g_assert_cmpstr(g_str_has_prefix(path, folder) ? path + strlen(folder) : path, ==,
			expected);
	g_assert_cmpint(found, ==, exists);
	g_remove(mountinfo);
	g_remove(file);
}

static void test_mounts(void)
{
	assert_completes("/sub dir/a b", 0, "/a b", true);
	assert_completes("/sub dir/a b", 1, "/a b (deleted)", false);
	assert_completes("/sub dir/gone", 0, "/gone (deleted)", false);
	assert_completes("/sub dira b", 0, "/sub dira b", false);
}

/* Physical addresses from 0 are partition LP's, and from 1 MiB another's. */
static struct collected name(const struct htmtap_record *rec, const struct code_names *given)
{
	static const struct htmtap_range ranges[] = {
		{ 0, 1 << 20, 0, LP, .known = HTMTAP_HAS_LOGICAL },
		{ 1 << 20, 1 << 20, 0, LP + 1, .known = HTMTAP_HAS_LOGICAL },
	};
	g_autofree char *path = write_file("kallsyms", "c000000000001000 T code\n"
						       "c000000000002000 D data\n");
	struct pipeline_options options = plain_options();
	struct collector collector;
	struct collected named;
	struct stream *stream;

	options.symbols.kallsyms = path;
	options.symbols.lp = LP;
	collector_init(&collector);
	stream = pipeline_new(&options, &collector.sink);
	stream_event(stream, &(struct event){ EVENT_MAP, .map = { ranges, G_N_ELEMENTS(ranges) } });
	g_assert_cmpint(stream_records(stream, rec, given, 1), ==, 0);
	named = *collected(&collector, 0);
	pipeline_free(stream);
	g_array_unref(collector.all);
	g_remove(path);
	return named;
}

static const char *bus_name(uint64_t phys)
{
	struct htmtap_record rec = { HTMTAP_BUS,
				     .addr = { .phys = phys, .known = HTMTAP_HAS_PHYS } };

	return name(&rec, NULL).data.sym;
}

static void test_bus(void)
{
	g_assert_cmpstr(bus_name(0x2010), ==, "data");
	g_assert_null(bus_name(0x102010));
	g_assert_null(bus_name(0x202010));
}

static const struct htmtap_record sample = {
	HTMTAP_SAMPLE,
	HTMTAP_MODE_KERNEL,
	.ip = { .ea = KERNEL_LINEAR + 0x1004, .known = HTMTAP_HAS_EA },
	.addr = { .ea = KERNEL_LINEAR + 0x2000, .known = HTMTAP_HAS_EA },
};

static void test_sample(void)
{
	struct collected names = name(&sample, NULL);

	g_assert_true(names.code.sym == intern("code"));
	g_assert_cmpuint(names_symoff(&names.code, sample.ip.ea), ==, 4);
	g_assert_true(names.data.sym == intern("data"));
}

static void test_stored_names_stay(void)
{
	struct collected names =
		name(&sample, &(struct code_names){ "stored", .sym_start = sample.ip.ea - 12 });

	g_assert_cmpstr(names.code.sym, ==, "stored");
	g_assert_cmpuint(names_symoff(&names.code, sample.ip.ea), ==, 12);
	g_assert_cmpstr(names.data.sym, ==, "data");
}

int main(int argc, char **argv)
{
	int status;

	g_test_init(&argc, &argv, NULL);
	folder = g_dir_make_tmp(NULL, NULL);
	g_test_add_func("/symbols/mounts", test_mounts);
	g_test_add_func("/symbols/bus", test_bus);
	g_test_add_func("/symbols/sample", test_sample);
	g_test_add_func("/symbols/stored-names-stay", test_stored_names_stay);
	status = g_test_run();
	g_rmdir(folder);
	return status;
}
