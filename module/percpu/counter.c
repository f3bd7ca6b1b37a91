// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pinned per-CPU counters: the only file that uses perf_event.
 *
 * perf's own calls for changing a period take a mutex, so a counter is re-armed
 * through its PMU's stop and start methods, on its own CPU with interrupts off,
 * which is how perf's tick does it.
 */
#include <linux/err.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "counter.h"
#include "event.h"
#include "policy/policy.h"

/* Keeps a section with interrupts off from taking an NMI every few events. */
#define RELOAD_MIN 256

struct overflow_state {
	struct irq_work work;
	struct mw_overflow last;
	bool seen;
	bool probe_seen;
};

static DEFINE_PER_CPU(struct overflow_state, overflow_state);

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
	counter->hw.sample_period = MW_GRANT_MAX;
	this_cpu_write(overflow_state.probe_seen, true);
}

/* @overflowed runs in hard interrupt context, on the CPU whose counter overflowed. */
void mw_counter_init(void (*overflowed)(struct irq_work *work))
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(overflow_state, cpu).work = IRQ_WORK_INIT_HARD(overflowed);
}

/* After the last counter is released. */
void mw_counter_exit(void)
{
	unsigned int cpu;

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

/* A pinned event that loses its counter, or its CPU, gets no callback. */
static bool is_alive(const struct perf_event *counter)
{
	return READ_ONCE(counter->state) == PERF_EVENT_STATE_ACTIVE;
}

/* Uncore and probe PMUs take an event too, but do not count one core's own work. */
static bool counts_own_core(const struct perf_event *counter, unsigned int cpu)
{
	return counter->cpu == cpu && (counter->attr.type == PERF_TYPE_SOFTWARE ||
				       counter->pmu->task_ctx_nr == perf_hw_context);
}

/* On hybrid Intel, PERF_TYPE_RAW is the P-cores' PMU alone.  Cycles find any core's own. */
static u32 own_pmu_type(unsigned int cpu)
{
	u64 cycles = MW_EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct perf_event *counter = mw_counter_create(cpu, cycles, MW_COUNT_PROBE);
	u32 type;

	if (IS_ERR(counter))
		return PERF_TYPE_RAW;
	type = counter->pmu->type;
	mw_counter_release(counter);
	return type;
}

/*
 * Returns a running counter that is far from overflowing, or -ENODEV, -EDOM,
 * -EBUSY or -ENOMEM.  A software event takes the CPU hotplug lock, here and on
 * release, so the caller must not hold it.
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

	if (!counts_own_core(counter, cpu))
		err = -ENODEV;
	else if (!is_alive(counter))
		err = -EBUSY;
	if (err) {
		mw_counter_release(counter);
		return ERR_PTR(err);
	}
	return counter;
}

void mw_counter_release(struct perf_event *counter)
{
	if (counter)
		perf_event_release_kernel(counter);
}

bool mw_counter_excludes_kernel(const struct perf_event *counter)
{
	return counter->attr.exclude_kernel;
}

/* Only the system call checks this: a kernel counter is created, and never fires. */
bool mw_counter_may_interrupt(const struct perf_event *counter)
{
#ifdef PERF_PMU_CAP_NO_INTERRUPT
	return !(counter->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
#else
	return true;
#endif
}

/* Leaves it running.  A lost counter stands still, and the next stop finds out. */
u32 mw_counter_read(struct perf_event *counter)
{
	if (likely(is_alive(counter)))
		counter->pmu->read(counter);
	return local64_read(&counter->count);
}

/*
 * Returns the count, or -EBUSY if the counter is lost.  The caller starts it again
 * before it enables interrupts.  32 bits are enough: no grant is larger than 31.
 */
s64 mw_counter_stop(struct perf_event *counter)
{
	if (unlikely(!is_alive(counter)))
		return -EBUSY;
	/*
	 * x86 and RISC-V warn if a counter is stopped twice.  perf's rate limit may
	 * have stopped it already, or would from an NMI inside the driver's stop.
	 * But perf ignores the overflows of an event that does not sample.
	 */
	WRITE_ONCE(counter->attr.sample_period, 0);
	barrier();
	if (likely(~counter->hw.state & (PERF_HES_STOPPED | PERF_HES_UPTODATE)))
		counter->pmu->stop(counter, PERF_EF_UPDATE);
	return (u32)local64_read(&counter->count);
}

void mw_counter_start(struct perf_event *counter, u32 grant)
{
	struct hw_perf_event *hw = &counter->hw;

	/* Or perf's rate limit would stop the counter, and its tick start it twice. */
	hw->interrupts = 0;
	counter->attr.sample_period = MW_GRANT_MAX;
	/*
	 * The driver reloads this when deep idle or perf's own scheduling stops
	 * the counter with an overflow pending, and that overflow is lost.
	 */
	hw->sample_period = max_t(u32, grant, RELOAD_MIN);
	/* Software events count up to zero. */
	local64_set(&hw->period_left,
		    counter->attr.type == PERF_TYPE_SOFTWARE ? -(s64)grant : (s64)grant);
	counter->pmu->start(counter, PERF_EF_RELOAD);
}

/* Whether a counter overflowed since the last call.  All must be stopped. */
bool mw_counter_take_overflow(struct mw_overflow *overflow)
{
	struct overflow_state *state = this_cpu_ptr(&overflow_state);

	if (!READ_ONCE(state->seen))
		return false;
	*overflow = state->last;
	WRITE_ONCE(state->seen, false);
	return true;
}

bool mw_counter_take_probe_overflow(void)
{
	bool seen = this_cpu_read(overflow_state.probe_seen);

	this_cpu_write(overflow_state.probe_seen, false);
	return seen;
}
