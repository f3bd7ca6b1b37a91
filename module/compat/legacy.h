/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Today's interfaces on the vendor kernels of the Exynos4412, 3.0 to 3.8.
 * What needs state is in legacy.c.
 */
#ifndef MEMWEIR_LEGACY_H
#define MEMWEIR_LEGACY_H

#if LINUX_VERSION_CODE < KERNEL_VERSION(3, 0, 0) || LINUX_VERSION_CODE >= KERNEL_VERSION(3, 9, 0)
#error "memweir needs Linux 4.9 or later, or 3.0 to 3.8"
#endif

#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/smpboot.h>
#include <linux/u64_stats_sync.h>

#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_SMP)
#error "memweir needs CONFIG_PERF_EVENTS and CONFIG_SMP: see board-patches/vendor/memweir.config"
#endif

#define MW_LEGACY_KERNEL

/* Some vendors have taken these from later kernels. */
#ifndef READ_ONCE
#define READ_ONCE(x) ACCESS_ONCE(x)
#define WRITE_ONCE(x, value) (ACCESS_ONCE(x) = (value))
#endif
#ifndef U32_MAX
#define U32_MAX ((u32)~0U)
#define U64_MAX ((u64)~0ULL)
#endif

/* No task is held here, so these only have to compile. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(3, 6, 0)
#define callback_head rcu_head
#endif
#ifndef for_each_thread
/* Only for a cgroup hook, which these kernels never call. */
#define for_each_thread(leader, task) for ((task) = (leader); false;)
#endif
#define TASK_NOLOAD 0
#define single_task_running() false
#define synchronize_rcu_tasks synchronize_sched
#define smp_mb__before_atomic smp_mb

#define file_ns_capable(file, namespace, cap) cap_raised((file)->f_cred->cap_effective, cap)
#define lockdep_assert_irqs_disabled() do { } while (0)
#define u64_stats_init(sync) memset(sync, 0, sizeof(struct u64_stats_sync))

/* An Arm PMU's handler runs irq_work as it ends.  For a software event, the next tick does. */
#define IRQ_WORK_INIT_HARD(function) ((struct irq_work){ .func = (function) })

#define HRTIMER_MODE_ABS_PINNED_HARD HRTIMER_MODE_ABS_PINNED
#define ktime_get_ns() ((u64)ktime_to_ns(ktime_get()))
#define ktime_get_mono_fast_ns ktime_get_ns

#define hrtimer_resolution legacy_hrtimer_resolution()
static inline unsigned int legacy_hrtimer_resolution(void)
{
	struct timespec resolution;

	hrtimer_get_res(CLOCK_MONOTONIC, &resolution);
	return resolution.tv_nsec;
}

struct sched_attr {
	u32 size;
	u32 sched_policy;
	u32 sched_priority;
};

static inline int sched_setattr_nocheck(struct task_struct *task, const struct sched_attr *attr)
{
	struct sched_param param = { .sched_priority = attr->sched_priority };

	/* Setting a priority checks the caller's rights, even if nothing changes. */
	if (task->policy == attr->sched_policy && task->rt_priority == attr->sched_priority)
		return 0;
	return sched_setscheduler(task, attr->sched_policy, &param);
}

typedef void (*legacy_overflow_t)(struct perf_event *, struct perf_sample_data *, struct pt_regs *);
struct perf_event *mw_legacy_create_counter(struct perf_event_attr *attr, int cpu,
					    legacy_overflow_t overflow);
#define perf_event_create_kernel_counter(attr, cpu, task, overflow, context) \
	mw_legacy_create_counter(attr, cpu, overflow)

/* One state at a time.  Its callbacks run with interrupts off. */
enum cpuhp_state { CPUHP_AP_ONLINE_DYN };
int mw_legacy_watch_cpus(int (*arrives)(unsigned int cpu), int (*leaves)(unsigned int cpu));
void mw_legacy_unwatch_cpus(void);
#define cpus_read_lock get_online_cpus
#define cpus_read_unlock put_online_cpus
#define cpuhp_setup_state_nocalls_cpuslocked(state, name, arrives, leaves) \
	mw_legacy_watch_cpus(arrives, leaves)
#define cpuhp_remove_state_nocalls_cpuslocked(state) mw_legacy_unwatch_cpus()

#if LINUX_VERSION_CODE < KERNEL_VERSION(3, 7, 0)
struct smp_hotplug_thread {
	struct task_struct * __percpu *store;
	int (*thread_should_run)(unsigned int cpu);
	void (*thread_fn)(unsigned int cpu);
	const char *thread_comm;
};
#endif

/* One set at a time.  The threads that deliver asynchronous calls come and go with it. */
int mw_legacy_start_threads(struct smp_hotplug_thread *threads);
void mw_legacy_stop_threads(struct smp_hotplug_thread *threads);
#define smpboot_register_percpu_thread mw_legacy_start_threads
#define smpboot_unregister_percpu_thread mw_legacy_stop_threads

/* One call for each CPU at a time.  The caller must not be preemptible. */
#define call_single_data_t struct call_single_data
int mw_legacy_call_async(int cpu, struct call_single_data *call);
#define smp_call_function_single_async mw_legacy_call_async

#endif /* MEMWEIR_LEGACY_H */
