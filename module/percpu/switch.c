// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a core does when the scheduler changes its task, or a task's priority.
 *
 * This runs under a run-queue lock, so it wakes nothing: where that is needed, it
 * asks for a full look.  It only reads the counters, and arms one anew only if it
 * would overflow too late for the next task's group.  One that overflows too early
 * costs a look, and no more.
 */
#include "core.h"
#include "counter.h"
#include "kick.h"
#include "section.h"

/* For a task that gives up a mutex to wake its waiter, and for that to get its CPU. */
#define HANDOVER_NS 20000

static void shorten_grant(struct mw_core *core, enum mw_dir dir, u32 count)
{
	struct mw_account *account = &core->policy.account[dir];
	u32 cap = mw_tenant_cap(&core->tenant, dir), made = count - account->count;

	if (made >= account->grant || account->grant - made <= cap ||
	    mw_counter_stop(core->counter[dir]) < 0)
		return;
	account->grant = made + cap;
	mw_counter_start(core->counter[dir], cap);
}

static void change_stint(struct mw_core *core, struct task_struct *next)
{
	struct mw_tenant *tenant = &core->tenant;
	struct mw_section_effect sections = { };
	u32 counts[MW_NR_DIRS];
	int dir;

	if (core->groups_protectable && tenant->group && mw_sections_any())
		mw_sections_look(next, &sections);
	if (mw_group_of(tenant->stint.group) == tenant->group && !tenant->unchecked &&
	    tenant->stint.protecting == sections.groups)
		return;

	for (dir = 0; dir < MW_NR_DIRS; dir++)
		counts[dir] = core->counter[dir] ? mw_counter_read(core->counter[dir]) : 0;
	mw_tenant_switch(tenant, counts, sections.groups);
	if (!tenant->group || core->policy.poll_ns)
		return;
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		if (core->counter[dir])
			shorten_grant(core, dir, counts[dir]);
}

static noinline void change_tenant(struct mw_core *core, struct task_struct *next)
{
	struct mw_tenant *tenant = &core->tenant;
	bool was_protected = tenant->is_protected;

	if (!core->watches)
		return;
	mw_tenant_identify(tenant, next);
	if (tenant->charges)
		change_stint(core, next);

	/* Its own section kept this core from hearing of others, and of their end. */
	if (was_protected && !tenant->is_protected && core->running &&
	    (core->policy.protecting || mw_hold_waiting(MW_QUEUE_SECTION) ||
	     (core->protectable && mw_sections_any())))
		mw_kick_self_later();
}

/**
 * mw_regulator_switch() - follow a task switch on this core
 * @next: the task that is about to run
 *
 * Context: Under a run-queue lock.
 */
void mw_regulator_switch(struct task_struct *next)
{
	struct mw_core *core = this_cpu_ptr(&mw_cores);

	if (!mw_tenant_stays(&core->tenant, next))
		change_tenant(core, next);
}

/**
 * mw_regulator_boost() - follow a change of inherited priority
 * @task: is about to inherit one, or to lose one
 *
 * Context: Under a run-queue lock.
 */
void mw_regulator_boost(struct task_struct *task)
{
	struct mw_core *core = this_cpu_ptr(&mw_cores);

	if (task != current) {
		if (mw_task_is_held(task))
			mw_hold_wake_later(task);
	} else if (core->policy.through_ns || core->tenant.unchecked || core->tenant.is_protected) {
		mw_core_look_at(core, ktime_get_mono_fast_ns() + HANDOVER_NS);
	}
}
