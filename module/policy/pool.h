/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_POOL_H
#define MEMWEIR_POOL_H

#include "policy.h"

/* Budget that cores lend each other, in one direction.  All in bytes. */
struct mw_pool {
	struct mw_window window;
	s64 offered;		/* the sum of the standing offers */
	s64 balance;		/* negative: lenders took back what was already drawn */
	u64 closed_until_ns;
};

/* One core's standing with a pool. */
struct mw_lender {
	u64 window_end_ns;
	s64 offer;		/* for each window, until the core revises it */
	s64 lent;		/* what it has not taken back in this window */
};

void mw_pool_reset(struct mw_pool *pool, u64 period_ns, u64 now_ns);
void mw_pool_trade(struct mw_pool *pool, struct mw_lender *lender, struct mw_policy *policy,
		   enum mw_dir dir, u64 now_ns);
void mw_pool_leave(struct mw_pool *pool, struct mw_lender *lender, u64 now_ns);

#endif /* MEMWEIR_POOL_H */
