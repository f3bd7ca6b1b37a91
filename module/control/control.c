// SPDX-License-Identifier: GPL-2.0-only
/* Changes of settings.  Each is made, put in force, and taken back if that is refused. */
#include <linux/export.h>
#include <linux/printk.h>

#include "control.h"
#include "enforce.h"
#include "hooks.h"
#include "percpu/group.h"
#include "percpu/hold.h"

/* Those that the administrator has added. */
static DECLARE_BITMAP(added_groups, MW_GROUPS_MAX);

static void enforce_anyway(bool all_cpus)
{
	const struct mw_manner manner = { .all_cpus = all_cpus, .cpu = -1 };
	struct mw_cpu *refuser;

	mw_enforce(&manner, &refuser);
}

static void log_refusal(const struct mw_address *address, const struct mw_cpu *cpu, int err)
{
	struct mw_cpu_settings settings;
	char event[MW_TEXT_MAX + 1];

	if (err == -ERANGE || err == -EINTR)
		return;
	if (!cpu || address->place == MW_MODULE) {
		pr_warn("%s: %s\n", mw_key_name(address->key), mw_reason(err));
	} else if (address->key == MEMWEIR_MONITOR) {
		pr_warn("cpu%u: cannot monitor: %s\n", cpu->number, mw_reason(err));
	} else {
		mw_settings_of_cpu(cpu->number, &settings, MW_LAYER_ADMIN);
		mw_key_format(MEMWEIR_EVENT, mw_cpu_event(cpu, &settings, address->dir), event,
			      sizeof(event));
		pr_warn("cpu%u: %s event %s: %s\n", cpu->number, mw_dir_names[address->dir], event,
			mw_reason(err));
	}
}

static int budget_to_limit(struct mw_address *address, u64 *value)
{
	const struct mw_address period = { MEMWEIR_PERIOD_US };
	struct mw_cpu_settings settings;
	u32 bytes;

	address->key = MEMWEIR_LIMIT;
	if (*value == MW_NO_LIMIT)
		return 0;
	mw_settings_of_cpu(address->number, &settings, MW_LAYER_ADMIN);
	bytes = mw_cpu_bytes_per_event(mw_cpu_up_to_date(address->number), &settings, address->dir);
	*value = mw_budget_to_limit(*value, mw_setting(&period, MW_LAYER_ADMIN), bytes);
	return mw_key_check(MEMWEIR_LIMIT, *value);
}

static bool takes_away(enum memweir_key key, u64 value)
{
	if (key == MEMWEIR_MONITOR || key == MEMWEIR_PROTECT || key == MEMWEIR_PROTECT_PRIORITY)
		return !value;
	return value == MW_NO_LIMIT;
}

static int set(const struct mw_address *address, u64 value)
{
	bool of_cpu = address->place == MW_CPU || address->place == MW_CPU_DIR;
	struct mw_cpu *cpu = of_cpu ? mw_cpu_up_to_date(address->number) : NULL;
	/* No fault may keep the administrator from taking a setting away. */
	const struct mw_manner manner = {
		.may_refuse = !takes_away(address->key, value),
		.cpu = of_cpu ? (int)address->number : -1,
	};
	u64 old = mw_setting(address, MW_LAYER_ADMIN);
	int err = 0;

	mw_settings_store(address, value);
	if (address->key == MEMWEIR_EVENT && value != MW_EVENT_DEFAULT && mw_cpu_is_steady(cpu)) {
		err = mw_cpu_prove_event(cpu, address->dir, value);
		if (!mw_cpu_is_steady(cpu))
			err = 0;
	}
	err = err ?: mw_enforce(&manner, &cpu);
	if (err) {
		log_refusal(address, cpu, err);
		mw_settings_store(address, old);
		enforce_anyway(false);
	}
	return err;
}

/* Changes one of the administrator's settings. */
int mw_control_set(const struct mw_address *address, u64 value)
{
	struct mw_address setting = *address;
	int err = mw_key_check(address->key, value) ?: mutex_lock_killable(&mw_control_mutex);

	if (err)
		return err;
	if (mw_is_group(address) && !mw_group_at(address->number))
		err = -ENOENT;
	else if (address->key == MEMWEIR_BUDGET)
		err = budget_to_limit(&setting, &value);
	err = err ?: set(&setting, value);
	mutex_unlock(&mw_control_mutex);
	return err;
}

int memweir_set(enum memweir_key key, unsigned int cpu, enum mw_dir dir, u64 value)
{
	struct mw_address address;

	return mw_address_of(key, cpu, dir, &address) ?: mw_control_set(&address, value);
}
EXPORT_SYMBOL_GPL(memweir_set);

/* Puts @next in the place of @old.  Either may be NULL, and a withdrawal cannot fail. */
int mw_control_request(struct mw_request *old, struct mw_request *next)
{
	const struct mw_manner manner = { .may_refuse = next, .cpu = -1 };
	struct mw_cpu *cpu;
	int err;

	mutex_lock(&mw_control_mutex);
	mw_settings_swap(old, next);
	err = mw_enforce(&manner, &cpu);
	if (err) {
		if (cpu)
			pr_warn("a request is refused: cpu%u: %s\n", cpu->number, mw_reason(err));
		mw_settings_swap(next, old);
		enforce_anyway(false);
	}
	mutex_unlock(&mw_control_mutex);
	return err;
}

/* Makes a group that is not yet the administrator's.  @number is free. */
int mw_control_add_group(unsigned int number, const char *path)
{
	int err = mw_holds_tasks() ? mutex_lock_killable(&mw_control_mutex) : -EOPNOTSUPP;

	if (err)
		return err;
	mw_settings_reset_group(number);
	err = mw_hooks_attach(MW_HOOK_CGROUPS) ?:
	      mw_group_add(number, path, mw_in_force()->value[MEMWEIR_PERIOD_US]);
	if (!err) {
		err = mw_hooks_find_cgroup(path);
		if (err)
			mw_group_remove(number);
	}
	enforce_anyway(true);
	mutex_unlock(&mw_control_mutex);
	return err;
}

bool mw_control_owns_group(unsigned int number)
{
	return test_bit(number, added_groups) || !mw_settings_group_is_blank(number);
}

/* The administrator adds a group, or gives it up with its settings. */
void mw_control_own_group(unsigned int number, bool owned)
{
	mutex_lock(&mw_control_mutex);
	if (owned) {
		__set_bit(number, added_groups);
	} else {
		__clear_bit(number, added_groups);
		mw_settings_reset_group(number);
		enforce_anyway(false);
	}
	mutex_unlock(&mw_control_mutex);
}

/* Ends a group that no request names, unless it is the administrator's. */
bool mw_control_drop_group(unsigned int number)
{
	bool dropped;

	mutex_lock(&mw_control_mutex);
	dropped = !mw_control_owns_group(number);
	if (dropped) {
		mw_group_remove(number);
		enforce_anyway(true);
	}
	mutex_unlock(&mw_control_mutex);
	return dropped;
}
