// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a block after freeing it, when its parameter `run` is written. It never follows the pointer
 * that it reads there, so the kernel comes to no harm.
 */
#include <linux/module.h>
#include <linux/slab.h>

struct request {
	long id;
	long *reply;
	long spare[10];
};

static struct request *pending;
static long *stale_reply __used;

static noinline void stale_submit(void)
{
	pending = kzalloc(sizeof(*pending), GFP_KERNEL);
	barrier();
}

static noinline void stale_cancel(void)
{
	kfree(pending);
	barrier();
}

static noinline long *stale_log(void)
{
	long *entry = kmalloc(sizeof(struct request), GFP_KERNEL);

	if (entry)
		WRITE_ONCE(entry[1], 0x5a5a);
	return entry;
}

static noinline void stale_complete(void)
{
	WRITE_ONCE(stale_reply, READ_ONCE(pending->reply));
}

static int stale_run(const char *text, const struct kernel_param *param)
{
	long *entry;

	stale_submit();
	if (!pending)
		return -ENOMEM;
	stale_cancel();
	entry = stale_log();
	stale_complete();
	kfree(entry);
	return 0;
}

module_param_call(run, stale_run, NULL, NULL, 0200);
MODULE_DESCRIPTION("A use after free, for htmtap's tests");
MODULE_LICENSE("GPL");
