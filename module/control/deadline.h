/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_DEADLINE_H
#define MEMWEIR_DEADLINE_H

#include <linux/kobject.h>

#include "percpu/follow.h"
#include "policy/finder.h"

#define MW_BINS 15

/* As a request gives it, in a form that memcmp() may compare. */
struct mw_deadline_spec {
	s64 time_ns;
	struct mw_leader first;
	char last[MW_NAME_SIZE];	/* empty: it names no end */
};

/* One deadline of the administrator's.  Its counts outlive the threads. */
struct mw_deadline {
	struct kobject kobj;
	struct mw_deadline_spec spec;
	struct mw_finder *finder;	/* NULL from when memory ran out until there is some */
	s64 now_ns;
	s64 period_ns;
	s64 worst_ns;
	u64 nr_steps;
	u64 nr_missed;
	u64 nr_lost;
	u64 acknowledged;	/* of those two, when it was last given */
	u64 announced;		/* of the misses, to those who poll */
	bool unclear;
	u64 total_ns;		/* this and the bins are of the steps that are over */
	u64 bins[MW_BINS + 1];
};

s64 mw_deadline_bound(const struct mw_deadline *deadline, unsigned int bin);
void mw_deadline_take(struct mw_deadline *deadline, const struct mw_act *act);
void mw_deadline_survey(struct mw_deadline *deadline, s64 now_ns);

#endif /* MEMWEIR_DEADLINE_H */
