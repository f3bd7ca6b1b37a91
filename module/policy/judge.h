/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_JUDGE_H
#define MEMWEIR_JUDGE_H

#include "account.h"

void mw_judge(struct mw_policy *policy, u64 now_ns, const struct mw_runner *runner,
	      struct mw_decision *decision);

/* @runner made the counter overflow. */
static inline void mw_judge_suspect(struct mw_policy *policy, const struct mw_runner *runner)
{
	policy->suspect = runner->id;
	policy->suspect_nr = policy->window_nr;
}

/* @runner comes out of a hold, so the next time it needs no second look. */
static inline void mw_judge_admit(struct mw_policy *policy, const struct mw_runner *runner)
{
	policy->hog = runner->id;
	policy->hog_naps = runner->naps;
	policy->hog_nr = policy->window_nr - 1;
}

#endif /* MEMWEIR_JUDGE_H */
