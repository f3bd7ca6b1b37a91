// SPDX-License-Identifier: GPL-2.0-only
/*
 * The owner of all settings.  It keeps each CPU doing what they say, through
 * changes, hotplug and lost counters, or else records why not.
 *
 * control_mutex covers everything here and in struct mw_cpu.  Creating a counter
 * can take the CPU hotplug lock, so hotplug callbacks must not take the mutex.
 * They, and the regulators, only raise alarms.  A work item answers those, and
 * so does anyone who is about to look at that CPU.
 */
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/printk.h>
#include <linux/workqueue.h>

#include "control.h"
#include "percpu/counter.h"
#include "cpu.h"
#include "hotplug.h"
#include "keys.h"
#include "percpu/protect.h"
#include "percpu/regulator.h"
#include "percpu/share.h"
#include "percpu/hold.h"

#define RETRY_DELAY (5 * HZ)

static void alarm_work_fn(struct work_struct *work);
static void retry_work_fn(struct work_struct *work);

static DEFINE_MUTEX(control_mutex);
static DEFINE_PER_CPU(struct mw_cpu, mw_cpus);
static DECLARE_WORK(alarm_work, alarm_work_fn);
static DECLARE_DELAYED_WORK(retry_work, retry_work_fn);
static struct workqueue_struct *control_queue;

static struct mw_module_settings module_settings = {
	.value = {
		[MEMWEIR_PERIOD_US] = 1000,
		[MEMWEIR_THROTTLE_PRIORITY] = 50,
		[MEMWEIR_IRQ_HOLD_US] = 50,
		[MEMWEIR_POLL_US] = 100,
		[MEMWEIR_SAMPLE_EVENTS] = 16384,
	},
};

static void raise_alarm(unsigned int number, enum mw_alarm alarm)
{
	if (!test_and_set_bit(alarm, &per_cpu(mw_cpus, number).alarms))
		queue_work(control_queue, &alarm_work);
}

/* An error from a CPU that is coming or going says nothing about its settings. */
static bool is_steady(const struct mw_cpu *cpu)
{
	return mw_regulator_online(cpu->number) && !test_bit(MW_ALARM_HOTPLUG, &cpu->alarms);
}

static bool may_pass(int fault)
{
	return fault == -EBUSY || fault == -ENOMEM;
}

/* Fails open, and loudly, but once. */
static void set_fault(struct mw_cpu *cpu, int fault)
{
	if (fault)
		mw_cpu_deactivate(cpu);
	if (!is_steady(cpu)) {
		cpu->fault = 0;
		return;
	}
	if (fault && fault != cpu->fault)
		pr_err("cpu%u: NOT LIMITED: %s\n", cpu->number, mw_reason(fault));
	else if (cpu->fault && !fault)
		pr_info("cpu%u: its settings are in force again\n", cpu->number);
	cpu->fault = fault;
	if (may_pass(fault))
		queue_delayed_work(control_queue, &retry_work, RETRY_DELAY);
}

static void enforce(struct mw_cpu *cpu)
{
	set_fault(cpu, is_steady(cpu) ? mw_cpu_activate(cpu, &cpu->settings, &module_settings) : 0);
}

static struct mw_cpu *up_to_date_cpu(unsigned int number)
{
	struct mw_cpu *cpu = per_cpu_ptr(&mw_cpus, number);
	unsigned long alarms = xchg(&cpu->alarms, 0);

	lockdep_assert_held(&control_mutex);
	if (alarms & BIT(MW_ALARM_HOTPLUG)) {
		mw_cpu_deactivate(cpu);
		cpu->core_id = mw_hotplug_core_id(number, cpu->core_id);
		if (is_steady(cpu))
			mw_cpu_activate_on_trust(cpu, &module_settings);
	} else if (alarms & BIT(MW_ALARM_COUNTER_LOST)) {
		set_fault(cpu, -EBUSY);
		return cpu;
	}
	if (alarms) {
		/* Hotplug can break the routing of an interrupt that used to arrive. */
		cpu->interrupt_tried = false;
		cpu->overflow_missed = alarms & BIT(MW_ALARM_NO_OVERFLOW);
		enforce(cpu);
	}
	return cpu;
}

static void alarm_work_fn(struct work_struct *work)
{
	unsigned int number;

	mutex_lock(&control_mutex);
	for_each_possible_cpu(number)
		up_to_date_cpu(number);
	mutex_unlock(&control_mutex);
}

static void retry_work_fn(struct work_struct *work)
{
	unsigned int number;

	mutex_lock(&control_mutex);
	for_each_possible_cpu(number) {
		struct mw_cpu *cpu = up_to_date_cpu(number);

		if (may_pass(cpu->fault))
			enforce(cpu);
	}
	mutex_unlock(&control_mutex);
}

static int check_module_value(struct mw_cpu *cpu, enum memweir_key key, u32 value)
{
	if (key == MEMWEIR_PERIOD_US && mw_cpu_check(cpu, &cpu->settings, value) == -ERANGE)
		return -ERANGE;
	/* The kernel takes a priority for every thread or for none. */
	if (key == MEMWEIR_THROTTLE_PRIORITY && is_steady(cpu))
		return mw_throttle_set_priority(cpu->number, value);
	return 0;
}

static int set_module_value(enum memweir_key key, u32 value)
{
	u32 *values = module_settings.value;
	unsigned int number;
	int err;

	if (values[key] == value)
		return 0;
	for_each_possible_cpu(number) {
		err = check_module_value(up_to_date_cpu(number), key, value);
		if (err == -EOPNOTSUPP)
			pr_warn("%s %u: %s\n", mw_key_name(key), value, mw_reason(err));
		if (err)
			return err;
	}

	values[key] = value;
	mw_share_configure(values[MEMWEIR_PERIOD_US], values[MEMWEIR_RECLAIM],
			   values[MEMWEIR_SHARING]);
	for_each_possible_cpu(number)
		enforce(up_to_date_cpu(number));
	return 0;
}

static int edit_settings(const struct mw_cpu *cpu, struct mw_cpu_settings *settings,
			 enum memweir_key key, enum mw_dir dir, u64 value)
{
	u32 period_us = module_settings.value[MEMWEIR_PERIOD_US];

	if (key == MEMWEIR_BUDGET && value != MW_NO_LIMIT) {
		value = mw_budget_to_limit(value, period_us,
					   mw_cpu_bytes_per_event(cpu, settings, dir));
		if (value > MW_LIMIT_MAX)
			return -ERANGE;
	}

	if (key == MEMWEIR_MONITOR)
		settings->monitor = value;
	else if (key == MEMWEIR_BYTES_PER_EVENT)
		settings->dir[dir].bytes_per_event = value;
	else if (key == MEMWEIR_EVENT)
		settings->dir[dir].event = value;
	else if (key == MEMWEIR_PROTECTED_LIMIT)
		settings->dir[dir].protected_limit = value;
	else
		settings->dir[dir].limit = value;
	return mw_cpu_check(cpu, settings, period_us);
}

static void log_refusal(const struct mw_cpu *cpu, const struct mw_cpu_settings *settings,
			enum memweir_key key, enum mw_dir dir, int err)
{
	char event[MW_TEXT_MAX + 1];

	mw_key_format(MEMWEIR_EVENT, mw_cpu_event(cpu, settings, dir), event, sizeof(event));
	if (key == MEMWEIR_MONITOR)
		pr_warn("cpu%u: cannot monitor: %s\n", cpu->number, mw_reason(err));
	else
		pr_warn("cpu%u: %s event %s: %s\n", cpu->number, mw_dir_names[dir], event,
			mw_reason(err));
}

static int set_cpu_value(struct mw_cpu *cpu, enum memweir_key key, enum mw_dir dir, u64 value)
{
	/* No fault may keep the administrator from taking a setting away. */
	bool clears = key == MEMWEIR_MONITOR ? !value : value == MW_NO_LIMIT;
	struct mw_cpu_settings next = cpu->settings;
	int err = edit_settings(cpu, &next, key, dir, value);

	if (!err && is_steady(cpu)) {
		if (key == MEMWEIR_EVENT && value != MW_EVENT_DEFAULT)
			err = mw_cpu_prove_event(cpu, dir, value);
		err = err ?: mw_cpu_activate(cpu, &next, &module_settings);
		if (!is_steady(cpu))
			err = 0;
	}
	if (err && !clears) {
		if (err != -ERANGE)
			log_refusal(cpu, &next, key, dir, err);
		return err;
	}
	cpu->settings = next;
	set_fault(cpu, err);
	return 0;
}

int memweir_set(enum memweir_key key, unsigned int number, enum mw_dir dir, u64 value)
{
	int err = mw_key_check(key, value) ?: mutex_lock_killable(&control_mutex);

	if (err)
		return err;
	if (key < MEMWEIR_FIRST_CPU_KEY)
		err = set_module_value(key, value);
	else
		err = set_cpu_value(up_to_date_cpu(number), key, dir, value);
	mutex_unlock(&control_mutex);
	return err;
}
EXPORT_SYMBOL_GPL(memweir_set);

static enum memweir_state state_of(const struct mw_cpu *cpu)
{
	if (!mw_regulator_online(cpu->number))
		return MEMWEIR_STATE_OFFLINE;
	if (cpu->fault)
		return MEMWEIR_STATE_FAULT;
	if (mw_regulator_held(cpu->number))
		return MEMWEIR_STATE_HELD;
	if (mw_dir_limited(&cpu->settings.dir[MW_READ]) ||
	    mw_dir_limited(&cpu->settings.dir[MW_WRITE]))
		return MEMWEIR_STATE_LIMITED;
	return cpu->settings.monitor ? MEMWEIR_STATE_COUNTING : MEMWEIR_STATE_OFF;
}

static u64 get_setting(const struct mw_cpu *cpu, enum memweir_key key, enum mw_dir dir)
{
	u32 bytes_per_event = mw_cpu_bytes_per_event(cpu, &cpu->settings, dir);
	u32 period_us = module_settings.value[MEMWEIR_PERIOD_US];
	u64 limit = cpu->settings.dir[dir].limit;

	switch (key) {
	case MEMWEIR_MONITOR:
		return cpu->settings.monitor;
	case MEMWEIR_STATE:
		return state_of(cpu);
	case MEMWEIR_FAULT:
		return -cpu->fault;
	case MEMWEIR_MODE:
		return cpu->polls || module_settings.force_poll;
	case MEMWEIR_BYTES_PER_EVENT:
		return bytes_per_event;
	case MEMWEIR_EVENT:
		return mw_cpu_event(cpu, &cpu->settings, dir);
	case MEMWEIR_BUDGET:
		return limit == MW_NO_LIMIT ? limit :
			mw_limit_to_budget(limit, period_us, bytes_per_event);
	case MEMWEIR_PROTECTED_LIMIT:
		return cpu->settings.dir[dir].protected_limit;
	case MEMWEIR_MIN_LIMIT:
		return mw_min_limit(period_us, bytes_per_event);
	case MEMWEIR_EXCLUDE_KERNEL:
		return cpu->counter[dir] && mw_counter_excludes_kernel(cpu->counter[dir]);
	default:
		return limit;
	}
}

/* Totals need no lock, so a monitor never waits for a writer on a held core. */
static bool get_total(enum memweir_key key, unsigned int number, enum mw_dir dir, u64 *value)
{
	struct mw_core_totals core;
	struct mw_totals totals;

	if (key == MEMWEIR_EVENTS || key == MEMWEIR_LAST_WINDOW)
		mw_regulator_refresh(number);
	mw_regulator_totals(number, dir, &core, &totals);

	if (key == MEMWEIR_NR_THROTTLED)
		*value = core.nr_throttled;
	else if (key == MEMWEIR_THROTTLED_USEC)
		*value = mw_div(core.throttled_ns, NSEC_PER_USEC);
	else if (key == MEMWEIR_NR_IRQ_HOLDS)
		*value = core.nr_irq_holds;
	else if (key == MEMWEIR_IRQ_HOLD_USEC)
		*value = mw_div(core.irq_hold_ns, NSEC_PER_USEC);
	else if (key == MEMWEIR_NR_INTERRUPTS)
		*value = core.nr_interrupts;
	else if (key == MEMWEIR_EVENTS)
		*value = totals.events;
	else if (key == MEMWEIR_LAST_WINDOW)
		*value = totals.last_window;
	else if (key == MEMWEIR_MAX_WINDOW)
		*value = totals.max_window;
	else if (key == MEMWEIR_ESCAPED)
		*value = totals.escaped;
	else if (key == MEMWEIR_RECLAIMED)
		*value = totals.reclaimed;
	else
		return false;
	return true;
}

u64 memweir_get(enum memweir_key key, unsigned int number, enum mw_dir dir)
{
	u64 value;

	if (key == MEMWEIR_PROTECTORS)
		return mw_protect_holders();
	if (key < MEMWEIR_FIRST_CPU_KEY)
		return READ_ONCE(module_settings.value[key]);
	if (get_total(key, number, dir, &value))
		return value;

	mutex_lock(&control_mutex);
	value = get_setting(up_to_date_cpu(number), key, dir);
	mutex_unlock(&control_mutex);
	return value;
}
EXPORT_SYMBOL_GPL(memweir_get);

int mw_control_init(bool exclude_kernel, bool force_poll)
{
	unsigned int number;
	int err;

	module_settings.exclude_kernel = exclude_kernel;
	module_settings.force_poll = force_poll;
	for_each_possible_cpu(number)
		mw_cpu_init(per_cpu_ptr(&mw_cpus, number), number);
	mw_regulator_init(raise_alarm);

	/* Freezable: on resume, CPUs come online before their PMU interrupts do. */
	control_queue = alloc_workqueue("memweir", WQ_UNBOUND | WQ_HIGHPRI | WQ_FREEZABLE, 1);
	if (!control_queue)
		return -ENOMEM;
	err = mw_throttle_init();
	if (err)
		goto destroy_queue;
	err = mw_hotplug_init();
	if (err)
		goto stop_threads;
	return 0;

stop_threads:
	flush_work(&alarm_work);
	mw_throttle_exit();
destroy_queue:
	destroy_workqueue(control_queue);
	return err;
}

/* No one may call memweir_set() any more. */
void mw_control_exit(void)
{
	/* Every core stops as if it went offline, and the work releases its counters. */
	mw_hotplug_exit();
	flush_work(&alarm_work);
	cancel_delayed_work_sync(&retry_work);
	destroy_workqueue(control_queue);
	mw_regulator_exit();
	mw_throttle_exit();
}
