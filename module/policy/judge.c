// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of the task that runs on a core whose budget is spent.
 *
 * The counter is a core's, and no hook tells when tasks change, so one overflow
 * proves nothing about the task that it strikes.  That task gets a credit.  Only
 * one that is struck twice running in a window, or that was the last to be held,
 * is taken for a hog.  All that is drawn on credit is debt.
 */
#include "judge.h"

/* More than the way from an interrupt into a hold can miss. */
#define ENTRY_CREDIT 128

/*
 * Bystanders share an eighth of a budget in each window, or half of the smallest
 * budget: enough to start a program without waiting for a long window twice.
 */
#define OVERDRAFT_SHIFT 3
#define OVERDRAFT_NS_PER_EVENT (2 * 1000000000ULL / MW_EVENT_RATE_MIN)

/* Nothing tells when a task that is let through leaves the CPU, so a timer looks. */
#define THROUGH_GAP_MIN_NS 25000
#define THROUGH_GAP_MAX_NS 200000

enum verdict { SPARE, SLEEP, PACE, LET_THROUGH };

static bool has_not_blocked(const struct mw_policy *policy, const struct mw_runner *runner)
{
	return runner->id == policy->hog && runner->naps == policy->hog_naps;
}

/* An urgent task is only paced, until that has lasted into another window, or fails. */
static bool persists(const struct mw_policy *policy, const struct mw_runner *runner,
		     const struct mw_bucket *spent)
{
	if (!policy->irq_hold_ns)
		return false;
	if (policy->poll_ns && spent->balance < -spent->whole * MW_DEBT_WINDOWS)
		return true;
	return has_not_blocked(policy, runner) && policy->hog_nr != policy->window_nr;
}

static enum verdict verdict_on(const struct mw_policy *policy, const struct mw_runner *runner,
			       const struct mw_bucket *spent)
{
	bool known = runner->id == policy->hog ||
		     (runner->id == policy->suspect && policy->suspect_nr == policy->window_nr);

	if (runner->kind <= MW_RUNNER_HOLD || !known)
		return SPARE;
	if (runner->kind == MW_RUNNER_EXEMPT)
		return LET_THROUGH;
	if (runner->kind == MW_RUNNER_NORMAL ||
	    (runner->kind == MW_RUNNER_URGENT && persists(policy, runner, spent)))
		return SLEEP;
	return runner->yielding || !policy->irq_hold_ns ? LET_THROUGH : PACE;
}

/* When a paced task may go on; 0 for at once. */
static u64 wait_until(const struct mw_policy *policy, u64 now_ns)
{
	u64 until_ns = 0;
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		const struct mw_account *account = &policy->account[dir];
		u64 from_ns;

		if (!account->credit || account->drawn < account->credit)
			continue;
		/* The time that the credit lasted counts as waited, unless it was far overrun. */
		from_ns = account->drawn / 2 < account->credit ? policy->credit_ns : now_ns;
		until_ns = mw_max(until_ns, from_ns + policy->irq_hold_ns);
	}
	until_ns = mw_min(until_ns, policy->window.end_ns);
	return until_ns > now_ns ? until_ns : 0;
}

static s64 credit_for(const struct mw_policy *policy, int dir, enum verdict verdict)
{
	const struct mw_account *account = &policy->account[dir];
	s64 overdraft;

	switch (verdict) {
	case SLEEP:
		return ENTRY_CREDIT;
	case PACE:
		return account->paced_credit;
	case LET_THROUGH:
		return MW_GRANT_MAX;
	default:
		overdraft = mw_max(mw_binding(policy, dir)->whole >> OVERDRAFT_SHIFT,
				   mw_div(policy->window.period_ns, OVERDRAFT_NS_PER_EVENT));
		return mw_max(overdraft - account->overdrawn, MW_CREDIT_MIN);
	}
}

static bool is_struck(const struct mw_policy *policy)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++)
		if (mw_dir_spent(policy, dir) &&
		    policy->account[dir].drawn >= policy->account[dir].credit)
			return true;
	return false;
}

/**
 * mw_judge() - say what to do with the runner on a held core, and renew the credits that are
 *   due
 * @policy: the core's
 * @now_ns: the time
 * @runner: the task that was interrupted
 * @decision: gets what is to be done
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_judge(struct mw_policy *policy, u64 now_ns, const struct mw_runner *runner,
	      struct mw_decision *decision)
{
	enum verdict verdict = SPARE;
	int dir;

	if (policy->through_ns || is_struck(policy)) {
		verdict = verdict_on(policy, runner, mw_binding(policy, decision->spent));
		mw_judge_suspect(policy, runner);
	} else if (runner->kind > MW_RUNNER_HOLD) {
		return;
	}

	if (verdict != SPARE && !has_not_blocked(policy, runner)) {
		policy->hog = runner->id;
		policy->hog_naps = runner->naps;
		policy->hog_nr = policy->window_nr;
	}
	decision->mark = verdict == SLEEP;
	if (verdict == PACE)
		decision->wait_until_ns = wait_until(policy, now_ns);
	if (verdict != LET_THROUGH) {
		policy->through_ns = 0;
	} else {
		u64 gap_ns;

		if (!policy->through_ns)
			policy->through_ns = now_ns;
		gap_ns = mw_clamp(now_ns - policy->through_ns, THROUGH_GAP_MIN_NS,
				  THROUGH_GAP_MAX_NS);
		decision->timer_ns = mw_min(decision->timer_ns, now_ns + gap_ns);
	}

	policy->credit_ns = mw_max(now_ns, decision->wait_until_ns);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		policy->account[dir].credit =
			mw_dir_spent(policy, dir) ? credit_for(policy, dir, verdict) : 0;
		policy->account[dir].drawn = 0;
	}
}
