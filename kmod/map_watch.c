// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Memory that moves there and back within a window looks the same before and after it, so a thread
 * reads the map in between. It makes its own hypervisor calls, so that no stop has to wait for it.
 */
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/sched/task.h>

#include "map_watch.h"

/* A large map is read less often, so that reading takes at most a tenth of a CPU. */
#define REST_FACTOR 9
#define MAX_REST_MS 60000

static int watch_fold(struct htmtap_map_watch *watch, const struct htmtap_snapshot *snapshot)
{
	struct htmtap_map map = {};
	int err = htmtap_memmap_flatten(&map, snapshot, watch->lp, &watch->hv);

	if (!err && watch->has_earlier)
		err = htmtap_memmap_narrow(&map, &watch->earlier, &watch->hv);
	swap(watch->earlier, map);
	htmtap_memmap_free(&map);
	watch->has_earlier = true;
	return err;
}

/* A snapshot that the hypervisor refuses is only missed: the one after the window has to succeed.
 */
static void watch_read(struct htmtap_map_watch *watch, struct htmtap_snapshot *snapshot,
		       u64 opened_ns)
{
	if (htmtap_snapshot_take(snapshot, &watch->hv))
		return;
	mutex_lock(&watch->lock);
	if (watch->opened_ns == opened_ns && !watch->error) {
		if (watch->latest.size && !htmtap_snapshot_equal(snapshot, &watch->latest))
			watch->error = watch_fold(watch, &watch->latest);
		swap(watch->latest, *snapshot);
	}
	mutex_unlock(&watch->lock);
}

static int watch_thread(void *data)
{
	struct htmtap_map_watch *watch = data;
	struct htmtap_snapshot snapshot = {};
	unsigned int rest_ms;
	u64 took_ms = 0;

	complete(&watch->running);
	do {
		u64 opened_ns = READ_ONCE(watch->opened_ns), now = ktime_get_ns();
		u64 period_ms = htmtap_map_period_ms();

		if (opened_ns && now - opened_ns >= period_ms * NSEC_PER_MSEC) {
			watch_read(watch, &snapshot, opened_ns);
			took_ms = (ktime_get_ns() - now) / NSEC_PER_MSEC;
		}
		rest_ms = min_t(u64, max(period_ms, REST_FACTOR * took_ms), MAX_REST_MS);
	} while (!htmtap_hcall_sleep(&watch->hv, rest_ms * USEC_PER_MSEC));
	htmtap_snapshot_free(&snapshot);
	return 0;
}

static int watch_begin(struct htmtap_map_watch *watch, u32 lp)
{
	int err = htmtap_hcall_init(&watch->hv, HTMTAP_REPLY_SIZE);
	struct task_struct *thread;

	if (err)
		return err;
	init_completion(&watch->running);
	thread = kthread_create(watch_thread, watch, "htmtap-map");
	if (IS_ERR(thread)) {
		htmtap_hcall_destroy(&watch->hv);
		return PTR_ERR(thread);
	}
	watch->lp = lp;
	mutex_init(&watch->lock);
	/* The thread may end before kthread_stop() asks it to. */
	watch->thread = get_task_struct(thread);
	wake_up_process(thread);
	/* Newer kernels discard a CPU mask that was set before the thread first ran. */
	wait_for_completion(&watch->running);
	return 0;
}

int htmtap_map_watch_open(struct htmtap_map_watch *watch, u32 lp, const struct cpumask *cpus)
{
	int err = watch->thread ? 0 : watch_begin(watch, lp);

	if (err)
		return err;
	set_cpus_allowed_ptr(watch->thread, cpus);
	mutex_lock(&watch->lock);
	htmtap_memmap_free(&watch->earlier);
	watch->has_earlier = false;
	watch->latest.size = 0;
	watch->error = 0;
	WRITE_ONCE(watch->opened_ns, ktime_get_ns());
	mutex_unlock(&watch->lock);
	return 0;
}

void htmtap_map_watch_close(struct htmtap_map_watch *watch)
{
	if (!watch->opened_ns)
		return;
	mutex_lock(&watch->lock);
	WRITE_ONCE(watch->opened_ns, 0);
	mutex_unlock(&watch->lock);
}

bool htmtap_map_watch_saw_change(const struct htmtap_map_watch *watch,
				 const struct htmtap_snapshot *before)
{
	return watch->has_earlier ||
	       (watch->latest.size && !htmtap_snapshot_equal(&watch->latest, before));
}

int htmtap_map_watch_apply(const struct htmtap_map_watch *watch, struct htmtap_map *map,
			   struct htmtap_hcall_context *hv)
{
	struct htmtap_map latest = {};
	int err = watch->error ?: htmtap_memmap_flatten(&latest, &watch->latest, watch->lp, hv);

	err = err ?: htmtap_memmap_narrow(map, &latest, hv);
	htmtap_memmap_free(&latest);
	if (err || !watch->has_earlier)
		return err;
	return htmtap_memmap_narrow(map, &watch->earlier, hv);
}

void htmtap_map_watch_destroy(struct htmtap_map_watch *watch)
{
	if (!watch->thread)
		return;
	htmtap_hcall_cancel(&watch->hv);
	kthread_stop(watch->thread);
	put_task_struct(watch->thread);
	htmtap_snapshot_free(&watch->latest);
	htmtap_memmap_free(&watch->earlier);
	htmtap_hcall_destroy(&watch->hv);
	mutex_destroy(&watch->lock);
}
