/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_PRESENCE_H
#define MEMWEIR_PRESENCE_H

#include <linux/percpu.h>
#include <linux/sched.h>

#include "roster.h"

/* What a task is to the sections. */
enum mw_standing {
	MW_UNPROTECTED,
	MW_PROTECTED,		/* by its priority, its group or its family */
	MW_IN_SECTION,		/* of its own, which stays open while it sleeps */
};

/* One core's task, as other cores may see it. */
struct mw_presence {
	struct task_struct *task;
	int prio;		/* that it had when this was noted */
	enum mw_standing standing;
};

DECLARE_PER_CPU_ALIGNED(struct mw_presence, mw_presences);
extern struct mw_roster mw_waiters;

void mw_presence_init(void);
void mw_presence_follow(bool follow);
bool mw_presence_any(void);
void mw_presence_exit(void);

/* With interrupts off. */
void mw_presence_switch(struct task_struct *next, enum mw_standing standing);
void mw_presence_set(enum mw_standing standing);
bool mw_presence_has(const struct task_struct *task);
bool mw_presence_stalled(u64 now_ns, u64 patience_ns, bool ask);
void mw_presence_survey(u64 now_ns);

/* @task is about to run here, or runs.  Returns whether a switch has more to note. */
static inline bool mw_presence_note(struct task_struct *task)
{
	struct mw_presence *here = this_cpu_ptr(&mw_presences);

	WRITE_ONCE(here->task, task);
	WRITE_ONCE(here->prio, task->prio);
	return here->standing || READ_ONCE(mw_waiters.count);
}

#endif /* MEMWEIR_PRESENCE_H */
