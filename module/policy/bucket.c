// SPDX-License-Identifier: GPL-2.0-only
/*
 * Windows and budgets, for cores and for groups.
 *
 * A window's budget is an advance on the time until its end.  A change of limit
 * or period trades what is left of that advance for the new one, so no sequence
 * of changes grants the same time twice.
 */
#include "bucket.h"

/**
 * mw_window_start() - begin with the window that holds a time
 * @window: the window
 * @period_ns: its length
 * @now_ns: the time
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_window_start(struct mw_window *window, u64 period_ns, u64 now_ns)
{
	window->period_ns = period_ns;
	window->end_ns = (mw_div(now_ns, period_ns) + 1) * period_ns;
}

/**
 * mw_window_advance() - move to the window that holds a time
 * @window: the window
 * @now_ns: the time
 *
 * Context: Any.  The caller keeps other users away.
 * Return: how many windows on that is.
 */
u64 mw_window_advance(struct mw_window *window, u64 now_ns)
{
	u64 windows = 1;

	if (now_ns < window->end_ns)
		return 0;
	if (now_ns - window->end_ns >= window->period_ns)
		windows += mw_div(now_ns - window->end_ns, window->period_ns);
	window->end_ns += windows * window->period_ns;
	return windows;
}

/**
 * mw_window_change() - take a new period
 * @window: must be up to date
 * @change: has the period, and gets the old end and the new
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_window_change(struct mw_window *window, struct mw_change *change)
{
	change->old_end_ns = window->end_ns;
	mw_window_start(window, (u64)change->period_us * MW_NS_PER_US, change->now_ns);
	change->end_ns = window->end_ns;
}

/**
 * mw_refill() - the balance after some windows
 * @balance: the one before
 * @budget: of each window
 * @windows: how many
 *
 * Each budget first repays debt.  What a window leaves over is lost.
 *
 * Context: Any.
 */
s64 mw_refill(s64 balance, s64 budget, u64 windows)
{
	if (balance >= 0)
		return budget;
	if (windows > 1 && budget && windows - 1 > mw_div(-balance, budget))
		return budget;
	return balance + (s64)windows * budget;
}

/**
 * mw_bucket_catch_up() - let each budget repay the light tasks' part of a debt first
 * @bucket: the bucket
 * @windows: how many have begun
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_bucket_catch_up(struct mw_bucket *bucket, u64 windows)
{
	int rank;

	for (rank = 0; rank < MW_RANK_NONE; rank++)
		bucket->ahead[rank] = mw_max(-mw_refill(-bucket->ahead[rank], bucket->whole,
							windows), 0);
}

/**
 * mw_bucket_due() - the start of the first window in which a bucket has something again
 * @bucket: a spent one
 * @window: the window
 *
 * Context: Any.  The caller keeps other users away.
 */
u64 mw_bucket_due(const struct mw_bucket *bucket, const struct mw_window *window)
{
	return window->end_ns + mw_div(-bucket->balance, bucket->whole) * window->period_ns;
}

/* Bytes that @limit allows from @from_ns to @until_ns, which are at most a period apart. */
static s64 bytes_until(u64 limit, u64 from_ns, u64 until_ns)
{
	if (until_ns <= from_ns)
		return 0;
	return mw_limit_to_budget(limit, mw_div(until_ns - from_ns, MW_NS_PER_US), 1);
}

/* Returns the balance in bytes. */
static s64 trade_advance(struct mw_bucket *bucket, u64 limit, const struct mw_change *change)
{
	s64 balance = mw_min(bucket->balance, bucket->whole + 1) * bucket->bytes;
	u64 now_ns = change->now_ns;
	s64 pardon;

	balance += bytes_until(limit, now_ns, change->end_ns) -
		   bytes_until(bucket->limit, now_ns, change->old_end_ns);
	if (now_ns >= bucket->pardon_until_ns)
		bucket->pardon = 0;

	/* A lower limit does not make debt of what was rightly spent, unless it rises again. */
	if (limit < bucket->limit) {
		pardon = mw_clamp(-balance, 0,
				  bytes_until(bucket->limit - limit, now_ns, change->old_end_ns));
		bucket->pardon_until_ns = mw_max(bucket->pardon_until_ns, change->old_end_ns);
	} else {
		pardon = -mw_min(bucket->pardon, bytes_until(limit - bucket->limit, now_ns,
							     bucket->pardon_until_ns));
	}
	bucket->pardon += pardon;
	return balance + pardon;
}

/**
 * mw_bucket_configure() - give a bucket a new limit or period
 * @bucket: zeroed at first
 * @limit: in bytes a second, or MW_NO_LIMIT
 * @bytes: that one unit of its balance stands for
 * @change: from mw_window_change()
 * @used: what this window has seen so far, for a bucket that had no limit
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_bucket_configure(struct mw_bucket *bucket, u64 limit, u32 bytes,
			 const struct mw_change *change, s64 used)
{
	u64 unit = (u64)bytes * MW_US_PER_S;
	s64 whole = MW_BOTTOMLESS, balance = MW_BOTTOMLESS;
	u64 fraction = 0;

	if (limit != MW_NO_LIMIT) {
		whole = mw_limit_to_budget(limit, change->period_us, bytes);
		fraction = limit * change->period_us - whole * unit;
		balance = mw_max(whole - used, 0);
	}
	if (limit != MW_NO_LIMIT && bucket->limited) {
		balance = trade_advance(bucket, limit, change);
		balance = balance < 0 ? -(s64)mw_div(-balance + bytes - 1, bytes) :
					mw_min(mw_div(balance, bytes), whole + !!fraction);
	} else {
		bucket->pardon = 0;
	}

	if (unit != bucket->unit)
		bucket->carry = 0;
	bucket->limited = limit != MW_NO_LIMIT;
	bucket->limit = limit;
	bucket->bytes = bytes;
	bucket->unit = unit;
	bucket->whole = whole;
	bucket->fraction = fraction;
	bucket->balance = balance;
	bucket->debt_max = whole * MW_DEBT_WINDOWS;
	if (bucket->limited && change->long_debt)
		bucket->debt_max += mw_div(limit, bytes);
}
