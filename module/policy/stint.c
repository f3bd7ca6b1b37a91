// SPDX-License-Identifier: GPL-2.0-only
/*
 * How cores split a group's budget.  Pure; the caller has one lock for all groups.
 *
 * A stint begins on a small credit, so a task switch takes nothing from the
 * group.  Past that, the core pays in advance for a slice at a time, to the group
 * and to all groups above it, and gives back what is left when the stint ends.
 *
 * A task that finds nothing left books the next free turn, which takes the
 * balance below zero, and sleeps until that turn's window.  So tasks take turns
 * in the order in which they ran out, and only those whose turn it is wake up.
 * No timer refills a group: whoever looks at it next does.
 *
 * A light task books nothing: it goes ahead on credit, as ledger.c allows.
 *
 * Protected limits are paid afterwards and never booked, since a section may end
 * at any moment.
 */
#include "stint.h"

/* Smaller slices would cost more in interrupts than they gain in fairness. */
#define SLICE_MIN 2048

#define OVERDRAFT_SHIFT 3
#define OVERDRAFT_MIN 4096

/* A turn that is not taken in time is lost, or late tasks could burst together. */
#define LAPSE_WINDOWS 2

static void cancel_old_bookings(struct mw_group_budget *group, u64 epoch)
{
	int dir;

	if (group->epoch == epoch)
		return;
	group->epoch = epoch;
	group->tickets = 0;
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		mw_bucket_refund(&group->account[dir].normal, group->account[dir].booked);
		group->account[dir].booked = 0;
	}
}

static s64 overdraft_of(const struct mw_group_account *account)
{
	return mw_max(account->normal.whole >> OVERDRAFT_SHIFT, OVERDRAFT_MIN);
}

static void bring_up_to_date(struct mw_group_budget *group, const struct mw_moment *at)
{
	u64 windows = mw_window_advance(&group->window, at->now_ns);
	int dir;

	for (dir = 0; group->spell != at->spell && dir < MW_NR_DIRS; dir++)
		mw_bucket_forgive(&group->account[dir].protected_budget);
	group->spell = at->spell;
	for (dir = 0; windows && dir < MW_NR_DIRS; dir++) {
		struct mw_group_account *account = &group->account[dir];

		mw_bucket_refill(&account->normal, windows);
		mw_bucket_refill(&account->protected_budget, windows);
		account->overdraft = overdraft_of(account);
	}
	if (windows) {
		group->crowd = group->peak;
		group->peak = group->tickets;
	}
	cancel_old_bookings(group, at->epoch);
}

/**
 * mw_group_configure() - give a group new limits
 * @group: its budget
 * @config: the limits
 * @at: the time, and a new epoch
 *
 * Context: Under the groups' lock.
 */
void mw_group_configure(struct mw_group_budget *group, const struct mw_group_config *config,
			const struct mw_moment *at)
{
	struct mw_change change = {
		.now_ns = at->now_ns, .period_us = config->period_us, .long_debt = true
	};
	int dir;

	if (group->window.period_ns)
		bring_up_to_date(group, at);
	mw_window_change(&group->window, &change);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		struct mw_group_account *account = &group->account[dir];

		mw_bucket_configure(&account->normal, config->limit[dir], 1, &change, 0);
		mw_bucket_configure(&account->protected_budget, config->protected_limit[dir], 1,
				    &change, 0);
		account->slice = mw_min(mw_max(mw_div(account->normal.whole, config->slices),
					       SLICE_MIN), account->normal.whole);
		account->overdraft = mw_min(account->overdraft, overdraft_of(account));
	}
}

/**
 * mw_stint_begin() - start a stint on a small credit
 * @stint: the core's
 * @group: that pays, or NULL
 * @protecting: protected limits apply
 *
 * Context: Any.  Needs no lock: a stale answer costs one overflow or one credit.
 */
void mw_stint_begin(struct mw_stint *stint, struct mw_group_budget *group, bool protecting)
{
	int dir;

	stint->group = group;
	stint->protecting = protecting;
	stint->moved = false;
	stint->rank = MW_RANK_NONE;
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		s64 small = (s64)MW_CREDIT_MIN * stint->bytes_per_event[dir];
		s64 credit = MW_BOTTOMLESS, cap = MW_BOTTOMLESS;
		const struct mw_group_budget *level;

		for (level = group; level; level = level->parent) {
			const struct mw_group_account *account = &level->account[dir];

			/* Or tasks that switch often enough would never be held. */
			if (account->normal.limited)
				credit = mw_min(credit, account->overdraft > 0 ? small : 1);
			if (protecting && account->protected_budget.limited)
				cap = small;
		}
		stint->prepaid[dir] = 0;
		stint->credit[dir] = credit;
		stint->cap[dir] = mw_min(credit, cap);
	}
}

static void charge_level(struct mw_stint *stint, struct mw_group_account *account, int dir,
			 s64 bytes, s64 unpaid)
{
	s64 escaped = 0;

	account->bytes += bytes;
	if (account->normal.limited) {
		escaped = mw_bucket_charge(&account->normal, unpaid, account->booked);
		if (account->normal.balance < 0)
			account->overdraft -= unpaid;
		mw_bucket_note_lead(&account->normal, stint->rank,
				    mw_min(unpaid, stint->credit[dir]));
	}
	if (stint->protecting && account->protected_budget.limited) {
		escaped = mw_max(escaped, mw_bucket_charge(&account->protected_budget, bytes, 0));
		mw_bucket_note_lead(&account->protected_budget, stint->rank,
				    mw_min(bytes, stint->cap[dir]));
	}
	stint->escaped |= escaped > 0;
	account->escaped += escaped;
}

/**
 * mw_stint_charge() - charge a stint's groups, and bring them up to date
 * @stint: the core's
 * @events: since the last charge, by direction
 * @at: the time and the epoch
 *
 * It comes before mw_stint_end(), mw_stint_renew() and mw_stint_admit().
 *
 * Context: Under the groups' lock.
 */
void mw_stint_charge(struct mw_stint *stint, const u32 *events, const struct mw_moment *at)
{
	struct mw_group_budget *level;
	int dir;

	for (level = stint->group; level; level = level->parent)
		bring_up_to_date(level, at);
	stint->moved = events[MW_READ] || events[MW_WRITE];
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		s64 bytes = (s64)events[dir] * stint->bytes_per_event[dir];
		s64 unpaid = mw_max(bytes - stint->prepaid[dir], 0);

		if (!bytes)
			continue;
		stint->prepaid[dir] -= bytes - unpaid;
		for (level = stint->group; level; level = level->parent)
			charge_level(stint, &level->account[dir], dir, bytes, unpaid);
		stint->credit[dir] = mw_max(stint->credit[dir] - unpaid, 0);
	}
}

/* Takes @paid from every limit above a task, or gives it back, and notes @booked. */
static void transfer(struct mw_group_budget *group, int dir, s64 paid, s64 booked)
{
	for (; group; group = group->parent) {
		struct mw_group_account *account = &group->account[dir];

		if (!account->normal.limited)
			continue;
		if (paid < 0)
			mw_bucket_refund(&account->normal, -paid);
		else
			account->normal.balance -= paid;
		account->booked += booked;
	}
}

/**
 * mw_stint_end() - give back what was paid for and not used
 * @stint: the core's
 *
 * Context: Under the groups' lock.
 */
void mw_stint_end(struct mw_stint *stint)
{
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		if (stint->prepaid[dir])
			transfer(stint->group, dir, -stint->prepaid[dir], 0);
		stint->prepaid[dir] = 0;
	}
}

/* What a task's groups have to give in one direction. */
struct supply {
	s64 slice;
	s64 turn;			/* what a task books */
	s64 balance;
	u64 due_ns;			/* if there is no balance: when there will be */
	struct mw_group_budget *last;	/* and the group that decides that */
};

static void survey(struct mw_group_budget *group, int dir, bool section, struct supply *supply)
{
	supply->slice = MW_BOTTOMLESS;
	supply->turn = MW_BOTTOMLESS;
	supply->balance = MW_BOTTOMLESS;
	supply->due_ns = 0;
	for (; group; group = group->parent) {
		const struct mw_group_account *account = &group->account[dir];
		const struct mw_bucket *bucket = section ? &account->protected_budget :
							   &account->normal;
		u64 due_ns;
		s64 turn;

		if (!bucket->limited)
			continue;
		supply->slice = mw_min(supply->slice, account->slice);
		supply->balance = mw_min(supply->balance, bucket->balance);
		/* Turns that left some of a window over would leave it to the quickest task. */
		turn = mw_div(bucket->whole, mw_max(group->crowd, group->tickets + 1));
		supply->turn = mw_min(supply->turn, mw_max(turn, account->slice));
		due_ns = bucket->balance > 0 ? 0 : mw_bucket_due(bucket, &group->window);
		if (due_ns > supply->due_ns) {
			supply->due_ns = due_ns;
			supply->last = group;
		}
	}
}

/* How far a task may go ahead of the hogs, at every level that is spent. */
static s64 go_ahead(struct mw_stint *stint, struct mw_claim *claim, int dir, bool section)
{
	const struct mw_group_budget *level;
	s64 bytes = MW_BOTTOMLESS;

	for (level = stint->group; level; level = level->parent) {
		const struct mw_group_account *account = &level->account[dir];
		const struct mw_bucket *bucket = section ? &account->protected_budget :
							   &account->normal;

		if (bucket->limited && bucket->balance <= 0)
			bytes = mw_min(bytes, mw_claim_allowance(claim, bucket, dir, section,
								 level->tickets));
	}
	if (bytes)
		stint->rank = claim->rank;
	return bytes;
}

/* False if the stint has nothing left in @dir, and the groups have nothing to give. */
static bool top_up(struct mw_stint *stint, struct mw_claim *claim, int dir, struct supply *supply)
{
	if (stint->prepaid[dir] || stint->credit[dir])
		return true;
	survey(stint->group, dir, false, supply);
	if (supply->balance <= 0) {
		stint->credit[dir] = go_ahead(stint, claim, dir, false);
		return stint->credit[dir];
	}
	if (supply->slice == MW_BOTTOMLESS) {
		stint->credit[dir] = MW_BOTTOMLESS;
		return true;
	}
	stint->prepaid[dir] = mw_min(supply->slice, supply->balance);
	transfer(stint->group, dir, stint->prepaid[dir], 0);
	return true;
}

/* Sets the cap.  False if a protected budget is spent. */
static bool set_cap(struct mw_stint *stint, struct mw_claim *claim, int dir, struct supply *supply)
{
	s64 small = (s64)MW_CREDIT_MIN * stint->bytes_per_event[dir], most;

	stint->cap[dir] = stint->prepaid[dir] + stint->credit[dir];
	if (!stint->protecting)
		return true;
	survey(stint->group, dir, true, supply);
	/* Other cores see the same balance, so each takes only a part. */
	most = supply->balance <= 0 ? go_ahead(stint, claim, dir, true) :
				      mw_min(supply->balance, mw_max(supply->balance / 4, small));
	stint->cap[dir] = mw_min(stint->cap[dir], most ?: small);
	return most;
}

/**
 * mw_stint_renew() - get the running task more budget, and set the caps
 * @stint: the core's
 * @claim: the task's
 *
 * Context: Under the groups' lock.
 * Return: why the task is to be held, if it is.
 */
enum mw_bar mw_stint_renew(struct mw_stint *stint, struct mw_claim *claim)
{
	enum mw_bar bar = MW_BAR_NONE;
	struct supply supply;
	int dir;

	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		if (!top_up(stint, claim, dir, &supply))
			bar = MW_BAR_LIMIT;
		if (!set_cap(stint, claim, dir, &supply) && (stint->moved || bar))
			return MW_BAR_SECTION;
	}
	return bar;
}

static void count_ticket(struct mw_group_budget *group, int change)
{
	for (; group; group = group->parent) {
		group->tickets += change;
		group->peak = mw_max(group->peak, group->tickets);
	}
}

static void void_ticket(struct mw_ticket *ticket, bool refund)
{
	int dir;

	count_ticket(ticket->group, -1);
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		transfer(ticket->group, dir, refund ? -ticket->bytes[dir] : 0, -ticket->bytes[dir]);
	ticket->group = NULL;
}

/**
 * mw_ticket_cancel() - give up a booking, as a task leaves its hold early, or its group
 * @ticket: the task's
 * @at: the time and the epoch
 *
 * Context: Under the groups' lock.
 */
void mw_ticket_cancel(struct mw_ticket *ticket, const struct mw_moment *at)
{
	struct mw_group_budget *level;

	if (ticket->epoch != at->epoch)
		ticket->group = NULL;
	for (level = ticket->group; level; level = level->parent)
		bring_up_to_date(level, at);
	void_ticket(ticket, true);
}

/* Light tasks book nothing, so they may have used up a turn since it was booked. */
static bool is_overtaken(const struct mw_ticket *ticket)
{
	const struct mw_group_budget *level;
	int dir;

	for (level = ticket->group; level; level = level->parent) {
		for (dir = 0; dir < MW_NR_DIRS; dir++) {
			const struct mw_group_account *account = &level->account[dir];

			if (ticket->bytes[dir] &&
			    account->normal.balance + account->booked <= -account->normal.whole)
				return true;
		}
	}
	return false;
}

static void redeem(struct mw_stint *stint, struct mw_ticket *ticket, u64 now_ns)
{
	bool late = now_ns - ticket->due_ns >= LAPSE_WINDOWS * ticket->group->window.period_ns;
	int dir;

	void_ticket(ticket, false);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		if (!ticket->bytes[dir])
			continue;
		stint->credit[dir] = 0;
		if (!late)
			stint->prepaid[dir] += ticket->bytes[dir];
		else if (ticket->lapses)	/* it may never be in time, so it pays again */
			stint->credit[dir] = ticket->bytes[dir];
	}
	ticket->lapses += late;
}

static bool refuse(struct mw_ticket *ticket, const struct mw_claim *claim,
		   const struct supply *supply, int dir, bool section)
{
	ticket->cause.group = supply->last;
	ticket->cause.dir = (enum mw_dir)dir;
	ticket->cause.section = section;
	ticket->retry_ns = claim->hog ? supply->due_ns : supply->last->window.end_ns;
	return false;
}

/* The task keeps what it has paid for in the other direction, or two limits would starve it. */
static void book(struct mw_stint *stint, struct mw_ticket *ticket, int spent,
		 const struct supply *supply, u64 epoch)
{
	int dir;

	ticket->group = stint->group;
	ticket->epoch = epoch;
	ticket->due_ns = supply->due_ns;
	count_ticket(stint->group, 1);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		s64 paid = dir == spent ? supply->turn : 0;

		ticket->bytes[dir] = stint->prepaid[dir] + paid;
		stint->prepaid[dir] = 0;
		transfer(stint->group, dir, paid, ticket->bytes[dir]);
	}
}

/**
 * mw_stint_admit() - let a task out of its hold and set the caps, or refuse
 * @stint: the core's
 * @claim: the task's
 * @ticket: the task's, which gets the reason for a refusal
 * @at: the time and the epoch
 *
 * Context: Under the groups' lock.
 * Return: whether the task may go on.
 */
bool mw_stint_admit(struct mw_stint *stint, struct mw_claim *claim, struct mw_ticket *ticket,
		    const struct mw_moment *at)
{
	struct supply supply;
	int dir;

	if (ticket->group && (ticket->group != stint->group || ticket->epoch != at->epoch))
		mw_ticket_cancel(ticket, at);
	if (ticket->group && at->now_ns < ticket->due_ns)
		return false;
	if (is_overtaken(ticket))
		mw_ticket_cancel(ticket, at);
	/* Being woken is no reason for new credit. */
	if (ticket->cause.group && !ticket->cause.section)
		stint->credit[ticket->cause.dir] = 0;

	ticket->passes += ticket->cause.section && at->now_ns >= ticket->retry_ns;
	for (dir = 0; dir < MW_NR_DIRS; dir++)
		if (!set_cap(stint, claim, dir, &supply) && ticket->passes < MW_PASSES_MAX)
			return refuse(ticket, claim, &supply, dir, true);

	if (ticket->group)
		redeem(stint, ticket, at->now_ns);
	for (dir = 0; dir < MW_NR_DIRS; dir++) {
		if (!top_up(stint, claim, dir, &supply)) {
			if (claim->hog)
				book(stint, ticket, dir, &supply, at->epoch);
			return refuse(ticket, claim, &supply, dir, false);
		}
		set_cap(stint, claim, dir, &supply);
	}
	return true;
}
