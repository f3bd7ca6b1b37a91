// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the events of the scheduler, of timers and of interrupts to when each thread sleeps, and
 * why it wakes.  None of them is a system call's, and any but the scheduler's may be missing.
 */
#include "wakes.h"

/* No event marks the end of these, so what follows this soon is taken to be their work. */
#define TIMER_REACH_NS (20 * MW_US)
#define DEVICE_REACH_NS (200 * MW_US)

static void rest(struct mw_wakes *wakes, struct mw_waker *thread)
{
	/* Its work was done when it asked to sleep.  Setting a timerfd may come before any work. */
	bool asked = thread->armed_to_sleep && wakes->now_ns - thread->armed_ns < TIMER_REACH_NS;
	struct mw_act *act = &wakes->act;

	act->kind = MW_ACT_RESTS;
	act->time_ns = asked ? thread->armed_ns : wakes->now_ns;
	act->who = thread->who;
	act->timer_ns = thread->timer_ns;
	thread->state = MW_RESTS;
	thread->rested_ns = wakes->now_ns;
	thread->armed_to_sleep = false;
	wakes->out(wakes->user, act);
}

/* It may be woken on its way to sleep, as by a timer that was due already. */
static void wake(struct mw_wakes *wakes, struct mw_waker *thread, struct mw_wake *cause)
{
	struct mw_act *act = &wakes->act;

	if (thread->state == MW_RUNS)
		rest(wakes, thread);
	cause->slept_ns = thread->rested_ns ? mw_max(cause->release_ns - thread->rested_ns, 0) : -1;
	if (!cause->caller)
		thread->nr_callers = 0;
	thread->state = MW_RUNS;
	thread->turns++;
	thread->release_ns = cause->caller ? 0 : cause->release_ns;
	act->kind = MW_ACT_WAKES;
	act->wake = *cause;
	act->time_ns = wakes->now_ns;
	act->who = thread->who;
	wakes->out(wakes->user, act);
}

static void wake_by_timer(struct mw_wakes *wakes, struct mw_waker *thread, struct mw_timer *timer)
{
	struct mw_wake cause = { 0 };

	cause.source = MW_BY_TIMER;
	cause.release_ns = timer->release_ns;
	cause.asked_ns = timer->asked_ns;
	cause.absolute = timer->absolute;
	timer->state = MW_TIMER_USED;
	wake(wakes, thread, &cause);
}

static void call(struct mw_waker *caller, struct mw_waker *thread, struct mw_wake *cause)
{
	int i;

	cause->caller = caller->who.tid;
	for (i = 0; i < caller->nr_callers; i++) {
		if (caller->callers[i] != thread->who.tid)
			continue;
		for (caller->nr_callers--; i < caller->nr_callers; i++)
			caller->callers[i] = caller->callers[i + 1];
		cause->source = MW_BY_REPLY;
		return;
	}

	cause->source = MW_BY_CALL;
	cause->called_again = thread->last_caller == caller->who.tid &&
			      thread->last_callers_turn == caller->turns;
	thread->last_caller = caller->who.tid;
	thread->last_callers_turn = caller->turns;
	thread->nr_callers = mw_min(caller->nr_callers + 1, MW_CALLERS_MAX);
	for (i = thread->nr_callers - 1; i; i--)
		thread->callers[i] = caller->callers[i - 1];
	thread->callers[0] = caller->who.tid;
}

/* Returns the entry of the interrupt that is behind a wake-up, or 0 if a thread is. */
static s64 find_interrupt(const struct mw_origin *origin, s64 now_ns)
{
	const struct mw_trail *trail = origin->trail;
	bool by_device = trail->device_ns && now_ns - trail->device_ns < DEVICE_REACH_NS;
	bool hard = origin->context == MW_IN_HARDIRQ;

	/* A softirq with no device behind it is a thread's, as for a packet on the loopback. */
	if (!hard && origin->running->who.tid && !(origin->context == MW_IN_SOFTIRQ && by_device))
		return origin->running->in_kernel ? origin->running->release_ns : 0;
	if (by_device && (!hard || trail->device_ns == trail->interrupted_ns))
		return trail->device_ns;
	return now_ns - trail->interrupted_ns < TIMER_REACH_NS ? trail->interrupted_ns : now_ns;
}

/**
 * mw_wakes_woken() - follow the start of a wake-up
 * @wakes: has the time
 * @thread: the one that is woken
 * @origin: what does that
 *
 * Context: Any.  The caller keeps all calls apart.
 */
void mw_wakes_woken(struct mw_wakes *wakes, struct mw_waker *thread,
		    const struct mw_origin *origin)
{
	struct mw_timer *timer = origin->timer;
	struct mw_wake cause = { 0 };
	s64 entry_ns;

	if (thread->state == MW_BLOCKED) {
		thread->state = MW_RUNS;
		return;
	}
	if (origin->context != MW_IN_TASK && timer && timer->state == MW_TIMER_EXPIRED &&
	    (wakes->now_ns - origin->trail->interrupted_ns < TIMER_REACH_NS ||
	     timer->setter == thread->who.tid)) {
		timer->woke = thread->who.tid;
		wake_by_timer(wakes, thread, timer);
		return;
	}
	entry_ns = find_interrupt(origin, wakes->now_ns);
	cause.source = MW_BY_INTERRUPT;
	cause.release_ns = entry_ns ?: wakes->now_ns;
	cause.asked_ns = cause.release_ns;
	if (!entry_ns && origin->running->who.tid)
		call(origin->running, thread, &cause);
	wake(wakes, thread, &cause);
}

/**
 * mw_wakes_left() - follow a thread that leaves its CPU
 * @wakes: has the time
 * @thread: one that is neither stopped nor dead
 * @how: its state
 *
 * Context: Any.  The caller keeps all calls apart.
 */
void mw_wakes_left(struct mw_wakes *wakes, struct mw_waker *thread, enum mw_leaving how)
{
	if (how == MW_SLEEPS) {
		rest(wakes, thread);
	} else if (how == MW_BLOCKS) {
		thread->state = MW_BLOCKED;
	} else if (thread->who.priority == MW_PRIORITY_DEADLINE &&
		   wakes->now_ns - thread->armed_ns < TIMER_REACH_NS) {
		/* sched_yield() sets a timer for its next period.  An overrun does so in an irq. */
		rest(wakes, thread);
		thread->state = MW_YIELDS;
	}
}

/**
 * mw_wakes_timer_set() - follow the start of a timer
 * @wakes: has the time
 * @timer: the one at that address
 * @setter: the thread that does it, or NULL in an interrupt
 * @expiry_ns: on the timer's own clock
 * @absolute: it was given a time, and not a length
 * @to_sleep: it is known to be for a sleep that begins now
 *
 * Context: Any.  The caller keeps all calls apart.
 */
void mw_wakes_timer_set(struct mw_wakes *wakes, struct mw_timer *timer, struct mw_waker *setter,
			s64 expiry_ns, bool absolute, bool to_sleep)
{
	if (setter) {
		/* A periodic timer is set again as it is read, so it was too late to sleep. */
		if (timer->state == MW_TIMER_EXPIRED && timer->woke == setter->who.tid &&
		    timer->absolute)
			wake_by_timer(wakes, setter, timer);
		setter->armed_ns = wakes->now_ns;
		setter->armed_to_sleep = to_sleep;
		setter->timer_ns = expiry_ns;
	}
	timer->asked_ns = expiry_ns;
	timer->absolute = absolute;
	timer->set_ns = wakes->now_ns;
	timer->setter = setter ? setter->who.tid : 0;
	timer->state = MW_TIMER_SET;
}

/**
 * mw_wakes_timer_expired() - follow the expiry of a timer
 * @wakes: has the time
 * @timer: the one at that address
 * @setter: the thread that set it, if that is known
 * @clock_ns: the time on the timer's own clock
 * @skew_ns: how far that is ahead of the monotonic one
 *
 * Context: Any.  The caller keeps all calls apart.
 */
void mw_wakes_timer_expired(struct mw_wakes *wakes, struct mw_timer *timer,
			    struct mw_waker *setter, s64 clock_ns, s64 skew_ns)
{
	/* Or else it was set again, or is another's at that address, unseen. */
	bool as_set = timer->state == MW_TIMER_SET && timer->asked_ns <= clock_ns;

	timer->state = as_set ? MW_TIMER_EXPIRED : MW_TIMER_USED;
	timer->release_ns = mw_clamp(timer->asked_ns - skew_ns, 0, wakes->now_ns);
	if (as_set && setter && setter->state == MW_YIELDS &&
	    setter->rested_ns - timer->set_ns < TIMER_REACH_NS)
		wake_by_timer(wakes, setter, timer);
}
