// SPDX-License-Identifier: GPL-2.0-only
/* Hotplug states, per-CPU threads and asynchronous cross calls for Linux 3.0 to 3.8. */
#include <linux/err.h>
#include <linux/kthread.h>
#include <linux/percpu.h>

#undef perf_event_create_kernel_counter

struct cpu_thread {
	struct smp_hotplug_thread *kind;
	unsigned int cpu;
};

static DEFINE_PER_CPU(struct cpu_thread, module_threads);
static DEFINE_PER_CPU(struct cpu_thread, call_threads);
static DEFINE_PER_CPU(struct task_struct *, call_task);
static DEFINE_PER_CPU(struct call_single_data *, pending_call);

static int (*cpu_arrives)(unsigned int cpu);
static int (*cpu_leaves)(unsigned int cpu);

#if LINUX_VERSION_CODE < KERNEL_VERSION(3, 1, 0)
/* The callback has another type and no context.  No core's PMU reads config2. */
static void relay_overflow(struct perf_event *counter, int nmi, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	legacy_overflow_t overflow = (legacy_overflow_t)(unsigned long)counter->attr.config2;

	overflow(counter, data, regs);
}

static struct perf_event *create_counter(struct perf_event_attr *attr, int cpu,
					 legacy_overflow_t overflow)
{
	attr->config2 = (unsigned long)overflow;
	return perf_event_create_kernel_counter(attr, cpu, NULL, relay_overflow);
}
#else
static struct perf_event *create_counter(struct perf_event_attr *attr, int cpu,
					 legacy_overflow_t overflow)
{
	return perf_event_create_kernel_counter(attr, cpu, NULL, overflow, NULL);
}
#endif

/**
 * mw_legacy_create_counter() - today's perf_event_create_kernel_counter()
 * @attr: the event
 * @cpu: the CPU
 * @overflow: its callback
 *
 * perf would install a counter on a CPU that it has already cleared, and never remove it.
 *
 * Context: May sleep.  Takes the CPU hotplug lock.
 * Return: the counter, or an ERR_PTR().
 */
struct perf_event *mw_legacy_create_counter(struct perf_event_attr *attr, int cpu,
					    legacy_overflow_t overflow)
{
	struct perf_event *counter;

	get_online_cpus();
	counter = create_counter(attr, cpu, overflow);
	put_online_cpus();
	return counter;
}

/*
 * A thread outlives its CPU's absence, since others hold pointers to it.  If the
 * scheduler moved it meanwhile, it goes home when it next has work.
 */
static int thread_main(void *data)
{
	const struct cpu_thread *thread = data;
	unsigned int cpu = thread->cpu;

	for (;;) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		if (!thread->kind->thread_should_run(cpu)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		if (cpumask_equal(tsk_cpus_allowed(current), cpumask_of(cpu)))
			thread->kind->thread_fn(cpu);
		else if (set_cpus_allowed_ptr(current, cpumask_of(cpu)))
			schedule_timeout_interruptible(1);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

static void stop_threads(struct smp_hotplug_thread *kind)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct task_struct **task = per_cpu_ptr(kind->store, cpu);

		if (*task)
			kthread_stop(*task);
		*task = NULL;
	}
}

static int start_threads(struct smp_hotplug_thread *kind, struct cpu_thread __percpu *threads)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct cpu_thread *thread = per_cpu_ptr(threads, cpu);
		struct task_struct *task;

		thread->kind = kind;
		thread->cpu = cpu;
		task = kthread_create(thread_main, thread, kind->thread_comm, cpu);
		if (IS_ERR(task))
			return PTR_ERR(task);
		kthread_bind(task, cpu);
		*per_cpu_ptr(kind->store, cpu) = task;
		wake_up_process(task);
	}
	return 0;
}

static int call_is_pending(unsigned int cpu)
{
	return !!READ_ONCE(per_cpu(pending_call, cpu));
}

static void run_pending_call(unsigned int cpu)
{
	struct call_single_data *call;
	unsigned long flags;

	local_irq_save(flags);
	call = xchg(this_cpu_ptr(&pending_call), NULL);
	if (call)
		call->func(call->info);
	local_irq_restore(flags);
}

static struct smp_hotplug_thread callers = {
	.store = &call_task,
	.thread_should_run = call_is_pending,
	.thread_fn = run_pending_call,
	.thread_comm = "memweir-call/%u",
};

/**
 * mw_legacy_call_async() - today's smp_call_function_single_async()
 * @cpu: the CPU
 * @call: what to run there
 *
 * No cross call that is safe with interrupts off is exported, but a wake-up is.
 *
 * Context: Not preemptible.
 * Return: 0, or -ENXIO if @cpu is offline.
 */
int mw_legacy_call_async(int cpu, struct call_single_data *call)
{
	if (!cpu_online(cpu))
		return -ENXIO;
	WRITE_ONCE(per_cpu(pending_call, cpu), call);
	wake_up_process(per_cpu(call_task, cpu));
	return 0;
}

/**
 * mw_legacy_start_threads() - start a thread on each CPU, and those that deliver calls
 * @threads: their description
 *
 * Context: May sleep.
 * Return: 0 or -errno.
 */
int mw_legacy_start_threads(struct smp_hotplug_thread *threads)
{
	struct sched_param highest = { .sched_priority = MAX_RT_PRIO - 1 };
	unsigned int cpu;
	int err;

	err = start_threads(threads, &module_threads) ?: start_threads(&callers, &call_threads);
	for_each_possible_cpu(cpu)
		err = err ?: sched_setscheduler(per_cpu(call_task, cpu), SCHED_FIFO, &highest);
	if (err)
		mw_legacy_stop_threads(threads);
	return err;
}

/**
 * mw_legacy_stop_threads() - undo mw_legacy_start_threads()
 * @threads: their description
 *
 * Context: May sleep.
 */
void mw_legacy_stop_threads(struct smp_hotplug_thread *threads)
{
	stop_threads(&callers);
	stop_threads(threads);
}

static void arrive(void *unused)
{
	cpu_arrives(smp_processor_id());
}

static void leave(void *unused)
{
	run_pending_call(smp_processor_id());
	cpu_leaves(smp_processor_id());
}

static int cpu_changes(struct notifier_block *block, unsigned long action, void *hcpu)
{
	unsigned long cpu = (unsigned long)hcpu;

	switch (action & ~CPU_TASKS_FROZEN) {
	case CPU_ONLINE:
	case CPU_DOWN_FAILED:
		smp_call_function_single(cpu, arrive, NULL, 1);
		break;
	case CPU_DOWN_PREPARE:
		smp_call_function_single(cpu, leave, NULL, 1);
		break;
	case CPU_DYING:
		run_pending_call(cpu);
		break;
	}
	return NOTIFY_OK;
}

/* Ahead of perf, which detaches the counters, and behind the board patch's equal one. */
static struct notifier_block cpu_watcher = {
	.notifier_call = cpu_changes,
	.priority = CPU_PRI_PERF + 1,
};

/**
 * mw_legacy_watch_cpus() - today's hotplug state, from a notifier
 * @arrives: runs on a CPU that has come online
 * @leaves: runs on one that is going down
 *
 * A notifier cannot be added or removed under the hotplug lock, so this drops it for a moment.
 *
 * Context: May sleep.  Under the hotplug lock.
 * Return: 0.
 */
int mw_legacy_watch_cpus(int (*arrives)(unsigned int cpu), int (*leaves)(unsigned int cpu))
{
	cpu_arrives = arrives;
	cpu_leaves = leaves;
	put_online_cpus();
	register_hotcpu_notifier(&cpu_watcher);
	get_online_cpus();
	return 0;
}

static int stays_away(unsigned int cpu)
{
	return 0;
}

/**
 * mw_legacy_unwatch_cpus() - undo mw_legacy_watch_cpus()
 *
 * Context: May sleep.  Under the hotplug lock, which it drops for a moment.
 */
void mw_legacy_unwatch_cpus(void)
{
	cpu_arrives = stays_away;
	put_online_cpus();
	unregister_hotcpu_notifier(&cpu_watcher);
	get_online_cpus();
}
