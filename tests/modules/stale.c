// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a block after freeing it, when one of its files under /proc is read.
 *
 *	stale_read	a block of kmalloc(), which by then is another's
 *	stale_oops	the same, and it follows the pointer that it finds there
 *	stale_cached	an object of an ordinary cache, and one of a cache that allows that
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

struct request {
	long id;
	long *reply;
	long spare[10];
};

static struct request *pending;
static long *stale_reply __used;
static struct kmem_cache *ordinary_cache, *type_safe_cache;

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

static noinline long stale_answer(void)
{
	return READ_ONCE(*READ_ONCE(stale_reply));
}

static int stale_show(struct seq_file *file, void *unused)
{
	long *entry;

	stale_submit();
	if (!pending)
		return -ENOMEM;
	stale_cancel();
	entry = stale_log();
	stale_complete();
	if (file->private)
		seq_printf(file, "%ld\n", stale_answer());
	kfree(entry);
	return 0;
}

static __always_inline long stale_peek(struct kmem_cache *cache)
{
	struct request *request = kmem_cache_alloc(cache, GFP_KERNEL);
	long id;

	if (!request)
		return 0;
	WRITE_ONCE(request->id, 1);
	rcu_read_lock();
	kmem_cache_free(cache, request);
	id = READ_ONCE(request->id);
	rcu_read_unlock();
	return id;
}

static noinline long stale_peek_ordinary(void)
{
	return stale_peek(ordinary_cache);
}

static noinline long stale_peek_type_safe(void)
{
	return stale_peek(type_safe_cache);
}

static int stale_show_cached(struct seq_file *file, void *unused)
{
	seq_printf(file, "%ld\n", stale_peek_ordinary() + stale_peek_type_safe());
	return 0;
}

static void stale_exit(void)
{
	remove_proc_entry("stale_cached", NULL);
	remove_proc_entry("stale_oops", NULL);
	remove_proc_entry("stale_read", NULL);
	kmem_cache_destroy(type_safe_cache);
	kmem_cache_destroy(ordinary_cache);
}

static int __init stale_init(void)
{
	ordinary_cache = KMEM_CACHE(request, 0);
	type_safe_cache = kmem_cache_create("type_safe_request", sizeof(struct request), 0,
					    SLAB_TYPESAFE_BY_RCU, NULL);
	if (ordinary_cache && type_safe_cache &&
	    proc_create_single("stale_read", 0400, NULL, stale_show) &&
	    proc_create_single_data("stale_oops", 0400, NULL, stale_show, &stale_reply) &&
	    proc_create_single("stale_cached", 0400, NULL, stale_show_cached))
		return 0;
	stale_exit();
	return -ENOMEM;
}

module_init(stale_init);
module_exit(stale_exit);
MODULE_DESCRIPTION("Uses after free, for htmtap's tests");
MODULE_LICENSE("GPL");
