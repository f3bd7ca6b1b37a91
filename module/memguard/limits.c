// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's limits as the script has set them, and their way into memweir. */
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "face.h"

DEFINE_PER_CPU(struct face_cpu, face_cpus);

/**
 * face_period_us() - memweir's period
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
u64 face_period_us(void)
{
	return memweir_get(MEMWEIR_PERIOD_US, 0, MW_READ);
}

/**
 * face_budget() - a CPU's budget
 * @cpu: the CPU
 * @dir: reads or writes
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: events a period, or 0 for no limit.
 */
u64 face_budget(unsigned int cpu, enum mw_dir dir)
{
	u64 limit = per_cpu(face_cpus, cpu).limit[dir];
	u32 bytes = memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir);

	return limit == MW_NO_LIMIT ? 0 : mw_limit_to_budget(limit, face_period_us(), bytes);
}

/**
 * face_limit_of() - the bytes a second that a budget comes to
 * @cpu: the CPU
 * @dir: reads or writes
 * @budget: events a period
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
u64 face_limit_of(unsigned int cpu, enum mw_dir dir, u64 budget)
{
	return mw_budget_to_limit(budget, face_period_us(),
				  memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir));
}

/**
 * face_add_up_budgets() - bring each CPU's sum of read budgets up to date
 *
 * Call it before a budget changes.
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: the number of windows in those sums.
 */
u64 face_add_up_budgets(void)
{
	static u64 nr_windows, counted_until_ns;
	u64 period_ns = face_period_us() * NSEC_PER_USEC;
	u64 windows = mw_div(ktime_get_ns() - counted_until_ns, period_ns);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(face_cpus, cpu).assigned += windows * face_budget(cpu, MW_READ);
	counted_until_ns += windows * period_ns;
	nr_windows += windows;
	return nr_windows;
}

static int enforce(unsigned int cpu, enum mw_dir dir, u64 limit)
{
	bool rt = per_cpu(face_cpus, cpu).rt;

	return memweir_set(MEMWEIR_LIMIT, cpu, dir, rt ? MW_NO_LIMIT : limit);
}

/**
 * face_begin() - start a change of limits
 * @dir: reads or writes
 *
 * The caller alters any next_limit, and then calls face_commit().
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_begin(enum mw_dir dir)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(face_cpus, cpu).next_limit = per_cpu(face_cpus, cpu).limit[dir];
}

/**
 * face_commit() - put every next_limit in force, or none
 * @dir: reads or writes
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_commit(enum mw_dir dir)
{
	unsigned int cpu;
	int err = 0;

	/* memweir does not see the limit of an rt CPU, so it cannot refuse it. */
	for_each_possible_cpu(cpu) {
		u64 limit = per_cpu(face_cpus, cpu).next_limit;

		if (limit < memweir_get(MEMWEIR_MIN_LIMIT, cpu, dir) ||
		    (limit > MW_LIMIT_MAX && limit != MW_NO_LIMIT))
			return -EINVAL;
	}
	for_each_possible_cpu(cpu)
		err = err ?: enforce(cpu, dir, per_cpu(face_cpus, cpu).next_limit);
	face_add_up_budgets();
	for_each_possible_cpu(cpu) {
		struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);

		if (err)
			enforce(cpu, dir, face->limit[dir]);
		else
			face->limit[dir] = face->next_limit;
	}
	return err;
}

/**
 * face_set_limits() - obey "[mb] N N ...", for the online CPUs in order
 * @dir: reads or writes
 * @argc: the number of words
 * @argv: the words
 *
 * Spare numbers are ignored.
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_set_limits(enum mw_dir dir, int argc, char **argv)
{
	bool mib = argc && !strcasecmp(argv[0], "mb");
	unsigned int cpu;
	int i = mib;
	u32 number;

	if (i == argc)
		return -EINVAL;
	face_begin(dir);
	for_each_online_cpu(cpu) {
		if (i == argc)
			break;
		if (kstrtou32(argv[i++], 10, &number))
			return -EINVAL;
		per_cpu(face_cpus, cpu).next_limit =
			mib ? (u64)number << MIB_SHIFT : face_limit_of(cpu, dir, number);
	}
	return face_commit(dir);
}

/**
 * face_set_rt() - exempt a CPU from its limits, or end that
 * @cpu: the CPU
 * @rt: whether it is exempt
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_set_rt(unsigned int cpu, bool rt)
{
	struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);
	int err;

	face->rt = rt;
	err = enforce(cpu, MW_READ, face->limit[MW_READ]) ?:
	      enforce(cpu, MW_WRITE, face->limit[MW_WRITE]);
	/* Only taking the counters back can fail. */
	if (err && !rt)
		face_set_rt(cpu, true);
	return err;
}
