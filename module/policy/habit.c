// SPDX-License-Identifier: GPL-2.0-only
/* Which of a thread's sleeps is its wait for new work.  All others are waits in mid-step. */
#include "habit.h"
#include "process.h"

/* Waits in mid-step that may lie between two releases. */
#define NAPS_MAX 24
#define ENOUGH_TO_DOUBT 4

static s64 remainder_of(s64 time_ns, s64 period_ns)
{
	u64 size = time_ns < 0 ? -time_ns : time_ns;

	return size - mw_div(size, period_ns) * period_ns;
}

static void add(struct mw_times *times, s64 time_ns)
{
	times->at[times->count++] = time_ns;
}

/* Returns its place. */
static int insert(struct mw_times *times, s64 time_ns)
{
	int i;

	mw_give_way();
	for (i = times->count++; i && times->at[i - 1] > time_ns; i--)
		times->at[i] = times->at[i - 1];
	times->at[i] = time_ns;
	return i;
}

/* @times is in order.  Returns the place, or -1. */
static int find(const struct mw_times *times, s64 time_ns)
{
	int low = 0, high = times->count;

	while (low < high) {
		int middle = (low + high) / 2;

		if (times->at[middle] == time_ns)
			return middle;
		if (times->at[middle] < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

/* From the least up; 0 if there is none. */
static s64 ranked(struct mw_study *study, const struct mw_times *times, int rank)
{
	int i;

	study->sorted.count = 0;
	for (i = 0; i < times->count; i++)
		insert(&study->sorted, times->at[i]);
	return times->count ? study->sorted.at[rank] : 0;
}

static s64 median(struct mw_study *study, const struct mw_times *times)
{
	return ranked(study, times, (times->count - 1) / 2);
}

/* Start-up and exit may have one long wait each, which is not to outweigh the rest. */
static s64 usual_longest(struct mw_study *study, const struct mw_times *times)
{
	return ranked(study, times, times->count - 1 - mw_min(2, (times->count - 1) / 2));
}

/* Of the releases.  They last until the next call. */
static const struct mw_times *find_gaps(struct mw_study *study, int stride)
{
	int i;

	study->gaps.count = 0;
	for (i = stride; i < study->releases.count; i++)
		add(&study->gaps, study->releases.at[i] - study->releases.at[i - stride]);
	return &study->gaps;
}

static bool are_regular(struct mw_study *study, const struct mw_times *times)
{
	s64 middle = median(study, times);
	int i, alike = 0;

	for (i = 0; i < times->count; i++)
		alike += mw_max(times->at[i] - middle, middle - times->at[i]) <= middle / 8;
	return middle > 0 && 4 * alike >= 3 * times->count;
}

static void note_expiry(struct mw_study *study, const struct mw_wake *wake)
{
	int i, place = find(&study->expiries, wake->asked_ns);

	if (place < 0) {
		place = insert(&study->expiries, wake->asked_ns);
		for (i = study->expiries.count - 1; i > place; i--)
			study->slept_ns[i] = study->slept_ns[i - 1];
	}
	study->slept_ns[place] = wake->slept_ns;
}

/* Returns the place of the second of three expiries that begin at @first, or -1. */
static int find_triple(const struct mw_times *expiries, int first, s64 period_ns)
{
	int second = find(expiries, expiries->at[first] + period_ns);

	return second >= 0 && find(expiries, expiries->at[second] + period_ns) >= 0 ? second : -1;
}

/* Returns the least period above @tried_ns that three expiries keep, or 0. */
static s64 next_period(const struct mw_times *expiries, s64 tried_ns)
{
	s64 least_ns = 0;
	int i, j;

	for (i = 0; i < expiries->count; i++) {
		mw_give_way();
		for (j = i + 1; j < expiries->count && j <= i + NAPS_MAX; j++) {
			s64 period_ns = expiries->at[j] - expiries->at[i];

			if (least_ns && period_ns >= least_ns)
				break;
			if (period_ns > tried_ns && find_triple(expiries, i, period_ns) >= 0)
				least_ns = period_ns;
		}
	}
	return least_ns;
}

/* Of the phases that keep a period for most of @span_ns, takes the one after the longest sleep. */
static bool choose_phase(struct mw_habit *habit, struct mw_study *study, s64 span_ns)
{
	const struct mw_times *expiries = &study->expiries;
	s64 idle_ns, period_ns = habit->period_ns;
	u64 seen = 0;
	int i, j;

	for (i = 0; i < expiries->count; i++) {
		if ((seen >> i & 1) || find_triple(expiries, i, period_ns) < 0)
			continue;
		study->sleeps.count = 0;
		for (j = i; j < expiries->count; j++) {
			int second = find_triple(expiries, j, period_ns);

			mw_give_way();
			if (second < 0 ||
			    remainder_of(expiries->at[j] - expiries->at[i], period_ns))
				continue;
			seen |= (u64)1 << j;
			add(&study->sleeps, study->slept_ns[second]);
		}
		if (2 * (study->sleeps.count + 1) <= (s64)mw_div(span_ns, period_ns))
			continue;
		idle_ns = median(study, &study->sleeps);
		if (!habit->anchored || idle_ns > habit->idle_ns) {
			habit->anchored = true;
			habit->anchor_ns = expiries->at[i];
			habit->idle_ns = idle_ns;
		}
	}
	return habit->anchored;
}

/* The shortest period that absolute timers keep exactly, for most of the time. */
static bool find_clock(struct mw_habit *habit, const struct mw_wake *wakes, int count,
		       struct mw_study *study)
{
	s64 usual_sleep_ns, longest_ns, span_ns = 0;
	const struct mw_times *gaps;
	int i;

	study->expiries.count = 0;
	study->releases.count = 0;
	study->sleeps.count = 0;
	for (i = 0; i < count; i++) {
		if (!wakes[i].absolute)
			continue;
		note_expiry(study, &wakes[i]);
		insert(&study->releases, wakes[i].release_ns);
		add(&study->sleeps, wakes[i].slept_ns);
	}
	usual_sleep_ns = median(study, &study->sleeps);
	gaps = find_gaps(study, 1);
	longest_ns = usual_longest(study, gaps);
	for (i = 0; i < gaps->count; i++)
		span_ns += mw_min(gaps->at[i], longest_ns);

	do {
		habit->period_ns = next_period(&study->expiries, habit->period_ns);
	} while (habit->period_ns && !choose_phase(habit, study, span_ns));
	/* A period that is not exact may still have a multiple that is. */
	return habit->period_ns &&
	       !(are_regular(study, gaps) &&
		 3 * (u64)median(study, gaps) < 2 * (u64)habit->period_ns &&
		 usual_sleep_ns > habit->idle_ns - habit->idle_ns / 4);
}

/* Of the wake-ups from one source, after at most @most_ns, and by @caller unless that is 0. */
static s64 weigh(const struct mw_study *study, enum mw_source source, int caller, s64 most_ns,
		 s64 longest_ns)
{
	s64 weight = 0;
	int i;

	mw_give_way();
	for (i = 0; i < study->nr_unasked; i++) {
		const struct mw_wake *wake = study->unasked[i];
		s64 slept_ns = mw_min(wake->slept_ns, longest_ns);

		if (wake->source == source && (!caller || wake->caller == caller) &&
		    slept_ns <= most_ns)
			weight += slept_ns / 64 + 1;
	}
	return weight;
}

static bool is_usual_caller(const struct mw_habit *habit, int caller)
{
	int i;

	for (i = 0; i < habit->nr_callers; i++)
		if (i == MW_USUAL_CALLERS_MAX || habit->callers[i] == caller)
			return true;
	return false;
}

/* The owner of a lock wakes it too, but for less of its time. */
static void find_callers(struct mw_habit *habit, const struct mw_study *study, s64 longest_ns)
{
	s64 top = 0;
	int pass, i;

	for (pass = 0; pass < 2; pass++) {
		for (i = 0; i < study->nr_unasked; i++) {
			int caller = study->unasked[i]->caller;
			s64 weight;

			if (!caller || is_usual_caller(habit, caller))
				continue;
			weight = weigh(study, MW_BY_CALL, caller, longest_ns, longest_ns);
			top = mw_max(top, weight);
			if (pass && weight >= top / 2 && habit->nr_callers++ < MW_USUAL_CALLERS_MAX)
				habit->callers[habit->nr_callers - 1] = caller;
		}
	}
}

/* With no such clock, its wait for work is the kind that takes most of its time. */
static void find_longest_wait(struct mw_habit *habit, struct mw_study *study)
{
	s64 longest_ns, weights[MW_BY_REPLY];
	int i;

	study->sleeps.count = 0;
	study->releases.count = 0;
	for (i = 0; i < study->nr_unasked; i++) {
		insert(&study->sleeps, study->unasked[i]->slept_ns);
		if (study->unasked[i]->source == MW_BY_CALL)
			add(&study->releases, study->unasked[i]->release_ns);
	}
	longest_ns = usual_longest(study, &study->sleeps);
	for (i = 0; i < MW_BY_REPLY; i++) {
		weights[i] = weigh(study, i, 0, longest_ns, longest_ns);
		if (weights[i] > weights[habit->source])
			habit->source = i;
	}
	/* A member may wait longer for a device than for its next call, and yet lead nothing. */
	if (habit->source == MW_BY_INTERRUPT &&
	    weights[MW_BY_CALL] >= weights[MW_BY_INTERRUPT] / 16 &&
	    study->releases.count >= ENOUGH_TO_DOUBT && are_regular(study, find_gaps(study, 1)))
		habit->source = MW_BY_CALL;

	/* Half of that time is in waits up to this length. */
	for (i = 0; i < study->sleeps.count; i++) {
		habit->idle_ns = mw_min(study->sleeps.at[i], longest_ns);
		if (2 * weigh(study, habit->source, 0, habit->idle_ns, longest_ns) >=
		    weights[habit->source])
			break;
	}
	if (habit->source == MW_BY_CALL)
		find_callers(habit, study, longest_ns);
}

static void find_period(struct mw_habit *habit, struct mw_study *study)
{
	int i, others = 0, naps = 0;
	bool cycles;

	study->sleeps.count = 0;
	study->releases.count = 0;
	for (i = 0; i < study->nr_unasked; i++) {
		const struct mw_wake *wake = study->unasked[i];

		if (wake->source != habit->source) {
			others++;
		} else if (mw_habit_is_long(habit, wake)) {
			add(&study->releases, wake->release_ns);
			add(&study->sleeps, wake->slept_ns);
		} else {
			naps++;
		}
	}
	habit->naps = 8 * naps > study->sleeps.count + 8;
	if (are_regular(study, find_gaps(study, 1)) ||
	    (habit->source == MW_BY_TIMER && are_regular(study, &study->sleeps))) {
		habit->period_ns = mw_max(median(study, &study->gaps), 0);
		return;
	}
	/* Two or three long waits in each cycle, of which any may be the one for work. */
	cycles = habit->source == MW_BY_INTERRUPT &&
		 (are_regular(study, find_gaps(study, 2)) ||
		  are_regular(study, find_gaps(study, 3)));
	habit->unclear = study->releases.count > ENOUGH_TO_DOUBT &&
			 (habit->source == MW_BY_TIMER || cycles || 4 * others > study->nr_unasked);
}

/**
 * mw_habit_is_on_time() - whether a wake-up keeps the period
 * @habit: a known one
 * @wake: the thread's
 * @last: the last that began a step, or NULL
 *
 * Context: Any.
 */
bool mw_habit_is_on_time(const struct mw_habit *habit, const struct mw_wake *wake,
			 const struct mw_wake *last)
{
	s64 gap_ns = last ? wake->release_ns - last->release_ns : 0, period_ns = habit->period_ns;

	if (!period_ns || wake->source != habit->source)
		return false;
	if (habit->anchored)
		return wake->absolute &&
		       (!remainder_of(wake->asked_ns - habit->anchor_ns, period_ns) ||
			(last && !remainder_of(wake->asked_ns - last->asked_ns, period_ns)));
	/* A late step's nap could fall on the next release by chance. */
	return !habit->naps && gap_ns > period_ns / 2 &&
	       remainder_of(gap_ns + period_ns / 16, period_ns) <= period_ns / 8;
}

/**
 * mw_habit_begins() - whether a wake-up is for new work.  In doubt it is not, which errs high
 * @habit: a known one
 * @wake: the thread's
 * @last: the last that was, or NULL
 *
 * Context: Any.
 */
bool mw_habit_begins(const struct mw_habit *habit, const struct mw_wake *wake,
		     const struct mw_wake *last)
{
	bool is_long = mw_habit_is_long(habit, wake);

	/* A time-out, after no work has come. */
	if (wake->source != habit->source)
		return wake->source == MW_BY_TIMER &&
		       wake->slept_ns > 2 * mw_max(habit->idle_ns, habit->period_ns);
	if (habit->source == MW_BY_CALL)
		return wake->slept_ns >= 0 && is_usual_caller(habit, wake->caller) &&
		       (!wake->called_again || is_long);
	if (!habit->period_ns || mw_habit_is_on_time(habit, wake, last))
		return true;
	/* A loop may set its clock anew after an overrun. */
	if (habit->anchored)
		return wake->absolute && is_long && last &&
		       wake->release_ns - last->release_ns > habit->period_ns;
	return is_long && (!last || wake->release_ns - last->release_ns >= habit->period_ns / 2);
}

/**
 * mw_habit_learn() - find a thread's habit
 * @habit: gets it; it is not known if the wake-ups are too few
 * @wakes: the thread's, in order
 * @count: at most MW_LESSON
 * @study: room to work in
 *
 * Context: May sleep.
 */
void mw_habit_learn(struct mw_habit *habit, const struct mw_wake *wakes, int count,
		    struct mw_study *study)
{
	static const struct mw_habit unknown;
	const struct mw_wake *last = NULL;
	int i;

	*habit = unknown;
	if (!find_clock(habit, wakes, count, study)) {
		*habit = unknown;
		study->nr_unasked = 0;
		for (i = 0; i < count; i++)
			if (wakes[i].source != MW_BY_REPLY)
				study->unasked[study->nr_unasked++] = &wakes[i];
		if (study->nr_unasked < 2)
			return;
		find_longest_wait(habit, study);
		find_period(habit, study);
	}
	habit->known = true;

	study->sleeps.count = 0;
	for (i = 0; i < count; i++) {
		mw_give_way();
		if (mw_habit_begins(habit, &wakes[i], last))
			last = &wakes[i];
		else
			add(&study->sleeps, wakes[i].slept_ns);
	}
	if (study->sleeps.count > ENOUGH_TO_DOUBT)
		habit->pause_ns = usual_longest(study, &study->sleeps);
}
