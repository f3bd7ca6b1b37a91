/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_HABIT_H
#define MEMWEIR_HABIT_H

#include "act.h"

/* The wake-ups that a habit is learnt from. */
#define MW_LESSON 64
#define MW_USUAL_CALLERS_MAX 16

struct mw_habit {
	bool known;
	bool anchored;		/* a timer keeps the period to the nanosecond */
	bool naps;		/* it also has short waits for its source */
	bool unclear;		/* it has no period, and waits that might be either kind */
	enum mw_source source;
	s64 idle_ns;		/* the usual length of the wait for work */
	s64 period_ns;		/* 0: it has none */
	s64 anchor_ns;		/* one expiry of that timer */
	s64 pause_ns;		/* the longest that it usually waits in mid-step */
	int nr_callers;		/* more than there is room for: anyone */
	int callers[MW_USUAL_CALLERS_MAX];
};

struct mw_times {
	int count;
	s64 at[MW_LESSON];
};

/* Room to work in, which no stack of the kernel's has. */
struct mw_study {
	struct mw_times releases, sleeps, gaps, expiries, sorted;
	s64 slept_ns[MW_LESSON];	/* before each of the expiries */
	const struct mw_wake *unasked[MW_LESSON];
	int nr_unasked;
};

static inline bool mw_habit_is_long(const struct mw_habit *habit, const struct mw_wake *wake)
{
	return wake->slept_ns < 0 || wake->slept_ns >= habit->idle_ns / 2;
}

/* As a wait in mid-step. */
static inline bool mw_habit_is_strange(const struct mw_habit *habit, const struct mw_wake *wake)
{
	return mw_habit_is_long(habit, wake) && wake->slept_ns >= 2 * habit->pause_ns;
}

bool mw_habit_is_on_time(const struct mw_habit *habit, const struct mw_wake *wake,
			 const struct mw_wake *last);
bool mw_habit_begins(const struct mw_habit *habit, const struct mw_wake *wake,
		     const struct mw_wake *last);
void mw_habit_learn(struct mw_habit *habit, const struct mw_wake *wakes, int count,
		    struct mw_study *study);

#endif /* MEMWEIR_HABIT_H */
