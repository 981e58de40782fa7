// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>
#include <linux/of.h>
#include <linux/sizes.h>

#include "htmtap.h"

static int partition_id = -1;
module_param(partition_id, int, 0644);
MODULE_PARM_DESC(partition_id, "This partition's index in the map (default: ibm,partition-no)");

static unsigned int chunk_kb = 1024;
module_param(chunk_kb, uint, 0644);
MODULE_PARM_DESC(chunk_kb, "KiB to dump in one hypervisor call, 64 to 4096");

static unsigned int busy_timeout_ms = 30000;
module_param(busy_timeout_ms, uint, 0644);
MODULE_PARM_DESC(busy_timeout_ms, "How long to retry a busy hypervisor beyond what it asks for");

static unsigned int map_period_ms = 250;
module_param(map_period_ms, uint, 0644);
MODULE_PARM_DESC(map_period_ms, "How often to read the map during a long window, 10 to 60000");

u32 htmtap_partition(void)
{
	int given = READ_ONCE(partition_id);
	u32 number;

	if (given >= 0)
		return given;
	return of_property_read_u32(of_root, "ibm,partition-no", &number) ? HTMTAP_NO_LP : number;
}

size_t htmtap_chunk_size(void)
{
	return clamp(READ_ONCE(chunk_kb), 64U, 4096U) * SZ_1K;
}

unsigned int htmtap_busy_timeout_ms(void)
{
	return READ_ONCE(busy_timeout_ms);
}

unsigned int htmtap_map_period_ms(void)
{
	return clamp(READ_ONCE(map_period_ms), 10U, 60000U);
}
