// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/probed.h"

#include <unistd.h>

#include "base/proc.h"
#include "device/device.h"

#define PROBED_FOLDER "/run/htmtap"

/*
 * The name has the boot id: a partition may get other cores when it boots, and /run is not always
 * emptied then.
 */
static char *probed_path(int cpu)
{
	g_autofree char *boot = proc_text("/proc/sys/kernel/random/boot_id");

	return g_strdup_printf(PROBED_FOLDER "/cpu%d.%s", cpu, boot ?: "");
}

void probed_save(int cpu, struct htmtap_target target)
{
	g_autofree char *path = probed_path(cpu);
	g_autoptr(GError) error = NULL;

	g_mkdir_with_parents(PROBED_FOLDER, 0755);
	if (!g_file_set_contents_full(path, target_name(target), -1, G_FILE_SET_CONTENTS_CONSISTENT,
				      0644, &error))
		note("warning: the answer is not kept, so -C %d still needs -t: %s", cpu,
		     error->message);
}

void probed_forget(int cpu)
{
	g_autofree char *path = probed_path(cpu);

	unlink(path);
}

char *probed_target(int cpu)
{
	g_autofree char *path = probed_path(cpu);

	return proc_text(path);
}
