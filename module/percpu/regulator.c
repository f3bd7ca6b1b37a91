// SPDX-License-Identifier: GPL-2.0-only
/*
 * The per-CPU glue between counters, policy, timer and hold.
 *
 * Overflows, the timer and calls from other cores all end in regulate(), but for
 * one short cut.  A core's state is touched only by that core, with interrupts
 * off, so there is no lock.  Others give orders by cross call, and read only
 * flags and totals.
 *
 * The counters are on loan from control.c.  Once a core has stopped, or has been
 * given others, it no longer touches them, it is not held and its timer is off.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/ptrace.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>
#include <linux/u64_stats_sync.h>
#include <asm/irq_regs.h>

#include "counter.h"
#include "protect.h"
#include "regulator.h"
#include "share.h"
#include "hold.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* More than an overflow that is merely late would let through. */
#define OVERRUN_SUSPECT 1024

struct mw_core {
	struct perf_event *counter[MW_NR_DIRS];
	bool online;
	bool running;
	bool shares;
	bool protectable;
	bool plain;		/* it has limits, and no other feature */
	u64 turn_until_ns;	/* the timer may take the short cut until then */
	u64 timer_ns;		/* when the timer is set to fire; 0 if it is off */
	u64 hold_start_ns;
	u64 held_until_ns;	/* the hold is in throttled_ns up to here */
	struct u64_stats_sync totals_sync;
	struct mw_core_totals totals;
	struct mw_policy policy;
	struct hrtimer timer;

	/* Written by other cores. */
	call_single_data_t kick ____cacheline_aligned;
	unsigned long kick_pending;
};

static DEFINE_PER_CPU_ALIGNED(struct mw_core, mw_cores);
static void (*raise_alarm)(unsigned int cpu, enum mw_alarm alarm);

/* Makes the hold and its totals follow the policy. */
static void update_hold(struct mw_core *core, bool was_held, enum mw_dir spent, u64 now_ns)
{
	if (was_held)
		core->totals.throttled_ns += now_ns - core->held_until_ns;
	core->held_until_ns = now_ns;

	if (core->policy.held && !was_held) {
		core->totals.nr_throttled++;
		core->hold_start_ns = now_ns;
		trace_memweir_hold(spent);
		mw_throttle_hold();
	} else if (was_held && !core->policy.held) {
		trace_memweir_release(now_ns - core->hold_start_ns);
		mw_throttle_release();
	}
}

static void stop(struct mw_core *core)
{
	bool was_held = core->policy.held;
	u64 now_ns = ktime_get_ns();

	WRITE_ONCE(core->running, false);
	memset(core->counter, 0, sizeof(core->counter));
	mw_share_leave(now_ns);
	mw_protect_subscribe(false);

	core->policy.held = false;
	core->policy.busy = false;
	u64_stats_update_begin(&core->totals_sync);
	update_hold(core, was_held, MW_READ, now_ns);
	u64_stats_update_end(&core->totals_sync);

	/* This fails only inside the timer's own callback, which then does not restart. */
	hrtimer_try_to_cancel(&core->timer);
	core->timer_ns = 0;
	core->turn_until_ns = 0;
}

/* Fails open if a counter is lost. */
static bool stop_counters(struct mw_core *core, u32 *counts)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		s64 count = core->counter[dir] ? mw_counter_stop(core->counter[dir]) : 0;

		if (unlikely(count < 0)) {
			stop(core);
			raise_alarm(smp_processor_id(), MW_ALARM_COUNTER_LOST);
			return false;
		}
		counts[dir] = count;
	}
	return true;
}

static void start_counters(struct mw_core *core)
{
	const struct mw_policy *policy = &core->policy;
	int dir;

	/* When polling, the interrupt may be wired to another core: never raise it. */
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		if (core->counter[dir])
			mw_counter_start(core->counter[dir], policy->poll_ns ?
					 MW_GRANT_MAX : policy->account[dir].grant);
}

static noinline void take_samples(struct mw_core *core)
{
	struct mw_overflow where = { 0 };
	bool overflowed = mw_counter_take_overflow(&where);
	struct pt_regs *regs = get_irq_regs();
	int dir;

	if (!overflowed && regs) {
		where.ip = instruction_pointer(regs);
		where.user = user_mode(regs);
	}
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		const struct mw_account *account = &core->policy.account[dir];

		if (!account->sample_due)
			continue;
		trace_memweir_sample(dir, where.ip, where.user, account->unsampled,
				     account->bytes_per_event);
		if (!overflowed && !core->policy.poll_ns &&
		    account->charged - account->grant > OVERRUN_SUSPECT)
			raise_alarm(smp_processor_id(), MW_ALARM_NO_OVERFLOW);
	}
}

static noinline void hold_in_interrupt(struct mw_core *core, u64 now_ns, u64 until_ns)
{
	u64 wait_ns = mw_throttle_wait_until(until_ns) - now_ns;

	u64_stats_update_begin(&core->totals_sync);
	core->totals.nr_irq_holds++;
	core->totals.irq_hold_ns += wait_ns;
	u64_stats_update_end(&core->totals_sync);
	trace_memweir_irq_hold(wait_ns);
}

/*
 * Returns when the timer should fire, or 0 if the core has stopped.  The
 * counters stand still meanwhile, so our own cache misses cannot eat a grant.
 */
static u64 regulate(struct mw_core *core)
{
	struct mw_policy *policy = &core->policy;
	bool was_held = policy->held;
	struct mw_decision decision;
	u32 counts[MW_NR_DIRS];
	u64 now_ns;

	lockdep_assert_irqs_disabled();
	if (!core->running || !stop_counters(core, counts))
		return 0;
	now_ns = ktime_get_ns();

	u64_stats_update_begin(&core->totals_sync);
	core->totals.nr_interrupts++;
	mw_policy_charge(policy, now_ns, counts);
	if (policy->account[MW_READ].sample_due || policy->account[MW_WRITE].sample_due)
		take_samples(core);
	if (core->protectable)
		policy->guarding = mw_protect_binds();
	if (core->shares)
		mw_share_update(policy, now_ns);
	mw_policy_decide(policy, now_ns, was_held && mw_throttle_thread_runs(), &decision);
	if (was_held || policy->held)
		update_hold(core, was_held, decision.spent, now_ns);
	u64_stats_update_end(&core->totals_sync);

	if (decision.wait_until_ns)
		hold_in_interrupt(core, now_ns, decision.wait_until_ns);
	start_counters(core);

	/* The short cut never looks at a quiet counter, so it gives way to a heartbeat. */
	core->turn_until_ns = core->plain && policy->busy && !policy->held ?
			      now_ns + MW_HEARTBEAT_NS : 0;
	return decision.timer_ns;
}

static __always_inline bool turn_direction(struct mw_core *core, enum mw_dir dir)
{
	struct mw_account *account = &core->policy.account[dir];
	bool turned;
	s64 count;

	if (!account->timed)
		return true;
	count = mw_counter_stop(core->counter[dir]);
	u64_stats_update_begin(&core->totals_sync);
	turned = count >= 0 && mw_account_turn(account, count);
	u64_stats_update_end(&core->totals_sync);
	if (turned)
		mw_counter_start(core->counter[dir], account->grant);
	return turned;
}

/*
 * What a core within its budget pays for each window, so it does not even read
 * the clock.  A timer that is very late fires again at once, finds no events,
 * and goes the long way.
 */
static __always_inline u64 turn_window(struct mw_core *core)
{
	if (core->timer_ns >= core->turn_until_ns || !turn_direction(core, MW_READ) ||
	    !turn_direction(core, MW_WRITE))
		return 0;
	u64_stats_update_begin(&core->totals_sync);
	core->totals.nr_interrupts++;
	u64_stats_update_end(&core->totals_sync);
	return mw_policy_turn(&core->policy);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct mw_core *core = container_of(timer, struct mw_core, timer);

	core->timer_ns = turn_window(core) ?: regulate(core);
	if (!core->timer_ns)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, ns_to_ktime(core->timer_ns));
	return HRTIMER_RESTART;
}

static void regulate_now(void *data)
{
	struct mw_core *core = this_cpu_ptr(&mw_cores);
	u64 timer_ns = regulate(core);

	if (!timer_ns || timer_ns == core->timer_ns)
		return;
	/* A heartbeat that comes early does no harm, and moving it costs. */
	if (!core->policy.busy && core->timer_ns > core->policy.window.end_ns &&
	    core->timer_ns < timer_ns)
		return;
	core->timer_ns = timer_ns;
	hrtimer_start(&core->timer, ns_to_ktime(timer_ns), HRTIMER_MODE_ABS_PINNED_HARD);
}

static void overflowed(struct irq_work *work)
{
	regulate_now(NULL);
}

static void kicked(void *data)
{
	/* Fully ordered: whatever a sender wrote before it found the bit set, we see. */
	if (test_and_clear_bit(0, &this_cpu_ptr(&mw_cores)->kick_pending))
		regulate_now(NULL);
}

static void follow_orders(void *data)
{
	const struct mw_orders *orders = data;
	struct mw_core *core = this_cpu_ptr(&mw_cores);
	struct mw_policy *policy = &core->policy;
	u32 counts[MW_NR_DIRS];
	u64 now_ns;

	/* What was used so far is charged under the old orders. */
	regulate_now(NULL);
	if (!core->online || !(orders->counter[MW_READ] || orders->counter[MW_WRITE])) {
		stop(core);
		return;
	}

	memcpy(core->counter, orders->counter, sizeof(core->counter));
	if (!stop_counters(core, counts))
		return;
	now_ns = ktime_get_ns();
	mw_share_leave(now_ns);
	mw_policy_configure(policy, &orders->policy, now_ns, counts);
	start_counters(core);

	core->shares = orders->shares;
	core->protectable = policy->account[MW_READ].guarded.limited ||
			    policy->account[MW_WRITE].guarded.limited;
	core->plain = !core->shares && !core->protectable && !policy->poll_ns &&
		      !policy->sample_events;
	policy->guarding = false;
	mw_protect_subscribe(core->protectable);
	WRITE_ONCE(core->running, true);
	regulate_now(NULL);
}

/* On return @cpu follows @orders, or has stopped and raised an alarm, or is offline. */
void mw_regulator_order(unsigned int cpu, const struct mw_orders *orders)
{
	smp_call_function_single(cpu, follow_orders, (void *)orders, 1);
}

/* Brings the totals up to date.  A core that is not running is left alone. */
void mw_regulator_refresh(unsigned int cpu)
{
	if (READ_ONCE(per_cpu(mw_cores, cpu).running))
		smp_call_function_single(cpu, regulate_now, NULL, 1);
}

/* Makes @cpu decide again soon.  From any context but NMI; does not wait. */
void mw_regulator_kick(unsigned int cpu)
{
	struct mw_core *core = per_cpu_ptr(&mw_cores, cpu);

	if (!test_and_set_bit(0, &core->kick_pending) &&
	    smp_call_function_single_async(cpu, &core->kick))
		clear_bit(0, &core->kick_pending);
}

/* For the calling CPU.  Either way it is stopped, until it gets new orders. */
void mw_regulator_set_online(bool online)
{
	struct mw_core *core;
	unsigned long flags;

	local_irq_save(flags);
	core = this_cpu_ptr(&mw_cores);
	stop(core);
	WRITE_ONCE(core->online, online);
	raise_alarm(smp_processor_id(), MW_ALARM_HOTPLUG);
	local_irq_restore(flags);
}

bool mw_regulator_online(unsigned int cpu)
{
	return READ_ONCE(per_cpu(mw_cores, cpu).online);
}

bool mw_regulator_held(unsigned int cpu)
{
	return READ_ONCE(per_cpu(mw_cores, cpu).policy.held);
}

void mw_regulator_totals(unsigned int cpu, enum mw_dir dir, struct mw_core_totals *core_totals,
			 struct mw_totals *dir_totals)
{
	struct mw_core *core = per_cpu_ptr(&mw_cores, cpu);
	unsigned int start;

	do {
		start = u64_stats_fetch_begin(&core->totals_sync);
		*core_totals = core->totals;
		*dir_totals = core->policy.account[dir].totals;
	} while (u64_stats_fetch_retry(&core->totals_sync, start));
}

/* @alarm is called with interrupts off, on the CPU that it names. */
void mw_regulator_init(void (*alarm)(unsigned int cpu, enum mw_alarm alarm))
{
	unsigned int cpu;

	raise_alarm = alarm;
	mw_counter_init(overflowed);
	for_each_possible_cpu(cpu) {
		struct mw_core *core = per_cpu_ptr(&mw_cores, cpu);

		u64_stats_init(&core->totals_sync);
		core->kick.func = kicked;
		hrtimer_setup(&core->timer, timer_expired, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
}

/* After every core has stopped and its counters are released. */
void mw_regulator_exit(void)
{
	unsigned int cpu;

	mw_counter_exit();
	for_each_possible_cpu(cpu) {
		struct mw_core *core = per_cpu_ptr(&mw_cores, cpu);

		while (test_bit(0, &core->kick_pending))
			usleep_range(100, 200);
		hrtimer_cancel(&core->timer);
	}
	/* A kick may still be on its way out of our code, with interrupts off. */
	synchronize_rcu();
}
