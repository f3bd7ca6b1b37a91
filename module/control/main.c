// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading.  Parameters go the same way as writes to sysfs. */
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/string.h>

#include "device.h"
#include "enforce.h"
#include "groups.h"
#include "keys.h"
#include "sysfs.h"

static bool exclude_kernel;
module_param(exclude_kernel, bool, 0444);
MODULE_PARM_DESC(exclude_kernel, "Leave kernel-mode traffic uncounted");

static bool force_poll;
module_param(force_poll, bool, 0444);
MODULE_PARM_DESC(force_poll, "Poll the counters without trying the overflow interrupt");

static bool hold_thread;
module_param(hold_thread, bool, 0444);
MODULE_PARM_DESC(hold_thread, "Hold whole cores with a thread, as on kernels that cannot hold a task");

static char *period_us;
module_param(period_us, charp, 0444);
MODULE_PARM_DESC(period_us, "Length of a window (100-1000000, default 1000)");

static char *throttle_priority;
module_param(throttle_priority, charp, 0444);
MODULE_PARM_DESC(throttle_priority, "Real-time priority from which a task is paced (1-99, default 50)");

static char *irq_hold_us;
module_param(irq_hold_us, charp, 0444);
MODULE_PARM_DESC(irq_hold_us, "Longest wait in interrupt context (0-1000, default 50)");

static char *poll_us;
module_param(poll_us, charp, 0444);
MODULE_PARM_DESC(poll_us, "Longest time between two polls (20-10000, default 100)");

static char *sample_events;
module_param(sample_events, charp, 0444);
MODULE_PARM_DESC(sample_events, "Most events between two samples (default 16384)");

static char *reclaim;
module_param(reclaim, charp, 0444);
MODULE_PARM_DESC(reclaim, "Lend unused budget to other cores (0 or 1)");

static char *sharing;
module_param(sharing, charp, 0444);
MODULE_PARM_DESC(sharing, "Once all busy cores have spent: none, spare or proportional");

static char *protect_priority;
module_param(protect_priority, charp, 0444);
MODULE_PARM_DESC(protect_priority, "Real-time priority from which a running task is protected");

static char *bytes_per_event;
module_param(bytes_per_event, charp, 0444);
MODULE_PARM_DESC(bytes_per_event, "For each CPU, the bytes that one event stands for");

static char *read_event;
module_param(read_event, charp, 0444);
MODULE_PARM_DESC(read_event, "For each CPU, the event that counts reads, such as 0x17");

static char *write_event;
module_param(write_event, charp, 0444);
MODULE_PARM_DESC(write_event, "For each CPU, the event that counts write-backs");

static char *read_limit;
module_param(read_limit, charp, 0444);
MODULE_PARM_DESC(read_limit, "Bytes a second for each CPU (max,100M,100M), or one value for all");

static char *write_limit;
module_param(write_limit, charp, 0444);
MODULE_PARM_DESC(write_limit, "As read_limit, for write-backs");

static char *read_protected_limit;
module_param(read_protected_limit, charp, 0444);
MODULE_PARM_DESC(read_protected_limit, "As read_limit, while another core is protected");

static char *write_protected_limit;
module_param(write_protected_limit, charp, 0444);
MODULE_PARM_DESC(write_protected_limit, "As write_limit, while another core is protected");

struct parameter {
	const char *name;
	char *const *text;
	enum memweir_key key;
	enum mw_dir dir;
};

/* In the order of setting: a limit is judged by what stands before it. */
static const struct parameter parameters[] __initconst = {
	{ "period_us", &period_us, MEMWEIR_PERIOD_US },
	{ "throttle_priority", &throttle_priority, MEMWEIR_THROTTLE_PRIORITY },
	{ "irq_hold_us", &irq_hold_us, MEMWEIR_IRQ_HOLD_US },
	{ "poll_us", &poll_us, MEMWEIR_POLL_US },
	{ "sample_events", &sample_events, MEMWEIR_SAMPLE_EVENTS },
	{ "reclaim", &reclaim, MEMWEIR_RECLAIM },
	{ "sharing", &sharing, MEMWEIR_SHARING },
	{ "protect_priority", &protect_priority, MEMWEIR_PROTECT_PRIORITY },
	{ "bytes_per_event", &bytes_per_event, MEMWEIR_BYTES_PER_EVENT, MW_READ },
	{ "bytes_per_event", &bytes_per_event, MEMWEIR_BYTES_PER_EVENT, MW_WRITE },
	{ "read_event", &read_event, MEMWEIR_EVENT, MW_READ },
	{ "write_event", &write_event, MEMWEIR_EVENT, MW_WRITE },
	{ "read_limit", &read_limit, MEMWEIR_LIMIT, MW_READ },
	{ "write_limit", &write_limit, MEMWEIR_LIMIT, MW_WRITE },
	{ "read_protected_limit", &read_protected_limit, MEMWEIR_PROTECTED_LIMIT, MW_READ },
	{ "write_protected_limit", &write_protected_limit, MEMWEIR_PROTECTED_LIMIT, MW_WRITE },
};

static int __init take_value(const struct parameter *parameter, unsigned int cpu,
			     const char *text, size_t length, bool apply)
{
	u64 value;
	int err;

	err = mw_key_parse(parameter->key, text, length, &value) ?:
	      mw_key_check(parameter->key, value);
	if (!err && apply)
		err = memweir_set(parameter->key, cpu, parameter->dir, value);
	if (err)
		pr_err("%s: \"%.*s\": %s\n", parameter->name, (int)min_t(size_t, length, 32), text,
		       mw_reason(err));
	return err;
}

static int __init take_parameter(const struct parameter *parameter, bool apply)
{
	const char *text = *parameter->text;
	bool is_list = strchr(text, ',');
	unsigned int cpu;

	if (parameter->key < MEMWEIR_FIRST_CPU_KEY)
		return take_value(parameter, 0, text, strlen(text), apply);

	for_each_possible_cpu(cpu) {
		size_t length = strcspn(text, ",");
		int err = take_value(parameter, cpu, text, length, apply);

		if (err || (is_list && !text[length]))
			return err;
		if (is_list)
			text += length + 1;
	}
	if (!is_list)
		return 0;
	pr_err("%s: more values than the %u CPUs\n", parameter->name, num_possible_cpus());
	return -EINVAL;
}

static int __init take_parameters(bool apply)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < ARRAY_SIZE(parameters) && !err; i++)
		if (*parameters[i].text)
			err = take_parameter(&parameters[i], apply);
	return err;
}

static int __init memweir_init(void)
{
	/* A dry run first, so that a slip in the last parameter holds no core. */
	int err = take_parameters(false) ?:
		  mw_enforce_init(exclude_kernel, force_poll, hold_thread);

	if (err)
		return err;
	err = take_parameters(true) ?: mw_sysfs_init();
	if (err)
		goto stop_control;
	err = mw_groups_init();
	if (err)
		goto remove_sysfs;
	/* Last, since an open file must not outlive a failed load. */
	err = mw_device_init();
	if (err)
		goto remove_groups;

	if (hrtimer_resolution > NSEC_PER_USEC)
		pr_warn("no high-resolution timers: held cores get less than their limit\n");
	return 0;

remove_groups:
	mw_groups_exit();
remove_sysfs:
	mw_sysfs_exit();
stop_control:
	mw_enforce_exit();
	return err;
}
module_init(memweir_init);

static void __exit memweir_exit(void)
{
	mw_device_exit();
	mw_groups_exit();
	mw_sysfs_exit();
	mw_enforce_exit();
}
module_exit(memweir_exit);

MODULE_DESCRIPTION("Memory bandwidth limits for cores and cgroups");
MODULE_LICENSE("GPL");
MODULE_VERSION("0.1.0");
