// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arithmetic of reclaim.  Pure, like policy.c; share.c does the locking.
 *
 * A core offers the part of its budget that it did not use in its last window.
 * The offer stands for every later window until the core revises it, so an idle
 * core lends without waking.  Lending never lowers the lender's own balance.
 * Instead the pool is debited for whatever the lender spends of the part that it
 * lent.  If others have drawn that already, the pool goes into debt, and gives
 * nothing until later offers have repaid it.  So no byte is granted twice over
 * time, and the debt never exceeds one window's offers.
 */
#include "pool.h"

/* A borrower draws an eighth of the offers at a time, so that others get a turn. */
#define SLICE_SHIFT 3

static void pool_advance(struct mw_pool *pool, u64 now_ns)
{
	u64 windows = mw_window_advance(&pool->window, now_ns);

	if (windows)
		pool->balance = mw_refill(pool->balance, pool->offered, windows);
}

/**
 * mw_pool_reset() - forget all offers
 * @pool: of one direction
 * @period_ns: from now on
 * @now_ns: the time
 *
 * Those of this window may have been drawn, so the new ones wait until it would have ended,
 * and a debt stays.
 *
 * Context: Under the pools' lock.
 */
void mw_pool_reset(struct mw_pool *pool, u64 period_ns, u64 now_ns)
{
	if (pool->offered) {
		pool_advance(pool, now_ns);
		pool->closed_until_ns = mw_max(pool->closed_until_ns, pool->window.end_ns);
	}
	pool->offered = 0;
	pool->balance = mw_min(pool->balance, 0);
	mw_window_start(&pool->window, period_ns, now_ns);
}

/* A core that has only @balance events left cannot have lent more than that. */
static void take_back(struct mw_pool *pool, struct mw_lender *lender, s64 balance, u32 bytes)
{
	s64 lent = mw_clamp(balance, 0, mw_div(lender->lent, bytes)) * bytes;

	pool->balance -= lender->lent - lent;
	lender->lent = lent;
}

/* The pool opened this window with the lender's old offer in it. */
static void revise_offer(struct mw_pool *pool, struct mw_lender *lender, s64 offer)
{
	pool->offered += offer - lender->offer;
	pool->balance += offer - lender->offer;
	lender->offer = offer;
	lender->lent = offer;
}

static void draw(struct mw_pool *pool, struct mw_account *account)
{
	u32 bytes = account->bytes_per_event;
	s64 slice = mw_max(mw_div(pool->offered >> SLICE_SHIFT, bytes), MW_BUDGET_MIN);
	s64 events = mw_min(slice - account->normal.balance, mw_div(pool->balance, bytes));

	pool->balance -= events * bytes;
	account->normal.balance += events;
	account->totals.reclaimed += events;
}

/**
 * mw_pool_trade() - settle what a core lent, and borrow if it must
 * @pool: of one direction
 * @lender: the core's standing with it
 * @policy: the core's
 * @dir: reads or writes
 * @now_ns: the time
 *
 * Context: Under the pools' lock.  Between a charge and a decision.
 */
void mw_pool_trade(struct mw_pool *pool, struct mw_lender *lender, struct mw_policy *policy,
		   enum mw_dir dir, u64 now_ns)
{
	struct mw_account *account = &policy->account[dir];
	u32 bytes = account->bytes_per_event;

	if (!account->normal.limited)
		return;
	pool_advance(pool, now_ns);

	if (lender->window_end_ns != policy->window.end_ns) {
		s64 predicted = account->timed ? account->totals.last_window : 0;

		take_back(pool, lender, account->last_balance, bytes);
		revise_offer(pool, lender, mw_max(account->normal.whole - predicted, 0) * bytes);
		lender->window_end_ns = policy->window.end_ns;
	}
	take_back(pool, lender, account->normal.balance, bytes);

	if (policy->protecting && account->protected_budget.balance <= 0)
		return;
	if (account->normal.balance <= 0 && pool->balance > 0 && now_ns >= pool->closed_until_ns)
		draw(pool, account);
}

/**
 * mw_pool_leave() - withdraw a core's offer
 * @pool: of one direction
 * @lender: the core's standing with it
 * @now_ns: the time
 *
 * Context: Under the pools' lock.
 */
void mw_pool_leave(struct mw_pool *pool, struct mw_lender *lender, u64 now_ns)
{
	pool_advance(pool, now_ns);
	pool->offered -= lender->offer;
	pool->balance -= lender->window_end_ns == pool->window.end_ns ? lender->lent :
									lender->offer;
	lender->window_end_ns = 0;
	lender->offer = 0;
	lender->lent = 0;
}
