// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the steps of one aim, in the module and in memweirctl alike: see docs/steps.md.
 * Acts go in, in the order of time, and wait here until their threads' habits are known.
 *
 * The caller keeps all calls for one finder apart.
 */
#include "finder.h"
#include "habit.h"
#include "process.h"

#define BUCKETS 256
/* Until its lesson is whole, a habit is learnt anew after so many wake-ups. */
#define STRIDE 8

struct actor {
	struct actor *next;
	int tid;
	bool matters;		/* it is worth waiting for its habit */
	bool learnt;
	bool has_begun;
	int nr_wakes;
	int studied;		/* of those, for a habit before it is learnt */
	struct mw_seat seat;
	struct mw_wake last_begin;
	struct mw_habit habit;
	struct mw_wake wakes[MW_LESSON];
};

/* An actor lives until its going is judged, which comes after all that refers to it. */
struct pending {
	struct pending *next;
	struct actor *actor, *caller;
	struct mw_act act;
};

struct mw_finder {
	struct mw_finder_plan plan;
	struct mw_chains chains;
	struct pending *first, *last;
	unsigned int nr_pending;
	struct actor *actors[BUCKETS];
	struct mw_study study;
};

static struct actor **find_actor(struct mw_finder *finder, int tid)
{
	struct actor **link = &finder->actors[(unsigned int)tid % BUCKETS];

	while (*link && (*link)->tid != tid)
		link = &(*link)->next;
	return link;
}

/* A stretch of trouble, such as long waits for a lock, is not to change what it waits for. */
static void learn(struct mw_finder *finder, struct actor *actor)
{
	const struct mw_habit *old = &actor->habit;
	struct mw_habit habit;

	mw_habit_learn(&habit, actor->wakes, actor->nr_wakes, &finder->study);
	if (!actor->learnt || !old->known ||
	    (habit.source == old->source && habit.period_ns && habit.anchored >= old->anchored))
		actor->habit = habit;
	actor->studied = actor->nr_wakes;
	if (actor->nr_wakes == MW_LESSON) {
		actor->nr_wakes = 0;
		actor->learnt = true;
	}
}

static void find_turn(const struct actor *actor, const struct mw_wake *wake, struct mw_turn *turn)
{
	const struct mw_wake *last = actor->has_begun ? &actor->last_begin : NULL;
	const struct mw_habit *habit = &actor->habit;
	bool usual;

	if (!habit->known) {
		/* Its only wake-up may as well be the signal to start up. */
		turn->begins = !wake->caller || (wake->source == MW_BY_CALL && !last);
		turn->doubt = wake->caller ? MW_AFTER_WAIT : MW_SURE;
		return;
	}
	turn->begins = mw_habit_begins(habit, wake, last);
	turn->self_led = habit->source != MW_BY_CALL;
	turn->period_ns = habit->period_ns;
	turn->unclear = habit->unclear;
	turn->many_callers = habit->nr_callers > 1;
	usual = wake->source == habit->source &&
		(!habit->anchored || mw_habit_is_on_time(habit, wake, last));
	if (turn->begins ? !usual : mw_habit_is_strange(habit, wake))
		turn->doubt = wake->source == MW_BY_TIMER ? MW_AFTER_SLEEP : MW_AFTER_WAIT;
	turn->as_usual = turn->doubt == MW_SURE &&
			 (actor->learnt || actor->studied > (habit->period_ns ? 2 : 4));
}

static void judge(struct mw_finder *finder, const struct pending *pending)
{
	const struct mw_act *act = &pending->act;
	struct actor *actor = pending->actor;
	struct mw_turn turn = { 0 };

	if (act->kind == MW_ACT_WAKES) {
		if (!actor->learnt && actor->studied != actor->nr_wakes &&
		    (actor->studied < STRIDE || actor->nr_wakes >= actor->studied + STRIDE))
			learn(finder, actor);
		find_turn(actor, &act->wake, &turn);
		if (turn.begins) {
			actor->has_begun = true;
			actor->last_begin = act->wake;
		}
		mw_chains_wake(&finder->chains, &actor->seat,
			       pending->caller ? &pending->caller->seat : NULL, act, &turn);
	} else if (act->kind == MW_ACT_RESTS && actor) {
		mw_chains_rest(&actor->seat, act);
	} else if (act->kind == MW_ACT_GOES && actor) {
		mw_chains_end(&finder->chains, &actor->seat);
		mw_free(actor);
	} else if (act->kind == MW_ACT_ALL_LOST) {
		mw_chains_forget(&finder->chains, true);
	}
	if (finder->plan.judged)
		finder->plan.judged(finder->plan.aim.user, act, &turn);
}

/**
 * mw_finder_judge() - judge the acts up to a time, and beyond as far as the habits are known
 * @finder: the aim's
 * @until_ns: the time
 *
 * Context: May sleep.
 */
void mw_finder_judge(struct mw_finder *finder, s64 until_ns)
{
	struct pending *pending;

	while ((pending = finder->first)) {
		if (pending->act.kind == MW_ACT_WAKES && pending->actor->matters &&
		    !pending->actor->learnt && pending->act.time_ns > until_ns &&
		    finder->nr_pending < finder->plan.most_pending)
			return;
		judge(finder, pending);
		finder->first = pending->next;
		finder->nr_pending--;
		mw_free(pending);
		mw_give_way();
	}
}

/**
 * mw_finder_take() - add the next act
 * @finder: the aim's
 * @act: no earlier than the last, but for some microseconds
 *
 * Context: May sleep.
 * Return: false if memory has run out.  The finder is then only fit to be destroyed.
 */
bool mw_finder_take(struct mw_finder *finder, const struct mw_act *act)
{
	struct actor **link = find_actor(finder, act->who.tid), *actor;
	const struct mw_aim *aim = &finder->plan.aim;
	struct pending *pending;

	if (act->kind == MW_ACT_WAKES && !*link) {
		*link = mw_alloc(sizeof(**link));
		if (!*link)
			return false;
		(*link)->tid = act->who.tid;
	}
	pending = mw_alloc(sizeof(*pending));
	if (!pending)
		return false;
	actor = *link;
	pending->act = *act;
	pending->actor = actor;
	*(finder->first ? &finder->last->next : &finder->first) = pending;
	finder->last = pending;
	finder->nr_pending++;

	if (act->kind == MW_ACT_WAKES) {
		pending->caller = act->wake.caller ? *find_actor(finder, act->wake.caller) : NULL;
		actor->matters = actor->matters || act->who.priority > 0 ||
				 aim->is_first(aim->user, &act->who);
		actor->wakes[actor->nr_wakes++] = act->wake;
		if (actor->nr_wakes == MW_LESSON)
			learn(finder, actor);
	} else if (act->kind == MW_ACT_GOES && actor) {
		*link = actor->next;
		actor->matters = false;	/* there is no more to wait for */
	}
	mw_finder_judge(finder, act->time_ns - finder->plan.patience_ns);
	return !finder->chains.out_of_memory;
}

static s64 judged_until(const struct mw_finder *finder, s64 now_ns)
{
	return finder->first ? finder->first->act.time_ns : now_ns;
}

/**
 * mw_finder_wait() - let time pass with no act
 * @finder: the aim's
 * @now_ns: up to when it has been given all acts
 *
 * Context: May sleep.
 */
void mw_finder_wait(struct mw_finder *finder, s64 now_ns)
{
	mw_finder_judge(finder, now_ns - finder->plan.patience_ns);
	mw_chains_give_out(&finder->chains, judged_until(finder, now_ns));
}

/**
 * mw_finder_survey() - show the aim's out() the steps that are not over
 * @finder: the aim's
 * @now_ns: up to when it has been given all acts
 *
 * Context: May sleep.
 */
void mw_finder_survey(const struct mw_finder *finder, s64 now_ns)
{
	mw_chains_survey(&finder->chains, judged_until(finder, now_ns));
}

/**
 * mw_finder_has_leader() - whether a thread leads steps now
 * @finder: the aim's
 *
 * Context: Any.
 */
bool mw_finder_has_leader(const struct mw_finder *finder)
{
	return mw_chains_have_leader(&finder->chains);
}

/**
 * mw_finder_create() - make a finder
 * @plan: what it is to find
 *
 * Context: May sleep.
 * Return: the finder, or NULL.
 */
struct mw_finder *mw_finder_create(const struct mw_finder_plan *plan)
{
	struct mw_finder *finder = mw_alloc(sizeof(*finder));

	if (finder) {
		finder->plan = *plan;
		finder->chains.aim = plan->aim;
	}
	return finder;
}

/**
 * mw_finder_destroy() - free a finder; no more steps come out
 * @finder: or NULL
 *
 * Context: May sleep.
 */
void mw_finder_destroy(struct mw_finder *finder)
{
	struct pending *pending;
	struct actor *actor;
	int i;

	if (!finder)
		return;
	mw_chains_forget(&finder->chains, false);
	while ((pending = finder->first)) {
		finder->first = pending->next;
		if (pending->act.kind == MW_ACT_GOES)
			mw_free(pending->actor);
		mw_free(pending);
		mw_give_way();
	}
	for (i = 0; i < BUCKETS; i++) {
		while ((actor = finder->actors[i])) {
			finder->actors[i] = actor->next;
			mw_free(actor);
		}
	}
	mw_free(finder);
}
