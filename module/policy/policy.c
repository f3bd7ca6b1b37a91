// SPDX-License-Identifier: GPL-2.0-only
/*
 * The regulation policy of one core.  State, time and counts go in; grants, a
 * timer and a hold come out.  Nothing here calls the kernel or takes a lock, so
 * the host tests compile this same file.
 *
 * Whatever wakes the caller (an overflow, the timer, another core), it calls
 * mw_policy_charge() and then mw_policy_decide().  The cause is never an input:
 * an early, late or repeated overflow is just one more look at the counts.
 *
 * A counter is never granted more than the balance, so a window cannot pass its
 * budget by more than the events made while the interrupt is on its way.  A
 * quiet direction needs no timer.  It cannot tell in which window its events
 * fell, so it charges them all to the current one, and small grants keep that
 * error under a quarter of the budget.  A busy one has each window closed by a
 * timer, and is granted its whole balance.
 */
#include "policy.h"

#define NS_PER_US 1000

/* The budget of a bucket with no limit: it is never spent, and never overflows. */
#define BOTTOMLESS ((s64)1 << 48)

/* Enough for the return from an interrupt, so that a held task still progresses. */
#define HELD_GRANT_MIN 8

#define PACE_SHIFT 8
#define PACE_MAX 0x3fffffff
#define POLL_GAP_MIN_NS 10000
#define POLL_GAP_ESCAPING_NS 2000

void mw_window_start(struct mw_window *window, u64 period_ns, u64 now_ns)
{
	window->period_ns = period_ns;
	window->end_ns = (mw_div(now_ns, period_ns) + 1) * period_ns;
}

/* Moves to the window that holds @now_ns, and returns how many windows on that is. */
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

/* Each of @windows budgets first repays debt.  What a window leaves over is lost. */
s64 mw_refill(s64 balance, s64 budget, u64 windows)
{
	if (balance >= 0)
		return budget;
	if (windows > 1 && budget && windows - 1 > mw_div(-balance, budget))
		return budget;
	return balance + (s64)windows * budget;
}

static void bucket_configure(struct mw_bucket *bucket, u64 limit, u32 bytes_per_event,
			     const struct mw_policy_config *config, s64 used)
{
	u64 unit = (u64)bytes_per_event * MW_US_PER_S;
	s64 whole = BOTTOMLESS;
	u64 fraction = 0;

	bucket->limited = limit != MW_NO_LIMIT;
	if (bucket->limited) {
		whole = mw_limit_to_budget(limit, config->period_us, bytes_per_event);
		fraction = limit * config->period_us - whole * unit;
	}

	/* Polling overshoots by many budgets at a time, and must remember them. */
	bucket->debt_max = whole * MW_DEBT_WINDOWS;
	if (config->poll_us)
		bucket->debt_max += whole * (MW_US_PER_S / config->period_us);

	/* Writing the same limit again must not cancel a debt. */
	if (whole == bucket->whole && fraction == bucket->fraction && unit == bucket->unit)
		return;
	bucket->whole = whole;
	bucket->fraction = fraction;
	bucket->unit = unit;
	bucket->carry = 0;
	bucket->balance = mw_max(whole - used, 0);
}

static inline void bucket_refill(struct mw_bucket *bucket, u64 windows)
{
	bucket->balance = mw_refill(bucket->balance, bucket->whole, windows);
	bucket->carry += bucket->fraction;
	if (bucket->carry >= bucket->unit) {
		bucket->carry -= bucket->unit;
		bucket->balance++;
	}
}

/* Returns the events that are written off. */
static inline s64 bucket_charge(struct mw_bucket *bucket, u32 events)
{
	s64 excess;

	bucket->balance -= events;
	excess = -bucket->balance - bucket->debt_max;
	if (excess <= 0)
		return 0;
	bucket->balance += excess;
	return excess;
}

/* The counters must stand at @counts, with all before that already charged. */
void mw_policy_configure(struct mw_policy *policy, const struct mw_policy_config *config,
			 u64 now_ns, const u32 *counts)
{
	u64 period_ns = (u64)config->period_us * NS_PER_US;
	bool new_window = period_ns != policy->window.period_ns ||
			  now_ns >= policy->window.end_ns;
	int dir;

	mw_window_start(&policy->window, period_ns, now_ns);
	policy->armed_ns = now_ns;
	policy->irq_hold_ns = config->irq_hold_us * NS_PER_US;
	policy->poll_ns = config->poll_us * NS_PER_US;
	policy->sample_events = config->sample_events;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_account *account = &policy->account[dir];
		u32 bytes = config->dir[dir].bytes_per_event;
		s64 budget, paced_grant;

		if (new_window || !config->dir[dir].counted)
			account->used = 0;
		account->counted = config->dir[dir].counted;
		account->timed &= account->counted;
		account->window_nr = policy->window_nr;
		account->count = counts[dir];
		account->grant = MW_GRANT_MAX;
		account->bytes_per_event = bytes;
		bucket_configure(&account->normal, config->dir[dir].limit, bytes, config,
				 account->used);
		bucket_configure(&account->guarded, config->dir[dir].protected_limit, bytes,
				 config, 0);

		budget = mw_min(account->normal.whole, account->guarded.whole);
		account->quiet_grant = mw_clamp(budget / 4, 1, MW_GRANT_MAX);

		/*
		 * One such grant for each wait lets a task that the thread cannot
		 * hold run at an eighth of the limit, which the next window repays.
		 */
		paced_grant = mw_div(budget * config->irq_hold_us, 8ULL * config->period_us);
		account->held_grant = config->irq_hold_us ?
			mw_clamp(paced_grant, HELD_GRANT_MIN, MW_GRANT_MAX) : MW_GRANT_MAX;
	}
}

static inline void account_count(struct mw_account *account, u32 events)
{
	account->count += events;
	account->unsampled += events;
	account->used += events;
	account->totals.events += events;
	account->totals.max_window = mw_max(account->totals.max_window, account->used);
}

static void account_charge(struct mw_account *account, u32 count, bool guarding)
{
	u32 events = count - account->count;
	s64 escaped = bucket_charge(&account->normal, events);

	if (guarding)
		escaped = mw_max(escaped, bucket_charge(&account->guarded, events));
	account->totals.escaped += escaped;
	account->charged = events;
	account->sample_due = events >= account->grant;
	account_count(account, events);
}

static inline void account_next_window(struct mw_account *account, u64 windows)
{
	account->totals.last_window = windows == 1 ? account->used : 0;
	account->last_balance = account->normal.balance;
	account->window_nr += windows;
	account->used = 0;
	bucket_refill(&account->normal, windows);
	if (account->guarded.limited)
		bucket_refill(&account->guarded, windows);
}

/*
 * A short cut for the commonest look by far: the timer ends a window in which a
 * busy direction kept within its grant.  It stands for a charge and a decision,
 * on a core that is not held and has nothing but plain limits.  The other
 * direction, if quiet, is left as it is armed.  False means take the long way.
 */
bool mw_account_turn(struct mw_account *account, u32 count)
{
	u32 events = count - account->count;

	if (events >= account->grant || account->used + events < account->quiet_grant)
		return false;
	account_count(account, events);
	account_next_window(account, 1);
	account->grant = mw_min(account->normal.balance, MW_GRANT_MAX);
	return true;
}

/* Charges the events up to @counts, and opens the window that holds @now_ns. */
void mw_policy_charge(struct mw_policy *policy, u64 now_ns, const u32 *counts)
{
	int dir;

	policy->window_nr += mw_window_advance(&policy->window, now_ns);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_account *account = &policy->account[dir];
		u64 windows = policy->window_nr - account->window_nr;

		if (!account->counted)
			continue;
		/* From one grant a window on, the timer costs less than the overflows. */
		if (windows && (account->timed || policy->poll_ns)) {
			/* The timer stood at the boundary, so the events fell before it. */
			account_charge(account, counts[dir], policy->guarding);
			account->timed = account->used >= account->quiet_grant;
			account_next_window(account, windows);
		} else {
			if (windows)
				account_next_window(account, windows);
			account_charge(account, counts[dir], policy->guarding);
			account->timed |= account->used >= 2 * (s64)account->quiet_grant;
		}
	}
	policy->busy = policy->account[MW_READ].timed || policy->account[MW_WRITE].timed;
}

static inline s64 account_balance(const struct mw_account *account, bool guarding)
{
	if (guarding)
		return mw_min(account->normal.balance, account->guarded.balance);
	return account->normal.balance;
}

/* When a task that runs although its core is held may go on; 0 for at once. */
static u64 irq_hold_until(const struct mw_policy *policy, u64 now_ns)
{
	u64 until_ns = 0;
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		const struct mw_account *account = &policy->account[dir];
		u64 from_ns;

		if (!account->counted || account->charged < account->held_grant)
			continue;
		/* The time that the grant lasted counts as waited, unless it was far overrun. */
		from_ns = account->charged / 2 < account->held_grant ? policy->armed_ns : now_ns;
		until_ns = mw_max(until_ns, from_ns + policy->irq_hold_ns);
	}
	until_ns = mw_min(until_ns, policy->window.end_ns);
	return until_ns > now_ns ? until_ns : 0;
}

/* How long until a poll should stand in for the next overflow. */
static u64 poll_gap(struct mw_policy *policy, u64 now_ns, bool task_ran, bool escaping)
{
	s64 elapsed_ns = mw_min(now_ns - policy->armed_ns, MW_HEARTBEAT_NS);
	s64 least_ns = escaping ? POLL_GAP_ESCAPING_NS : POLL_GAP_MIN_NS;
	s64 gap_ns = policy->poll_ns;
	bool traffic = false;
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_account *account = &policy->account[dir];
		s64 pace = account->pace ? account->pace : PACE_MAX;

		if (!account->counted)
			continue;
		if (task_ran) {
			/* Follow a rise in the rate at once, and a fall slowly. */
			pace = mw_min(pace + pace / 4 + 1, PACE_MAX);
			if (account->charged)
				pace = mw_clamp(mw_div(elapsed_ns << PACE_SHIFT, account->charged),
						1, pace);
			account->pace = pace;
		}
		traffic |= account->charged >= HELD_GRANT_MIN;
		gap_ns = mw_min(gap_ns, (pace * account->grant) >> PACE_SHIFT);
	}

	if (policy->held && !escaping)
		return policy->poll_ns;
	/* Polls that find nothing may be coming too fast for the task to run at all. */
	if (task_ran && !traffic)
		least_ns = mw_max(least_ns, 2 * elapsed_ns);
	return mw_min(mw_max(gap_ns, least_ns), policy->poll_ns);
}

/*
 * Sets policy->held and the grants, and fills @decision.  @holder_runs tells
 * whether the interrupted task is the thread that holds this core.
 */
void mw_policy_decide(struct mw_policy *policy, u64 now_ns, bool holder_runs,
		      struct mw_decision *decision)
{
	bool was_held = policy->held;
	bool held = false;
	bool escaping;
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_account *account = &policy->account[dir];
		s64 grant;

		if (!account->counted)
			continue;
		grant = account_balance(account, policy->guarding);
		if (grant <= 0) {
			decision->spent = (enum mw_dir)dir;
			held = true;
			account->timed = true;
			grant = account->held_grant;
		} else if (!account->timed) {
			grant = mw_min(grant, account->quiet_grant);
		}

		if (account->sample_due)
			account->unsampled = 0;
		if (policy->sample_events)
			grant = mw_clamp(policy->sample_events - (s64)account->unsampled, 1, grant);
		account->grant = mw_min(grant, MW_GRANT_MAX);
	}

	policy->held = held;
	policy->busy |= held;
	escaping = was_held && held && !holder_runs;
	decision->wait_until_ns = escaping ? irq_hold_until(policy, now_ns) : 0;
	decision->timer_ns = policy->busy ? policy->window.end_ns : now_ns + MW_HEARTBEAT_NS;
	if (policy->poll_ns) {
		u64 gap_ns = poll_gap(policy, now_ns, !holder_runs, escaping);

		decision->timer_ns = mw_min(mw_max(now_ns, decision->wait_until_ns) + gap_ns,
					    policy->window.end_ns);
	}
	policy->armed_ns = mw_max(now_ns, decision->wait_until_ns);
}

/* Whether the normal budget of either direction is used up. */
bool mw_policy_spent(const struct mw_policy *policy)
{
	return policy->account[MW_READ].normal.balance <= 0 ||
	       policy->account[MW_WRITE].normal.balance <= 0;
}

/* Lifts the normal limits to the end of the window.  protected_limit still binds. */
void mw_policy_run_free(struct mw_policy *policy)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++)
		policy->account[dir].normal.balance = BOTTOMLESS;
}

/* Gives the normal budgets again, as a new window would. */
void mw_policy_renew(struct mw_policy *policy)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++)
		bucket_refill(&policy->account[dir].normal, 1);
}
