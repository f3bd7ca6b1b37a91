/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_STINT_H
#define MEMWEIR_STINT_H

#include "ledger.h"

/* One direction of one group.  All in bytes. */
struct mw_group_account {
	struct mw_bucket normal;
	struct mw_bucket protected_budget;
	s64 slice;
	s64 booked;		/* promised to held tasks */
	s64 overdraft;		/* what tasks may still draw on credit in this window */
	u64 bytes;
	u64 escaped;
};

struct mw_group_budget {
	struct mw_group_budget *parent;
	struct mw_window window;
	u64 epoch;		/* of its bookings */
	unsigned int spell;	/* of its protected debt */
	u32 tickets;		/* that are out */
	u32 peak;		/* the most of those in this window */
	u32 crowd;		/* and in the last */
	struct mw_group_account account[MW_NR_DIRS];
};

struct mw_group_config {
	u32 period_us;
	u32 slices;		/* in a budget */
	u64 limit[MW_NR_DIRS];
	u64 protected_limit[MW_NR_DIRS];
};

/* A new epoch cancels all bookings, and a new spell of sections all protected debt. */
struct mw_moment {
	u64 now_ns;
	u64 epoch;
	unsigned int spell;
};

/* A stretch of time in which one core runs tasks of one group. */
struct mw_stint {
	struct mw_group_budget *group;
	bool protecting;		/* protected limits apply */
	bool moved;			/* the last charge was not empty */
	bool escaped;			/* out: some debt was written off */
	enum mw_rank rank;		/* for which the caps are an allowance */
	s64 prepaid[MW_NR_DIRS];
	s64 credit[MW_NR_DIRS];		/* to be paid afterwards */
	s64 cap[MW_NR_DIRS];		/* out: bytes until the next look */
	u32 bytes_per_event[MW_NR_DIRS];
};

/* Which limit holds a task. */
struct mw_cause {
	struct mw_group_budget *group;
	enum mw_dir dir;
	bool section;
};

/* A held task's place in its group's turns.  Zeroed at the start of a hold. */
struct mw_ticket {
	struct mw_group_budget *group;	/* NULL: nothing is booked */
	u64 epoch;
	u64 due_ns;
	s64 bytes[MW_NR_DIRS];
	struct mw_cause cause;
	u64 retry_ns;			/* after a refusal: when to ask again */
	unsigned int lapses;
	unsigned int passes;
};

void mw_group_configure(struct mw_group_budget *group, const struct mw_group_config *config,
			const struct mw_moment *at);

void mw_stint_begin(struct mw_stint *stint, struct mw_group_budget *group, bool protecting);
void mw_stint_charge(struct mw_stint *stint, const u32 *events, const struct mw_moment *at);
void mw_stint_end(struct mw_stint *stint);
enum mw_bar mw_stint_renew(struct mw_stint *stint, struct mw_claim *claim);
bool mw_stint_admit(struct mw_stint *stint, struct mw_claim *claim, struct mw_ticket *ticket,
		    const struct mw_moment *at);
void mw_ticket_cancel(struct mw_ticket *ticket, const struct mw_moment *at);

#endif /* MEMWEIR_STINT_H */
