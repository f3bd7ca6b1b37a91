// SPDX-License-Identifier: GPL-2.0-only
/*
 * Protection follows a step to the threads that it waits for.  One that has a helper's name, and
 * that a protected task wakes, has its protection on loan until it answers or goes to sleep.
 *
 * loans_lock covers changes, and nests inside the scheduler's locks.
 */
#include <linux/ktime.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "compat/tasks.h"
#include "loan.h"
#include "notice.h"

/* One that is woken on its way to sleep may yet leave its CPU, for a moment. */
#define CROSSING_NS 5000

static DEFINE_RAW_SPINLOCK(loans_lock);
static struct mw_helpers helpers;
struct mw_roster mw_loans;	/* borrowers, with the lender and the end of the crossing */

/**
 * mw_is_helper() - whether a task has a helper's name
 * @task: any
 *
 * Context: Any.
 */
bool mw_is_helper(const struct task_struct *task)
{
	unsigned int i = READ_ONCE(helpers.count);

	while (i--)
		if (!strncmp(helpers.names[i], task->comm, MW_NAME_SIZE))
			return !(task->flags & (PF_KTHREAD | PF_EXITING));
	return false;
}

static void lend(const struct task_struct *task)
{
	u64 crossing_ns = mw_task_on_cpu(task) ? ktime_get_mono_fast_ns() + CROSSING_NS : 0;

	if (!mw_roster_put(&mw_loans, task, current, crossing_ns))
		mw_notice(MW_NOTICE_NO_LOAN, task->pid);
}

/**
 * mw_loan_waking() - follow a wake-up that the current task makes
 * @task: the one that is woken
 * @by_protected: the current one is protected
 *
 * Context: Under that task's pi_lock, or it is the current one.  Not in an interrupt.
 * Return: whether the current task has answered its lender, and so has lost its protection.
 */
bool mw_loan_waking(struct task_struct *task, bool by_protected)
{
	bool lends = by_protected && task != current && !mw_task_is_held(task) &&
		     mw_is_helper(task);
	struct mw_entry *own;
	unsigned long flags;

	if (!lends && !mw_roster_find(&mw_loans, current))
		return false;
	raw_spin_lock_irqsave(&loans_lock, flags);
	if (lends && helpers.count)
		lend(task);
	/* The owner of a kernel lock wakes it too. */
	own = mw_task_state(task) & TASK_INTERRUPTIBLE ? mw_roster_find(&mw_loans, current) : NULL;
	own = own && own->partner == task ? own : NULL;
	if (own)
		mw_roster_remove(&mw_loans, own);
	raw_spin_unlock_irqrestore(&loans_lock, flags);
	return own;
}

/**
 * mw_loan_switch() - end the loan of the current task, if it goes to sleep or is gone
 * @state: its, or TASK_RUNNING if it is preempted
 *
 * Context: Under a run-queue lock.
 */
void mw_loan_switch(unsigned int state)
{
	struct mw_entry *loan;

	if (!(state & (TASK_INTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED | TASK_DEAD)) ||
	    !mw_roster_find(&mw_loans, current))
		return;
	raw_spin_lock(&loans_lock);
	loan = mw_roster_find(&mw_loans, current);
	if (loan && (!(state & TASK_INTERRUPTIBLE) || ktime_get_mono_fast_ns() > loan->time_ns))
		mw_roster_remove(&mw_loans, loan);
	raw_spin_unlock(&loans_lock);
}

/**
 * mw_loans_set_helpers() - say who may borrow
 * @list: their names.  If it is another list than before, all loans end
 *
 * Context: Process context.  The caller keeps such calls apart.
 */
void mw_loans_set_helpers(const struct mw_helpers *list)
{
	if (!memcmp(&helpers, list, sizeof(helpers)))
		return;
	raw_spin_lock_irq(&loans_lock);
	helpers = *list;
	WRITE_ONCE(mw_loans.count, 0);
	raw_spin_unlock_irq(&loans_lock);
}
