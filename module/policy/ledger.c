// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whose debt it is.  Each core keeps a tab for the tasks that it has lately run.
 *
 * When a budget is spent, a hog waits until the debt is repaid.  A light task does
 * not: it goes ahead, by up to a budget in each window, and the hogs repay that too.
 * Light is a real-time task that keeps to the limit, or any task that uses less
 * than an equal share of it.  What all light tasks together are ahead is bounded,
 * so a swarm of them gets no more than the limit either.
 *
 * A task that shares its slot with another, or changes core, starts a clean tab
 * unless it was held meanwhile.  That errs in its favour, within the same bound.
 */
#include "ledger.h"

/* A tab halves in 16 windows, or in about 16 ms if that is longer. */
#define HALF_LIFE_SHIFT 4
#define HALF_LIFE_US 16000
#define FORGOTTEN_AFTER 48

/* Refused for so long without blocking, a task wants more than a burst. */
#define PATIENCE_US 5000

/* What a wake-up misses in the kernel, after a hog has had the cache. */
#define SLACK_MIN 2048
#define SLACK_MAX 16384

/**
 * mw_ledger_start() - take a period, and keep the tabs
 * @ledger: a core's; zeroed at first
 * @period_us: the length of a window
 * @now_ns: the time
 *
 * Context: Any.  The caller keeps other users away.
 */
void mw_ledger_start(struct mw_ledger *ledger, u32 period_us, u64 now_ns)
{
	mw_window_start(&ledger->window, (u64)period_us * MW_NS_PER_US, now_ns);
	ledger->patience = mw_max(PATIENCE_US / period_us, 1);
	ledger->half_life_shift = HALF_LIFE_SHIFT;
	while (period_us << (ledger->half_life_shift + 1) <= HALF_LIFE_US)
		ledger->half_life_shift++;
}

static s64 fade(s64 sum, u64 windows, unsigned int shift)
{
	if (windows >> shift >= FORGOTTEN_AFTER)
		return 0;
	sum >>= windows >> shift;
	return sum - ((sum * (s64)(windows & ((1U << shift) - 1))) >> (shift + 1));
}

/* By time, so that a tab survives a move to another core, and a new period. */
static u64 windows_since(const struct mw_ledger *ledger, const struct mw_tab *tab)
{
	s64 gap_ns = ledger->window.end_ns - tab->end_ns, period_ns = ledger->window.period_ns;

	if (gap_ns < period_ns)
		return 0;
	return gap_ns == period_ns ? 1 : mw_div(gap_ns, period_ns);
}

/**
 * mw_ledger_find() - get a task's tab, as it stands in the present window
 * @ledger: the core's
 * @id: the task's
 * @naps: how often it has blocked
 *
 * Context: Any.  The caller keeps other users away.
 */
struct mw_tab *mw_ledger_find(struct mw_ledger *ledger, u32 id, unsigned long naps)
{
	struct mw_tab *tab = &ledger->tabs[id % MW_TABS];
	u64 windows = tab->id == id ? windows_since(ledger, tab) : ~0U;
	int dir, kind;

	if (tab->id != id || tab->naps != naps) {
		tab->streak = 0;
		tab->overran = false;
	}
	tab->id = id;
	tab->naps = naps;
	tab->end_ns = ledger->window.end_ns;
	tab->calm = mw_min(tab->calm + windows, ~0U);
	for (dir = 0; windows && dir < MW_NR_DIRS; dir++) {
		tab->dir[dir].last = windows == 1 ? tab->dir[dir].now : 0;
		tab->dir[dir].now = 0;
		for (kind = 0; kind < 2; kind++)
			tab->dir[dir].lately[kind] = fade(tab->dir[dir].lately[kind], windows,
							  ledger->half_life_shift);
	}
	return tab;
}

/**
 * mw_claim_allowance() - how far a task may go ahead of the hogs
 * @claim: the task's
 * @spent: a bucket that has nothing left
 * @dir: which that is for
 * @section: it is a protected budget
 * @rivals: tasks that wait for it, if more are known than the claim has
 *
 * Context: Any.  The caller keeps other users away.
 * Return: bytes.  With none the task waits: a hog for its turn, another for the next window.
 */
s64 mw_claim_allowance(struct mw_claim *claim, const struct mw_bucket *spent, enum mw_dir dir,
		       bool section, u32 rivals)
{
	struct mw_tab *tab = claim->tab;
	s64 budget = spent->whole * spent->bytes;
	s64 slack = mw_clamp(budget, SLACK_MIN, SLACK_MAX);
	s64 most, fair, share, lately, lead;
	bool overran, persists;

	if (!tab) {
		claim->hog = true;
		return 0;
	}
	/* A steady task's "lately" is two half-lives' worth. */
	fair = budget << (claim->ledger->half_life_shift + 1);
	share = mw_div(fair, mw_max(mw_max(claim->rivals, rivals), 1) + 1);
	most = mw_max(budget, slack);
	if (claim->rank != MW_RANK_REAL_TIME)
		fair = share;
	else if (!tab->streak)
		most = budget + slack;
	lately = tab->dir[dir].lately[section];
	overran = mw_max(tab->dir[dir].now, tab->dir[dir].last) > 2 * (budget + slack);
	tab->overran |= overran && !section;
	/* Hogs that take turns have exactly an equal share, so the streak has to tell. */
	persists = (tab->overran || tab->streak >= claim->ledger->patience) &&
		   (lately >= share / 8 || tab->calm <= 1);
	if (overran || persists || lately >= fair + slack) {
		claim->hog = true;
		return 0;
	}

	/* Those near their share leave half of the lead to the lightest. */
	lead = (lately < fair / 2 && !tab->streak ? 2 : 1) * (budget + slack);
	most = mw_min(most - tab->dir[dir].now, lead - spent->ahead[claim->rank] * spent->bytes);
	return mw_max(mw_max(most, SLACK_MIN - tab->dir[dir].now), 0);
}
