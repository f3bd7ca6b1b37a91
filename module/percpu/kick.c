// SPDX-License-Identifier: GPL-2.0-only
/* The cross call that makes a core look at its state again, without waiting for it. */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>

#include "kick.h"

struct kick {
	call_single_data_t call;
	unsigned long pending;
	struct irq_work work;
};

static DEFINE_PER_CPU_ALIGNED(struct kick, kicks);
static void (*look_again)(void);

static void kicked(void *data)
{
	/* Fully ordered: whatever a sender wrote before it found the bit set, we see. */
	if (test_and_clear_bit(0, &this_cpu_ptr(&kicks)->pending))
		look_again();
}

static void kicked_self(struct irq_work *work)
{
	look_again();
}

/**
 * mw_kick() - make a core look again
 * @cpu: which; the calling one looks before this returns
 *
 * Context: not preemptible, and not NMI.  Under a run-queue lock or one of the
 * module's, @cpu must be another.
 */
void mw_kick(unsigned int cpu)
{
	struct kick *kick = per_cpu_ptr(&kicks, cpu);

	if (!test_and_set_bit(0, &kick->pending) &&
	    smp_call_function_single_async(cpu, &kick->call))
		clear_bit(0, &kick->pending);
}

/**
 * mw_kick_self_later() - make this core look again, as soon as interrupts are enabled
 *
 * Context: Not preemptible.  Safe under any lock.
 */
void mw_kick_self_later(void)
{
	irq_work_queue(&this_cpu_ptr(&kicks)->work);
}

/**
 * mw_kick_init() - say what a kick does
 * @look: runs on the core that was kicked, with interrupts off
 *
 * Context: At load.
 */
void mw_kick_init(void (*look)(void))
{
	unsigned int cpu;

	look_again = look;
	for_each_possible_cpu(cpu) {
		per_cpu(kicks, cpu).call.func = kicked;
		per_cpu(kicks, cpu).work = IRQ_WORK_INIT_HARD(kicked_self);
	}
}

/**
 * mw_kick_exit() - wait for the last kick
 *
 * Context: May sleep.  Once no one kicks any more.
 */
void mw_kick_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct kick *kick = per_cpu_ptr(&kicks, cpu);

		irq_work_sync(&kick->work);
		while (test_bit(0, &kick->pending))
			usleep_range(100, 200);
	}
	/* A kick may still be on its way out of our code, with interrupts off. */
	synchronize_rcu();
}
