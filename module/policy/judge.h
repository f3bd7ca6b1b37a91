/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_JUDGE_H
#define MEMWEIR_JUDGE_H

#include "account.h"

bool mw_judge_refuses(const struct mw_policy *policy, struct mw_claim *claim, s64 *allowances);
void mw_judge(struct mw_policy *policy, u64 now_ns, struct mw_runner *runner,
	      struct mw_decision *decision);
void mw_judge_barred(struct mw_policy *policy, u64 now_ns, struct mw_runner *runner,
		     struct mw_decision *decision);

/*
 * The task changes.  What the last one was given is not for the next: returns a smaller
 * grant from @count on, or 0 if the counter may stay as it is.
 */
static inline u32 mw_judge_hand_over(struct mw_policy *policy, enum mw_dir dir, u32 count)
{
	struct mw_account *account = &policy->account[dir];
	s64 drawn = account->drawn + (u32)(count - account->count);

	if (!account->credit || (policy->rank == MW_RANK_NONE && !policy->through_ns) ||
	    account->credit - drawn <= MW_CREDIT_MIN)
		return 0;
	account->credit = drawn + MW_CREDIT_MIN;
	return MW_CREDIT_MIN;
}

#endif /* MEMWEIR_JUDGE_H */
