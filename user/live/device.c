// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/map.h"
#include "core/message.h"

#define FIRST_REPLY_SIZE (256 * 1024)

static char *open_words(int error)
{
	if (error == ENOENT || error == ENODEV || error == ENXIO)
		return g_strdup(
			DEVICE_PATH
			": the module is not loaded; run 'modprobe htmtap' or 'insmod htmtap.ko' on the POWER partition, or read a file with -i");
	return trouble_words(&(struct trouble){ error });
}

char *device_try_open(struct device *device)
{
	struct trouble trouble;
	char *words = NULL;

	device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return open_words(errno);
	if (!device_try(device, HTMTAP_IOC_INFO, &device->info, &trouble))
		words = trouble_words(&trouble);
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
		struct trouble *trouble)
{
	struct htmtap_state state = {};

	if (!ioctl(device->fd, request, argument))
		return true;
	trouble->error = errno;
	ioctl(device->fd, HTMTAP_IOC_STATE, &state);
	trouble->failure = state.failure;
	return false;
}

int device_request(struct device *device, unsigned long request, void *argument)
{
	struct trouble trouble;

	return device_try(device, request, argument, &trouble) ? 0 : trouble_report(&trouble);
}

GByteArray *device_query(struct device *device, enum htmtap_operation operation,
			 struct htmtap_target target, uint64_t cursor, struct trouble *trouble)
{
	struct htmtap_query query = { operation, FIRST_REPLY_SIZE, target, cursor };
	GByteArray *reply = g_byte_array_new();

	for (;; query.size *= 2) {
		query.buffer = (uintptr_t)g_byte_array_set_size(reply, query.size)->data;
		if (device_try(device, HTMTAP_IOC_QUERY, &query, trouble))
			return g_byte_array_set_size(reply, query.size);
		if (trouble->error != ENOSPC) {
			g_byte_array_unref(reply);
			return NULL;
		}
	}
}

int device_map(struct device *device, uint32_t lp, struct htmtap_map *map)
{
	struct trouble trouble = {};
	g_autoptr(GByteArray) blocks =
		device_query(device, HTMTAP_HTM_MAP, (struct htmtap_target){}, 0, &trouble);

	if (!blocks)
		return trouble_report(&trouble);
	return map_from_blocks(map, "the hypervisor's map", blocks->data, blocks->len, lp);
}

const char *const trace_type_names[] = { [HTMTAP_NEST] = "nest", [HTMTAP_CORE] = "core" };

const char *target_name(struct htmtap_target target)
{
	g_autofree char *name =
		g_strdup_printf("n%u.p%u.c%u", target.node, target.chip, target.core);

	return g_intern_string(name);
}
