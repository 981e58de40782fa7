// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/launch.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"
#include "base/embed.h"
#include "base/message.h"

#define DEBUG_FOLDER "/usr/lib/debug"

EMBED(helper_script, EMBEDDED_FILE("user/gdb/helper.gdb") ".ascii \"python\\n\"\n" EMBEDDED_FILE(
			     "user/gdb/helper.py") ".ascii \"end\\n\"\n");

static bool gdb_knows_power(char *path)
{
	char *words[] = { path, "-nx", "-batch", "-ex", "set architecture powerpc:common64", NULL };
	int status;

	return g_spawn_sync(NULL, words, NULL,
			    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
			    NULL, NULL, &status, NULL) &&
	       !status;
}

/* To be freed. NULL after a message. */
static char *gdb_find(void)
{
	static const char *const names[] = { "gdb-multiarch", "gdb" };
	bool has_other = false;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_find_program_in_path(names[i]);

		if (path && gdb_knows_power(path))
			return g_steal_pointer(&path);
		has_other |= !!path;
	}
	complain("%s; install the package gdb-multiarch, or on POWER gdb",
		 has_other ? "the gdb on the PATH does not know POWER"
			   : "there is no gdb on the PATH");
	return NULL;
}

/* gdb gives the line to a shell. */
static char *connect_command(const char *self, char *const *arguments)
{
	g_autofree char *program = g_shell_quote(self);
	GString *command = g_string_new(NULL);

	g_string_printf(command, "target remote | exec %s gdbserver", program);
	for (; *arguments; arguments++) {
		g_autofree char *quoted = g_shell_quote(*arguments);

		g_string_append_printf(command, " %s", quoted);
	}
	return g_string_free(command, false);
}

static void add_command(GPtrArray *words, const char *option, char *command)
{
	g_ptr_array_add(words, g_strdup(option));
	g_ptr_array_add(words, command);
}

/* The server names each file as it is here. Only debug files and the loader are gdb's to find. */
static void add_search_paths(GPtrArray *words, const char *symfs)
{
	g_autofree char *root = symfs ? g_canonicalize_filename(symfs, NULL) : NULL;

	add_command(words, "-iex", g_strdup("set sysroot"));
	if (!root)
		return;
	add_command(
		words, "-iex",
		g_strdup_printf("set debug-file-directory %s" DEBUG_FOLDER ":" DEBUG_FOLDER, root));
	add_command(
		words, "-iex",
		g_strdup_printf("set solib-search-path %1$s:%1$s/usr/lib64:"
				"%1$s/lib/powerpc64le-linux-gnu:%1$s/usr/lib/powerpc64le-linux-gnu",
				root));
}

void gdb_launch(char *const *server_arguments, char *const *gdb_arguments, const char *symfs)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	ssize_t size = (ssize_t)strlen(helper_script);
	char *gdb = gdb_find();
	int script;

	if (!gdb)
		return;
	g_ptr_array_add(words, gdb);
	script = memfd_create("htmtap.gdb", 0);
	if (!self || script < 0 || write(script, helper_script, size) != size) {
		complain("cannot hand gdb its commands: %s", g_strerror(errno));
		return;
	}
	g_ptr_array_add(words, g_strdup("-q"));
	add_search_paths(words, symfs);
	add_command(words, "-iex", g_strdup("set remotetimeout 60"));
	add_command(words, "-ex", connect_command(self, server_arguments));
	add_command(words, "-x", g_strdup_printf("/proc/self/fd/%d", script));
	for (; *gdb_arguments; gdb_arguments++)
		g_ptr_array_add(words, g_strdup(*gdb_arguments));
	g_ptr_array_add(words, NULL);
	execv(gdb, (char **)words->pdata);
	complain("%s: %s", gdb, g_strerror(errno));
}
