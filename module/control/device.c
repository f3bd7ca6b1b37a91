// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/memweir.  Whatever a descriptor has (a section, a request, the experiment,
 * the writers' lock) ends when it is closed, however its process dies.
 *
 * requests_mutex covers the experiment and each descriptor's request.  A section
 * never waits for it.
 */
#include <linux/capability.h>
#include <linux/err.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/semaphore.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>
#include <linux/vmalloc.h>

#include "control.h"
#include "device.h"
#include "hooks.h"
#include "percpu/hold.h"
#include "percpu/kick.h"
#include "percpu/section.h"
#include "request.h"
#include "uapi.h"

struct descriptor {
	struct mw_section *section;
	struct mw_request *request;
	struct pid *locker;		/* if it has the writers' lock */
};

static DEFINE_MUTEX(requests_mutex);
static struct descriptor *experiment;

/* Not a mutex: it is kept in user mode, and another task may release it. */
static struct semaphore writers;

static int lock_writers(struct descriptor *descriptor)
{
	if (READ_ONCE(descriptor->locker))
		return 0;
	if (down_interruptible(&writers))
		return -ERESTARTSYS;
	WRITE_ONCE(descriptor->locker, get_pid(task_tgid(current)));
	mw_hold_spare(descriptor->locker);
	return 0;
}

static void unlock_writers(struct descriptor *descriptor)
{
	mw_hold_spare(NULL);
	put_pid(descriptor->locker);
	up(&writers);
	/* This core may be letting the process through. */
	mw_kick(get_cpu());
	put_cpu();
}

static int replace_request(struct descriptor *descriptor, char *text, bool as_experiment)
{
	struct mw_request *request = mw_request_parse(text, as_experiment);
	int err;

	if (IS_ERR(request))
		return PTR_ERR(request);
	err = mw_control_request(descriptor->request, request);
	if (!err)
		swap(descriptor->request, request);
	mw_request_free(request);
	return err;
}

/* It begins with an empty request, which gives it its PID. */
static int begin_experiment(struct descriptor *descriptor)
{
	char nothing[] = "";
	int err = mutex_lock_killable(&requests_mutex);

	if (err)
		return err;
	if (experiment)
		err = experiment == descriptor ? 0 : -EBUSY;
	else
		err = replace_request(descriptor, nothing, true);
	if (!err)
		experiment = descriptor;
	mutex_unlock(&requests_mutex);
	return err;
}

/* Out of line, so that a section does not pay for its stack frame. */
static noinline long administer(struct descriptor *descriptor, unsigned int command)
{
	switch (command) {
	case MEMWEIR_IOC_LOCK:
		return capable(CAP_SYS_ADMIN) ? lock_writers(descriptor) : -EPERM;
	case MEMWEIR_IOC_EXPERIMENT:
		return capable(CAP_SYS_ADMIN) ? begin_experiment(descriptor) : -EPERM;
	default:
		return -ENOTTY;
	}
}

static noinline long enter_family(struct descriptor *descriptor, unsigned long scope)
{
	if (scope != MEMWEIR_SCOPE_FAMILY)
		return -EINVAL;
	return mw_section_enter_family(descriptor->section, !mw_hooks_attach(MW_HOOK_FORKS));
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct descriptor *descriptor = file->private_data;

	switch (command) {
	case MEMWEIR_IOC_ENTER:
		return argument == MEMWEIR_SCOPE_THREAD ? mw_section_enter(descriptor->section) :
							  enter_family(descriptor, argument);
	case MEMWEIR_IOC_LEAVE:
		return mw_section_leave(descriptor->section);
	default:
		return administer(descriptor, command);
	}
}

static ssize_t device_write(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	struct descriptor *descriptor = file->private_data;
	char *text;
	int err;

	/* The opener too, or a user could have a set-uid program write here. */
	if (!capable(CAP_SYS_ADMIN) || !file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	if (size > MW_REQUEST_MAX)
		return -E2BIG;
	text = vzalloc(size + 1);
	if (!text)
		return -ENOMEM;

	if (copy_from_user(text, from, size))
		err = -EFAULT;
	else if (strlen(text) != size)
		err = -EINVAL;
	else
		err = mutex_lock_killable(&requests_mutex);
	if (!err) {
		err = replace_request(descriptor, text, experiment == descriptor);
		mutex_unlock(&requests_mutex);
	}
	vfree(text);
	return err ?: size;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct descriptor *descriptor = kzalloc(sizeof(*descriptor), GFP_KERNEL);

	if (descriptor)
		descriptor->section = mw_section_create();
	if (!descriptor || !descriptor->section) {
		kfree(descriptor);
		return -ENOMEM;
	}
	file->private_data = descriptor;
	return 0;
}

static int device_flush(struct file *file, fl_owner_t owner)
{
	struct descriptor *descriptor = file->private_data;

	mw_section_pass_on(descriptor->section);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct descriptor *descriptor = file->private_data;

	mw_section_destroy(descriptor->section);
	if (descriptor->request) {
		mutex_lock(&requests_mutex);
		mw_control_request(descriptor->request, NULL);
		mw_request_free(descriptor->request);
		if (experiment == descriptor)
			experiment = NULL;
		mutex_unlock(&requests_mutex);
	}
	if (descriptor->locker)
		unlock_writers(descriptor);
	kfree(descriptor);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.write = device_write,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = device_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "memweir",
	.fops = &device_fops,
	.mode = 0600,
};

int mw_device_init(void)
{
	sema_init(&writers, 1);
	return misc_register(&device);
}

void mw_device_exit(void)
{
	misc_deregister(&device);
}
