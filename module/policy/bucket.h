/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_BUCKET_H
#define MEMWEIR_BUCKET_H

#include "memweir_ranges.h"

#define MW_NS_PER_US 1000

/* The budget of a bucket with no limit: it is never spent, and never overflows. */
#define MW_BOTTOMLESS ((s64)1 << 48)

/* Debt is kept for this many windows at least.  What is written off has escaped. */
#define MW_DEBT_WINDOWS 4

/* A held task whose turn others have taken this often runs on credit. */
#define MW_PASSES_MAX 4

/* Events that any task may make on a spent budget before it is judged. */
#define MW_CREDIT_MIN 32

/* Who may go ahead of the hogs.  The first rank never waits for the second. */
enum mw_rank { MW_RANK_REAL_TIME, MW_RANK_LIGHT, MW_RANK_NONE };

struct mw_window {
	u64 period_ns;
	u64 end_ns;		/* a multiple of period_ns */
};

/*
 * A budget of whole + fraction / unit a window, and what is left of it.  A core
 * counts in events, and a group in bytes.
 */
struct mw_bucket {
	s64 balance;		/* negative: debt */
	s64 whole;
	u64 fraction;
	u64 unit;
	u64 carry;
	s64 debt_max;
	bool limited;
	u32 bytes;		/* that one unit of the balance stands for */
	u64 limit;
	s64 pardon;		/* spent in advance under a higher limit, and not held against it */
	u64 pardon_until_ns;
	s64 ahead[MW_RANK_NONE];	/* of the debt: what a rank and those before it made */
};

/* A change of settings, as every bucket of one owner sees it. */
struct mw_change {
	u64 now_ns;
	u64 old_end_ns;		/* the balances stand for the time until then */
	u64 end_ns;
	u32 period_us;
	bool long_debt;		/* a second of budget may be owed */
};

u64 mw_window_advance(struct mw_window *window, u64 now_ns);
void mw_window_start(struct mw_window *window, u64 period_ns, u64 now_ns);
void mw_window_change(struct mw_window *window, struct mw_change *change);
s64 mw_refill(s64 balance, s64 budget, u64 windows);

void mw_bucket_configure(struct mw_bucket *bucket, u64 limit, u32 bytes,
			 const struct mw_change *change, s64 used);
void mw_bucket_catch_up(struct mw_bucket *bucket, u64 windows);
u64 mw_bucket_due(const struct mw_bucket *bucket, const struct mw_window *window);

/* Adds a window's fraction.  Returns whether the fractions have made a whole. */
static inline bool mw_bucket_carry(struct mw_bucket *bucket)
{
	bucket->carry += bucket->fraction;
	if (bucket->carry < bucket->unit)
		return false;
	bucket->carry -= bucket->unit;
	return true;
}

static inline void mw_bucket_refill(struct mw_bucket *bucket, u64 windows)
{
	bucket->balance = mw_refill(bucket->balance, bucket->whole, windows) +
			  mw_bucket_carry(bucket);
	if (bucket->ahead[MW_RANK_LIGHT])
		mw_bucket_catch_up(bucket, windows);
}

/* After a charge, of which a light task made @amount on its allowance. */
static inline void mw_bucket_note_lead(struct mw_bucket *bucket, enum mw_rank rank, s64 amount)
{
	int i;

	for (i = rank; i < MW_RANK_NONE && bucket->balance < 0; i++)
		bucket->ahead[i] += amount;
}

/* What was overspent in one section is not held against the next. */
static inline void mw_bucket_forgive(struct mw_bucket *bucket)
{
	bucket->balance = mw_max(bucket->balance, 0);
	bucket->ahead[MW_RANK_REAL_TIME] = 0;
	bucket->ahead[MW_RANK_LIGHT] = 0;
}

/* Returns what is written off.  @booked is taken from the balance, but not yet used. */
static inline s64 mw_bucket_charge(struct mw_bucket *bucket, s64 amount, s64 booked)
{
	s64 excess;

	bucket->balance -= amount;
	excess = -bucket->balance - bucket->debt_max - booked;
	if (excess <= 0)
		return 0;
	bucket->balance += excess;
	return excess;
}

static inline void mw_bucket_refund(struct mw_bucket *bucket, s64 amount)
{
	bucket->balance = mw_min(bucket->balance + amount, mw_max(bucket->balance, bucket->whole));
}

#endif /* MEMWEIR_BUCKET_H */
