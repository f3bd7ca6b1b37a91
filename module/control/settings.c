// SPDX-License-Identifier: GPL-2.0-only
/*
 * The administrator's settings, the requests of open descriptors, and what they
 * add up to.  A request never touches the former, so it needs no undoing.
 */
#include <linux/cpumask.h>
#include <linux/percpu.h>

#include "percpu/group.h"
#include "settings.h"

/* A group's budget has a slice for each CPU, within these bounds. */
#define SLICES_MIN 4
#define SLICES_MAX 16

struct values {
	u64 of[MEMWEIR_NR_SETTINGS][MW_NR_DIRS];
	bool kept;		/* a group that stays even with no settings */
};

struct owner {
	struct values now;
	struct values before;	/* the change that is being tried */
};

static struct owner module_values;
static DEFINE_PER_CPU(struct owner, cpu_values);
static struct owner group_values[MW_GROUP_SLOTS];
static LIST_HEAD(requests);

static u64 *stored(const struct mw_address *address)
{
	struct owner *owner = &module_values;

	if (mw_is_group(address))
		owner = &group_values[address->number];
	else if (address->place != MW_MODULE)
		owner = per_cpu_ptr(&cpu_values, address->number);
	return &owner->now.of[address->key][address->dir];
}

static void reset(struct values *values)
{
	int key, dir;

	for (key = 0; key < MEMWEIR_NR_SETTINGS; key++)
		for (dir = 0; dir < MW_NR_DIRS; dir++)
			values->of[key][dir] = mw_key_default(key);
	values->kept = false;
}

static void copy(struct owner *owner, bool back)
{
	*(back ? &owner->now : &owner->before) = back ? owner->before : owner->now;
}

static void copy_all(bool back)
{
	unsigned int number;

	copy(&module_values, back);
	for_each_possible_cpu(number)
		copy(per_cpu_ptr(&cpu_values, number), back);
	for (number = 0; number < MW_GROUP_SLOTS; number++)
		if (mw_group_at(number))
			copy(&group_values[number], back);
}

void mw_settings_init(void)
{
	unsigned int cpu;

	reset(&module_values.now);
	for_each_possible_cpu(cpu)
		reset(&per_cpu(cpu_values, cpu).now);
}

void mw_settings_remember(void)
{
	copy_all(false);
}

void mw_settings_restore(void)
{
	copy_all(true);
}

void mw_settings_reset_group(unsigned int number)
{
	reset(&group_values[number].now);
}

void mw_settings_keep_group(unsigned int number, bool kept)
{
	group_values[number].now.kept = kept;
}

bool mw_settings_own_group(unsigned int number)
{
	const struct values *values = &group_values[number].now;
	struct values blank;

	reset(&blank);
	return values->kept || memcmp(blank.of, values->of, sizeof(blank.of));
}

void mw_settings_store(const struct mw_address *address, u64 value)
{
	*stored(address) = value;
}

/* Either may be NULL. */
void mw_settings_swap(struct mw_request *old, struct mw_request *next)
{
	if (old)
		list_del(&old->node);
	/* The experiment comes first, so that the others tighten what it sets. */
	if (next)
		list_add(&next->node, next->kind == MW_EXPERIMENT ? &requests : requests.prev);
}

const struct list_head *mw_settings_requests(void)
{
	return &requests;
}

/* Whether any descriptor may ask for it. */
bool mw_item_tightens(const struct mw_item *item)
{
	enum memweir_key key = item->address.key;

	return key == MEMWEIR_MONITOR || key == MEMWEIR_SAMPLE_EVENTS ||
	       item->address.place == MW_GROUP_DIR;
}

bool mw_item_lifts(const struct mw_item *item)
{
	enum memweir_key key = item->address.key;

	if (key == MEMWEIR_MONITOR || key == MEMWEIR_PROTECT || key == MEMWEIR_PROTECT_PRIORITY)
		return !item->value;
	return item->value == MW_NO_LIMIT;
}

u64 mw_setting(const struct mw_address *address, enum mw_layer layer)
{
	const struct mw_request *request;
	const struct mw_item *item;
	u64 value = *stored(address);

	list_for_each_entry(request, &requests, node) {
		if (layer < (request->kind == MW_EXPERIMENT ? MW_LAYER_ALL : MW_LAYER_SHARED))
			continue;
		for (item = request->items; item < request->items + request->nr_items; item++) {
			if (memcmp(&item->address, address, sizeof(*address)))
				continue;
			if (request->kind == MW_EXPERIMENT)
				value = item->value;
			else if (address->key == MEMWEIR_MONITOR)
				value |= item->value;
			else
				value = min(value, item->value);
		}
	}
	return value;
}

static u64 setting(enum memweir_key key, enum mw_place place, unsigned int number,
		   enum mw_dir dir, enum mw_layer layer)
{
	const struct mw_address address = { key, place, number, dir };

	return mw_setting(&address, layer);
}

static void add_group(struct mw_module_settings *module, unsigned int number, enum mw_layer layer)
{
	int dir;

	module->groups_monitored |= setting(MEMWEIR_MONITOR, MW_GROUP, number, 0, layer);
	module->watches |= module->groups_monitored ||
			   setting(MEMWEIR_PROTECT, MW_GROUP, number, 0, layer);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		u64 limit = setting(MEMWEIR_PROTECTED_LIMIT, MW_GROUP_DIR, number, dir, layer);

		module->groups_protectable |= limit != MW_NO_LIMIT;
		limit = min(limit, setting(MEMWEIR_LIMIT, MW_GROUP_DIR, number, dir, layer));
		module->watches |= limit != MW_NO_LIMIT;
		module->group_limit[dir] = min(module->group_limit[dir], limit);
	}
}

/* Leaves the module's parameters as they are. */
void mw_settings_of_module(struct mw_module_settings *module, enum mw_layer layer)
{
	unsigned int i;

	for (i = 0; i < MEMWEIR_FIRST_CPU_KEY; i++)
		module->value[i] = setting(i, MW_MODULE, 0, 0, layer);
	module->group_limit[MW_READ] = MW_NO_LIMIT;
	module->group_limit[MW_WRITE] = MW_NO_LIMIT;
	module->groups_monitored = false;
	module->groups_protectable = false;
	module->watches = module->value[MEMWEIR_PROTECT_PRIORITY];
	for (i = 0; i < MW_GROUP_SLOTS; i++)
		if (mw_group_at(i))
			add_group(module, i, layer);
}

/* The result may be compared with memcmp(). */
void mw_settings_of_cpu(unsigned int number, struct mw_cpu_settings *cpu, enum mw_layer layer)
{
	int dir;

	memset(cpu, 0, sizeof(*cpu));
	cpu->monitor = setting(MEMWEIR_MONITOR, MW_CPU, number, 0, layer);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_dir_settings *of = &cpu->dir[dir];

		of->limit = setting(MEMWEIR_LIMIT, MW_CPU_DIR, number, dir, layer);
		of->protected_limit = setting(MEMWEIR_PROTECTED_LIMIT, MW_CPU_DIR, number, dir,
					      layer);
		of->event = setting(MEMWEIR_EVENT, MW_CPU_DIR, number, dir, layer);
		of->bytes_per_event = setting(MEMWEIR_BYTES_PER_EVENT, MW_CPU_DIR, number, dir,
					      layer);
	}
}

/* What is in force.  Returns whether the group, or one above it, protects its tasks. */
bool mw_settings_of_group(unsigned int number, struct mw_group_config *config)
{
	struct mw_group *group;
	int dir;

	config->period_us = setting(MEMWEIR_PERIOD_US, MW_MODULE, 0, 0, MW_LAYER_ALL);
	config->slices = clamp_t(u32, num_present_cpus(), SLICES_MIN, SLICES_MAX);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		config->limit[dir] = setting(MEMWEIR_LIMIT, MW_GROUP_DIR, number, dir,
					     MW_LAYER_ALL);
		config->protected_limit[dir] = setting(MEMWEIR_PROTECTED_LIMIT, MW_GROUP_DIR,
						       number, dir, MW_LAYER_ALL);
	}
	for (group = mw_group_at(number); group; group = mw_group_of(group->budget.parent))
		if (setting(MEMWEIR_PROTECT, MW_GROUP, group->number, 0, MW_LAYER_ALL))
			return true;
	return false;
}
