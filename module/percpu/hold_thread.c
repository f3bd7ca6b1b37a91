// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hold for kernels on which a task cannot be put to sleep: a SCHED_FIFO thread
 * takes the whole CPU and waits for interrupts.  Whatever gets past it is paced.
 *
 * The flag is written only by its own CPU, with interrupts off.
 */
#include <linux/cpumask.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/smpboot.h>
#include <uapi/linux/sched/types.h>

#include "hold_ops.h"

static DEFINE_PER_CPU(struct task_struct *, hold_thread);
static DEFINE_PER_CPU(bool, hold_wanted);

static int hold_should_run(unsigned int cpu)
{
	return READ_ONCE(per_cpu(hold_wanted, cpu));
}

/*
 * Waits for one interrupt.  The test is made with interrupts masked, or the
 * release could come just before the wait and leave the core asleep.
 */
static void hold_nap(unsigned int cpu)
{
#if defined(CONFIG_ARM64)
	/* With pseudo-NMI, local_irq_disable() masks in the GIC, where WFI never wakes. */
	asm volatile("msr daifset, #3" : : : "memory");
	if (hold_should_run(cpu) && !need_resched())
		asm volatile("dsb sy; wfi" : : : "memory");
	asm volatile("msr daifclr, #3" : : : "memory");
#elif defined(CONFIG_ARM) && __LINUX_ARM_ARCH__ >= 7
	raw_local_irq_disable();
	if (hold_should_run(cpu) && !need_resched())
		asm volatile("dsb; wfi" : : : "memory");
	raw_local_irq_enable();
#elif defined(CONFIG_X86)
	raw_local_irq_disable();
	if (hold_should_run(cpu) && !need_resched())
		raw_safe_halt();
	raw_local_irq_enable();
#else
	cpu_relax();
#endif
}

static void hold_cpu(unsigned int cpu)
{
	hold_nap(cpu);
	cond_resched();
}

/* smpboot threads, unlike bound kthreads, are not pushed off a CPU that is going down. */
static struct smp_hotplug_thread hold_threads = {
	.store = &hold_thread,
	.thread_should_run = hold_should_run,
	.thread_fn = hold_cpu,
	.thread_comm = "memweir/%u",
};

static int start_threads(void (*unused)(void))
{
	pr_notice("a thread holds whole cores here, so bystanders stall too; there are no groups\n");
	return smpboot_register_percpu_thread(&hold_threads);
}

/* A CPU that has never been online has no thread. */
static int set_priority(unsigned int cpu, unsigned int priority)
{
	struct task_struct *thread = per_cpu(hold_thread, cpu);
	struct sched_attr attr = {
		.size = sizeof(attr),
		.sched_policy = SCHED_FIFO,
		.sched_priority = priority,
	};

	return thread ? sched_setattr_nocheck(thread, &attr) : 0;
}

static void stop_threads(void)
{
	unsigned int cpu;

	/* A thread must run in order to end, whatever else runs on its CPU. */
	for_each_online_cpu(cpu)
		set_priority(cpu, MAX_RT_PRIO - 1);
	smpboot_unregister_percpu_thread(&hold_threads);
}

static void want_thread(bool wanted)
{
	__this_cpu_write(hold_wanted, wanted);
	/* Not a wait queue: on PREEMPT_RT its lock sleeps. */
	if (wanted)
		wake_up_process(__this_cpu_read(hold_thread));
}

static enum mw_runner_kind kind_of_current(unsigned int urgent_priority)
{
	return current == __this_cpu_read(hold_thread) ? MW_RUNNER_HOLD : MW_RUNNER_SLEEPLESS;
}

const struct mw_hold_ops mw_hold_by_thread = {
	.init = start_threads,
	.exit = stop_threads,
	.set_priority = set_priority,
	.kind_of_current = kind_of_current,
	.hold_core = want_thread,
};
