// SPDX-License-Identifier: GPL-2.0-or-later
/* What a core trace on the host cannot show: other mounts, bus records, samples, stored names. */
#include <glib/gstdio.h>
#include <sys/sysmacros.h>

#include "symbols/kernel.h"
#include "symbols/mounts.h"
#include "symbols/symbols.h"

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

static void name(const struct htmtap_record *rec, struct names *names)
{
	g_autofree char *path = write_file("kallsyms", "c000000000001000 T code\n"
						       "c000000000002000 D data\n");
	struct symbol_options options = { .kallsyms = path, .lp = LP, .selected_lp = HTMTAP_NO_LP };
	struct symbols *symbols = symbols_new(&options, NEED_NAMES);

	g_assert_true(symbols_active(symbols));
	symbols_name(symbols, rec, names, 1);
	symbols_free(symbols);
	g_remove(path);
}

static const char *bus_name(uint32_t lp, uint32_t known)
{
	struct htmtap_record rec = { HTMTAP_BUS,
				     .addr = { .logical = 0x2010, .lp = lp, .known = known } };
	struct names names = {};

	name(&rec, &names);
	return names.addr_sym;
}

static void test_bus(void)
{
	g_assert_cmpstr(bus_name(LP, HTMTAP_HAS_PHYS | HTMTAP_HAS_LOGICAL), ==, "data");
	g_assert_null(bus_name(LP + 1, HTMTAP_HAS_PHYS | HTMTAP_HAS_LOGICAL));
	g_assert_null(bus_name(LP, HTMTAP_HAS_PHYS));
}

static const struct htmtap_record sample = {
	HTMTAP_SAMPLE,
	HTMTAP_MODE_KERNEL,
	.ip = { .ea = KERNEL_LINEAR + 0x1004, .known = HTMTAP_HAS_EA },
	.addr = { .ea = KERNEL_LINEAR + 0x2000, .known = HTMTAP_HAS_EA },
};

static void test_sample(void)
{
	struct names names = {};

	name(&sample, &names);
	g_assert_true(names.sym == g_intern_string("code"));
	g_assert_cmpuint(names.symoff, ==, 4);
	g_assert_true(names.addr_sym == g_intern_string("data"));
}

static void test_stored_names_stay(void)
{
	struct names names = { .sym = "stored", .symoff = 12 };

	name(&sample, &names);
	g_assert_cmpstr(names.sym, ==, "stored");
	g_assert_cmpuint(names.symoff, ==, 12);
	g_assert_cmpstr(names.addr_sym, ==, "data");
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
