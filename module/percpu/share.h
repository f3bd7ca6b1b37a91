/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_SHARE_H
#define MEMWEIR_SHARE_H

#include "memweir.h"
#include "policy/policy.h"

void mw_share_configure(u32 period_us, bool reclaim, enum memweir_sharing sharing);

/* For the calling CPU, with interrupts off. */
void mw_share_update(struct mw_policy *policy, u64 now_ns);
void mw_share_leave(u64 now_ns);

#endif /* MEMWEIR_SHARE_H */
