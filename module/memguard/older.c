// SPDX-License-Identifier: GPL-2.0-only
/*
 * What earlier MemGuards did differently.  A script does not say which one it
 * was written for, but it gives that away by what it uses:
 *
 *   oldest, to 2015   "limit" takes percentages of maxbw; "share" takes weights
 *   older, to 2022    "limit" takes events; writes have no limit, as before
 *   today's           "read_limit" and "write_limit"
 */
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "face.h"

#define DEFAULT_MAX_MIB 2100
#define DEFAULT_WEIGHT 1024

struct share {
	u32 weight;		/* 0: the CPU has a limit of its own */
	u32 next_weight;
};

static DEFINE_PER_CPU(struct share, shares);
static bool write_limits_settled, oldest;
static u32 max_mib = DEFAULT_MAX_MIB;

/**
 * face_saw_write_limits() - note that the script knows of write limits
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_saw_write_limits(void)
{
	write_limits_settled = true;
}

/**
 * face_saw_older() - note that it uses an older interface, which may lift the write limits
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_saw_older(void)
{
	unsigned int cpu;

	if (write_limits_settled)
		return;
	face_begin(MW_WRITE);
	for_each_possible_cpu(cpu)
		per_cpu(face_cpus, cpu).next_limit = MW_NO_LIMIT;
	write_limits_settled = !face_commit(MW_WRITE);
	pr_info("this script is for a MemGuard without write limits, %s\n",
		write_limits_settled ? "so writes are not limited" : "but they stay");
}

/**
 * face_saw_oldest() - note that it knows of percentages and weights
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 */
void face_saw_oldest(void)
{
	oldest = true;
	face_saw_older();
}

/**
 * face_max_mib() - the total that percentages and weights divide
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: MiB/s, or 0 unless the script knows of it.
 */
u32 face_max_mib(void)
{
	return oldest ? max_mib : 0;
}

static u64 part_of(u32 total_mib, u32 part, u64 whole)
{
	/* In two steps, as the product may not fit. */
	u64 mib = mw_div((u64)total_mib * part, whole), rest = (u64)total_mib * part - mib * whole;

	return min(mib, MW_LIMIT_MAX) << MIB_SHIFT | mw_div(rest << MIB_SHIFT, whole);
}

/**
 * face_start_percentages() - set the first read limits
 * @total_mib: what they divide, or 0 for the default
 * @percent: by CPU.  With none, or 0, a CPU gets an equal part
 * @count: of @percent
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_start_percentages(u32 total_mib, const unsigned int *percent, unsigned int count)
{
	unsigned int cpu;

	max_mib = total_mib ?: max_mib;
	face_begin(MW_READ);
	for_each_possible_cpu(cpu)
		per_cpu(face_cpus, cpu).next_limit = cpu < count && percent[cpu] ?
			part_of(max_mib, percent[cpu], 100) :
			part_of(max_mib, 1, num_online_cpus());
	return face_commit(MW_READ);
}

static void begin_weights(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(shares, cpu).next_weight = per_cpu(shares, cpu).weight;
}

static int commit_weights(u32 total_mib)
{
	unsigned int cpu;
	u64 sum = 0;
	int err;

	for_each_possible_cpu(cpu)
		sum += per_cpu(shares, cpu).next_weight;
	face_begin(MW_READ);
	for_each_possible_cpu(cpu)
		if (per_cpu(shares, cpu).next_weight)
			per_cpu(face_cpus, cpu).next_limit =
				part_of(total_mib, per_cpu(shares, cpu).next_weight, sum);
	err = face_commit(MW_READ);
	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu(shares, cpu).weight = per_cpu(shares, cpu).next_weight;
	max_mib = total_mib;
	face_saw_oldest();
	return 0;
}

/**
 * face_set_max_mib() - divide a new total by the weights
 * @total_mib: in MiB/s
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_set_max_mib(u32 total_mib)
{
	begin_weights();
	return total_mib ? commit_weights(total_mib) : -EINVAL;
}

/**
 * face_write_share() - obey "N N ...": weights for the online CPUs in order
 * @argc: the number of words
 * @argv: the words
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_write_share(int argc, char **argv)
{
	unsigned int cpu;
	int i = 0, err;
	u32 weight;

	begin_weights();
	for_each_online_cpu(cpu) {
		if (i == argc)
			break;
		if (kstrtou32(argv[i++], 10, &weight))
			return -EINVAL;
		per_cpu(shares, cpu).next_weight = weight ?: DEFAULT_WEIGHT;
	}
	err = argc ? commit_weights(max_mib) : -EINVAL;
	if (!err)
		pr_info("share: %u MB/s are split by weight; an idle core keeps its part, unless \"reclaim 1\"\n",
			max_mib);
	return err;
}

/* Puts them into next_limit.  False if they cannot be percentages. */
static bool read_percentages(int argc, char **argv, bool *could_be_events)
{
	unsigned int cpu;
	u32 number;
	int i = 0;

	*could_be_events = true;
	face_begin(MW_READ);
	for_each_online_cpu(cpu) {
		if (i == argc)
			break;
		if (kstrtou32(argv[i++], 10, &number) || number > 100)
			return false;
		per_cpu(face_cpus, cpu).next_limit = part_of(max_mib, number, 100);
		if (face_limit_of(cpu, MW_READ, number) <
		    memweir_get(MEMWEIR_MIN_LIMIT, cpu, MW_READ))
			*could_be_events = false;
	}
	return argc;
}

/* The first @count CPUs now have limits in place of weights, and maxbw is their sum. */
static void note_limits(int count)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_online_cpu(cpu) {
		if (count-- <= 0)
			break;
		per_cpu(shares, cpu).weight = 0;
		sum += per_cpu(face_cpus, cpu).limit[MW_READ];
	}
	max_mib = min_t(u64, (sum + BIT(MIB_SHIFT) - 1) >> MIB_SHIFT, U32_MAX);
}

static int set_all(int argc, char **argv)
{
	bool could_be_events, small = read_percentages(argc, argv, &could_be_events);
	bool percentages = small && (oldest || !could_be_events);
	int err = percentages ? face_commit(MW_READ) : face_set_limits(MW_READ, argc, argv);
	unsigned int first = cpumask_first(cpu_online_mask);

	if (err)
		return err;
	if (percentages)
		pr_info("limit: taken as percentages of %u MB/s\n", max_mib);
	else if (small)
		pr_warn("limit: taken as events a period, so %s is %llu KB/s; for percentages, first write \"maxbw N\" to control\n",
			argv[0], per_cpu(face_cpus, first).limit[MW_READ] >> 10);
	oldest |= percentages;
	if (percentages || !small)
		note_limits(argc - !strcasecmp(argv[0], "mb"));
	return 0;
}

/* With no @mib_text, the CPU gets no limit. */
static int set_one(const char *cpu_text, const char *mib_text)
{
	unsigned int cpu;
	u32 mib = 0;
	int err;

	if (kstrtouint(cpu_text, 10, &cpu) || cpu >= nr_cpu_ids || !cpu_possible(cpu) ||
	    (mib_text && kstrtou32(mib_text, 10, &mib)))
		return -EINVAL;
	face_begin(MW_READ);
	per_cpu(face_cpus, cpu).next_limit = mib_text ? (u64)mib << MIB_SHIFT : MW_NO_LIMIT;
	err = face_commit(MW_READ);
	if (!err)
		per_cpu(shares, cpu).weight = 0;
	return err;
}

/**
 * face_write_limit() - obey a command to "limit"
 * @argc: the number of words
 * @argv: the words
 *
 * Context: May sleep.  Under the files' mutex, or at load.
 * Return: 0 or -errno.
 */
int face_write_limit(int argc, char **argv)
{
	int err;

	if (argc == 3 && !strcasecmp(argv[0], "bw_lock"))
		err = set_one(argv[1], argv[2]);
	else if (argc == 2 && !strcasecmp(argv[0], "bw_unlock"))
		err = set_one(argv[1], NULL);
	else
		err = set_all(argc, argv);
	if (!err)
		face_saw_older();
	return err;
}
