// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU hotplug, which is also how suspend takes the other CPUs down.
 *
 * The callbacks run on the CPU concerned.  Going down, ours comes before perf
 * detaches the counters, the hold thread parks and the timers migrate.  Loading
 * and unloading the module look like hotplug to every online CPU.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "event.h"
#include "hotplug.h"
#include "percpu/regulator.h"

#define CORE_ID_KNOWN BIT(31)

static DEFINE_PER_CPU(unsigned int, core_ids);
static enum cpuhp_state hotplug_state;

static int cpu_arrives(unsigned int cpu)
{
	WRITE_ONCE(per_cpu(core_ids, cpu), mw_this_core_id() | CORE_ID_KNOWN);
	mw_regulator_set_online(true);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	mw_regulator_set_online(false);
	return 0;
}

/**
 * mw_hotplug_core_id() - the identity that a CPU showed when it was last online
 * @cpu: the CPU
 * @guess: the answer if it never was
 *
 * Context: Any.
 */
unsigned int mw_hotplug_core_id(unsigned int cpu, unsigned int guess)
{
	unsigned int core_id = READ_ONCE(per_cpu(core_ids, cpu));

	return core_id ? core_id & ~CORE_ID_KNOWN : guess;
}

static void arrive_here(void *unused)
{
	cpu_arrives(smp_processor_id());
}

static void leave_here(void *unused)
{
	cpu_leaves(smp_processor_id());
}

/**
 * mw_hotplug_init() - follow hotplug, and let every online CPU arrive
 *
 * Cross calls stand in for the first and last callbacks.  Those would have to wait for a
 * thread on each CPU, which a real-time task can keep from running.
 *
 * Context: May sleep.  Takes the CPU hotplug lock.
 * Return: 0 or -errno.
 */
int mw_hotplug_init(void)
{
	int state;

	cpus_read_lock();
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "memweir:online",
						     cpu_arrives, cpu_leaves);
	if (state >= 0) {
		hotplug_state = state;
		on_each_cpu(arrive_here, NULL, 1);
	}
	cpus_read_unlock();
	return min(state, 0);
}

/**
 * mw_hotplug_exit() - let every online CPU leave, which stops its regulator
 *
 * Context: May sleep.  Takes the CPU hotplug lock.
 */
void mw_hotplug_exit(void)
{
	cpus_read_lock();
	on_each_cpu(leave_here, NULL, 1);
	cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	cpus_read_unlock();
}
