// SPDX-License-Identifier: GPL-2.0-only
/*
 * Protected sections: /dev/memweir.
 *
 * Entering and leaving kick the cores that have a protected_limit.  Each of them
 * asks, whenever it decides, whether a holder lives and is somewhere else.  A
 * core that makes traffic decides at least once a period, so protection follows
 * a migration within a period, with no hook in the scheduler.
 *
 * holders_lock covers the list and every field of a struct holder.
 */
#include <linux/cpumask.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "protect.h"
#include "regulator.h"
#include "uapi.h"

/* Both bound a walk that is made with interrupts off. */
#define HOLDERS_MAX 256
#define GENERATIONS_MAX 32

/* One for each open file.  It is on the list while depth is not 0. */
struct holder {
	struct list_head node;
	struct pid *pid;
	unsigned long scope;
	unsigned int depth;
};

static DEFINE_RAW_SPINLOCK(holders_lock);
static LIST_HEAD(holders);
static unsigned int nr_holders;
static struct cpumask subscribers;

static bool current_descends_from(const struct pid *process)
{
	struct task_struct *task = current;
	int i;

	for (i = 0; i < GENERATIONS_MAX && task->pid && pid_alive(task); i++) {
		if (task_tgid(task) == process)
			return true;
		task = rcu_dereference(task->real_parent);
	}
	return false;
}

static bool is_here(const struct holder *holder, struct task_struct *task)
{
	bool last_ran_here = task_cpu(task) == smp_processor_id();

	/* A thread keeps its core while it sleeps, as it may be waiting for a GPU. */
	if (holder->scope == MEMWEIR_SCOPE_THREAD)
		return last_ran_here;
	/* A shell that waits for its children does not. */
	return (last_ran_here && task_is_running(task)) || current_descends_from(holder->pid);
}

/* A child may have kept a dead holder's descriptor open. */
static bool is_alive(const struct holder *holder, struct task_struct *task)
{
	if (holder->scope == MEMWEIR_SCOPE_THREAD)
		return !(task->flags & PF_EXITING);
	return atomic_read(&task->signal->live) > 0;
}

/* Whether this core's protected_limit applies now. */
bool mw_protect_binds(void)
{
	struct holder *holder;
	bool binds = false;

	if (!READ_ONCE(nr_holders))
		return false;

	rcu_read_lock();
	raw_spin_lock(&holders_lock);
	list_for_each_entry(holder, &holders, node) {
		struct task_struct *task = pid_task(holder->pid, PIDTYPE_PID);

		if (!task || !is_alive(holder, task))
			continue;
		binds = !is_here(holder, task);
		if (!binds)
			break;
	}
	raw_spin_unlock(&holders_lock);
	rcu_read_unlock();
	return binds;
}

void mw_protect_subscribe(bool subscribe)
{
	if (subscribe)
		cpumask_set_cpu(smp_processor_id(), &subscribers);
	else
		cpumask_clear_cpu(smp_processor_id(), &subscribers);
	/* Pairs with kick_subscribers(): it sees our bit, or we see its holder. */
	smp_mb();
}

unsigned int mw_protect_holders(void)
{
	return READ_ONCE(nr_holders);
}

static void kick_subscribers(void)
{
	unsigned int cpu;

	/* Pairs with mw_protect_subscribe(). */
	smp_mb();
	/* Or a hold could preempt us between claiming a kick and sending it. */
	preempt_disable();
	for_each_cpu(cpu, &subscribers)
		mw_regulator_kick(cpu);
	preempt_enable();
}

static int enter(struct holder *holder, unsigned long scope)
{
	struct pid *pid = scope == MEMWEIR_SCOPE_THREAD ? task_pid(current) : task_tgid(current);
	bool outermost = false;
	int err = 0;

	if (scope != MEMWEIR_SCOPE_THREAD && scope != MEMWEIR_SCOPE_FAMILY)
		return -EINVAL;

	raw_spin_lock_irq(&holders_lock);
	if (holder->depth) {
		if (holder->pid != pid || holder->scope != scope)
			err = -EBUSY;
		else if (holder->depth == UINT_MAX)
			err = -EOVERFLOW;
	} else if (nr_holders == HOLDERS_MAX) {
		err = -ENOSPC;
	} else {
		holder->pid = get_pid(pid);
		holder->scope = scope;
		list_add(&holder->node, &holders);
		WRITE_ONCE(nr_holders, nr_holders + 1);
		outermost = true;
	}
	if (!err)
		holder->depth++;
	raw_spin_unlock_irq(&holders_lock);

	if (outermost)
		kick_subscribers();
	return err;
}

static int leave(struct holder *holder, bool all)
{
	struct pid *pid = NULL;
	int err = 0;

	raw_spin_lock_irq(&holders_lock);
	if (!holder->depth) {
		err = -EINVAL;
	} else if (all || !--holder->depth) {
		pid = holder->pid;
		list_del(&holder->node);
		WRITE_ONCE(nr_holders, nr_holders - 1);
	}
	raw_spin_unlock_irq(&holders_lock);

	if (pid) {
		kick_subscribers();
		put_pid(pid);
	}
	return err;
}

static long protect_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case MEMWEIR_IOC_ENTER:
		return enter(file->private_data, argument);
	case MEMWEIR_IOC_LEAVE:
		return leave(file->private_data, false);
	default:
		return -ENOTTY;
	}
}

static int protect_open(struct inode *inode, struct file *file)
{
	struct holder *holder = kzalloc(sizeof(*holder), GFP_KERNEL);

	file->private_data = holder;
	return holder ? 0 : -ENOMEM;
}

static int protect_release(struct inode *inode, struct file *file)
{
	leave(file->private_data, true);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations protect_fops = {
	.owner = THIS_MODULE,
	.open = protect_open,
	.release = protect_release,
	.unlocked_ioctl = protect_ioctl,
	.compat_ioctl = protect_ioctl,
};

static struct miscdevice protect_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "memweir",
	.fops = &protect_fops,
	.mode = 0600,
};

int mw_protect_init(void)
{
	return misc_register(&protect_device);
}

void mw_protect_exit(void)
{
	misc_deregister(&protect_device);
}
