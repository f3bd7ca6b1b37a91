// SPDX-License-Identifier: GPL-2.0-only
/*
 * What limited cores decide together: reclaim, and sharing once all have spent.
 *
 * One raw lock covers all of this file.  With both features off, no core takes
 * it except to start or stop.
 */
#include <linux/cpumask.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/spinlock.h>

#include "kick.h"
#include "policy/pool.h"
#include "share.h"

/* Windows are named by their end, so a mark from an earlier one expires by itself. */
struct member {
	struct mw_lender lender[MW_NR_DIRS];
	u64 spent_in_ns;
	u64 surplus_in_ns;	/* a share of the surplus awaits this core */
};

static DEFINE_RAW_SPINLOCK(share_lock);
static DEFINE_PER_CPU(struct member, members);
static struct mw_pool pools[MW_NR_DIRS];
static struct cpumask busy_cpus;
static enum memweir_sharing sharing_mode;
static bool reclaiming;

/**
 * mw_share_configure() - switch reclaim and sharing, and forget all offers
 * @period_us: the length of a window
 * @reclaim: on or off
 * @sharing: the mode
 *
 * The cores must be given new orders afterwards, so that they offer anew.
 *
 * Context: Any but NMI.
 */
void mw_share_configure(u32 period_us, bool reclaim, enum memweir_sharing sharing)
{
	unsigned long flags;
	unsigned int cpu;
	int dir;

	raw_spin_lock_irqsave(&share_lock, flags);
	reclaiming = reclaim;
	sharing_mode = sharing;
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		mw_pool_reset(&pools[dir], (u64)period_us * NSEC_PER_USEC, ktime_get_ns());
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&members, cpu), 0, sizeof(struct member));
	raw_spin_unlock_irqrestore(&share_lock, flags);
}

static bool all_busy_have_spent(u64 window_ns)
{
	unsigned int cpu;

	for_each_cpu(cpu, &busy_cpus)
		if (per_cpu(members, cpu).spent_in_ns != window_ns)
			return false;
	return true;
}

static void hand_out_surplus(u64 window_ns)
{
	unsigned int cpu;

	for_each_cpu(cpu, &busy_cpus) {
		per_cpu(members, cpu).spent_in_ns = 0;
		per_cpu(members, cpu).surplus_in_ns = window_ns;
		if (cpu != smp_processor_id())
			mw_kick(cpu);
	}
}

/* Also notes whether the core has spent, which a debt may leave it even so. */
static void take_surplus(struct member *member, struct mw_policy *policy)
{
	if (member->surplus_in_ns == policy->window.end_ns) {
		member->surplus_in_ns = 0;
		if (sharing_mode == MEMWEIR_SHARING_SPARE)
			mw_policy_run_free(policy);
		else
			mw_policy_renew(policy);
	}
	member->spent_in_ns = mw_policy_spent(policy) ? policy->window.end_ns : 0;
}

static void share_surplus(struct member *member, struct mw_policy *policy)
{
	bool limited = policy->account[MW_READ].normal.limited ||
		       policy->account[MW_WRITE].normal.limited;

	take_surplus(member, policy);
	if (!limited || !(policy->busy || member->spent_in_ns)) {
		cpumask_clear_cpu(smp_processor_id(), &busy_cpus);
		return;
	}
	cpumask_set_cpu(smp_processor_id(), &busy_cpus);
	if (member->spent_in_ns && all_busy_have_spent(policy->window.end_ns)) {
		hand_out_surplus(policy->window.end_ns);
		take_surplus(member, policy);
	}
}

/**
 * mw_share_update() - trade with the other cores, which may raise this one's normal balances
 * @policy: the core's
 * @now_ns: the time
 *
 * Context: Interrupts off, and no run-queue lock.  Between a charge and a decision.
 */
void mw_share_update(struct mw_policy *policy, u64 now_ns)
{
	struct member *member = this_cpu_ptr(&members);
	int dir;

	raw_spin_lock(&share_lock);
	for (dir = 0; reclaiming && dir < MW_NR_DIRS; dir++)
		mw_pool_trade(&pools[dir], &member->lender[dir], policy, dir, now_ns);
	if (sharing_mode != MEMWEIR_SHARING_NONE)
		share_surplus(member, policy);
	raw_spin_unlock(&share_lock);
}

/**
 * mw_share_leave() - withdraw this core's offers
 * @now_ns: the time
 *
 * Context: Interrupts off.
 */
void mw_share_leave(u64 now_ns)
{
	struct member *member = this_cpu_ptr(&members);
	int dir;

	raw_spin_lock(&share_lock);
	for (dir = 0; reclaiming && dir < MW_NR_DIRS; dir++)
		mw_pool_leave(&pools[dir], &member->lender[dir], now_ns);
	cpumask_clear_cpu(smp_processor_id(), &busy_cpus);
	raw_spin_unlock(&share_lock);
}
