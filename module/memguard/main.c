// SPDX-License-Identifier: GPL-2.0-only
/* MemGuard's parameters, loading, and putting memweir's settings back at unloading. */
#include <linux/cpumask.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/string.h>

#include "face.h"

#define PERCENTAGES_MAX 64

static unsigned int g_period_us = 1000;
module_param(g_period_us, uint, 0444);
MODULE_PARM_DESC(g_period_us, "Length of a window (100-1000000)");

static int g_read_counter_id = -1;
module_param(g_read_counter_id, int, 0444);
MODULE_PARM_DESC(g_read_counter_id, "Raw event for reads (default: memweir's)");

static int g_write_counter_id = -1;
module_param(g_write_counter_id, int, 0444);
MODULE_PARM_DESC(g_write_counter_id, "Raw event for write-backs (default: memweir's)");

static int g_hw_counter_id = -1;
module_param(g_hw_counter_id, int, 0444);
MODULE_PARM_DESC(g_hw_counter_id, "The older name of g_read_counter_id");

static char *g_hw_type = "";
module_param(g_hw_type, charp, 0444);
MODULE_PARM_DESC(g_hw_type, "The read event by name: armv7, core2, snb or zen");

static int g_use_reclaim = -1;
module_param(g_use_reclaim, int, 0444);
MODULE_PARM_DESC(g_use_reclaim, "Start with reclaim on");

static unsigned int g_budget_max_bw;
module_param(g_budget_max_bw, uint, 0444);
MODULE_PARM_DESC(g_budget_max_bw, "MiB/s that percentages and weights divide (default: 2100)");

static unsigned int g_budget_pct[PERCENTAGES_MAX], nr_percentages;
module_param_array(g_budget_pct, uint, &nr_percentages, 0444);
MODULE_PARM_DESC(g_budget_pct, "Each CPU's first read limit, in percent of g_budget_max_bw");

static int g_use_bwlock = -1;
module_param(g_use_bwlock, int, 0444);
MODULE_PARM_DESC(g_use_bwlock, "Not supported");

static int g_test = -1;
module_param(g_test, int, 0444);
MODULE_PARM_DESC(g_test, "Not supported");

struct hw_type {
	const char *name;
	int code;
};

static const struct hw_type hw_types[] __initconst = {
	{ "armv7", 0x17 }, { "core2", 0x7024 }, { "snb", 0x08b0 }, { "zen", 0x037e },
};

static const u64 default_mib[MW_NR_DIRS] __initconst = { 1000, 500 };

static const enum memweir_key module_keys[] = {
	MEMWEIR_PERIOD_US, MEMWEIR_RECLAIM, MEMWEIR_SHARING
};

/* memweir's settings before we loaded. */
struct found_cpu {
	u64 limit[MW_NR_DIRS];
	u64 event[MW_NR_DIRS];
};

static DEFINE_PER_CPU(struct found_cpu, found_cpus);
static u64 found_values[ARRAY_SIZE(module_keys)];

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
		struct found_cpu *found = per_cpu_ptr(&found_cpus, cpu);

		for (dir = 0; dir < MW_NR_DIRS; dir++) {
			found->limit[dir] = memweir_get(MEMWEIR_LIMIT, cpu, dir);
			found->event[dir] = memweir_get(MEMWEIR_EVENT, cpu, dir);
		}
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
		struct found_cpu *found = per_cpu_ptr(&found_cpus, cpu);

		for (dir = 0; dir < MW_NR_DIRS; dir++) {
			u64 event = found->event[dir];

			if (memweir_get(MEMWEIR_EVENT, cpu, dir) != event)
				failed |= memweir_set(MEMWEIR_EVENT, cpu, dir, event);
			failed |= memweir_set(MEMWEIR_LIMIT, cpu, dir, found->limit[dir]);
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
	return err ?: memweir_set(MEMWEIR_LIMIT, cpu, dir, limit);
}

static int __init read_code(int *code)
{
	unsigned int i;

	*code = g_read_counter_id >= 0 ? g_read_counter_id : g_hw_counter_id;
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

static int __init apply_older_parameters(void)
{
	bool percentages = g_budget_max_bw || nr_percentages;

	if (g_write_counter_id >= 0)
		face_saw_write_limits();
	if (percentages || g_use_reclaim >= 0)
		face_saw_oldest();
	if (*g_hw_type || g_hw_counter_id >= 0 || g_use_bwlock >= 0 || g_test >= 0)
		face_saw_older();
	if (g_use_bwlock > 0)
		pr_warn("g_use_bwlock is ignored, and limits always bind: see \"memweirctl protect\"\n");
	if (g_test > 0)
		pr_warn("g_test is ignored, and no test was run: see \"memweirctl doctor\"\n");
	if (percentages && face_start_percentages(g_budget_max_bw, g_budget_pct, nr_percentages)) {
		pr_err("g_budget_max_bw and g_budget_pct give a limit that is out of range\n");
		return -EINVAL;
	}
	return 0;
}

static int __init memguard_init(void)
{
	unsigned int cpu;
	int code, err = read_code(&code);

	if (err)
		return err;
	save_settings();
	clear_limits();
	if (memweir_set(MEMWEIR_PERIOD_US, 0, MW_READ, g_period_us)) {
		pr_err("g_period_us=%u is not supported\n", g_period_us);
		err = -EINVAL;
	}
	err = err ?: memweir_set(MEMWEIR_RECLAIM, 0, MW_READ, g_use_reclaim > 0) ?:
		     memweir_set(MEMWEIR_SHARING, 0, MW_READ, MEMWEIR_SHARING_NONE);
	for_each_possible_cpu(cpu)
		err = err ?: start_direction(cpu, MW_READ, code) ?:
			     start_direction(cpu, MW_WRITE, g_write_counter_id);
	err = err ?: apply_older_parameters();
	if (err) {
		restore_settings();
		return err;
	}

	face_reset_usage();
	face_create_files();
	return 0;
}
module_init(memguard_init);

static void __exit memguard_exit(void)
{
	face_remove_files();
	restore_settings();
}
module_exit(memguard_exit);

MODULE_DESCRIPTION("MemGuard's interface on top of memweir");
MODULE_LICENSE("GPL");
