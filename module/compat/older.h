/* SPDX-License-Identifier: GPL-2.0-only */
/* Today's interfaces on Linux 4.9 to 5.9, which many vendors still ship. */
#ifndef MEMWEIR_OLDER_H
#define MEMWEIR_OLDER_H

#if LINUX_VERSION_CODE < KERNEL_VERSION(4, 9, 0)
#error "memweir needs Linux 4.9 or later, or 3.0 to 3.8"
#endif

/* Their timers run in threads, and have no HRTIMER_MODE_HARD. */
#ifdef CONFIG_PREEMPT_RT_BASE
#error "with PREEMPT_RT, memweir needs Linux 5.4 or later"
#endif

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <uapi/linux/sched/types.h>

#ifndef IRQ_WORK_HARD_IRQ
#define IRQ_WORK_INIT_HARD(function) ((struct irq_work){ .func = (function) })
#elif LINUX_VERSION_CODE < KERNEL_VERSION(5, 5, 0)
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = IRQ_WORK_HARD_IRQ, .func = (function) })
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 9, 0)
#define sched_setattr_nocheck compat_sched_setattr_nocheck
static inline int sched_setattr_nocheck(struct task_struct *task, const struct sched_attr *attr)
{
	struct sched_param param = { .sched_priority = attr->sched_priority };

	return sched_setscheduler_nocheck(task, attr->sched_policy, &param);
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 8, 0)
#define fsleep compat_fsleep
static inline void fsleep(unsigned long us)
{
	usleep_range(us, 2 * us);
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 4, 0)
#define HRTIMER_MODE_ABS_HARD HRTIMER_MODE_ABS
#define HRTIMER_MODE_ABS_PINNED_HARD HRTIMER_MODE_ABS_PINNED
#endif

/* Without preemption, a task that has left a function has left it for good. */
#ifndef CONFIG_TASKS_RCU
#undef synchronize_rcu_tasks
#define synchronize_rcu_tasks synchronize_rcu
#endif

#ifndef lockdep_assert_irqs_disabled
#define lockdep_assert_irqs_disabled() do { } while (0)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(4, 14, 0)
#define call_single_data_t struct call_single_data
#endif

/* The hotplug lock nests here. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(4, 13, 0)
#define cpus_read_lock get_online_cpus
#define cpus_read_unlock put_online_cpus
#define cpuhp_setup_state_nocalls_cpuslocked cpuhp_setup_state_nocalls
#define cpuhp_remove_state_nocalls_cpuslocked cpuhp_remove_state_nocalls
#endif

#endif /* MEMWEIR_OLDER_H */
