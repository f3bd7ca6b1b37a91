// SPDX-License-Identifier: GPL-2.0-only
/* The file "control". */
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "face.h"

/* The numbers of "exclusive", by enum memweir_sharing. */
static const unsigned int exclusive_modes[] = { 0, 2, 5 };

static unsigned int exclusive_mode(void)
{
	return exclusive_modes[memweir_get(MEMWEIR_SHARING, 0, MW_READ)];
}

static int set_exclusive(unsigned int mode)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(exclusive_modes); i++)
		if (mode == exclusive_modes[i])
			return memweir_set(MEMWEIR_SHARING, 0, MW_READ, i);
	pr_warn("exclusive stays %u: there are 0, 2 and 5, and 2 is the nearest to 1, 3 and 4\n",
		exclusive_mode());
	return -EINVAL;
}

static int set_taskprio(unsigned int on)
{
	if (on) {
		pr_warn("budgets stay with the cores, not with nice values: for budgets by task, see \"memweirctl run\"\n");
		return -EINVAL;
	}
	face_saw_oldest();
	return 0;
}

/**
 * face_write_control() - obey a command to "control"
 * @argc: the number of words
 * @argv: the words
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_write_control(int argc, char **argv)
{
	unsigned int value, cpu;

	if (argc && !strcasecmp(argv[0], "bwlockmode"))
		pr_warn("there is no BWLOCK, and the limits stay: see \"memweirctl protect\"\n");
	if (argc < 2 || kstrtouint(argv[argc - 1], 10, &value))
		return -EINVAL;
	if (argc == 2 && !strcasecmp(argv[0], "reclaim") && value <= 1)
		return memweir_set(MEMWEIR_RECLAIM, 0, MW_READ, value);
	if (argc == 2 && !strcasecmp(argv[0], "exclusive"))
		return set_exclusive(value);
	if (argc == 2 && !strcasecmp(argv[0], "maxbw"))
		return face_set_max_mib(value);
	if (argc == 2 && !strcasecmp(argv[0], "taskprio"))
		return set_taskprio(value);
	if (argc == 3 && !strcasecmp(argv[0], "rt") && value <= 1 &&
	    !kstrtouint(argv[1], 10, &cpu) && cpu < nr_cpu_ids && cpu_possible(cpu))
		return face_set_rt(cpu, value);
	return -EINVAL;
}

/**
 * face_show_control() - print "control"
 * @out: where to
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_show_control(struct seq_file *out)
{
	static struct cpumask held;
	unsigned int cpu;

	cpumask_clear(&held);
	for_each_online_cpu(cpu)
		if (memweir_get(MEMWEIR_STATE, cpu, MW_READ) == MEMWEIR_STATE_HELD)
			cpumask_set_cpu(cpu, &held);
	if (face_max_mib())
		seq_printf(out, "maxbw: %u (MB/s)\n", face_max_mib());
	seq_printf(out, "reclaim: %llu\nexclusive: %u\nactive: %*pbl\n\nthrottle: %*pbl\n\n",
		   memweir_get(MEMWEIR_RECLAIM, 0, MW_READ), exclusive_mode(),
		   cpumask_pr_args(cpu_online_mask), cpumask_pr_args(&held));
}
