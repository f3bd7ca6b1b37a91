// SPDX-License-Identifier: GPL-2.0-only
/*
 * Proof that an event counts, how much, and that its overflow arrives.  perf
 * accepts any raw code, and any interrupt number that the device tree gives it,
 * so only a trial can tell.
 *
 * Each step is a short cross call.  That works whatever hogs the CPU, and cannot
 * end up on another CPU when this one goes offline.
 */
#include <linux/delay.h>
#include <linux/err.h>
#include <linux/gfp.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "percpu/counter.h"
#include "percpu/presence.h"
#include "event.h"
#include "event_table.h"
#include "policy/policy.h"
#include "probe.h"

/* Write-backs begin only once the cache is full.  A live event ends the trial early. */
#define TRAFFIC_MAX_BYTES (64 << 20)
#define SERVER_TRAFFIC_MAX_BYTES (1024 << 20)
#define RAM_FOR_EACH_BYTE 32
#define TRAFFIC_STRIDE 32
#define PAGES_PER_CALL 2
#define PACE_SLACK_US 100

/*
 * The cache's size is unknown.  So the traffic doubles, and after each round a
 * slice of the oldest pages is swept again, until two slices count alike.
 */
#define FIRST_ROUND_BYTES (1024 * 1024)
#define SLICE_CALLS 16
#define SLICE_BYTES (SLICE_CALLS * PAGES_PER_CALL * PAGE_SIZE)
#define ALIKE_SHIFT 3
/* Under a low limit, the scale is not worth a longer wait. */
#define SCALE_MAX_MS 500

/* Memory events stand still during a spin.  Cycles and instructions race on. */
#define SPIN_US 10
#define SPIN_EVENTS_MAX 100
#define SPIN_TRIES 3

/* A step waits until no protected task runs, but one may never stop. */
#define SECTION_WAIT_US 100
#define SECTION_WAITS_MAX 5

#define OVERFLOW_CYCLES 1000
#define OVERFLOW_TRIES 8

struct trial {
	struct perf_event *counter;
	struct page *pages[PAGES_PER_CALL];
	u32 events;		/* in the last step */
	u32 total;		/* since the counter was made */
	bool overflowed;
	int err;
};

static void (*between_steps)(unsigned int cpu);

/**
 * mw_probe_init() - say what cannot wait for the end of a trial
 * @meanwhile: is called between the steps, with the CPU on trial
 *
 * Context: At load.
 */
void mw_probe_init(void (*meanwhile)(unsigned int cpu))
{
	between_steps = meanwhile;
}

static u32 read_and_arm(struct trial *trial, u32 grant)
{
	s64 count = mw_counter_stop(trial->counter);

	if (count < 0) {
		trial->err = count;
		return 0;
	}
	mw_counter_start(trial->counter, grant);
	return count;
}

static void count_spin(void *data)
{
	struct trial *trial = data;
	u32 before = read_and_arm(trial, MW_GRANT_MAX);

	udelay(SPIN_US);
	trial->events = read_and_arm(trial, MW_GRANT_MAX) - before;
}

static void count_traffic(void *data)
{
	struct trial *trial = data;
	u32 before = read_and_arm(trial, MW_GRANT_MAX);
	unsigned int i, offset;

	for (i = 0; i < PAGES_PER_CALL; i++) {
		u8 *bytes = page_address(trial->pages[i]);

		/* Read first: a plain store may stream past the cache. */
		for (offset = 0; offset < PAGE_SIZE; offset += TRAFFIC_STRIDE)
			WRITE_ONCE(bytes[offset], READ_ONCE(bytes[offset]) + 1);
	}
	trial->total = read_and_arm(trial, MW_GRANT_MAX);
	trial->events = trial->total - before;
}

static void provoke_overflow(void *data)
{
	mw_counter_take_probe_overflow();
	read_and_arm(data, OVERFLOW_CYCLES);
	udelay(SPIN_US);
}

static void collect_overflow(void *data)
{
	struct trial *trial = data;

	/* This also withdraws an interrupt that is storming some other core. */
	read_and_arm(trial, MW_GRANT_MAX);
	trial->overflowed = mw_counter_take_probe_overflow();
}

static int run_step(unsigned int cpu, smp_call_func_t step, struct trial *trial)
{
	int i;

	between_steps(cpu);
	for (i = 0; i < SECTION_WAITS_MAX && mw_presence_any(); i++)
		usleep_range(SECTION_WAIT_US, 2 * SECTION_WAIT_US);
	return smp_call_function_single(cpu, step, trial, 1) ? -ENODEV : trial->err;
}

static int check_still(unsigned int cpu, struct trial *trial)
{
	int i, err;

	for (i = 0; i < SPIN_TRIES; i++) {
		err = run_step(cpu, count_spin, trial);
		if (err || trial->events <= SPIN_EVENTS_MAX)
			return err;
	}
	return -EDOM;
}

struct sweep {
	struct trial *trial;
	struct list_head pages;		/* the longest untouched first */
	unsigned int cpu;
	enum mw_dir dir;
	u64 limit;
	u64 start_ns;
	size_t bytes;
};

/* Half of the limit, since the pages may be cleared on that CPU too. */
static u64 due_us(const struct sweep *sweep, size_t bytes)
{
	return mw_div(2ULL * bytes * MW_US_PER_S, sweep->limit);
}

/* One call's worth of pages: new ones, or else the oldest. */
static int sweep_step(struct sweep *sweep, bool fresh)
{
	s64 early_us = due_us(sweep, sweep->bytes) -
		       mw_div(ktime_get_ns() - sweep->start_ns, NSEC_PER_USEC);
	int i;

	if (early_us > 0)
		usleep_range(early_us, early_us + PACE_SLACK_US);
	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;

	for (i = 0; i < PAGES_PER_CALL; i++) {
		struct page *page;

		if (fresh) {
			page = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
			if (!page)
				return -ENOMEM;
		} else {
			page = list_first_entry(&sweep->pages, struct page, lru);
			list_del(&page->lru);
		}
		list_add_tail(&page->lru, &sweep->pages);
		sweep->trial->pages[i] = page;
	}
	sweep->bytes += PAGES_PER_CALL * PAGE_SIZE;
	return run_step(sweep->cpu, count_traffic, sweep->trial);
}

static bool seems_dead(const struct sweep *sweep)
{
	return !sweep->trial->total || memweir_event_is_dead(sweep->trial->total, sweep->bytes);
}

/* An event that counts a little may be behind a server's cache, which has memory to match. */
static u64 most_traffic(const struct trial *trial)
{
	struct sysinfo memory;

	si_meminfo(&memory);
	return mw_clamp(trial->total ? (u64)memory.totalram * PAGE_SIZE / RAM_FOR_EACH_BYTE : 0,
			TRAFFIC_MAX_BYTES, SERVER_TRAFFIC_MAX_BYTES);
}

/* Returns the bytes that an event stands for, 0 if that stays unknown, or -errno. */
static int sweep_rounds(struct sweep *sweep)
{
	const struct trial *trial = sweep->trial;
	u32 events, total, before = 0;
	size_t goal;
	int i, err;

	for (goal = FIRST_ROUND_BYTES; goal <= most_traffic(trial); goal *= 2) {
		bool patient = goal <= TRAFFIC_MAX_BYTES &&
			       due_us(sweep, goal) <= SCALE_MAX_MS * USEC_PER_MSEC;

		while (sweep->bytes < goal) {
			if (!seems_dead(sweep) && !patient)
				return 0;
			err = sweep_step(sweep, true);
			if (err)
				return err == -ENOMEM && trial->total ? 0 : err;
		}
		total = trial->total;
		for (i = 0, events = 0; i < SLICE_CALLS; i++, events += trial->events) {
			err = sweep_step(sweep, false);
			if (err)
				return err;
		}
		/* Other work there evicts our lines between the steps, and we its clean ones. */
		if (sweep->dir == MW_WRITE && !seems_dead(sweep) &&
		    trial->total - total - events > events / 4 + SLICE_CALLS * PAGES_PER_CALL)
			return 0;
		/* A slice that was still cached looks dead too. */
		if (!memweir_event_is_dead(events, SLICE_BYTES) &&
		    abs((s32)(events - before)) <= events >> ALIKE_SHIFT)
			return DIV_ROUND_CLOSEST(SLICE_BYTES, events);
		before = events;
	}
	return seems_dead(sweep) ? -ENODATA : 0;
}

static int measure_scale(unsigned int cpu, enum mw_dir dir, struct trial *trial, u64 limit)
{
	struct sweep sweep = {
		.trial = trial, .cpu = cpu, .dir = dir, .limit = limit, .start_ns = ktime_get_ns()
	};
	struct page *page, *next;
	int bytes;

	INIT_LIST_HEAD(&sweep.pages);
	bytes = sweep_rounds(&sweep);
	list_for_each_entry_safe(page, next, &sweep.pages, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	return bytes;
}

/**
 * mw_probe_event() - count an event under a known load
 * @cpu: the CPU
 * @dir: reads or writes
 * @event: as MW_EVENT() makes it
 * @limit: in bytes a second, of which the trial takes half
 *
 * Context: May sleep, and not under the hotplug lock.  A fatal signal ends it.
 * Return: the bytes of a stream that one event stands for, 0 if a trial within @limit cannot
 * tell, or -errno unless it counts memory traffic.
 */
int mw_probe_event(unsigned int cpu, enum mw_dir dir, u64 event, u64 limit)
{
	struct trial trial = { .counter = mw_counter_create(cpu, event, MW_COUNT_PROBE) };
	int bytes = 0;

	if (IS_ERR(trial.counter))
		return PTR_ERR(trial.counter);
	if (mw_event_type(event) != PERF_TYPE_SOFTWARE)
		bytes = check_still(cpu, &trial) ?: measure_scale(cpu, dir, &trial, limit);
	mw_counter_release(trial.counter);
	return bytes;
}

/**
 * mw_probe_interrupt() - whether the PMU's overflow interrupt reaches its CPU
 * @cpu: the CPU
 * @presumed: the answer where the cycle counter cannot be had
 *
 * The cycle counter shares that interrupt, and overflows on demand.
 *
 * Context: May sleep.
 */
bool mw_probe_interrupt(unsigned int cpu, bool presumed)
{
	u64 cycles = MW_EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct trial trial = { .counter = mw_counter_create(cpu, cycles, MW_COUNT_PROBE) };
	int i, err = 0;

	if (IS_ERR(trial.counter))
		return presumed;
	for (i = 0; i < OVERFLOW_TRIES && !err && !trial.overflowed; i++) {
		if (!mw_counter_may_interrupt(trial.counter))
			break;
		err = run_step(cpu, provoke_overflow, &trial);
		if (i)
			usleep_range(50 << i, 100 << i);
		err = err ?: run_step(cpu, collect_overflow, &trial);
	}
	mw_counter_release(trial.counter);
	return err ? presumed : trial.overflowed;
}
