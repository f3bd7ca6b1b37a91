// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's limits as the script has set them, and their way into memweir. */
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "face.h"

DEFINE_PER_CPU(struct face_cpu, face_cpus);

u64 face_period_us(void)
{
	return memweir_get(MEMWEIR_PERIOD_US, 0, MW_READ);
}

/* In events a period; 0 for no limit. */
u64 face_budget(unsigned int cpu, enum mw_dir dir)
{
	u64 limit = per_cpu(face_cpus, cpu).limit[dir];
	u32 bytes = memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir);

	return limit == MW_NO_LIMIT ? 0 : mw_limit_to_budget(limit, face_period_us(), bytes);
}

u64 face_limit_of(unsigned int cpu, enum mw_dir dir, u64 budget)
{
	return mw_budget_to_limit(budget, face_period_us(),
				  memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir));
}

/* Call it before a budget changes.  Returns how many windows are added up. */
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

/* Starts a change: the caller alters any next_limit, and then calls face_commit(). */
void face_begin(enum mw_dir dir)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(face_cpus, cpu).next_limit = per_cpu(face_cpus, cpu).limit[dir];
}

/* All or nothing. */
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

/* "[mb] N N ...", for the online CPUs in order.  Spare numbers are ignored. */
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
