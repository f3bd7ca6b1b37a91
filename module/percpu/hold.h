/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_HOLD_H
#define MEMWEIR_HOLD_H

#include <linux/list.h>

#include "hold_ops.h"
#include "policy/stint.h"

struct pid;
struct task_struct;

/* What a held task waits for. */
enum mw_queue {
	MW_QUEUE_CORE,		/* its turn at the core's budget */
	MW_QUEUE_SECTION,	/* the end of all sections, or else its timer */
	MW_QUEUE_BOOKED,	/* its timer */
	MW_NR_QUEUES
};

/* A task in its hold.  It lives on that task's stack. */
struct mw_sleeper {
	struct list_head node;
	struct task_struct *task;
	unsigned int cpu;		/* whose queue it is in */
	bool leaving;			/* it must not sleep, whatever the budgets say */
	bool called;			/* it was woken for its turn at the core */
	unsigned int passes;		/* turns that came to nothing */
	u64 hog_window_nr;		/* of a window whose budget it used up */
	u64 until_ns;			/* 0: no timer */
	u64 linger_until_ns;		/* until then it need not leave the CPU */
	u64 since_ns;
	u64 slept_ns;			/* when it last went to sleep */
	struct mw_cause cause;		/* with no group: the core's limit */
	struct mw_ticket ticket;
	struct mw_tab tab;		/* as it was when it last went to sleep */
};

/* The kind of hold that this kernel allows.  A copy, which spares each call a load. */
extern struct mw_hold_ops mw_hold;

static inline bool mw_holds_tasks(void)
{
	return mw_hold.holds_tasks;
}

static inline int mw_hold_set_priority(unsigned int cpu, unsigned int priority)
{
	return mw_hold.set_priority ? mw_hold.set_priority(cpu, priority) : 0;
}

static inline void mw_hold_core(bool held)
{
	if (mw_hold.hold_core)
		mw_hold.hold_core(held);
}

int mw_hold_init(bool (*admit)(struct mw_sleeper *sleeper), bool force_thread);
void mw_hold_exit(void);
void mw_hold_spare(struct pid *process);
void mw_hold_wake_all(unsigned int cpu);
void mw_hold_wake_later(struct task_struct *task);

/* For the calling CPU, with interrupts off. */
enum mw_runner_kind mw_hold_kind(unsigned int urgent_priority);
void mw_hold_enqueue(struct mw_sleeper *sleeper, enum mw_queue queue, u64 window_nr);
bool mw_hold_waiting(enum mw_queue queue);
unsigned int mw_hold_count(void);
void mw_hold_call_next(enum mw_queue queue);
void mw_hold_pass(void);
void mw_hold_yield_to_freezer(void);

#endif /* MEMWEIR_HOLD_H */
