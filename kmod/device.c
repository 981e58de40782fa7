// SPDX-License-Identifier: GPL-2.0-or-later
/* /dev/htmtap: who may use it, and copying its requests in and out. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/reboot.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "admin.h"
#include "capture.h"
#include "device.h"
#include "exit_hold.h"
#include "freezer.h"
#include "probes.h"
#include "slab.h"
#include "survey.h"

struct client {
	struct mutex lock; /* held through each request that talks to the hypervisor */
	struct htmtap_capture capture;
	struct notifier_block reboot_notifier;
};

union argument {
	struct htmtap_info info;
	struct htmtap_state state;
	struct htmtap_claim claim;
	struct htmtap_dump_end dump_end;
	struct htmtap_query query;
	struct htmtap_setup setup;
	struct htmtap_target target;
	struct htmtap_aim aim;
	struct htmtap_probe probe;
	struct htmtap_triggers triggers;
	struct htmtap_workload workload;
	struct htmtap_thaw thaw;
	struct htmtap_freeze freeze;
	__s32 pid;
};

/* A trace shows what the kernel and every other partition do. */
static int device_permit(void)
{
	return capable(CAP_SYS_ADMIN) ? security_locked_down(LOCKDOWN_PERF) : -EPERM;
}

/* The workload goes first, since a busy hypervisor can make the rest take long. */
static void client_end_window(struct client *client)
{
	mutex_lock(&client->lock);
	htmtap_freezer_detach(client->capture.freezer);
	htmtap_capture_end_window(&client->capture);
	mutex_unlock(&client->lock);
}

/*
 * kexec closes no descriptor and does not reset the partition, so the next kernel would find the
 * targets configured. A cancelled descriptor cannot start another window.
 */
static int device_reboot(struct notifier_block *block, unsigned long action, void *data)
{
	struct client *client = container_of(block, struct client, reboot_notifier);

	htmtap_hcall_cancel(&client->capture.hv);
	client_end_window(client);
	return NOTIFY_OK;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client;
	int err = device_permit();

	if (err)
		return err;
	client = kvzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;
	err = htmtap_capture_init(&client->capture);
	if (err) {
		kvfree(client);
		return err;
	}
	mutex_init(&client->lock);
	client->reboot_notifier.notifier_call = device_reboot;
	register_reboot_notifier(&client->reboot_notifier);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	/* The notifier stays until the targets are free, so that a kexec waits for that. */
	client_end_window(client);
	unregister_reboot_notifier(&client->reboot_notifier);
	htmtap_capture_destroy(&client->capture);
	mutex_destroy(&client->lock);
	kvfree(client);
	return 0;
}

static void device_info(struct htmtap_info *info)
{
	info->abi_version = HTMTAP_ABI_VERSION;
	info->features =

		(htmtap_context_available() ? HTMTAP_FEATURE_CONTEXT | HTMTAP_FEATURE_TRIGGERS
					    : 0) |
		(IS_ENABLED(CONFIG_HTMTAP_PAGES) ? HTMTAP_FEATURE_PAGES : 0) |
		(htmtap_slab_has_names() ? HTMTAP_FEATURE_SLAB_NAMES : 0);
	info->partition = htmtap_partition();
	info->page_size = PAGE_SIZE;
}

/* It takes no lock, so during another thread's request the members may not belong together. */
static void device_state(struct htmtap_capture *capture, struct htmtap_state *state)
{
	state->decoded = atomic64_read(&capture->outlet.decoded);
	state->abandoned = atomic64_read(&capture->outlet.abandoned);
	state->failure = data_race(capture->hv.failure);
}

static int device_page(struct htmtap_capture *capture, struct htmtap_page __user *user)
{
	struct htmtap_page *page;
	size_t length;
	u64 logical;
	int err;

	if (!IS_ENABLED(CONFIG_HTMTAP_PAGES))
		return -EOPNOTSUPP;
	if (get_user(logical, &user->logical))
		return -EFAULT;
	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (!page)
		return -ENOMEM;
	htmtap_capture_find_page(capture, page, logical);
	/* A look-up uses the name as scratch space, and may leave anything behind its end. */
	length = strlen(page->name);
	memset(page->name + length, 0, sizeof(page->name) - length);
	err = copy_to_user(user, page, sizeof(*page)) ? -EFAULT : 0;
	kfree(page);
	return err;
}

static int device_set_trigger(struct htmtap_capture *capture, const struct htmtap_aim *aim)
{
	struct htmtap_probes *probes;
	int err;

	if (capture->probes)
		return -EALREADY;
	if (!capture->reservation.count || capture->phase != HTMTAP_IDLE ||
	    !(capture->claim.flags & HTMTAP_CLAIM_CONTEXT))
		return -EBADFD;
	probes = htmtap_probes_new(aim, &capture->marker);
	if (IS_ERR(probes))
		return PTR_ERR(probes);
	err = htmtap_survey_cpus(capture, probes->trigger->cpus);
	if (err) {
		htmtap_probes_free(probes);
		return err;
	}
	/* Pairs with htmtap_capture_poll() and htmtap_capture_find_page(). */
	smp_store_release(&capture->probes, probes);
	return 0;
}

static int device_call(struct htmtap_capture *capture, unsigned int request, union argument *arg)
{
	htmtap_capture_prepare(capture, request);
	switch (request) {
	case HTMTAP_IOC_CLAIM:
		return htmtap_capture_claim(capture, &arg->claim);
	case HTMTAP_IOC_START:
		return htmtap_capture_start(capture);
	case HTMTAP_IOC_STOP:
		return htmtap_capture_stop(capture);
	case HTMTAP_IOC_DUMP:
		return htmtap_capture_dump(capture);
	case HTMTAP_IOC_DUMP_END:
		return htmtap_capture_dump_end(capture, &arg->dump_end);
	case HTMTAP_IOC_DISCARD:
		htmtap_capture_end_window(capture);
		return 0;
	case HTMTAP_IOC_QUERY:
		return htmtap_admin_query(&capture->hv, &arg->query);
	case HTMTAP_IOC_SETUP:
		return htmtap_admin_setup(&capture->hv, &arg->setup);
	case HTMTAP_IOC_RESET:
		return htmtap_admin_reset(&capture->hv, &arg->target);
	case HTMTAP_IOC_AIM:
		return device_set_trigger(capture, &arg->aim);
	case HTMTAP_IOC_PROBE:
		return htmtap_probes_add(capture->probes, &arg->probe);
	case HTMTAP_IOC_ARM:
		return htmtap_capture_arm(capture);
	case HTMTAP_IOC_DISARM:
		return htmtap_probes_remove(capture->probes);
	case HTMTAP_IOC_TRIGGERS:
		return htmtap_probes_state(capture->probes, &arg->triggers);
	case HTMTAP_IOC_ATTACH:
		return htmtap_capture_attach(capture, &arg->workload);
	case HTMTAP_IOC_THAW:
		return htmtap_freezer_thaw(capture->freezer, &arg->thaw);
	case HTMTAP_IOC_FREEZE:
		return htmtap_freezer_freeze(capture->freezer, &arg->freeze);
	case HTMTAP_IOC_DETACH:
		htmtap_freezer_detach(capture->freezer);
		return 0;
	default:
		return -ENOTTY;
	}
}

static int device_request(struct client *client, unsigned int request, union argument *arg)
{
	int err;

	switch (request) {
	case HTMTAP_IOC_INFO:
		device_info(&arg->info);
		return 0;
	case HTMTAP_IOC_STATE:
		device_state(&client->capture, &arg->state);
		return 0;
	case HTMTAP_IOC_CANCEL:
		htmtap_hcall_cancel(&client->capture.hv);
		return 0;
	case HTMTAP_IOC_ROOM:
		htmtap_outlet_wake(&client->capture.outlet);
		return 0;
	case HTMTAP_IOC_HOLD_EXIT:
		return htmtap_exit_hold_open(arg->pid);
	}
	if (mutex_lock_interruptible(&client->lock))
		return HTMTAP_INTERRUPTED;
	err = device_call(&client->capture, request, arg);
	mutex_unlock(&client->lock);
	return err;
}

static long device_ioctl(struct file *file, unsigned int request, unsigned long pointer)
{
	struct client *client = file->private_data;
	void __user *user = (void __user *)pointer;
	size_t size = _IOC_SIZE(request);
	union argument arg;
	/* Since open, the descriptor may have been passed on, or the kernel locked down. */
	int err = device_permit();

	if (err)
		return err;
	if (request == HTMTAP_IOC_PAGE)
		return device_page(&client->capture, user);
	if (_IOC_TYPE(request) != HTMTAP_IOC_MAGIC || size > sizeof(arg))
		return -ENOTTY;

	memset(&arg, 0, sizeof(arg));
	if (_IOC_DIR(request) & _IOC_WRITE && copy_from_user(&arg, user, size))
		return -EFAULT;
	err = device_request(client, request, &arg);
	if (!err && _IOC_DIR(request) & _IOC_READ && copy_to_user(user, &arg, size))
		return -EFAULT;
	return err;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct client *client = file->private_data;

	return htmtap_capture_poll(&client->capture, file, table);
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "htmtap",
	.fops = &device_operations,
	.mode = 0600,
};

int htmtap_device_init(void)
{
	return misc_register(&device);
}

void htmtap_device_exit(void)
{
	misc_deregister(&device);
}
