// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/message.h"
#include "stream/map.h"

#define FIRST_REPLY_SIZE (256 * 1024)

/* SLES loads no module that SUSE does not support, unless it is told to. */
const char *device_modprobe_command(void)
{
	g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_ID);

	return system && g_str_has_prefix(system, "sle")
		       ? "modprobe --allow-unsupported-modules htmtap"
		       : "modprobe htmtap";
}

static char *open_words(int error)
{
	if (error == ENOENT || error == ENODEV || error == ENXIO)
		return g_strdup_printf(
			DEVICE_PATH
			": the module is not loaded; run '%s' or 'insmod htmtap.ko' on the POWER partition, or read a file with -i",
			device_modprobe_command());
	return device_error_words(&(struct device_error){ error });
}

char *device_try_open(struct device *device)
{
	struct device_error error;
	char *words = NULL;

	device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return open_words(errno);
	if (!device_try(device, HTMTAP_IOC_INFO, &device->info, &error))
		words = device_error_words(&error);
	else if (device->info.abi_version != HTMTAP_ABI_VERSION)
		words = g_strdup_printf(
			"the loaded module has ABI version %u, and this reader %u; install both from one release, then 'rmmod htmtap' and load it again",
			device->info.abi_version, HTMTAP_ABI_VERSION);
	if (words)
		device_close(device);
	return words;
}

int device_open(struct device *device)
{
	g_autofree char *words = device_try_open(device);

	return words ? fail("%s", words) : 0;
}

void device_close(struct device *device)
{
	close(device->fd);
	device->fd = -1;
}

bool device_try(struct device *device, unsigned long request, void *argument,
		struct device_error *error)
{
	struct htmtap_state state = {};

	if (!ioctl(device->fd, request, argument))
		return true;
	error->number = errno;
	ioctl(device->fd, HTMTAP_IOC_STATE, &state);
	error->failure = state.failure;
	return false;
}

int device_request(struct device *device, unsigned long request, void *argument)
{
	struct device_error error;

	return device_try(device, request, argument, &error) ? 0 : device_error_report(&error);
}

GByteArray *device_query(struct device *device, enum htmtap_operation operation,
			 struct htmtap_target target, uint64_t cursor, struct device_error *error)
{
	struct htmtap_query query = { operation, FIRST_REPLY_SIZE, target, cursor };
	GByteArray *reply = g_byte_array_new();

	for (;; query.size *= 2) {
		query.buffer = (uintptr_t)g_byte_array_set_size(reply, query.size)->data;
		if (device_try(device, HTMTAP_IOC_QUERY, &query, error))
			return g_byte_array_set_size(reply, query.size);
		if (error->number != ENOSPC) {
			g_byte_array_unref(reply);
			return NULL;
		}
	}
}

int device_map(struct device *device, uint32_t lp, struct htmtap_map *map)
{
	struct device_error error = {};
	g_autoptr(GByteArray) blocks =
		device_query(device, HTMTAP_HTM_MAP, (struct htmtap_target){}, 0, &error);

	if (!blocks)
		return device_error_report(&error);
	return map_from_blocks(map, "the hypervisor's map", blocks->data, blocks->len, lp);
}

const char *const trace_type_names[] = { [HTMTAP_NEST] = "nest", [HTMTAP_CORE] = "core" };

const char *target_name(struct htmtap_target target)
{
	g_autofree char *name =
		g_strdup_printf("n%u.p%u.c%u", target.node, target.chip, target.core);

	return intern(name);
}
