// SPDX-License-Identifier: GPL-2.0-only
/* The life of a pinned per-CPU counter, and its overflows.  compat/perf.h re-arms it. */
#include <linux/err.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "counter.h"
#include "event.h"

struct overflow_state {
	struct irq_work work;
	struct mw_overflow last;
	bool seen;
	bool probe_seen;
};

/* On PREEMPT_RT a release takes a grace period, which no change of settings may wait for. */
struct retired {
	struct work_struct work;
	struct perf_event *counter;
};

static DEFINE_PER_CPU(struct overflow_state, overflow_state);
static struct workqueue_struct *retirement;

/* This may be an NMI. */
static void counter_overflow(struct perf_event *counter, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	struct overflow_state *state = this_cpu_ptr(&overflow_state);

	state->last.ip = instruction_pointer(regs);
	state->last.user = user_mode(regs);
	WRITE_ONCE(state->seen, true);
	irq_work_queue(&state->work);
}

static void probe_overflow(struct perf_event *counter, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	/* One is proof enough. */
	mw_counter_quieten(counter);
	this_cpu_write(overflow_state.probe_seen, true);
}

/**
 * mw_counter_init() - say what an overflow does
 * @overflowed: runs in hard interrupt context, on the CPU whose counter overflowed
 *
 * Context: At load.
 * Return: 0 or -ENOMEM.
 */
int mw_counter_init(void (*overflowed)(struct irq_work *work))
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(overflow_state, cpu).work = IRQ_WORK_INIT_HARD(overflowed);
	if (MW_RCU_CAN_STARVE)
		retirement = alloc_workqueue("memweir-release", WQ_UNBOUND, 0);
	return MW_RCU_CAN_STARVE && !retirement ? -ENOMEM : 0;
}

/**
 * mw_counter_exit() - wait for the last overflow
 *
 * Context: May sleep.  After the last counter is released.
 */
void mw_counter_exit(void)
{
	unsigned int cpu;

	if (retirement)
		destroy_workqueue(retirement);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(overflow_state, cpu).work);
}

static int check_event(u64 event)
{
	switch (mw_event_type(event)) {
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_BREAKPOINT:
		return -ENODEV;
	case PERF_TYPE_SOFTWARE:
		/* Stopping a clock event from its own overflow would deadlock, too. */
		if (mw_event_config(event) <= PERF_COUNT_SW_TASK_CLOCK)
			return -EDOM;
		return mw_event_config(event) == PERF_COUNT_SW_PAGE_FAULTS ? 0 : -ENODEV;
	default:
		return 0;
	}
}

/* On hybrid Intel, PERF_TYPE_RAW is the P-cores' PMU alone.  Cycles find any core's own. */
static u32 own_pmu_type(unsigned int cpu)
{
	u64 cycles = MW_EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct perf_event *counter = mw_counter_create(cpu, cycles, MW_COUNT_PROBE);
	u32 type;

	if (IS_ERR(counter))
		return PERF_TYPE_RAW;
	type = mw_counter_pmu_type(counter);
	mw_counter_release(counter);
	return type;
}

/**
 * mw_counter_create() - make a pinned counter
 * @cpu: the CPU
 * @event: as MW_EVENT() makes it
 * @use: what it counts, and what its overflow does
 *
 * Context: May sleep.  Not under the CPU hotplug lock, which a software event takes.
 * Return: a running counter that is far from overflowing, or -ENODEV, -EDOM, -EBUSY or
 * -ENOMEM.
 */
struct perf_event *mw_counter_create(unsigned int cpu, u64 event, enum mw_counter_use use)
{
	struct perf_event_attr attr = {
		.type = mw_event_type(event),
		.size = sizeof(attr),
		.config = mw_event_config(event),
		.pinned = 1,
		.exclude_kernel = use == MW_COUNT_USER,
	};
	struct perf_event *counter;
	int err = check_event(event);

	if (err)
		return ERR_PTR(err);

	attr.sample_period = MW_GRANT_MAX;
	if (use == MW_COUNT_PROBE)
		counter = perf_event_create_kernel_counter(&attr, cpu, NULL, probe_overflow, NULL);
	else
		counter = perf_event_create_kernel_counter(&attr, cpu, NULL, counter_overflow,
							   NULL);
	if (IS_ERR(counter)) {
		err = PTR_ERR(counter);
		if (err == -ENOENT && mw_event_type(event) == PERF_TYPE_RAW) {
			u32 type = own_pmu_type(cpu);

			if (type >= PERF_TYPE_MAX && type <= MW_EVENT_TYPE_MAX)
				return mw_counter_create(cpu, MW_EVENT(type, attr.config), use);
		}
		/* A PMU that cannot filter (Cortex-A9) says so with one of three errnos. */
		if (use == MW_COUNT_USER && (err == -EPERM || err == -EOPNOTSUPP || err == -EINVAL))
			return mw_counter_create(cpu, event, MW_COUNT_ALL);
		return ERR_PTR(err == -ENOMEM || err == -EBUSY ? err : -ENODEV);
	}

	if (!mw_counter_is_cores(counter, cpu))
		err = -ENODEV;
	else if (!mw_counter_alive(counter))
		err = -EBUSY;
	if (err) {
		mw_counter_release(counter);
		return ERR_PTR(err);
	}
	return counter;
}

static void release_retired(struct work_struct *work)
{
	struct retired *retired = container_of(work, struct retired, work);

	perf_event_release_kernel(retired->counter);
	kfree(retired);
}

/**
 * mw_counter_release() - give a counter back
 * @counter: may be NULL
 *
 * The PMU has it again on return.
 *
 * Context: May sleep.  Not under the CPU hotplug lock.
 */
void mw_counter_release(struct perf_event *counter)
{
	struct retired *retired;

	if (!counter)
		return;
	retired = MW_RCU_CAN_STARVE ? kmalloc(sizeof(*retired), GFP_KERNEL) : NULL;
	if (!retired) {
		perf_event_release_kernel(counter);
		return;
	}
	perf_event_disable(counter);
	retired->counter = counter;
	INIT_WORK(&retired->work, release_retired);
	queue_work(retirement, &retired->work);
}

/**
 * mw_counter_take_overflow() - whether a counter here overflowed since the last call
 * @overflow: gets where it struck
 *
 * Context: Interrupts off, and this CPU's counters stopped.
 */
bool mw_counter_take_overflow(struct mw_overflow *overflow)
{
	struct overflow_state *state = this_cpu_ptr(&overflow_state);

	if (!READ_ONCE(state->seen))
		return false;
	*overflow = state->last;
	WRITE_ONCE(state->seen, false);
	return true;
}

/**
 * mw_counter_take_probe_overflow() - whether a trial's counter here overflowed since the last
 *   call
 *
 * Context: Interrupts off.
 */
bool mw_counter_take_probe_overflow(void)
{
	bool seen = this_cpu_read(overflow_state.probe_seen);

	this_cpu_write(overflow_state.probe_seen, false);
	return seen;
}
