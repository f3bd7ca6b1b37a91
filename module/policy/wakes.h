/* SPDX-License-Identifier: GPL-2.0-only */
/* The caller keeps the threads, timers and CPUs, all zero at first, and looks them up. */
#ifndef MEMWEIR_WAKES_H
#define MEMWEIR_WAKES_H

#include "act.h"

#define MW_CALLERS_MAX 8

enum mw_waker_state { MW_RESTS, MW_RUNS, MW_BLOCKED, MW_YIELDS };

struct mw_waker {
	struct mw_who who;
	enum mw_waker_state state;
	bool in_kernel;		/* it passes wake-ups on, and its work is no program's */
	bool armed_to_sleep;
	u32 turns;
	s64 rested_ns;
	s64 armed_ns;
	s64 timer_ns;
	s64 release_ns;		/* of this turn; 0 if a thread began it */
	int last_caller;
	u32 last_callers_turn;
	int nr_callers;
	int callers[MW_CALLERS_MAX];	/* that may wait for its reply */
};

enum mw_timer_state { MW_TIMER_USED, MW_TIMER_SET, MW_TIMER_EXPIRED };

struct mw_timer {
	s64 asked_ns;
	s64 release_ns;
	s64 set_ns;
	int setter;
	int woke;
	enum mw_timer_state state;
	bool absolute;
};

/* What has lately interrupted one CPU. */
struct mw_trail {
	u64 timer;		/* the address of the last that expired */
	s64 interrupted_ns;	/* when the last handler or timer began */
	s64 device_ns;		/* when a device's last did */
};

enum mw_context { MW_IN_TASK, MW_IN_SOFTIRQ, MW_IN_HARDIRQ };

/* Where a wake-up comes from. */
struct mw_origin {
	enum mw_context context;
	const struct mw_trail *trail;
	struct mw_timer *timer;		/* the trail's, if that is known */
	struct mw_waker *running;	/* its tid is 0 on an idle CPU */
};

enum mw_leaving { MW_STAYS_READY, MW_SLEEPS, MW_BLOCKS };

struct mw_wakes {
	void (*out)(void *user, const struct mw_act *act);
	void *user;
	s64 now_ns;		/* of the event; the caller sets it before each */
	struct mw_act act;	/* not on the stack, which kernels clear at each call */
};

static inline void mw_trail_timer(struct mw_trail *trail, u64 address, s64 now_ns)
{
	trail->timer = address;
	trail->interrupted_ns = now_ns;
}

static inline void mw_trail_device(struct mw_trail *trail, s64 now_ns)
{
	mw_trail_timer(trail, 0, now_ns);
	trail->device_ns = now_ns;
}

void mw_wakes_woken(struct mw_wakes *wakes, struct mw_waker *thread,
		    const struct mw_origin *origin);
void mw_wakes_left(struct mw_wakes *wakes, struct mw_waker *thread, enum mw_leaving how);
void mw_wakes_timer_set(struct mw_wakes *wakes, struct mw_timer *timer, struct mw_waker *setter,
			s64 expiry_ns, bool absolute, bool to_sleep);
void mw_wakes_timer_expired(struct mw_wakes *wakes, struct mw_timer *timer,
			    struct mw_waker *setter, s64 clock_ns, s64 skew_ns);

#endif /* MEMWEIR_WAKES_H */
