// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the tests can do only from inside the kernel, in debugfs under lab/:
 *
 * traffic   A read sweeps 2 MiB with preemption off.
 * timer_us  A bare periodic timer on the writer's CPU: the floor for cost.  0 stops it.
 * late_ns   Writing 1 starts a timer at irregular intervals on the writer's CPU.  The
 *           worst lateness that it meets is the longest that interrupts kept a task
 *           out of user mode with interrupts off.
 * mask_irq  Masks that per-CPU interrupt on the writer's CPU.  0 unmasks it.
 */
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <asm/irq_regs.h>

#include "lab.h"

#define BUFFER (4 << 20)
#define PROBE_GAP_MIN_NS 3000
#define PROBE_GAP_SPREAD_NS 60000

static struct dentry *folder;
static struct hrtimer bare_timer, probe_timer;
static u64 period_ns, worst_ns;
static char *buffer;

static ssize_t traffic_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	static u64 times[LAB_STEPS];
	static size_t offset;
	int step, i;

	if (size != sizeof(times))
		return -EINVAL;
	preempt_disable();
	for (step = 0; step < LAB_STEPS; step++) {
		for (i = 0; i < LAB_STEP_BYTES; i += LAB_LINE)
			(void)READ_ONCE(buffer[offset + i]);
		offset = (offset + LAB_STEP_BYTES) % BUFFER;
		times[step] = ktime_get_ns();
	}
	preempt_enable();
	return copy_to_user(to, times, size) ? -EFAULT : size;
}

static const struct file_operations traffic_fops = {
	.owner = THIS_MODULE,
	.read = traffic_read,
};

static enum hrtimer_restart bare_expired(struct hrtimer *timer)
{
	hrtimer_add_expires_ns(timer, period_ns);
	return HRTIMER_RESTART;
}

static int timer_us_set(void *data, u64 period_us)
{
	hrtimer_cancel(&bare_timer);
	period_ns = period_us * NSEC_PER_USEC;
	if (period_ns)
		hrtimer_start(&bare_timer, ktime_get() + period_ns, HRTIMER_MODE_ABS_PINNED_HARD);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(timer_us_fops, NULL, timer_us_set, "%llu\n");

static enum hrtimer_restart probe_expired(struct hrtimer *timer)
{
	static u32 seed;
	ktime_t now = ktime_get();

	/* Then the stretch began in an interrupt, and not in some system call. */
	if (get_irq_regs() && user_mode(get_irq_regs()))
		worst_ns = max_t(u64, worst_ns, now - hrtimer_get_expires(timer));
	seed = seed * 1664525 + 1013904223;
	hrtimer_set_expires(timer, now + PROBE_GAP_MIN_NS + (seed >> 8) % PROBE_GAP_SPREAD_NS);
	return HRTIMER_RESTART;
}

static int late_ns_get(void *data, u64 *value)
{
	*value = worst_ns;
	return 0;
}

static int late_ns_set(void *data, u64 start)
{
	hrtimer_cancel(&probe_timer);
	if (start) {
		worst_ns = 0;
		hrtimer_start(&probe_timer, ktime_get() + NSEC_PER_MSEC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(late_ns_fops, late_ns_get, late_ns_set, "%llu\n");

static int mask_irq_set(void *data, u64 irq)
{
	static unsigned int masked;

	if (irq)
		disable_percpu_irq(irq);
	else if (masked)
		enable_percpu_irq(masked, 0);
	masked = irq;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(mask_irq_fops, NULL, mask_irq_set, "%llu\n");

static void do_nothing(struct work_struct *work)
{
}

/* Waits for the kworker of the CPU whose digit is written. */
static ssize_t work_on_write(struct file *file, const char __user *from, size_t size,
			     loff_t *position)
{
	static DECLARE_WORK(work, do_nothing);
	char digit;

	if (get_user(digit, from) || digit < '0' || digit > '9' || !cpu_online(digit - '0'))
		return -EINVAL;
	schedule_work_on(digit - '0', &work);
	flush_work(&work);
	return size;
}

static const struct file_operations work_on_fops = {
	.owner = THIS_MODULE,
	.write = work_on_write,
};

static int __init lab_init(void)
{
	buffer = vzalloc(BUFFER);
	if (!buffer)
		return -ENOMEM;
	hrtimer_setup(&bare_timer, bare_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	hrtimer_setup(&probe_timer, probe_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	folder = debugfs_create_dir("lab", NULL);
	debugfs_create_file("traffic", 0400, folder, NULL, &traffic_fops);
	debugfs_create_file("work_on", 0200, folder, NULL, &work_on_fops);
	debugfs_create_file_unsafe("timer_us", 0200, folder, NULL, &timer_us_fops);
	debugfs_create_file_unsafe("late_ns", 0600, folder, NULL, &late_ns_fops);
	debugfs_create_file_unsafe("mask_irq", 0200, folder, NULL, &mask_irq_fops);
	return 0;
}
module_init(lab_init);

static void __exit lab_exit(void)
{
	debugfs_remove_recursive(folder);
	hrtimer_cancel(&bare_timer);
	hrtimer_cancel(&probe_timer);
	vfree(buffer);
}
module_exit(lab_exit);

MODULE_DESCRIPTION("Kernel traffic and timers for memweir's tests");
MODULE_LICENSE("GPL");
