// SPDX-License-Identifier: GPL-2.0-only
/*
 * MemGuard's parameters and debugfs files on top of memweir, so that scripts
 * written for it keep working.  Nothing is regulated here.
 *
 * face_mutex covers all of this file's state.
 */
#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "memweir.h"

#define COMMAND_MAX 4095
#define MIB_SHIFT 20
#define HISTORY 4

static unsigned int g_period_us = 1000;
module_param(g_period_us, uint, 0444);
MODULE_PARM_DESC(g_period_us, "Length of a window (100-1000000)");

static int g_read_counter_id = -1;
module_param(g_read_counter_id, int, 0444);
MODULE_PARM_DESC(g_read_counter_id, "Raw event for reads (default: memweir's)");

static int g_write_counter_id = -1;
module_param(g_write_counter_id, int, 0444);
MODULE_PARM_DESC(g_write_counter_id, "Raw event for write-backs (default: memweir's)");

module_param_named(g_hw_counter_id, g_read_counter_id, int, 0444);
MODULE_PARM_DESC(g_hw_counter_id, "The older name of g_read_counter_id");

static char *g_hw_type = "";
module_param(g_hw_type, charp, 0444);
MODULE_PARM_DESC(g_hw_type, "The read event by name: armv7, core2, snb or zen");

struct hw_type {
	const char *name;
	int code;
};

static const struct hw_type hw_types[] __initconst = {
	{ "armv7", 0x17 }, { "core2", 0x7024 }, { "snb", 0x08b0 }, { "zen", 0x037e },
};

static const u64 default_mib[MW_NR_DIRS] __initconst = { 1000, 500 };

/* The numbers of "exclusive", by enum memweir_sharing. */
static const unsigned int exclusive_modes[] = { 0, 2, 5 };

static const enum memweir_key module_keys[] = {
	MEMWEIR_PERIOD_US, MEMWEIR_RECLAIM, MEMWEIR_SHARING
};

struct face_cpu {
	u64 limit[MW_NR_DIRS];		/* in force unless rt */
	u64 next_limit;
	bool rt;
	u64 first_events;
	u64 assigned;			/* read budgets added up, until assigned_ns */
	u64 assigned_ns;
	u64 history[HISTORY];
	u64 found_limit[MW_NR_DIRS];	/* memweir's settings before we loaded */
	u64 found_event[MW_NR_DIRS];
};

static DEFINE_MUTEX(face_mutex);
static DEFINE_PER_CPU(struct face_cpu, face_cpus);
static u64 found_values[ARRAY_SIZE(module_keys)];
static struct dentry *folder;

static u64 period_us(void)
{
	return memweir_get(MEMWEIR_PERIOD_US, 0, MW_READ);
}

static u64 budget_of(unsigned int cpu, enum mw_dir dir)
{
	u64 limit = per_cpu(face_cpus, cpu).limit[dir];
	u32 bytes = memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir);

	return limit == MW_NO_LIMIT ? 0 : mw_limit_to_budget(limit, period_us(), bytes);
}

static u64 limit_of(unsigned int cpu, enum mw_dir dir, u64 budget)
{
	return mw_budget_to_limit(budget, period_us(),
				  memweir_get(MEMWEIR_BYTES_PER_EVENT, cpu, dir));
}

static void add_up_budgets(unsigned int cpu)
{
	struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);
	u64 period_ns = period_us() * NSEC_PER_USEC;
	u64 windows = mw_div(ktime_get_ns() - face->assigned_ns, period_ns);

	face->assigned += windows * budget_of(cpu, MW_READ);
	face->assigned_ns += windows * period_ns;
}

static int enforce(unsigned int cpu, enum mw_dir dir, u64 limit)
{
	bool rt = per_cpu(face_cpus, cpu).rt;

	return memweir_set(MEMWEIR_LIMIT, cpu, dir, rt ? MW_NO_LIMIT : limit);
}

static int parse_limit(const char *word, bool mib, unsigned int cpu, enum mw_dir dir, u64 *limit)
{
	u32 number;

	if (kstrtou32(word, 10, &number))
		return -EINVAL;
	*limit = mib ? (u64)number << MIB_SHIFT : limit_of(cpu, dir, number);
	return *limit < memweir_get(MEMWEIR_MIN_LIMIT, cpu, dir) || *limit > MW_LIMIT_MAX ?
		-EINVAL : 0;
}

/* "[mb] N N ...", for the online CPUs in order.  All or nothing; spare numbers are ignored. */
static int set_limits(enum mw_dir dir, int argc, char **argv)
{
	bool mib = argc && !strcasecmp(argv[0], "mb");
	int i = mib, err = argc > mib ? 0 : -EINVAL;
	struct face_cpu *face;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		face = per_cpu_ptr(&face_cpus, cpu);
		face->next_limit = face->limit[dir];
		if (!err && i < argc && cpu_online(cpu))
			err = parse_limit(argv[i++], mib, cpu, dir, &face->next_limit);
	}
	if (err)
		return err;

	for_each_possible_cpu(cpu)
		err = err ?: enforce(cpu, dir, per_cpu(face_cpus, cpu).next_limit);
	for_each_possible_cpu(cpu) {
		face = per_cpu_ptr(&face_cpus, cpu);
		add_up_budgets(cpu);
		if (err)
			enforce(cpu, dir, face->limit[dir]);
		else
			face->limit[dir] = face->next_limit;
	}
	return err;
}

static int set_rt(unsigned int cpu, bool rt)
{
	struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);
	int err;

	face->rt = rt;
	err = enforce(cpu, MW_READ, face->limit[MW_READ]) ?:
	      enforce(cpu, MW_WRITE, face->limit[MW_WRITE]);
	/* Only taking the counters back can fail. */
	if (err && !rt)
		set_rt(cpu, true);
	return err;
}

static int control(int argc, char **argv)
{
	unsigned int value, cpu, i;

	if (argc < 2 || kstrtouint(argv[argc - 1], 10, &value))
		return -EINVAL;
	if (argc == 2 && !strcasecmp(argv[0], "reclaim") && value <= 1)
		return memweir_set(MEMWEIR_RECLAIM, 0, MW_READ, value);
	if (argc == 2 && !strcasecmp(argv[0], "exclusive"))
		for (i = 0; i < ARRAY_SIZE(exclusive_modes); i++)
			if (value == exclusive_modes[i])
				return memweir_set(MEMWEIR_SHARING, 0, MW_READ, i);
	if (argc == 3 && !strcasecmp(argv[0], "rt") && value <= 1 &&
	    !kstrtouint(argv[1], 10, &cpu) && cpu < nr_cpu_ids && cpu_possible(cpu))
		return set_rt(cpu, value);
	return -EINVAL;
}

struct face_file {
	const char *name;
	void (*show)(struct seq_file *out, const struct face_file *file);
	int dir;		/* of a limit file; otherwise negative */
	const char *heading;
	const char *before_rt;	/* NULL: no such column */
};

static void show_limits(struct seq_file *out, const struct face_file *file)
{
	unsigned int cpu;

	seq_printf(out, "cpu  |budget %s\n-------------------------------\n", file->heading);
	for_each_online_cpu(cpu) {
		u64 budget = budget_of(cpu, file->dir);

		seq_printf(out, "CPU%u: %llu (%lluMB/s)", cpu, budget,
			   (limit_of(cpu, file->dir, budget) + BIT(MIB_SHIFT) - 1) >> MIB_SHIFT);
		if (file->before_rt)
			seq_printf(out, "%s%s", file->before_rt,
				   per_cpu(face_cpus, cpu).rt ? "Yes" : "No");
		seq_putc(out, '\n');
	}
}

static void show_control(struct seq_file *out, const struct face_file *file)
{
	static struct cpumask held;
	unsigned int cpu;

	cpumask_clear(&held);
	for_each_online_cpu(cpu)
		if (memweir_get(MEMWEIR_STATE, cpu, MW_READ) == MEMWEIR_STATE_HELD)
			cpumask_set_cpu(cpu, &held);
	seq_printf(out, "reclaim: %llu\nexclusive: %u\nactive: %*pbl\n\nthrottle: %*pbl\n\n",
		   memweir_get(MEMWEIR_RECLAIM, 0, MW_READ),
		   exclusive_modes[memweir_get(MEMWEIR_SHARING, 0, MW_READ)],
		   cpumask_pr_args(cpu_online_mask), cpumask_pr_args(&held));
}

static u64 percent(u64 part, u64 whole)
{
	return whole ? mw_div(part * 100, whole) : 0;
}

/* Percentages of the read budget.  memweir keeps no averages, so this watches a few windows. */
static void show_usage(struct seq_file *out, const struct face_file *file)
{
	unsigned int cpu, row, i;

	for (i = HISTORY; i--;) {
		for_each_online_cpu(cpu)
			per_cpu(face_cpus, cpu).history[i] =
				memweir_get(MEMWEIR_LAST_WINDOW, cpu, MW_READ);
		if (i)
			fsleep(period_us());
	}
	for (row = 0; BIT(row) <= HISTORY; row++) {
		seq_printf(out, "EWMA[%u]: ", row);
		for_each_online_cpu(cpu) {
			u64 used = 0;

			for (i = 0; i < BIT(row); i++)
				used += per_cpu(face_cpus, cpu).history[i];
			seq_printf(out, "%llu ", percent(used >> row, budget_of(cpu, MW_READ)));
		}
		seq_putc(out, '\n');
	}
	seq_puts(out, "<overall>----\n");
	for_each_online_cpu(cpu) {
		struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);
		u64 events = memweir_get(MEMWEIR_EVENTS, cpu, MW_READ) - face->first_events;

		add_up_budgets(cpu);
		seq_printf(out, "%llu ", percent(events, face->assigned));
	}
	seq_putc(out, '\n');
}

static const struct face_file files[] = {
	{ "read_limit", show_limits, MW_READ, "(MB/s)\t RT?", "\t " },
	{ "write_limit", show_limits, MW_WRITE, "(MB/s)\t RT?", " " },
	{ "limit", show_limits, MW_READ, "(MB/s,pct,weight)" },
	{ "control", show_control, -1 },
	{ "usage", show_usage, -1 },
};

static int face_show(struct seq_file *out, void *unused)
{
	const struct face_file *file = out->private;

	mutex_lock(&face_mutex);
	file->show(out, file);
	mutex_unlock(&face_mutex);
	return 0;
}

static int face_open(struct inode *inode, struct file *filp)
{
	return single_open(filp, face_show, inode->i_private);
}

static int obey(const struct face_file *file, const char *command)
{
	int argc, err = -EINVAL;
	char **argv = argv_split(GFP_KERNEL, command, &argc);

	if (!argv)
		return -ENOMEM;
	mutex_lock(&face_mutex);
	if (file->dir >= 0)
		err = set_limits(file->dir, argc, argv);
	else if (file->show == show_control)
		err = control(argc, argv);
	mutex_unlock(&face_mutex);
	argv_free(argv);
	return err;
}

static ssize_t face_write(struct file *filp, const char __user *from, size_t size, loff_t *position)
{
	const struct face_file *file = file_inode(filp)->i_private;
	char *command;
	int err;

	command = memdup_user_nul(from, min_t(size_t, size, COMMAND_MAX));
	if (IS_ERR(command))
		return PTR_ERR(command);
	err = size > COMMAND_MAX ? -EINVAL : obey(file, command);
	if (err) {
		const char *text = strim(command);

		pr_warn("%s: \"%*pE\" is not supported, or out of range (error %d)\n", file->name,
			(int)strnlen(text, 64), text, err);
	}
	kfree(command);
	return err ?: size;
}

static const struct file_operations face_fops = {
	.owner = THIS_MODULE,
	.open = face_open,
	.read = seq_read,
	.write = face_write,
	.llseek = seq_lseek,
	.release = single_release,
};

/* With no limit in the way, any period and event will do. */
static void clear_limits(void)
{
	unsigned int cpu;
	int dir;

	for_each_possible_cpu(cpu)
		for (dir = 0; dir < MW_NR_DIRS; dir++)
			memweir_set(MEMWEIR_LIMIT, cpu, dir, MW_NO_LIMIT);
}

static void __init save_settings(void)
{
	unsigned int cpu, i;
	int dir;

	for (i = 0; i < ARRAY_SIZE(module_keys); i++)
		found_values[i] = memweir_get(module_keys[i], 0, MW_READ);
	for_each_possible_cpu(cpu) {
		struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);

		for (dir = 0; dir < MW_NR_DIRS; dir++) {
			face->found_limit[dir] = memweir_get(MEMWEIR_LIMIT, cpu, dir);
			face->found_event[dir] = memweir_get(MEMWEIR_EVENT, cpu, dir);
		}
		face->first_events = memweir_get(MEMWEIR_EVENTS, cpu, MW_READ);
		face->assigned_ns = ktime_get_ns();
	}
}

static void restore_settings(void)
{
	unsigned int cpu, i;
	int dir, failed = 0;

	clear_limits();
	for (i = 0; i < ARRAY_SIZE(module_keys); i++)
		failed |= memweir_set(module_keys[i], 0, MW_READ, found_values[i]);
	for_each_possible_cpu(cpu) {
		struct face_cpu *face = per_cpu_ptr(&face_cpus, cpu);

		for (dir = 0; dir < MW_NR_DIRS; dir++) {
			u64 event = face->found_event[dir];

			if (memweir_get(MEMWEIR_EVENT, cpu, dir) != event)
				failed |= memweir_set(MEMWEIR_EVENT, cpu, dir, event);
			failed |= memweir_set(MEMWEIR_LIMIT, cpu, dir, face->found_limit[dir]);
		}
	}
	if (failed)
		pr_warn("could not restore all of memweir's earlier settings\n");
}

static int __init start_direction(unsigned int cpu, enum mw_dir dir, int code)
{
	u64 limit = default_mib[dir] << MIB_SHIFT;
	int err = 0;

	if (code >= 0)
		err = memweir_set(MEMWEIR_EVENT, cpu, dir, MW_EVENT(PERF_TYPE_RAW, code));
	if (dir == MW_WRITE && memweir_get(MEMWEIR_EVENT, cpu, dir) == MW_EVENT_NONE) {
		pr_warn_once("no event is known for writes, so they are not limited\n");
		limit = MW_NO_LIMIT;
	}
	per_cpu(face_cpus, cpu).limit[dir] = limit;
	return err ?: enforce(cpu, dir, limit);
}

static int __init read_code(int *code)
{
	unsigned int i;

	*code = g_read_counter_id;
	for (i = 0; i < ARRAY_SIZE(hw_types); i++) {
		if (!strcasecmp(g_hw_type, hw_types[i].name)) {
			*code = *code < 0 ? hw_types[i].code : *code;
			return 0;
		}
	}
	if (!*g_hw_type)
		return 0;
	pr_err("g_hw_type is not supported: use armv7, core2, snb or zen\n");
	return -EINVAL;
}

static int __init memguard_init(void)
{
	unsigned int cpu, i;
	int code, err = read_code(&code);

	if (err)
		return err;
	save_settings();
	clear_limits();
	if (memweir_set(MEMWEIR_PERIOD_US, 0, MW_READ, g_period_us)) {
		pr_err("g_period_us=%u is not supported\n", g_period_us);
		err = -EINVAL;
	}
	err = err ?: memweir_set(MEMWEIR_RECLAIM, 0, MW_READ, 0) ?:
		     memweir_set(MEMWEIR_SHARING, 0, MW_READ, MEMWEIR_SHARING_NONE);
	for_each_possible_cpu(cpu)
		err = err ?: start_direction(cpu, MW_READ, code) ?:
			     start_direction(cpu, MW_WRITE, g_write_counter_id);
	if (err) {
		restore_settings();
		return err;
	}

	folder = debugfs_create_dir("memguard", NULL);
	for (i = 0; i < ARRAY_SIZE(files); i++)
		debugfs_create_file(files[i].name, 0644, folder, (void *)&files[i], &face_fops);
	return 0;
}
module_init(memguard_init);

static void __exit memguard_exit(void)
{
	debugfs_remove_recursive(folder);
	restore_settings();
}
module_exit(memguard_exit);

MODULE_DESCRIPTION("MemGuard's interface on top of memweir");
MODULE_LICENSE("GPL");
