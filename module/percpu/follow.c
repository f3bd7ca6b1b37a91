// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the threads that may take part in a step, and writes their acts to a ring.  All else
 * is left to its readers, so that a step pays only for this.
 *
 * A thread is followed if it may lead, or wakes one that may, or if one that is followed wakes
 * it.  So that this does not spread through the machine, it stops after a few normal threads in
 * a row, and a sweep drops those that are no longer called.
 *
 * follow_lock covers all changes.  It nests inside the locks of the scheduler and of the timers,
 * and is innermost.  A hook first looks without it whether the event is of any interest.  Readers
 * of the ring never take it.
 */
#include <linux/hardirq.h>
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/hrtimer_bases.h>
#include <linux/log2.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "acts.h"
#include "compat/tasks.h"
#include "follow.h"
#include "loan.h"
#include "policy/wakes.h"

#define WAYS 8
#define THREAD_SLOTS 512
#define TIMER_SLOTS 1024

/* How many threads lie between one and a leader, a real-time member or a helper. */
#define DEPTH_NEAR 1
#define DEPTH_MAX 4
/* Deeper ones leave this much room in their set. */
#define WAYS_KEPT 3

#define UNCALLED_NS (2 * MW_SECOND)

struct follower {
	struct mw_waker waker;
	s64 called_ns;
	unsigned int depth;
};

struct book {
	struct follower followers[THREAD_SLOTS];
	struct mw_timer timers[TIMER_SLOTS];
};

static DEFINE_RAW_SPINLOCK(follow_lock);
static struct mw_wakes wakes = { .out = mw_acts_write };
static struct book *book;

/* What the hooks read without the lock.  A torn name costs a look under it, or one event. */
static unsigned int nr_leaders __read_mostly;
static struct pattern {
	u64 name[2], mask[2];	/* older kernels leave anything after a name's end */
	bool real_time;
} leaders[2 * MW_DEADLINES_MAX];
static pid_t tids[THREAD_SLOTS];
static const struct hrtimer *addresses[TIMER_SLOTS];	/* only compared */

static DEFINE_PER_CPU(struct mw_trail, trails);
static struct cpumask step_cpus;

static int priority_of(const struct task_struct *task)
{
	if (task->flags & PF_KTHREAD)
		return 0;
	return task->normal_prio < 0 ? MW_PRIORITY_DEADLINE : task->rt_priority;
}

static bool may_lead(const struct task_struct *task)
{
	const struct pattern *leader, *end = leaders + READ_ONCE(nr_leaders);
	u64 name[2];

	memcpy(name, task->comm, sizeof(name));
	for (leader = leaders; leader < end; leader++)
		if ((name[0] & leader->mask[0]) == leader->name[0] &&
		    (name[1] & leader->mask[1]) == leader->name[1] &&
		    (!leader->real_time || priority_of(task)))
			return task->pid && !(task->flags & PF_EXITING);
	return false;
}

static unsigned int set_of_thread(pid_t tid)
{
	return hash_32(tid, ilog2(THREAD_SLOTS / WAYS)) * WAYS;
}

/* Returns the slot, or -1. */
static int find_thread(pid_t tid)
{
	unsigned int slot, first = set_of_thread(tid);

	for (slot = first; slot < first + WAYS; slot++)
		if (READ_ONCE(tids[slot]) == tid)
			return tid ? slot : -1;
	return -1;
}

static unsigned int set_of_timer(const struct hrtimer *timer)
{
	return hash_long((unsigned long)timer, ilog2(TIMER_SLOTS / WAYS)) * WAYS;
}

static int find_timer(const struct hrtimer *timer)
{
	unsigned int slot, first = set_of_timer(timer);

	for (slot = first; slot < first + WAYS; slot++) {
		const struct hrtimer *there = READ_ONCE(addresses[slot]);

		/* A set fills up from its start. */
		if (!there || there == timer)
			return there ? slot : -1;
	}
	return -1;
}

static bool matters(const struct task_struct *task)
{
	return find_thread(task->pid) >= 0 || may_lead(task);
}

/* By now no one may be followed any more, and then both tables are empty. */
static unsigned long begin_event(void)
	__acquires(&follow_lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&follow_lock, flags);
	wakes.now_ns = ktime_get_mono_fast_ns();
	return flags;
}

static void end_event(unsigned long flags)
	__releases(&follow_lock)
{
	raw_spin_unlock_irqrestore(&follow_lock, flags);
}

static void say(enum mw_act_kind kind, int slot)
{
	struct mw_act act = { .time_ns = wakes.now_ns, .kind = kind };

	if (slot >= 0) {
		act.who = book->followers[slot].waker.who;
		WRITE_ONCE(tids[slot], 0);
	}
	mw_acts_write(NULL, &act);
}

static int add_thread(pid_t tid, unsigned int depth)
{
	unsigned int slot, first = set_of_thread(tid), room = 0, found = 0;

	for (slot = first + WAYS; slot-- > first;) {
		room += !tids[slot];
		found = tids[slot] ? found : slot;
	}
	if (room <= (depth > DEPTH_NEAR ? WAYS_KEPT : 0)) {
		if (depth <= DEPTH_NEAR)
			say(MW_ACT_ALL_LOST, -1);
		return -1;
	}
	memset(&book->followers[found], 0, sizeof(book->followers[found]));
	book->followers[found].depth = depth;
	book->followers[found].called_ns = wakes.now_ns;
	WRITE_ONCE(tids[found], tid);
	return found;
}

/* One that is not followed yet is from now on, unless @depth is past DEPTH_MAX.  May be NULL. */
static struct follower *follower_of(const struct task_struct *task, unsigned int depth)
{
	int slot = find_thread(task->pid);
	struct follower *follower;
	bool leads = may_lead(task);

	if (slot < 0 && (leads || depth <= DEPTH_MAX) && task->pid && !(task->flags & PF_EXITING))
		slot = add_thread(task->pid, leads ? 0 : depth);
	if (slot < 0)
		return NULL;
	follower = &book->followers[slot];
	follower->depth = leads ? 0 : follower->depth ?: DEPTH_MAX;
	follower->waker.in_kernel = task->flags & PF_KTHREAD;
	follower->waker.who.tid = task->pid;
	follower->waker.who.priority = priority_of(task);
	memcpy(follower->waker.who.name, task->comm, MW_NAME_SIZE);
	follower->waker.who.name[MW_NAME_SIZE - 1] = '\0';
	return follower;
}

static enum mw_context context(void)
{
	return hardirq_count() ? MW_IN_HARDIRQ : in_serving_softirq() ? MW_IN_SOFTIRQ : MW_IN_TASK;
}

static void follow_wake(struct task_struct *task, struct mw_origin *origin)
{
	bool called = origin->context != MW_IN_HARDIRQ;
	struct follower *thread, *caller = called ? follower_of(current, DEPTH_MAX + 1) : NULL;
	unsigned int depth = caller ? caller->depth + 1 : DEPTH_MAX + 1;
	static struct mw_waker stranger;
	int slot;

	if (depth > DEPTH_NEAR && depth <= DEPTH_MAX && (priority_of(task) || mw_is_helper(task)))
		depth = DEPTH_NEAR;
	thread = follower_of(task, depth);
	if (!thread)
		return;
	if (depth <= DEPTH_MAX) {
		thread->called_ns = wakes.now_ns;
		thread->depth = min(thread->depth, depth);
	} else if (thread->waker.in_kernel && thread->depth) {
		/* It goes on to work for others. */
		thread->depth = DEPTH_MAX;
	}
	/* Such as an interrupt's thread, whose own wake-up is the release. */
	if (called && !thread->depth) {
		caller = caller ?: follower_of(current, DEPTH_MAX);
		if (caller)
			caller->called_ns = wakes.now_ns;
	}
	stranger.who.tid = current->pid;
	slot = origin->context == MW_IN_TASK ? -1 :
	       find_timer((const struct hrtimer *)(unsigned long)origin->trail->timer);
	origin->timer = slot >= 0 ? &book->timers[slot] : NULL;
	origin->running = caller ? &caller->waker : &stranger;
	mw_wakes_woken(&wakes, &thread->waker, origin);
}

/**
 * mw_follow_waking() - follow the start of a wake-up
 * @task: the one that is woken
 *
 * Context: Under that task's pi_lock, or it is the current one.  Not preemptible.
 */
void mw_follow_waking(struct task_struct *task)
{
	struct mw_origin origin = { context(), this_cpu_ptr(&trails) };
	unsigned long flags;

	if (!READ_ONCE(nr_leaders) ||
	    (!matters(task) && (origin.context == MW_IN_HARDIRQ || !matters(current))))
		return;
	flags = begin_event();
	follow_wake(task, &origin);
	end_event(flags);
}

/**
 * mw_follow_switch() - follow the current task as it leaves its CPU
 * @state: its, or TASK_RUNNING if it is preempted
 *
 * Context: Under a run-queue lock.
 */
void mw_follow_switch(unsigned int state)
{
	struct follower *thread;
	unsigned long flags;

	if (!READ_ONCE(nr_leaders) || (!state && current->normal_prio >= 0) || !matters(current))
		return;
	flags = begin_event();
	thread = follower_of(current, DEPTH_MAX + 1);
	if (thread && (state & (__TASK_STOPPED | __TASK_TRACED | TASK_DEAD)))
		say(MW_ACT_GOES, thread - book->followers);
	else if (thread)
		mw_wakes_left(&wakes, &thread->waker, state & TASK_INTERRUPTIBLE ? MW_SLEEPS :
						      state ? MW_BLOCKS : MW_STAYS_READY);
	if (thread && !cpumask_test_cpu(smp_processor_id(), &step_cpus) &&
	    (!thread->depth || thread->waker.who.priority || mw_is_helper(current)))
		cpumask_set_cpu(smp_processor_id(), &step_cpus);
	end_event(flags);
}

/**
 * mw_follow_exit() - let go of the current task, whose exit is no step
 *
 * Context: Not preemptible.
 */
void mw_follow_exit(void)
{
	unsigned long flags;
	int slot;

	if (!READ_ONCE(nr_leaders) || find_thread(current->pid) < 0)
		return;
	flags = begin_event();
	slot = find_thread(current->pid);
	if (slot >= 0)
		say(MW_ACT_GOES, slot);
	end_event(flags);
}

/* It takes the place of the one in its set that was set first. */
static struct mw_timer *place_timer(const struct hrtimer *timer)
{
	unsigned int slot, first = set_of_timer(timer), oldest = first;

	for (slot = first; slot < first + WAYS; slot++)
		if (book->timers[slot].set_ns < book->timers[oldest].set_ns)
			oldest = slot;
	memset(&book->timers[oldest], 0, sizeof(book->timers[oldest]));
	WRITE_ONCE(addresses[oldest], timer);
	return &book->timers[oldest];
}

/**
 * mw_follow_timer_set() - follow the start of a timer
 * @timer: one that is not pinned, as those are the kernel's own
 * @absolute: it was given a time, and not a length
 *
 * Context: Under the lock of the timer's base.
 */
void mw_follow_timer_set(struct hrtimer *timer, bool absolute)
{
	s64 expiry_ns = ktime_to_ns(hrtimer_get_softexpires(timer));
	struct follower *setter;
	unsigned long flags;
	int slot;

	if (!READ_ONCE(nr_leaders) || context() != MW_IN_TASK ||
	    (!matters(current) && find_timer(timer) < 0))
		return;
	flags = begin_event();
	setter = follower_of(current, DEPTH_MAX + 1);
	slot = find_timer(timer);
	if (setter || slot >= 0)
		mw_wakes_timer_set(&wakes, slot >= 0 ? &book->timers[slot] : place_timer(timer),
				   setter ? &setter->waker : NULL, mw_min(expiry_ns, MW_LATEST_NS),
				   absolute, object_is_on_stack(timer));
	end_event(flags);
}

/**
 * mw_follow_timer_expired() - follow the expiry of a timer
 * @timer: its function is about to run
 *
 * Context: A hard or a soft interrupt.  Not preemptible.
 */
void mw_follow_timer_expired(struct hrtimer *timer)
{
	unsigned long flags;
	int slot, setter;
	s64 skew_ns;

	if (!READ_ONCE(nr_leaders))
		return;
	if (find_timer(timer) < 0) {
		mw_trail_timer(this_cpu_ptr(&trails), 0, ktime_get_mono_fast_ns());
		return;
	}
	skew_ns = ktime_to_ns(timer->base->offset);
	flags = begin_event();
	mw_trail_timer(this_cpu_ptr(&trails), (unsigned long)timer, wakes.now_ns);
	slot = find_timer(timer);
	if (slot >= 0) {
		setter = find_thread(book->timers[slot].setter);
		mw_wakes_timer_expired(&wakes, &book->timers[slot],
				       setter >= 0 ? &book->followers[setter].waker : NULL,
				       wakes.now_ns + skew_ns, skew_ns);
	}
	end_event(flags);
}

/**
 * mw_follow_device() - note the entry of a device's interrupt
 *
 * Context: That interrupt.
 */
void mw_follow_device(void)
{
	if (READ_ONCE(nr_leaders))
		mw_trail_device(this_cpu_ptr(&trails), ktime_get_mono_fast_ns());
}

/**
 * mw_follow_reserve() - get the memory that following needs, until mw_follow() names no one
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int mw_follow_reserve(void)
{
	book = book ?: vzalloc(sizeof(*book));
	return book ? mw_acts_reserve() : -ENOMEM;
}

/**
 * mw_follow() - say who may lead steps
 * @list: those; their members are followed too
 * @count: at most twice MW_DEADLINES_MAX; 0 stops it all
 *
 * Context: May sleep.  After mw_follow_reserve(), unless @count is 0.
 */
void mw_follow(const struct mw_leader *list, unsigned int count)
{
	unsigned long flags;
	unsigned int i;

	if (!book)
		return;
	flags = begin_event();
	for (i = 0; i < count; i++) {
		memset(&leaders[i], 0, sizeof(leaders[i]));
		memcpy(leaders[i].name, list[i].name, MW_NAME_SIZE);
		if (*list[i].name)
			memset(leaders[i].mask, 0xff, strlen(list[i].name) + 1);
		leaders[i].real_time = list[i].real_time;
	}
	WRITE_ONCE(nr_leaders, count);
	if (!count) {
		memset(tids, 0, sizeof(tids));
		memset(addresses, 0, sizeof(addresses));
		cpumask_clear(&step_cpus);
	}
	end_event(flags);
	if (!count) {
		mw_acts_release();
		vfree(book);
		book = NULL;
	}
}

/**
 * mw_follow_sweep() - drop the sleeping threads that no step has called for a while
 *
 * Context: Process context.
 */
void mw_follow_sweep(void)
{
	unsigned long flags;
	int slot;

	for (slot = 0; book && slot < THREAD_SLOTS; slot++) {
		const struct follower *thread = &book->followers[slot];

		if (!READ_ONCE(tids[slot]) || !READ_ONCE(thread->depth))
			continue;
		flags = begin_event();
		if (tids[slot] && thread->depth && thread->waker.state == MW_RESTS &&
		    wakes.now_ns - thread->called_ns > UNCALLED_NS)
			say(MW_ACT_GOES, slot);
		end_event(flags);
	}
}

/**
 * mw_follow_cpus() - find where leaders, helpers and real-time members have run
 *
 * Context: Any.
 */
const struct cpumask *mw_follow_cpus(void)
{
	return &step_cpus;
}
