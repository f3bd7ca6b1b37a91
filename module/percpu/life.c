// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a section.  An automatic one closes whenever its task is preempted, as the
 * kernel's real-time throttling does each second, so its life is kept until the task blocks.
 */
#include <linux/pid.h>

#include "compat/tasks.h"
#include "life.h"

/* A task whose slot another takes begins a new life, and so stays protected for longer. */
#define SUSPENDED_MAX 64

static struct mw_life suspended[SUSPENDED_MAX];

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
