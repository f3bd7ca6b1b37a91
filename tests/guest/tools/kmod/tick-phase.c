// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves every CPU's tick by a part of its period, as skew_tick=1 does by fixed
 * amounts.  Ticks and memweir's windows are both aligned on CLOCK_MONOTONIC, so
 * otherwise they always meet.  A CPU keeps the shift until it goes offline.
 */
#include <linux/hrtimer.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

static unsigned int shift_ppm;
module_param(shift_ppm, uint, 0);
MODULE_PARM_DESC(shift_ppm, "Millionths of a tick");

static DEFINE_PER_CPU(bool, due);

/* The tick's timer is private, but shows here.  Its handler goes on from the expiry we leave. */
static void on_expiry(void *unused, struct hrtimer *timer)
{
	char name[KSYM_SYMBOL_LEN];

	if (!this_cpu_read(due))
		return;
	sprint_symbol_no_offset(name, (unsigned long)timer->function);
	if (!str_has_prefix(name, "tick_"))
		return;
	hrtimer_set_expires(timer, hrtimer_get_expires(timer) +
			    div_u64((u64)shift_ppm * TICK_NSEC, 1000000));
	this_cpu_write(due, false);
}

/* Busy, since an idle CPU stops its tick.  With nohz_full or highres=off, none may come. */
static long await_tick(void *unused)
{
	u64 end_ns = ktime_get_ns() + 2 * TICK_NSEC;

	this_cpu_write(due, true);
	while (this_cpu_read(due) && ktime_get_ns() < end_ns)
		cpu_relax();
	this_cpu_write(due, false);
	return 0;
}

static void find_expiry(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "hrtimer_expire_entry"))
		*(struct tracepoint **)found = tracepoint;
}

static int __init tick_phase_init(void)
{
	struct tracepoint *expiry = NULL;
	unsigned int cpu;
	int err;

	for_each_kernel_tracepoint(find_expiry, &expiry);
	err = expiry ? tracepoint_probe_register(expiry, on_expiry, NULL) : -ENOENT;
	if (err)
		return err;
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, await_tick, NULL);
	tracepoint_probe_unregister(expiry, on_expiry, NULL);
	tracepoint_synchronize_unregister();
	return 0;
}
module_init(tick_phase_init);

static void __exit tick_phase_exit(void)
{
}
module_exit(tick_phase_exit);

MODULE_DESCRIPTION("Shifts the tick against CLOCK_MONOTONIC");
MODULE_LICENSE("GPL");
