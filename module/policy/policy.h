/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_POLICY_H
#define MEMWEIR_POLICY_H

#include "memweir_ranges.h"

/* The longest period that every PMU takes. */
#define MW_GRANT_MAX 0x7fffffff

/* Debt beyond this many budgets is written off, and counted as escaped. */
#define MW_DEBT_WINDOWS 4

/* A quiet core looks at its counters this often, to notice that one is lost. */
#define MW_HEARTBEAT_NS 1000000000

struct mw_window {
	u64 period_ns;
	u64 end_ns;		/* a multiple of period_ns */
};

/* A budget of whole + fraction / unit events a window, and what is left of it. */
struct mw_bucket {
	s64 balance;		/* negative: debt */
	s64 whole;
	u64 fraction;
	u64 unit;
	u64 carry;
	s64 debt_max;
	bool limited;
};

struct mw_totals {
	u64 events;
	u64 last_window;
	u64 max_window;
	u64 escaped;
	u64 reclaimed;
};

/* One direction of one core. */
struct mw_account {
	bool counted;
	bool timed;		/* busy: the timer closes its windows */
	bool sample_due;	/* the last charge used up the grant */
	u32 count;		/* the counter when it was last charged */
	u32 charged;		/* size of the last charge */
	u32 grant;		/* events from there to the next overflow */
	u32 quiet_grant;
	u32 held_grant;
	u32 bytes_per_event;
	u32 pace;		/* polling: ns for 256 events, at the recent peak */
	u64 window_nr;		/* of the window that the balances are for */
	s64 used;		/* charged to this window */
	s64 last_balance;	/* what the window before left of the normal budget */
	u64 unsampled;
	struct mw_bucket normal;
	struct mw_totals totals;
	struct mw_bucket guarded;	/* protected_limit; pays only while guarding */
};

struct mw_policy {
	struct mw_window window;
	u64 window_nr;
	u64 armed_ns;		/* when the counters last got their grants */
	u32 irq_hold_ns;
	u32 poll_ns;		/* 0: overflow interrupts work */
	u32 sample_events;	/* 0: not monitored */
	bool busy;		/* some direction is timed */
	bool held;
	bool guarding;		/* in: another core runs protected work */
	struct mw_account account[MW_NR_DIRS];
};

struct mw_policy_config {
	u32 period_us;
	u32 irq_hold_us;
	u32 poll_us;
	u32 sample_events;
	struct {
		bool counted;
		u32 bytes_per_event;
		u64 limit;
		u64 protected_limit;
	} dir[MW_NR_DIRS];
};

/* The rest of a decision is policy->held and each account's grant. */
struct mw_decision {
	u64 timer_ns;		/* call again by then */
	u64 wait_until_ns;	/* if not 0, first wait here with interrupts off */
	enum mw_dir spent;	/* while held: a direction that ran out */
};

void mw_window_start(struct mw_window *window, u64 period_ns, u64 now_ns);
u64 mw_window_advance(struct mw_window *window, u64 now_ns);
s64 mw_refill(s64 balance, s64 budget, u64 windows);

void mw_policy_configure(struct mw_policy *policy, const struct mw_policy_config *config,
			 u64 now_ns, const u32 *counts);
void mw_policy_charge(struct mw_policy *policy, u64 now_ns, const u32 *counts);
void mw_policy_decide(struct mw_policy *policy, u64 now_ns, bool holder_runs,
		      struct mw_decision *decision);

bool mw_account_turn(struct mw_account *account, u32 count);

/* After mw_account_turn() has succeeded for every timed direction.  Returns the timer. */
static inline u64 mw_policy_turn(struct mw_policy *policy)
{
	policy->window_nr++;
	policy->window.end_ns += policy->window.period_ns;
	return policy->window.end_ns;
}

bool mw_policy_spent(const struct mw_policy *policy);
void mw_policy_run_free(struct mw_policy *policy);
void mw_policy_renew(struct mw_policy *policy);

#endif /* MEMWEIR_POLICY_H */
