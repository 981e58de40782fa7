// SPDX-License-Identifier: GPL-2.0-or-later
/* htmtap: live, translated traces from POWER's Hardware Trace Macro. */
#include <asm/firmware.h>
#include <linux/module.h>

#include "context.h"
#include "device.h"
#include "exit_hold.h"
#include "owner.h"
#include "slab.h"

static int __init htmtap_init(void)
{
	int err;

	if (!firmware_has_feature(FW_FEATURE_LPAR)) {
		pr_err("this kernel does not run in a partition, so it has no hypervisor to call\n");
		return -ENODEV;
	}
	htmtap_context_init();
	htmtap_slab_init();
	err = htmtap_owner_init();
	if (err)
		return err;
	err = htmtap_device_init();
	if (err)
		htmtap_owner_exit();
	return err;
}

static void __exit htmtap_exit(void)
{
	htmtap_device_exit();
	htmtap_exit_hold_sync();
	htmtap_owner_exit();
}

module_init(htmtap_init);
module_exit(htmtap_exit);
MODULE_DESCRIPTION("Live, translated traces from the Hardware Trace Macro");
MODULE_VERSION(HTMTAP_VERSION);
MODULE_LICENSE("GPL");
