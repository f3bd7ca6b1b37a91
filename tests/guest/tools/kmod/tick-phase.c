// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves every CPU's tick by a part of its period, as skew_tick=1 does by fixed
 * amounts.  Ticks and memweir's windows are both aligned on CLOCK_MONOTONIC, so
 * otherwise they always meet.  A CPU keeps the shift until it goes offline.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/workqueue.h>

static unsigned int shift_ppm;
module_param(shift_ppm, uint, 0);
MODULE_PARM_DESC(shift_ppm, "Millionths of a tick");

static bool is_tick(struct hrtimer *timer)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, (unsigned long)timer->function);
	/* Where nohz_full has stopped it, the timer stands for something later. */
	return str_has_prefix(name, "tick_") &&
	       hrtimer_get_expires(timer) <= ktime_get() + TICK_NSEC;
}

static enum hrtimer_restart never(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

/* The tick's timer is private, but stands in the same queue as any of ours. */
static long shift_tick(void *unused)
{
	struct hrtimer probe, *tick = NULL;
	struct timerqueue_node *node;
	unsigned long flags;

	hrtimer_setup(&probe, never, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	raw_spin_lock_irqsave(&probe.base->cpu_base->lock, flags);
	for (node = timerqueue_getnext(&probe.base->active); node && !tick;
	     node = timerqueue_iterate_next(node))
		if (is_tick(container_of(node, struct hrtimer, node)))
			tick = container_of(node, struct hrtimer, node);
	raw_spin_unlock(&probe.base->cpu_base->lock);
	if (tick)
		hrtimer_start(tick, hrtimer_get_expires(tick) +
			      div_u64((u64)shift_ppm * TICK_NSEC, 1000000),
			      HRTIMER_MODE_ABS_PINNED_HARD);
	local_irq_restore(flags);
	return 0;
}

static int __init tick_phase_init(void)
{
	unsigned int cpu;

	/* In a task, since an idle CPU has stopped its tick. */
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, shift_tick, NULL);
	return 0;
}
module_init(tick_phase_init);

static void __exit tick_phase_exit(void)
{
}
module_exit(tick_phase_exit);

MODULE_DESCRIPTION("Shifts the tick against CLOCK_MONOTONIC");
MODULE_LICENSE("GPL");
