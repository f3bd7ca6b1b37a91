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

#define LOANS_MAX 64
/* One that is woken on its way to sleep may yet leave its CPU, for a moment. */
#define CROSSING_NS 5000

static DEFINE_RAW_SPINLOCK(loans_lock);
static struct mw_helpers helpers;
unsigned int mw_nr_loans __read_mostly;
static struct loan {
	const struct task_struct *borrower, *lender;	/* only compared */
	u64 crossing_ns;
} loans[LOANS_MAX];

/* Needs no lock.  A removal moves the last one down, so going down meets it either way. */
static struct loan *find(const struct task_struct *task)
{
	unsigned int i = READ_ONCE(mw_nr_loans);

	while (i--)
		if (READ_ONCE(loans[i].borrower) == task)
			return &loans[i];
	return NULL;
}

static void remove(struct loan *loan)
{
	*loan = loans[mw_nr_loans - 1];
	smp_wmb();	/* it is in its new place before the old one can be reused */
	WRITE_ONCE(mw_nr_loans, mw_nr_loans - 1);
}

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
	struct loan *loan = find(task) ?: &loans[mw_nr_loans];

	if (loan == loans + LOANS_MAX)
		return;
	loan->lender = current;
	loan->crossing_ns = mw_task_on_cpu(task) ? ktime_get_mono_fast_ns() + CROSSING_NS : 0;
	WRITE_ONCE(loan->borrower, task);
	if (loan == loans + mw_nr_loans)
		WRITE_ONCE(mw_nr_loans, mw_nr_loans + 1);
}

/**
 * mw_loan_has() - whether a task has protection on loan
 * @task: only compared
 *
 * Context: Any.
 */
bool mw_loan_has(const struct task_struct *task)
{
	return find(task);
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
	struct loan *own;
	unsigned long flags;

	if (!lends && !find(current))
		return false;
	raw_spin_lock_irqsave(&loans_lock, flags);
	if (lends && helpers.count)
		lend(task);
	/* The owner of a kernel lock wakes it too. */
	own = mw_task_state(task) & TASK_INTERRUPTIBLE ? find(current) : NULL;
	own = own && own->lender == task ? own : NULL;
	if (own)
		remove(own);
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
	struct loan *loan;

	if (!(state & (TASK_INTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED | TASK_DEAD)) ||
	    !find(current))
		return;
	raw_spin_lock(&loans_lock);
	loan = find(current);
	if (loan && (!(state & TASK_INTERRUPTIBLE) || ktime_get_mono_fast_ns() > loan->crossing_ns))
		remove(loan);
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
	WRITE_ONCE(mw_nr_loans, 0);
	raw_spin_unlock_irq(&loans_lock);
}
