// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a task is held.
 *
 * A marked task sleeps on its own way back to user mode.  It owns no kernel lock
 * there, its scheduling class does not matter, and the core is free for others.
 * Each time it wakes it asks the regulator of the core that it finds itself on,
 * which lets it go or puts it in one of that core's queues.  So anyone may wake it
 * for any reason.
 *
 * A queue's lock nests outside pi_lock and the run-queue locks.  Code that runs
 * under those only peeks at a queue, and wakes by irq_work.
 */
#include <linux/irq_work.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/sched/task.h>
#include <linux/spinlock.h>

#include "compat/task_work.h"
#include "compat/tasks.h"
#include "hold.h"
#include "presence.h"
#include "trace.h"

/* With more than that in turn, an equal share would keep a short command for seconds. */
#define CROWD_MIN 8
#define NEWCOMER_NS 2000000000ULL

/* Interrupts are enabled between the steps of a chain of priority inheritance. */
#define LATE_WAKES_MAX 8

struct queues {
	raw_spinlock_t lock;		/* covers the lists */
	struct list_head list[MW_NR_QUEUES];
	unsigned int nr_held;		/* with those that are woken, and have yet to run */
	struct irq_work late_work;
	struct task_struct *late[LATE_WAKES_MAX];
	unsigned int nr_late;
};

static DEFINE_PER_CPU(struct queues, queues);
static bool (*may_go_on)(struct mw_sleeper *sleeper);
static struct pid *spared_process;

struct mw_hold_ops mw_hold __read_mostly;

/**
 * mw_hold_spare() - name the one process that is never held
 * @process: it is changing the settings.  NULL for none
 *
 * Context: Any.
 */
void mw_hold_spare(struct pid *process)
{
	WRITE_ONCE(spared_process, process);
}

static bool is_spared(void)
{
	struct pid *spared = READ_ONCE(spared_process);

	return spared && spared == task_tgid(current);
}

/* The kernel boosts between nice levels too, which any user could arrange. */
static bool is_awaited(void)
{
	return current->prio < current->normal_prio &&
	       (current->prio < MAX_RT_PRIO || mw_presence_has(mw_task_top_waiter(current)));
}

/**
 * mw_hold_kind() - find what can be done about the current task
 * @urgent_priority: throttle_priority
 *
 * Context: Interrupts off, and no run-queue lock.
 */
enum mw_runner_kind mw_hold_kind(unsigned int urgent_priority)
{
	if (!current->pid)
		return MW_RUNNER_IDLE;
	if (is_awaited() || is_spared())
		return MW_RUNNER_EXEMPT;
	return mw_hold.kind_of_current(urgent_priority);
}

/* In a crowd, a command that has just started goes behind the first that is much older. */
static struct list_head *place_of_newcomer(struct list_head *list, u64 now_ns)
{
	u64 age_ns = now_ns - mw_task_born_ns(current);
	struct mw_sleeper *other;
	int i = 0;

	if (age_ns > NEWCOMER_NS)
		return NULL;
	list_for_each_entry(other, list, node) {
		if (now_ns - mw_task_born_ns(other->task) > 2 * age_ns)
			return &other->node;
		if (++i == CROWD_MIN)
			break;
	}
	return NULL;
}

/* A task goes behind those that have waited longer, but ahead of this window's hog. */
static struct list_head *place_in_turn(struct queues *here, const struct mw_sleeper *sleeper,
				       u64 window_nr)
{
	struct list_head *list = &here->list[MW_QUEUE_CORE], *last = list->prev, *place;

	if (sleeper->called)
		return list;
	place = here->nr_held > CROWD_MIN ? place_of_newcomer(list, sleeper->slept_ns) : NULL;
	if (place)
		return place;
	if (last != list && list_entry(last, struct mw_sleeper, node)->hog_window_nr == window_nr)
		return last->prev;
	return last;
}

/**
 * mw_hold_enqueue() - put the current task in one of this core's queues
 * @sleeper: the task in its hold
 * @queue: which
 * @window_nr: the core's present window
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_hold_enqueue(struct mw_sleeper *sleeper, enum mw_queue queue, u64 window_nr)
{
	struct queues *here = this_cpu_ptr(&queues);
	struct list_head *list = &here->list[queue];

	sleeper->cpu = smp_processor_id();
	raw_spin_lock(&here->lock);
	list_add(&sleeper->node,
		 queue == MW_QUEUE_CORE ? place_in_turn(here, sleeper, window_nr) : list->prev);
	sleeper->called = false;
	WRITE_ONCE(here->nr_held, here->nr_held + 1);
	raw_spin_unlock(&here->lock);
}

static void dequeue(struct mw_sleeper *sleeper)
{
	struct queues *there = per_cpu_ptr(&queues, sleeper->cpu);

	/* Also waits until whoever woke us is done with @sleeper. */
	raw_spin_lock_irq(&there->lock);
	list_del_init(&sleeper->node);
	WRITE_ONCE(there->nr_held, there->nr_held - 1);
	raw_spin_unlock_irq(&there->lock);
}

static void wake(struct mw_sleeper *sleeper, bool called)
{
	list_del_init(&sleeper->node);
	sleeper->called = called;
	/* A wake-up of a task that never slept would look like the start of its next step. */
	if (sleeper->task == current && mw_task_is_held(current))
		__set_current_state(TASK_RUNNING);
	else
		wake_up_process(sleeper->task);
}

/**
 * mw_hold_waiting() - whether a task is in one of this core's queues
 * @queue: which
 *
 * Context: Interrupts off.  Takes no lock.
 */
bool mw_hold_waiting(enum mw_queue queue)
{
	return !list_empty(&this_cpu_ptr(&queues)->list[queue]);
}

/**
 * mw_hold_count() - count the tasks that this core holds
 *
 * Context: Interrupts off.  Takes no lock.
 */
unsigned int mw_hold_count(void)
{
	return READ_ONCE(this_cpu_ptr(&queues)->nr_held);
}

/**
 * mw_hold_call_next() - wake the first in one of this core's queues
 * @queue: which
 *
 * One at a time, which bounds the time with interrupts off.
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_hold_call_next(enum mw_queue queue)
{
	struct queues *here = this_cpu_ptr(&queues);

	raw_spin_lock(&here->lock);
	if (!list_empty(&here->list[queue]))
		wake(list_first_entry(&here->list[queue], struct mw_sleeper, node),
		     queue == MW_QUEUE_CORE);
	raw_spin_unlock(&here->lock);
}

/**
 * mw_hold_pass() - note that others used up the window of the first in the core's queue
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_hold_pass(void)
{
	struct queues *here = this_cpu_ptr(&queues);
	struct list_head *list = &here->list[MW_QUEUE_CORE];

	raw_spin_lock(&here->lock);
	if (!list_empty(list)) {
		struct mw_sleeper *first = list_first_entry(list, struct mw_sleeper, node);

		if (++first->passes >= MW_PASSES_MAX)
			wake(first, true);
	}
	raw_spin_unlock(&here->lock);
}

/**
 * mw_hold_yield_to_freezer() - wake the first in each queue, if it is to be frozen
 *
 * The freezer's own wake-up does not reach a held task.  Each that leaves looks again.
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_hold_yield_to_freezer(void)
{
	struct queues *here = this_cpu_ptr(&queues);
	struct list_head *list;

	raw_spin_lock(&here->lock);
	for (list = here->list; list < here->list + MW_NR_QUEUES; list++) {
		struct mw_sleeper *first = list_first_entry(list, struct mw_sleeper, node);

		if (!list_empty(list) && freezing(first->task))
			wake(first, false);
	}
	raw_spin_unlock(&here->lock);
}

/**
 * mw_hold_wake_all() - make every task that a CPU holds ask again
 * @cpu: the CPU
 *
 * Context: May sleep.
 */
void mw_hold_wake_all(unsigned int cpu)
{
	struct queues *there = per_cpu_ptr(&queues, cpu);
	LIST_HEAD(sleepers);
	int queue;

	raw_spin_lock_irq(&there->lock);
	for (queue = 0; queue < MW_NR_QUEUES; queue++)
		list_splice_tail_init(&there->list[queue], &sleepers);
	while (!list_empty(&sleepers)) {
		wake(list_first_entry(&sleepers, struct mw_sleeper, node), false);
		raw_spin_unlock_irq(&there->lock);
		cond_resched();
		raw_spin_lock_irq(&there->lock);
	}
	raw_spin_unlock_irq(&there->lock);
}

static void wake_late(struct irq_work *work)
{
	struct queues *here = this_cpu_ptr(&queues);

	while (here->nr_late) {
		struct task_struct *task = here->late[--here->nr_late];

		wake_up_process(task);
		put_task_struct(task);
	}
}

/**
 * mw_hold_wake_later() - wake a task as soon as interrupts are enabled
 * @task: a held one
 *
 * Context: Interrupts off, under any lock.
 */
void mw_hold_wake_later(struct task_struct *task)
{
	struct queues *here = this_cpu_ptr(&queues);

	if (here->nr_late == LATE_WAKES_MAX)
		return;
	get_task_struct(task);
	here->late[here->nr_late++] = task;
	irq_work_queue(&here->late_work);
}

static bool must_leave(void)
{
	bool awaited;

	/* A boost comes before this, or else it finds us in the held state and wakes us. */
	raw_spin_lock(&current->pi_lock);
	awaited = is_awaited();
	raw_spin_unlock(&current->pi_lock);
	return awaited || is_spared() || fatal_signal_pending(current) ||
	       (current->flags & PF_EXITING) || freezing(current);
}

/*
 * A hog has flushed the scheduler's lines from its cache, so a switch to idle makes
 * the very traffic that a short section is to be spared.  If nothing else wants the
 * CPU, wait on it, preemptibly.  Returns whether the task was woken meanwhile.
 */
static bool linger(const struct mw_sleeper *sleeper)
{
	u64 until_ns = min_not_zero(sleeper->linger_until_ns, sleeper->until_ns);

	if (!sleeper->linger_until_ns)
		return false;
	while (mw_task_is_held(current) && !need_resched() && single_task_running() &&
	       ktime_get_ns() < until_ns)
		cpu_relax();
	/* A boost ends that loop before its wake-up comes. */
	local_irq_disable();
	if (must_leave())
		__set_current_state(TASK_RUNNING);
	local_irq_enable();
	return task_is_running(current);
}

static void hold_current(void)
{
	struct mw_sleeper sleeper = { .task = current };
	bool admitted;

	for (;;) {
		ktime_t until;

		local_irq_disable();
		set_current_state(MW_TASK_HELD);
		sleeper.leaving = must_leave();
		admitted = may_go_on(&sleeper);
		if (admitted)
			__set_current_state(TASK_RUNNING);
		local_irq_enable();
		if (admitted)
			break;

		until = ns_to_ktime(sleeper.until_ns);
		if (!linger(&sleeper))
			mw_sleep_held(sleeper.until_ns ? &until : NULL);
		dequeue(&sleeper);
	}
	if (sleeper.since_ns)
		trace_memweir_task_release(sleeper.since_ns);
}

/**
 * mw_hold_init() - choose the kind of hold, and set it up
 * @admit: runs with interrupts off.  If it returns false, it has called mw_hold_enqueue()
 * @force_thread: hold whole cores, even if tasks could be held
 *
 * Context: May sleep.  In the task that loads the module.
 * Return: 0 or -errno.
 */
int mw_hold_init(bool (*admit)(struct mw_sleeper *sleeper), bool force_thread)
{
	unsigned int cpu;
	int queue;

	may_go_on = admit;
	for_each_possible_cpu(cpu) {
		struct queues *there = per_cpu_ptr(&queues, cpu);

		raw_spin_lock_init(&there->lock);
		for (queue = 0; queue < MW_NR_QUEUES; queue++)
			INIT_LIST_HEAD(&there->list[queue]);
		there->late_work = IRQ_WORK_INIT_HARD(wake_late);
	}

	mw_hold = !force_thread && mw_task_work_proved() ? mw_hold_by_mark : mw_hold_by_thread;
	return mw_hold.init(hold_current);
}

/**
 * mw_hold_exit() - release every held task, and wait for the last
 *
 * Context: May sleep.  After every core has stopped, and the hooks are gone.
 */
void mw_hold_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu(queues, cpu).late_work);
		mw_hold_wake_all(cpu);
	}
	mw_hold.exit();
}
