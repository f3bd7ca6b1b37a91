// SPDX-License-Identifier: GPL-2.0-only
/*
 * Proof that an event counts and that its overflow arrives.  perf accepts any
 * raw code, and any interrupt number that the device tree gives it, so only a
 * trial can tell.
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
#include "event.h"
#include "policy/policy.h"
#include "probe.h"

/* Write-backs begin only once the cache is full.  A live event ends the trial early. */
#define TRAFFIC_MAX_BYTES (64 << 20)
#define TRAFFIC_STRIDE 32
#define PAGES_PER_CALL 2
#define PACE_SLACK_US 100

/* Memory events stand still during a spin.  Cycles and instructions race on. */
#define SPIN_US 10
#define SPIN_EVENTS_MAX 100
#define SPIN_TRIES 3

#define OVERFLOW_CYCLES 1000
#define OVERFLOW_TRIES 8

struct trial {
	struct perf_event *counter;
	struct page *pages[PAGES_PER_CALL];
	u32 events;
	bool overflowed;
	int err;
};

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
	unsigned int i, offset;

	for (i = 0; i < PAGES_PER_CALL; i++) {
		u8 *bytes = page_address(trial->pages[i]);

		/* Read first: a plain store may stream past the cache. */
		for (offset = 0; offset < PAGE_SIZE; offset += TRAFFIC_STRIDE)
			WRITE_ONCE(bytes[offset], READ_ONCE(bytes[offset]) + 1);
	}
	trial->events = read_and_arm(trial, MW_GRANT_MAX);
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

static int take_pages(struct trial *trial, struct list_head *pages)
{
	int i;

	for (i = 0; i < PAGES_PER_CALL; i++) {
		trial->pages[i] = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
		if (!trial->pages[i])
			return -ENOMEM;
		list_add(&trial->pages[i]->lru, pages);
	}
	return 0;
}

/* Half of @limit, since the pages may be cleared on that CPU too. */
static int keep_pace(u64 start_ns, size_t bytes, u64 limit)
{
	s64 early_us = mw_div(2ULL * bytes * MW_US_PER_S, limit) -
		       mw_div(ktime_get_ns() - start_ns, NSEC_PER_USEC);

	if (early_us > 0)
		usleep_range(early_us, early_us + PACE_SLACK_US);
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int check_counts(unsigned int cpu, struct trial *trial, u64 limit)
{
	u64 start_ns = ktime_get_ns();
	struct page *page, *next;
	LIST_HEAD(pages);
	size_t bytes;
	int err = 0;

	trial->events = 0;
	for (bytes = 0; bytes < TRAFFIC_MAX_BYTES && !err && !trial->events;
	     bytes += PAGES_PER_CALL * PAGE_SIZE) {
		err = keep_pace(start_ns, bytes, limit) ?: take_pages(trial, &pages) ?:
		      run_step(cpu, count_traffic, trial);
	}
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	return err ?: trial->events ? 0 : -ENODATA;
}

/* 0 if @event counts memory traffic on @cpu, as far as a trial within @limit can tell. */
int mw_probe_event(unsigned int cpu, u64 event, u64 limit)
{
	struct trial trial = { .counter = mw_counter_create(cpu, event, MW_COUNT_PROBE) };
	int err = 0;

	if (IS_ERR(trial.counter))
		return PTR_ERR(trial.counter);
	if (mw_event_type(event) != PERF_TYPE_SOFTWARE)
		err = check_still(cpu, &trial) ?: check_counts(cpu, &trial, limit);
	mw_counter_release(trial.counter);
	return err;
}

/*
 * False if the PMU's overflow interrupt does not reach @cpu.  The cycle counter
 * shares that interrupt, and overflows on demand.  Where it cannot be had, the
 * answer is @presumed.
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
