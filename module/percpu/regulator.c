// SPDX-License-Identifier: GPL-2.0-only
/*
 * The per-CPU glue between counters, policy, timer and hold.
 *
 * Overflows, the timer, calls from other cores and tasks in their hold all end in
 * regulate(), but for one short cut.  A core's state is touched only by that core,
 * with interrupts off, so there is no lock.  Others give orders by cross call, and
 * read only flags and totals.
 */
#include <linux/irq_work.h>
#include <linux/ptrace.h>
#include <linux/smp.h>
#include <asm/irq_regs.h>

#include "core.h"
#include "counter.h"
#include "kick.h"
#include "policy/judge.h"
#include "section.h"
#include "share.h"
#include "trace.h"

/* More than an overflow that is merely late would let through. */
#define OVERRUN_SUSPECT 1024

/* How long a task that was woken has the budget to itself, if others wait too. */
#define TURN_NS 100000

/* A section that lasts longer hardly feels the misses of a few task switches. */
#define LINGER_NS 200000

DEFINE_PER_CPU_ALIGNED(struct mw_core, mw_cores);
static void (*raise_alarm)(unsigned int cpu, enum mw_alarm alarm);

/**
 * mw_core_raise() - report a fault or a change of this core
 * @alarm: what has happened
 *
 * Context: Interrupts off.
 */
void mw_core_raise(enum mw_alarm alarm)
{
	raise_alarm(smp_processor_id(), alarm);
}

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
		mw_hold_core(true);
	} else if (was_held && !core->policy.held) {
		trace_memweir_release(now_ns - core->hold_start_ns);
		mw_hold_core(false);
	}
}

/**
 * mw_core_stop() - stop regulating, and let go of the counters
 * @core: the calling CPU's
 *
 * The tasks that it holds sleep on, until mw_hold_wake_all().
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_core_stop(struct mw_core *core)
{
	bool was_held = core->policy.held;
	u64 now_ns = ktime_get_ns();

	WRITE_ONCE(core->running, false);
	memset(core->counter, 0, sizeof(core->counter));
	mw_share_leave(now_ns);
	mw_tenant_leave(&core->tenant);
	mw_sections_subscribe(false);

	core->policy.held = false;
	core->policy.busy = false;
	core->policy.through_ns = 0;
	u64_stats_update_begin(&core->totals_sync);
	update_hold(core, was_held, MW_READ, now_ns);
	u64_stats_update_end(&core->totals_sync);

	/* This fails only inside the timer's own callback, which then does not restart. */
	hrtimer_try_to_cancel(&core->timer);
	core->timer_ns = 0;
	core->turn_until_ns = 0;
}

/**
 * mw_core_stop_counters() - stop the counters, and read them
 * @core: the calling CPU's
 * @counts: gets them, by direction
 *
 * Context: Interrupts off, and no run-queue lock.
 * Return: false if a counter is lost.  The core has then stopped, and so fails open.
 */
bool mw_core_stop_counters(struct mw_core *core, u32 *counts)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		s64 count = core->counter[dir] ? mw_counter_stop(core->counter[dir]) : 0;

		if (unlikely(count < 0)) {
			mw_core_stop(core);
			mw_core_raise(MW_ALARM_COUNTER_LOST);
			return false;
		}
		counts[dir] = count;
	}
	return true;
}

/**
 * mw_core_start_counters() - arm the counters with their grants
 * @core: the calling CPU's
 *
 * Context: Interrupts off.
 */
void mw_core_start_counters(struct mw_core *core)
{
	const struct mw_policy *policy = &core->policy;
	int dir;

	/* When polling, the interrupt may be wired to another core: never raise it. */
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		if (core->counter[dir])
			mw_counter_start(core->counter[dir], policy->poll_ns ?
					 MW_GRANT_MAX : policy->account[dir].grant);
}

/* A task that is marked also answers for what it has made in the other direction. */
static noinline void take_samples(struct mw_core *core, const u64 *unsampled, bool all)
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
		struct mw_account *account = &core->policy.account[dir];

		if (!account->sample_due && !(all && unsampled[dir]))
			continue;
		trace_memweir_sample(dir, where.ip, where.user, unsampled[dir],
				     account->bytes_per_event);
		account->unsampled = 0;
		if (!overflowed && !core->policy.poll_ns && account->overrun > OVERRUN_SUSPECT)
			mw_core_raise(MW_ALARM_NO_OVERFLOW);
	}
}

static noinline void hold_in_interrupt(struct mw_core *core, u64 now_ns, u64 until_ns)
{
	u64 wait_ns = mw_hold_wait_until(until_ns) - now_ns;

	u64_stats_update_begin(&core->totals_sync);
	core->totals.nr_irq_holds++;
	core->totals.irq_hold_ns += wait_ns;
	u64_stats_update_end(&core->totals_sync);
	trace_memweir_irq_hold(wait_ns);
}

/* What one look at the core finds. */
struct look {
	u64 now_ns;
	u32 counts[MW_NR_DIRS];
	struct mw_sleeper *sleeper;	/* the current task, if it asks from its hold */
	struct mw_runner runner;
	struct mw_section_effect sections;
	struct mw_decision decision;
	bool core_refuses;		/* of the sleeper */
	bool group_refuses;
	bool marks;
};

static noinline void ask_groups(struct mw_core *core, struct look *look)
{
	struct mw_sleeper *sleeper = look->sleeper;
	bool asks = sleeper && !sleeper->leaving && !look->core_refuses;
	int dir;

	look->group_refuses = !mw_tenant_look(&core->tenant, look->counts, look->sections.groups,
					      look->now_ns, asks ? &sleeper->ticket : NULL);
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		core->policy.account[dir].cap = mw_tenant_cap(&core->tenant, dir);
	if (look->group_refuses && look->runner.kind > MW_RUNNER_HOLD &&
	    look->runner.kind < MW_RUNNER_SLEEPLESS)
		look->marks = true;
}

static void decide(struct mw_core *core, struct look *look)
{
	struct mw_policy *policy = &core->policy;
	struct mw_sleeper *sleeper = look->sleeper;
	bool was_held = policy->held;
	u64 unsampled[MW_NR_DIRS];
	int dir;

	core->totals.nr_interrupts += !sleeper;
	mw_policy_charge(policy, look->now_ns, look->counts);
	if (core->protectable || core->groups_protectable) {
		mw_sections_look(current, &look->sections);
		core->section_ns = look->sections.groups ? core->section_ns ?: look->now_ns : 0;
	}
	policy->protecting = core->protectable && look->sections.core;
	if (core->shares)
		mw_share_update(policy, look->now_ns);

	if (sleeper && !sleeper->leaving && sleeper->passes < MW_PASSES_MAX)
		look->core_refuses = mw_dir_spent(policy, MW_READ) ||
				     mw_dir_spent(policy, MW_WRITE);
	mw_hold_describe(&look->runner, core->urgent_priority, sleeper);
	if (core->tenant.charges)
		ask_groups(core, look);

	for (dir = 0; dir < MW_NR_DIRS; dir++)
		unsampled[dir] = policy->account[dir].unsampled;
	mw_policy_decide(policy, look->now_ns, &look->runner, &look->decision);
	look->marks |= look->decision.mark;
	if (look->marks || policy->account[MW_READ].sample_due ||
	    policy->account[MW_WRITE].sample_due)
		take_samples(core, unsampled, look->marks);
	if (was_held || policy->held)
		update_hold(core, was_held, look->decision.spent, look->now_ns);
}

/* Wakes those whose turn it is, and brings the timer forward if more are waiting. */
static void serve_queues(struct mw_core *core, struct look *look)
{
	if (!look->sections.groups && !core->tenant.is_protected &&
	    mw_hold_waiting(MW_QUEUE_SECTION))
		mw_hold_call_next(MW_QUEUE_SECTION);
	if (unlikely(mw_freezer_active()))
		mw_hold_yield_to_freezer();
	if (look->decision.futile)
		mw_hold_pass();
	if (core->policy.held || !mw_hold_waiting(MW_QUEUE_CORE))
		return;

	if (look->now_ns >= core->next_call_ns) {
		mw_hold_call_next(MW_QUEUE_CORE);
		if (!mw_hold_waiting(MW_QUEUE_CORE))
			return;
		core->next_call_ns = min(look->now_ns + TURN_NS, core->policy.window.end_ns);
	}
	look->decision.timer_ns = min(look->decision.timer_ns, core->next_call_ns);
}

/*
 * Returns when the timer should fire, or 0 if the core has stopped.  The
 * counters stand still meanwhile, so our own cache misses cannot eat a grant.
 */
static u64 regulate(struct mw_core *core, struct look *look)
{
	struct mw_policy *policy = &core->policy;

	lockdep_assert_irqs_disabled();
	if (core->watches)
		mw_tenant_identify(&core->tenant, current);
	if (!core->running || !mw_core_stop_counters(core, look->counts))
		return 0;
	look->now_ns = ktime_get_ns();

	u64_stats_update_begin(&core->totals_sync);
	decide(core, look);
	u64_stats_update_end(&core->totals_sync);

	if (look->marks)
		mw_hold.hold_task();
	else if (look->decision.wait_until_ns)
		hold_in_interrupt(core, look->now_ns, look->decision.wait_until_ns);
	serve_queues(core, look);
	mw_core_start_counters(core);

	/* The short cut never looks at a quiet counter, so it gives way to a heartbeat. */
	core->turn_until_ns = core->plain && !policy->held && !mw_hold_waiting(MW_QUEUE_CORE) &&
			      policy->busy ? look->now_ns + MW_HEARTBEAT_NS : 0;
	return look->decision.timer_ns;
}

static noinline u64 regulate_for_timer(struct mw_core *core)
{
	struct look look = { };

	return regulate(core, &look);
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

	core->timer_ns = turn_window(core) ?: regulate_for_timer(core);
	if (!core->timer_ns)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, ns_to_ktime(core->timer_ns));
	return HRTIMER_RESTART;
}

static void set_timer(struct mw_core *core, u64 timer_ns)
{
	if (!timer_ns || timer_ns == core->timer_ns)
		return;
	/* A heartbeat that comes early does no harm, and moving it costs. */
	if (!core->policy.busy && core->timer_ns > core->policy.window.end_ns &&
	    core->timer_ns < timer_ns)
		return;
	core->timer_ns = timer_ns;
	hrtimer_start(&core->timer, ns_to_ktime(timer_ns), HRTIMER_MODE_ABS_PINNED_HARD);
}

/**
 * mw_core_look() - charge this core's traffic, decide, and act
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_core_look(void)
{
	struct mw_core *core = this_cpu_ptr(&mw_cores);
	struct look look = { };

	set_timer(core, regulate(core, &look));
}

/**
 * mw_core_look_at() - make this core look by some time
 * @core: the calling CPU's
 * @latest_ns: on the monotonic clock
 *
 * Context: Interrupts off.  Safe under a run-queue lock.
 */
void mw_core_look_at(struct mw_core *core, u64 latest_ns)
{
	core->turn_until_ns = 0;
	if (!core->timer_ns || latest_ns < core->timer_ns) {
		core->timer_ns = latest_ns;
		hrtimer_start(&core->timer, ns_to_ktime(latest_ns), HRTIMER_MODE_ABS_PINNED_HARD);
	}
}

static void overflowed(struct irq_work *work)
{
	mw_core_look();
}

static void wait_for_core(struct mw_core *core, const struct look *look)
{
	const struct mw_policy *policy = &core->policy;
	enum mw_dir dir = look->decision.spent;
	const struct mw_cause cause = {
		.dir = dir, .section = mw_binding(policy, dir) != &policy->account[dir].normal
	};
	struct mw_sleeper *sleeper = look->sleeper;

	sleeper->passes += sleeper->called;
	if (!sleeper->since_ns && core->admitted == current)
		sleeper->hog_window_nr = policy->window_nr;
	sleeper->until_ns = 0;
	mw_tenant_note_sleep(sleeper, &cause, look->now_ns);
	mw_hold_enqueue(sleeper, MW_QUEUE_CORE, policy->window_nr);
}

static void wait_for_group(const struct look *look)
{
	struct mw_sleeper *sleeper = look->sleeper;
	const struct mw_ticket *ticket = &sleeper->ticket;

	sleeper->until_ns = ticket->retry_ns;
	mw_tenant_note_sleep(sleeper, &ticket->cause, look->now_ns);
	mw_hold_enqueue(sleeper, ticket->cause.section ? MW_QUEUE_SECTION : MW_QUEUE_BOOKED, 0);
}

/* A task in its hold asks whether it may go on. */
static bool admit(struct mw_sleeper *sleeper)
{
	struct mw_core *core = this_cpu_ptr(&mw_cores);
	struct look look = { .sleeper = sleeper };
	u64 timer_ns = regulate(core, &look);

	look.now_ns = look.now_ns ?: ktime_get_ns();
	mw_tenant_note_waking(sleeper, look.now_ns);
	set_timer(core, timer_ns);
	sleeper->linger_until_ns = look.sections.groups ? core->section_ns + LINGER_NS : 0;

	if (look.core_refuses) {
		wait_for_core(core, &look);
		return false;
	}
	if (look.group_refuses && !sleeper->leaving) {
		wait_for_group(&look);
		return false;
	}
	mw_tenant_drop_ticket(sleeper, look.now_ns);
	mw_judge_admit(&core->policy, &look.runner);
	core->admitted = current;
	return true;
}

/**
 * mw_regulator_init() - set up every core's regulator, stopped
 * @alarm: is called with interrupts off, on the CPU that it names
 * @hold_thread: hold whole cores, even if tasks could be held
 *
 * Context: May sleep.  In the task that loads the module.
 * Return: 0 or -errno.
 */
int mw_regulator_init(void (*alarm)(unsigned int cpu, enum mw_alarm alarm), bool hold_thread)
{
	unsigned int cpu;

	raise_alarm = alarm;
	mw_counter_init(overflowed);
	mw_kick_init(mw_core_look);
	for_each_possible_cpu(cpu) {
		struct mw_core *core = per_cpu_ptr(&mw_cores, cpu);

		u64_stats_init(&core->totals_sync);
		core->tenant.protected_below = INT_MIN;
		hrtimer_setup(&core->timer, timer_expired, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	return mw_hold_init(admit, hold_thread);
}

/**
 * mw_regulator_exit() - wait until nothing runs in the regulators
 *
 * Context: May sleep.  After every core has stopped, its counters are released and the hooks
 * are gone.
 */
void mw_regulator_exit(void)
{
	unsigned int cpu;

	mw_counter_exit();
	mw_hold_exit();
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(mw_cores, cpu).timer);
	mw_kick_exit();
	mw_group_exit();
	mw_sections_exit();
}
