// SPDX-License-Identifier: GPL-2.0-only
/* The statistics of "usage" and "failcnt". */
#include <linux/cpumask.h>
#include <linux/delay.h>

#include "face.h"

#define HISTORY 4

struct usage {
	u64 first_events;
	u64 first_holds;
	u64 first_assigned;
	u64 history[HISTORY];
};

static DEFINE_PER_CPU(struct usage, usages);
static u64 first_window;

/**
 * face_reset_usage() - start the statistics anew
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_reset_usage(void)
{
	unsigned int cpu;

	first_window = face_add_up_budgets();
	for_each_possible_cpu(cpu)
		per_cpu(usages, cpu) = (struct usage){
			.first_assigned = per_cpu(face_cpus, cpu).assigned,
			.first_events = memweir_get(MEMWEIR_EVENTS, cpu, MW_READ),
			.first_holds = memweir_get(MEMWEIR_NR_THROTTLED, cpu, MW_READ),
		};
}

static u64 percent(u64 part, u64 whole)
{
	return whole ? mw_div(part * 100, whole) : 0;
}

/**
 * face_show_usage() - print "usage", in percentages of the read budget
 * @out: where to
 *
 * memweir keeps no averages, so this watches a few windows.
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_show_usage(struct seq_file *out)
{
	unsigned int cpu, row, i;

	for (i = HISTORY; i--;) {
		for_each_online_cpu(cpu)
			per_cpu(usages, cpu).history[i] =
				memweir_get(MEMWEIR_LAST_WINDOW, cpu, MW_READ);
		if (i)
			fsleep(face_period_us());
	}
	for (row = 0; BIT(row) <= HISTORY; row++) {
		seq_printf(out, "EWMA[%u]: ", row);
		for_each_online_cpu(cpu) {
			u64 used = 0;

			for (i = 0; i < BIT(row); i++)
				used += per_cpu(usages, cpu).history[i];
			seq_printf(out, "%llu ", percent(used >> row, face_budget(cpu, MW_READ)));
		}
		seq_putc(out, '\n');
	}
	seq_puts(out, "<overall>----\n");
	face_add_up_budgets();
	for_each_online_cpu(cpu) {
		const struct usage *usage = per_cpu_ptr(&usages, cpu);
		u64 events = memweir_get(MEMWEIR_EVENTS, cpu, MW_READ) - usage->first_events;
		u64 assigned = per_cpu(face_cpus, cpu).assigned - usage->first_assigned;

		seq_printf(out, "%llu ", percent(events, assigned));
	}
	seq_putc(out, '\n');
}

/**
 * face_show_failcnt() - print "failcnt"
 * @out: where to
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_show_failcnt(struct seq_file *out)
{
	u64 nr_windows = face_add_up_budgets() - first_window;
	unsigned int cpu;

	seq_puts(out, "throttled: ");
	for_each_online_cpu(cpu)
		seq_printf(out, "%llu ", memweir_get(MEMWEIR_NR_THROTTLED, cpu, MW_READ) -
					 per_cpu(usages, cpu).first_holds);
	seq_puts(out, "\ntotal_periods: ");
	for_each_online_cpu(cpu)
		seq_printf(out, "%llu ", nr_windows);
	seq_putc(out, '\n');
}
