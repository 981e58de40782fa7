// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc/hvmodel: reading gives the status, and ioctls change the model or call it. */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "model.h"

#define STALE_BYTE 0xa5

/* A call can replace a map but not free it, so blobs wait here for the next ioctl. */
static LIST_HEAD(blobs);
static DEFINE_MUTEX(control_lock);

static struct blob *blob_load(const struct hvmodel_set *set)
{
	struct blob *blob = vmalloc(struct_size(blob, data, set->size));

	if (!blob)
		return ERR_PTR(-ENOMEM);
	list_add(&blob->link, &blobs);
	blob->size = set->size;
	/* The checked form refuses sizes above INT_MAX with a warning. */
	for (u64 at = 0; at < set->size; at += INT_MAX)
		if (copy_from_user(blob->data + at, u64_to_user_ptr(set->data + at),
				   min_t(u64, set->size - at, INT_MAX)))
			return ERR_PTR(-EFAULT);
	return blob;
}

static bool blob_in_use(const struct blob *blob)
{
	unsigned long flags;
	bool used;

	raw_spin_lock_irqsave(&model.lock, flags);
	used = blob == model.trace || blob == model.map;
	for (unsigned int i = 0; i < model.event_count; i++)
		used |= blob == model.events[i].map;
	raw_spin_unlock_irqrestore(&model.lock, flags);
	return used;
}

static void blobs_free(bool all)
{
	struct blob *blob, *next;

	list_for_each_entry_safe(blob, next, &blobs, link) {
		if (all || !blob_in_use(blob)) {
			list_del(&blob->link);
			vfree(blob);
		}
	}
}

static int set_event(const struct hvmodel_set *set, struct blob *map)
{
	unsigned int kept = 0;

	if (set->op >= HTM_OPS)
		return -EINVAL;
	for (struct event *event = model.events; event < model.events + model.event_count; event++)
		if (model.calls[event->op] < event->first ||
		    model.calls[event->op] - event->first + 1 < event->times)
			model.events[kept++] = *event;
	model.event_count = kept;
	if (kept == ARRAY_SIZE(model.events))
		return -ENOSPC;
	model.events[model.event_count++] =
		(struct event){ set->op, model.calls[set->op] + set->nth, map ? 1 : set->times,
				set->value, map };
	return 0;
}

/* A target that is in use must keep its meaning. */
static int set_mode(bool live, bool scrambled)
{
	if (live == model.live && scrambled == model.scrambled)
		return 0;
	for (int i = 0; i < MODEL_TARGETS; i++)
		if (model.targets[i].state != TARGET_IDLE)
			return -EBUSY;
	if (live && !live_map_commit())
		return -ENODEV;
	model.live = live;
	model.scrambled = scrambled;
	map_install(model.map);
	return 0;
}

static int set_smt(u64 target, long code)
{
	u16 node = target >> 48, chip = target >> 32, core = target >> 16;

	if (node >= MODEL_NODES || chip >= MODEL_CHIPS || core >= MODEL_CORES)
		return -EINVAL;
	model.smt_codes[node][chip][core] = code;
	return 0;
}

static int set_apply(const struct hvmodel_set *set, struct blob *blob)
{
	switch (set->setting) {
	case SET_TRACE:
		model.trace = blob;
		return set->value ? 0 : set_mode(false, false);
	case SET_MAP:
		if (set->nth)
			return set_event(set, blob);
		map_install(blob);
		return 0;
	case SET_LIVE:
		return set_mode(true, set->value);
	case SET_BUFFER_LOG2:
		model.buffer_log2 = clamp_t(s64, set->value, 12, 40);
		return 0;
	case SET_END_CURSOR:
		model.end_cursor = set->value;
		return 0;
	case SET_PARTIAL:
		model.partial = true;
		return 0;
	case SET_FAIL:
		return set_event(set, NULL);
	case SET_LIE:
		model.lies |= BIT(set->value & (BITS_PER_LONG - 1));
		return 0;
	case SET_HABIT:
		model.habits |= BIT(set->value & (BITS_PER_LONG - 1));
		return 0;
	case SET_SHORT_DUMP:
		model.short_dump = set->value;
		return 0;
	case SET_SMT:
		return set_smt(set->data, set->value);
	case SET_HEAL:
		memset(model.smt_codes, 0, sizeof(model.smt_codes));
		model.short_dump = 0;
		model.habits = 0;
		model.lies = 0;
		model.event_count = 0;
		return 0;
	default:
		return -EINVAL;
	}
}

static int control_set(const struct hvmodel_set __user *from)
{
	struct blob *blob = NULL;
	struct hvmodel_set set;
	unsigned long flags;
	int error;

	if (copy_from_user(&set, from, sizeof(set)))
		return -EFAULT;
	mutex_lock(&control_lock);
	if (set.setting == SET_TRACE || set.setting == SET_MAP)
		blob = blob_load(&set);
	error = PTR_ERR_OR_ZERO(blob);
	if (!error) {
		raw_spin_lock_irqsave(&model.lock, flags);
		error = set_apply(&set, blob);
		raw_spin_unlock_irqrestore(&model.lock, flags);
	}
	blobs_free(false);
	mutex_unlock(&control_lock);
	return error;
}

static long call_hypervisor(const struct hvmodel_call *call, u64 base)
{
	return plpar_hcall_norets(HTM_HCALL, call->flags, call->target, call->operation,
				  base + call->p[0], call->p[1], call->p[2]);
}

static int call_with_reply(struct hvmodel_call *call)
{
	size_t size = size_add(call->p[0], call->p[1]);
	u8 *buffer;
	int error;

	if (!size || size > HVMODEL_BUFFER_SIZE)
		return -EINVAL;
	buffer = alloc_pages_exact(size, GFP_KERNEL);
	if (!buffer)
		return -ENOMEM;
	memset(buffer, STALE_BYTE, size);
	call->code = call_hypervisor(call, __pa(buffer));
	error = copy_to_user(u64_to_user_ptr(call->reply), buffer + call->p[0], call->p[1]);
	free_pages_exact(buffer, size);
	return error ? -EFAULT : 0;
}

static int control_call(struct hvmodel_call __user *from)
{
	struct hvmodel_call call;
	int error = 0;

	if (copy_from_user(&call, from, sizeof(call)))
		return -EFAULT;
	if (call.reply)
		error = call_with_reply(&call);
	else
		call.code = call_hypervisor(&call, 0);
	return error ?: put_user(call.code, &from->code);
}

static long control_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (command == HVMODEL_SET)
		return control_set((void __user *)argument);
	return command == HVMODEL_CALL ? control_call((void __user *)argument) : -ENOTTY;
}

static int control_show(struct seq_file *out, void *unused)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&model.lock, flags);
	status_print(out);
	raw_spin_unlock_irqrestore(&model.lock, flags);
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

static const struct proc_ops control_ops = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
	.proc_ioctl = control_ioctl,
};

int control_init(void)
{
	return proc_create(KBUILD_MODNAME, 0600, NULL, &control_ops) ? 0 : -ENOMEM;
}

void control_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	blobs_free(true);
}
