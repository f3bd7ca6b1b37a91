// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the protected tasks are, and whether one may be waiting for a kernel lock.
 *
 * A task that is paced in the kernel may own any lock, and the kernel does not say
 * which.  But a protected task in user mode waits for none.  So a core that is about
 * to pace asks the cores of the protected tasks, by a cross call, which mode they are
 * in.  That covers spinlocks and the optimistic spins alike, on every kernel.  Those
 * that have gone to sleep in the kernel are noted at the task switch.
 *
 * waiters_lock covers changes of that list, and nests inside the run-queue locks.
 * Nothing is followed while the hook on the switch is not attached.
 */
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/ptrace.h>
#include <linux/smp.h>
#include <linux/spinlock.h>
#include <asm/irq_regs.h>

#include "compat/tasks.h"
#include "kick.h"
#include "presence.h"
#include "types.h"

/* Each question costs the protected task an interrupt, and a later one costs it a wait. */
#define ASK_GAP_NS 40000
/* A core that takes longer has its interrupts off, so it is in the kernel. */
#define ANSWER_NS 15000

/* Nothing tells when a running task's priority is set. */
#define SURVEY_GAP_NS 10000000

struct question {
	call_single_data_t call;
	unsigned long pending;
	u32 asked_ns;		/* wraps */
	bool in_kernel;
};

DEFINE_PER_CPU_ALIGNED(struct mw_presence, mw_presences);
static DEFINE_PER_CPU_ALIGNED(struct question, questions);
static struct cpumask occupied;
static bool following;
static u32 surveyed_ns;

static DEFINE_RAW_SPINLOCK(waiters_lock);
struct mw_roster mw_waiters;	/* with since when */

static void answer(void *data)
{
	struct question *question = this_cpu_ptr(&questions);
	struct pt_regs *regs = get_irq_regs();

	WRITE_ONCE(question->in_kernel, !regs || !user_mode(regs));
	smp_mb__before_atomic();	/* whoever finds no question pending finds the answer */
	clear_bit(0, &question->pending);
}

/**
 * mw_presence_set() - say what the current task is to the sections
 * @standing: its new one
 *
 * Context: Interrupts off.  Safe under a run-queue lock.
 */
void mw_presence_set(enum mw_standing standing)
{
	struct mw_presence *here = this_cpu_ptr(&mw_presences);
	struct question *question = this_cpu_ptr(&questions);

	if (!READ_ONCE(following))
		return;
	if (standing && !here->standing) {
		/* It is on its way out of the kernel, and a short step is never asked. */
		WRITE_ONCE(question->asked_ns, ktime_get_mono_fast_ns());
		WRITE_ONCE(question->in_kernel, false);
		cpumask_set_cpu(smp_processor_id(), &occupied);
	} else if (!standing && here->standing) {
		cpumask_clear_cpu(smp_processor_id(), &occupied);
	}
	WRITE_ONCE(here->standing, standing);
}

/* With a full list there is a waiter anyway. */
static void add_waiter(const struct task_struct *task)
{
	raw_spin_lock(&waiters_lock);
	mw_roster_put(&mw_waiters, task, NULL, ktime_get_mono_fast_ns());
	raw_spin_unlock(&waiters_lock);
}

static void remove_waiter(const struct task_struct *task)
{
	struct mw_entry *waiter;

	raw_spin_lock(&waiters_lock);
	waiter = mw_roster_find(&mw_waiters, task);
	if (waiter)
		mw_roster_remove(&mw_waiters, waiter);
	raw_spin_unlock(&waiters_lock);
}

/**
 * mw_presence_switch() - follow a task switch that involves a protected task
 * @next: the task that is about to run
 * @standing: its
 *
 * Context: Under a run-queue lock.
 */
void mw_presence_switch(struct task_struct *next, enum mw_standing standing)
{
	enum mw_standing was = __this_cpu_read(mw_presences.standing);

	/* What a section's own task sleeps for, such as a GPU, may need a kernel thread. */
	if (was && mw_task_sleeps(current) && (was == MW_IN_SECTION || mw_task_blocked(current)))
		add_waiter(current);
	if (mw_roster_find(&mw_waiters, next))
		remove_waiter(next);
	mw_presence_set(standing);
}

/**
 * mw_presence_any() - whether a protected task is on a CPU
 *
 * Context: Any.
 */
bool mw_presence_any(void)
{
	return !cpumask_empty(&occupied);
}

/**
 * mw_presence_has() - whether a protected task runs, or waits in the kernel
 * @task: only compared
 *
 * Context: Interrupts off.
 */
bool mw_presence_has(const struct task_struct *task)
{
	unsigned int cpu;

	for_each_cpu(cpu, &occupied)
		if (READ_ONCE(per_cpu(mw_presences, cpu).task) == task)
			return true;
	return task && mw_roster_find(&mw_waiters, task);
}

static bool is_in_kernel(unsigned int cpu, u32 now_ns)
{
	struct question *question = per_cpu_ptr(&questions, cpu);
	s32 age_ns = now_ns - READ_ONCE(question->asked_ns);

	if (test_bit(0, &question->pending))
		return age_ns > ANSWER_NS || READ_ONCE(question->in_kernel);
	if (abs(age_ns) >= ASK_GAP_NS && !test_and_set_bit(0, &question->pending)) {
		WRITE_ONCE(question->asked_ns, now_ns);
		if (smp_call_function_single_async(cpu, &question->call))
			clear_bit(0, &question->pending);
	}
	return READ_ONCE(question->in_kernel);
}

/**
 * mw_presence_stalled() - whether a protected task may be waiting for kernel code on this core
 * @now_ns: the time
 * @patience_ns: a task that has slept for longer does not count
 * @ask: also those that are on a CPU count, which may cost them an interrupt
 *
 * Context: Interrupts off, and no run-queue lock.
 */
bool mw_presence_stalled(u64 now_ns, u64 patience_ns, bool ask)
{
	unsigned int cpu, i = READ_ONCE(mw_waiters.count);
	bool stalled = false;

	while (i--)
		if (mw_max(now_ns - READ_ONCE(mw_waiters.entries[i].time_ns), 0) < patience_ns)
			return true;
	for_each_cpu(cpu, &occupied)
		if (ask && cpu != smp_processor_id())
			stalled |= is_in_kernel(cpu, now_ns);
	return stalled;
}

/**
 * mw_presence_survey() - now and then, make each core look whose task has a new priority
 * @now_ns: the time
 *
 * Context: Interrupts off, and no run-queue lock.
 */
void mw_presence_survey(u64 now_ns)
{
	unsigned int cpu;

	if (abs((s32)((u32)now_ns - READ_ONCE(surveyed_ns))) < SURVEY_GAP_NS)
		return;
	WRITE_ONCE(surveyed_ns, now_ns);
	/* A task that has been on a CPU is freed only after a grace period. */
	for_each_online_cpu(cpu) {
		struct mw_presence *there = per_cpu_ptr(&mw_presences, cpu);
		struct task_struct *task = READ_ONCE(there->task);

		if (READ_ONCE(following) && task && cpu != smp_processor_id() &&
		    READ_ONCE(task->prio) != READ_ONCE(there->prio))
			mw_kick(cpu);
	}
}

/**
 * mw_presence_follow() - forget all, as the hook on the switch comes or goes
 * @follow: it has been attached, or else is about to be detached
 *
 * Context: May sleep.  The caller keeps such calls apart.
 */
void mw_presence_follow(bool follow)
{
	unsigned int cpu;

	WRITE_ONCE(following, false);
	raw_spin_lock_irq(&waiters_lock);
	WRITE_ONCE(mw_waiters.count, 0);
	raw_spin_unlock_irq(&waiters_lock);
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu(mw_presences, cpu).task, NULL);
		WRITE_ONCE(per_cpu(mw_presences, cpu).standing, MW_UNPROTECTED);
		cpumask_clear_cpu(cpu, &occupied);
	}
	smp_wmb();	/* whoever finds it on finds nothing from the last time */
	WRITE_ONCE(following, follow);
}

/**
 * mw_presence_init() - get ready to ask
 *
 * Context: At load.
 */
void mw_presence_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(questions, cpu).call.func = answer;
}

/**
 * mw_presence_exit() - wait for the last answer to be given
 *
 * Context: May sleep.  Once no one asks any more, and before mw_kick_exit() waits for RCU.
 */
void mw_presence_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		while (test_bit(0, &per_cpu(questions, cpu).pending))
			usleep_range(100, 200);
}
