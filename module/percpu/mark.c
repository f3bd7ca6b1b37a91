// SPDX-License-Identifier: GPL-2.0-only
/*
 * Marks: how an interrupt makes its task enter a hold before it returns to user mode.
 *
 * An interrupt cannot allocate, so marks come from a pool.  A task gives its mark
 * back as it arrives.  One that blocks on its way may keep it for ever, so when the
 * pool is empty such a task loses it: it is judged anew once it runs.
 * marks_lock covers the pool, and nests outside pi_lock.
 */
#include <linux/delay.h>
#include <linux/rcupdate.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

#include "compat/task_work.h"
#include "compat/tasks.h"
#include "hold_ops.h"

#define MARKS 4096

/* Bounds a search with interrupts off. */
#define VICTIMS_MAX 16

struct mark {
	struct callback_head work;
	struct task_struct *task;	/* which cannot end before the work has run */
	struct mark *next_free;
};

static DEFINE_RAW_SPINLOCK(marks_lock);
static struct mark *marks, *free_marks;
static atomic_t nr_tasks;		/* that are marked, or in their hold */
static unsigned int next_victim;
static bool ever_used;
static void (*hold_current)(void);

static void put_mark(struct mark *mark)
{
	mark->task = NULL;
	mark->next_free = free_marks;
	free_marks = mark;
}

static void arrive(struct callback_head *work)
{
	raw_spin_lock_irq(&marks_lock);
	put_mark(container_of(work, struct mark, work));
	raw_spin_unlock_irq(&marks_lock);

	hold_current();
	smp_mb__before_atomic();	/* the hold is over before take_marks_back() goes on */
	atomic_dec(&nr_tasks);
}

static enum mw_runner_kind kind_of_current(unsigned int urgent_priority)
{
	if ((current->flags & PF_KTHREAD) || mw_task_polls_ring(current))
		return MW_RUNNER_SLEEPLESS;
	if ((current->flags & PF_EXITING) || mw_task_work_queued(arrive))
		return MW_RUNNER_MARKED;
	return current->prio < MAX_RT_PRIO - (int)urgent_priority ? MW_RUNNER_URGENT :
								    MW_RUNNER_NORMAL;
}

static struct mark *get_mark(void)
{
	struct mark *mark = free_marks;
	int i;

	if (mark) {
		free_marks = mark->next_free;
		atomic_inc(&nr_tasks);
		return mark;
	}
	for (i = 0; i < VICTIMS_MAX; i++) {
		mark = &marks[next_victim++ % MARKS];
		if (!mw_task_on_cpu(mark->task) && mw_task_work_cancel(mark->task, &mark->work))
			return mark;
	}
	return NULL;
}

/* Should there be none, the next look tries again. */
static void mark_current(void)
{
	struct mark *mark;

	raw_spin_lock(&marks_lock);
	mark = get_mark();
	if (mark) {
		mark->task = current;
		ever_used = true;
		mw_task_work_add(&mark->work);
	}
	raw_spin_unlock(&marks_lock);
}

static int make_marks(void (*hold)(void))
{
	int i;

	hold_current = hold;
	marks = vzalloc(MARKS * sizeof(*marks));
	if (!marks)
		return -ENOMEM;
	for (i = MARKS; i--;) {
		marks[i].work.func = arrive;
		put_mark(&marks[i]);
	}
	return 0;
}

static void take_marks_back(void)
{
	struct mark *mark;

	/* A marked task may be blocked in a system call, for ever. */
	for (mark = marks; mark < marks + MARKS && atomic_read(&nr_tasks); mark++) {
		raw_spin_lock_irq(&marks_lock);
		if (mark->task && mw_task_work_cancel(mark->task, &mark->work))
			atomic_dec(&nr_tasks);
		raw_spin_unlock_irq(&marks_lock);
	}
	while (atomic_read(&nr_tasks))
		usleep_range(500, 1000);
	/* The last task may have been preempted on its way out of arrive(). */
	if (ever_used)
		synchronize_rcu_tasks();
	vfree(marks);
}

const struct mw_hold_ops mw_hold_by_mark = {
	.holds_tasks = true,
	.init = make_marks,
	.exit = take_marks_back,
	.kind_of_current = kind_of_current,
	.hold_task = mark_current,
};
