// SPDX-License-Identifier: GPL-2.0-only
/* Charges a core's traffic to the group of the task that made it, and opens automatic sections. */
#include <linux/ktime.h>

#include "section.h"
#include "tenant.h"
#include "trace.h"

static struct mw_group_budget *budget_of(const struct mw_tenant *tenant)
{
	return tenant->group ? &tenant->group->budget : NULL;
}

/* Finds the group of @task, which runs here or is about to, and whether it is protected. */
void mw_tenant_identify(struct mw_tenant *tenant, struct task_struct *task)
{
	bool is_protected;

	tenant->cgroup = mw_task_cgroup(task);
	tenant->group = mw_group_find(tenant->cgroup);
	tenant->group_protects = tenant->group && READ_ONCE(tenant->group->protects);
	/* They are in the root cgroup, and the idle task among them. */
	if (tenant->group_protects && !mw_cgroup_parent(tenant->cgroup)) {
		tenant->group_protects = !(task->flags & PF_KTHREAD);
		tenant->cgroup = NULL;
	}

	is_protected = tenant->group_protects || mw_task_outranks(task, tenant->protected_below);
	if (is_protected != tenant->is_protected) {
		tenant->is_protected = is_protected;
		mw_sections_automatic(is_protected, task);
	}
}

static bool take_events(struct mw_tenant *tenant, const u32 *counts, u32 *events)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		events[dir] = counts[dir] - tenant->count[dir];
		tenant->count[dir] = counts[dir];
	}
	return events[MW_READ] || events[MW_WRITE];
}

/* Ends the stint at @counts, and begins one for the task that was identified last. */
void mw_tenant_switch(struct mw_tenant *tenant, const u32 *counts, bool protecting)
{
	struct mw_stint *stint = &tenant->stint;
	u32 events[MW_NR_DIRS];
	struct mw_moment at;

	if ((take_events(tenant, counts, events) || stint->prepaid[MW_READ] ||
	     stint->prepaid[MW_WRITE]) && stint->group) {
		mw_group_lock(&at, ktime_get_mono_fast_ns());
		mw_stint_charge(stint, events, &at);
		mw_stint_end(stint);
		mw_group_unlock();
	}
	tenant->unchecked = false;
	mw_stint_begin(stint, budget_of(tenant), protecting);
}

/* Before the counters change or stop.  They have just been looked at. */
void mw_tenant_leave(struct mw_tenant *tenant)
{
	tenant->group = NULL;
	tenant->cgroup = NULL;
	tenant->charges = false;
	mw_tenant_switch(tenant, tenant->count, false);
}

/*
 * Charges up to @counts, and gets the current task more budget.  A task in its hold
 * passes its @ticket.  False means that the task is to be held.
 */
bool mw_tenant_look(struct mw_tenant *tenant, const u32 *counts, bool protecting, u64 now_ns,
		    struct mw_ticket *ticket)
{
	struct mw_stint *stint = &tenant->stint;
	u32 events[MW_NR_DIRS];
	struct mw_moment at;
	bool may_run;

	if (stint->group != budget_of(tenant))
		mw_tenant_switch(tenant, counts, protecting);
	take_events(tenant, counts, events);
	tenant->unchecked = false;
	if (!stint->group)
		return true;

	mw_group_lock(&at, now_ns);
	mw_stint_charge(stint, events, &at);
	stint->protecting = protecting;
	may_run = ticket ? mw_stint_admit(stint, ticket, &at) : mw_stint_renew(stint);
	mw_group_unlock();

	/*
	 * More overflows would only slow it on its way, perhaps with a lock in hand.
	 * The next task is not to profit from that, even if it is of the same cgroup.
	 */
	if (!may_run) {
		tenant->unchecked = true;
		tenant->cgroup = NULL;
	}
	return may_run;
}

/* The most events that may pass before the next look. */
u32 mw_tenant_cap(const struct mw_tenant *tenant, enum mw_dir dir)
{
	u32 bytes = tenant->stint.bytes_per_event[dir];
	s64 cap = tenant->stint.cap[dir];

	if (tenant->unchecked || cap >= MW_BOTTOMLESS / 2)
		return MW_GRANT_MAX;
	return ((u32)mw_clamp(cap, 1, MW_GRANT_MAX) + bytes - 1) / bytes;
}

/* @sleeper goes to sleep, perhaps again. */
void mw_tenant_note_sleep(struct mw_sleeper *sleeper, const struct mw_cause *cause, u64 now_ns)
{
	struct mw_group *group = mw_group_of(cause->group);
	bool is_new = !sleeper->since_ns || cause->group != sleeper->cause.group;
	struct mw_moment at;

	if (is_new || cause->section != sleeper->cause.section)
		trace_memweir_task_hold(cause->dir, cause->section, group ? group->path : "");
	if (is_new && group) {
		mw_group_lock(&at, now_ns);
		group->nr_holds++;
		mw_group_unlock();
	}
	sleeper->cause = *cause;
	sleeper->slept_ns = now_ns;
	sleeper->since_ns = sleeper->since_ns ?: now_ns;
}

void mw_tenant_note_waking(struct mw_sleeper *sleeper, u64 now_ns)
{
	struct mw_group *group = mw_group_of(sleeper->cause.group);
	struct mw_moment at;

	if (group) {
		mw_group_lock(&at, now_ns);
		group->held_ns += now_ns - sleeper->slept_ns;
		mw_group_unlock();
	}
}

/* Gives back what @sleeper has booked and will not use. */
void mw_tenant_drop_ticket(struct mw_sleeper *sleeper, u64 now_ns)
{
	struct mw_moment at;

	if (sleeper->ticket.group) {
		mw_group_lock(&at, now_ns);
		mw_ticket_cancel(&sleeper->ticket, &at);
		mw_group_unlock();
	}
}
