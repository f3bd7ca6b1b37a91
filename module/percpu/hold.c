// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a core is held.
 *
 * The first line is a SCHED_FIFO thread that takes the CPU and waits for
 * interrupts.  Higher priorities, SCHED_DEADLINE, RT throttling and kernel code
 * that cannot be preempted all get past it.  For those the second line is a
 * short wait inside the interrupt that their traffic raises.
 *
 * The flag is written only by its own CPU, with interrupts off.
 */
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/smpboot.h>
#include <uapi/linux/sched/types.h>

#include "hold.h"

/* On some SoCs a clock read is a bus access, so leave a gap between two. */
#define SPINS_PER_CLOCK_READ 128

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

int mw_throttle_init(void)
{
	return smpboot_register_percpu_thread(&hold_threads);
}

void mw_throttle_exit(void)
{
	smpboot_unregister_percpu_thread(&hold_threads);
}

/* @cpu must have been online at some time since the module loaded. */
int mw_throttle_set_priority(unsigned int cpu, unsigned int priority)
{
	struct sched_attr attr = {
		.size = sizeof(attr),
		.sched_policy = SCHED_FIFO,
		.sched_priority = priority,
	};

	return sched_setattr_nocheck(per_cpu(hold_thread, cpu), &attr);
}

void mw_throttle_hold(void)
{
	__this_cpu_write(hold_wanted, true);
	/* Not a wait queue: on PREEMPT_RT its lock sleeps. */
	wake_up_process(__this_cpu_read(hold_thread));
}

void mw_throttle_release(void)
{
	__this_cpu_write(hold_wanted, false);
}

bool mw_throttle_thread_runs(void)
{
	return current == __this_cpu_read(hold_thread);
}

/* Returns the time at which the wait ended. */
u64 mw_throttle_wait_until(u64 until_ns)
{
	u64 now_ns;
	int i;

	while ((now_ns = ktime_get_ns()) < until_ns)
		for (i = 0; i < SPINS_PER_CLOCK_READ; i++)
			barrier();
	return now_ns;
}
