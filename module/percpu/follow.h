/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_FOLLOW_H
#define MEMWEIR_FOLLOW_H

#include <linux/cpumask.h>

#include "policy/act.h"
#include "watch_ranges.h"

struct hrtimer;
struct task_struct;

/* Threads that may lead steps. */
struct mw_leader {
	char name[MW_NAME_SIZE];	/* empty: any */
	bool real_time;			/* only those that are */
};

/* The caller keeps these apart.  They may sleep. */
int mw_follow_reserve(void);
void mw_follow(const struct mw_leader *list, unsigned int count);
void mw_follow_sweep(void);
const struct cpumask *mw_follow_cpus(void);

/* The hooks. */
void mw_follow_waking(struct task_struct *task);
void mw_follow_switch(unsigned int state);
void mw_follow_exit(void);
void mw_follow_timer_set(struct hrtimer *timer, bool absolute);
void mw_follow_timer_expired(struct hrtimer *timer);
void mw_follow_device(void);

#endif /* MEMWEIR_FOLLOW_H */
