// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a section.  An automatic one closes whenever its task is preempted, as the
 * kernel's real-time throttling does each second, so its life is kept until the task blocks.
 */
#include <linux/irq_work.h>
#include <linux/pid.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/workqueue.h>

#include "compat/tasks.h"
#include "life.h"

/* A task whose slot another takes begins a new life, and so stays protected for longer. */
#define SUSPENDED_MAX 64

static struct mw_life suspended[SUSPENDED_MAX];
static pid_t culprit;

/**
 * mw_life_begin() - start a life
 * @life: a section's
 * @task: whose section that is
 * @now_ns: the time
 *
 * Context: Under the sections' lock.
 */
void mw_life_begin(struct mw_life *life, struct task_struct *task, u64 now_ns)
{
	life->born_ns = now_ns;
	life->pid = task->pid;
	life->overdue = false;
	life->naps = task->nvcsw;
}

/**
 * mw_life_suspend() - keep the life of the current task's automatic section, unless it blocks
 * @life: of the section that closes on this core
 *
 * Context: Under the sections' lock.
 */
void mw_life_suspend(const struct mw_life *life)
{
	struct mw_life *slot = &suspended[life->pid % SUSPENDED_MAX];

	if (current->nvcsw == life->naps && !mw_task_awaits_period(current))
		*slot = *life;
	else if (slot->pid == life->pid)
		slot->pid = 0;
}

/**
 * mw_life_resume() - go on with a task's life, or start one if it has blocked since
 * @life: of the automatic section that opens on this core
 * @task: whose section that is
 * @now_ns: the time
 *
 * Context: Under the sections' lock.
 */
void mw_life_resume(struct mw_life *life, struct task_struct *task, u64 now_ns)
{
	const struct mw_life *slot = &suspended[task->pid % SUSPENDED_MAX];

	if (slot->pid == task->pid && slot->naps == task->nvcsw)
		*life = *slot;
	else
		mw_life_begin(life, task, now_ns);
}

static void log_culprit(struct work_struct *work)
{
	pr_warn_ratelimited("the section of task %d has outlived protect_max, and binds no one until it blocks or leaves\n",
			    READ_ONCE(culprit));
}

static DECLARE_WORK(log_work, log_culprit);

static void start_worker(struct irq_work *work)
{
	queue_work(system_dfl_wq, &log_work);
}

static struct irq_work report_work;

/**
 * mw_life_init() - get ready to report
 *
 * Context: At load.
 */
void mw_life_init(void)
{
	report_work = IRQ_WORK_INIT_HARD(start_worker);
}

/**
 * mw_life_report() - log that a task's section is overdue, unless it was the last to be logged
 * @pid: the task's
 *
 * A console can take milliseconds, so a worker prints.
 *
 * Context: Under the sections' lock.
 */
void mw_life_report(pid_t pid)
{
	if (xchg(&culprit, pid) != pid)
		irq_work_queue(&report_work);
}

/**
 * mw_life_exit() - wait for the last report
 *
 * Context: May sleep.  Once no core looks any more.
 */
void mw_life_exit(void)
{
	irq_work_sync(&report_work);
	flush_work(&log_work);
}
