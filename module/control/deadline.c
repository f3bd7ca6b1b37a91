// SPDX-License-Identifier: GPL-2.0-only
/* One deadline: acts go into its finder, and the steps that come out are counted. */
#include <linux/string.h>

#include "deadline.h"
#include "percpu/trace.h"

#define STEPS_MAX 1024
#define PENDING_MAX 16384
/* What looks like a program's exit, but lasts this long, is a step after all. */
#define DOUBT_NS MW_SECOND

/* In tenths of the deadline. */
static const u8 bounds[MW_BINS] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 50, 100 };

/**
 * mw_deadline_bound() - find the longest step that falls in a bin
 * @deadline: whose histogram it is
 * @bin: less than MW_BINS
 *
 * Context: Any.
 */
s64 mw_deadline_bound(const struct mw_deadline *deadline, unsigned int bin)
{
	return mw_div(deadline->spec.time_ns * bounds[bin], 10);
}

static bool is_first(void *user, const struct mw_who *who)
{
	const struct mw_leader *first = &((struct mw_deadline *)user)->spec.first;

	return (!*first->name || !strcmp(first->name, who->name)) &&
	       (!first->real_time || who->priority);
}

static bool is_last(void *user, const struct mw_who *who)
{
	return !strcmp(((struct mw_deadline *)user)->spec.last, who->name);
}

/* A step is counted as soon as it seems done or is late: it may be a second until it is over. */
static void count(void *user, struct mw_step *step, const struct mw_span *span)
{
	struct mw_deadline *deadline = user;
	bool doubted = deadline->now_ns - step->begin_ns < DOUBT_NS || span->finished;
	s64 took_ns = (doubted ? span->sure_end_ns : span->end_ns) - step->begin_ns;
	bool late = took_ns > deadline->spec.time_ns;
	unsigned int bin = 0;

	if (!late && !span->over && (!span->finished || took_ns <= 0))
		return;
	took_ns = mw_max(took_ns, 0);
	deadline->worst_ns = mw_max(deadline->worst_ns, took_ns);
	deadline->period_ns = step->period_ns;
	deadline->unclear = step->unclear;
	deadline->nr_steps += !step->counted;
	step->counted = true;
	if (late && !step->missed) {
		step->missed = true;
		deadline->nr_missed++;
		trace_memweir_miss(step->leader.who.tid, step->leader.who.name, step->begin_ns,
				   took_ns, deadline->spec.time_ns, span->finished);
	}
	if (!span->over)
		return;
	while (bin < MW_BINS && took_ns > mw_deadline_bound(deadline, bin))
		bin++;
	deadline->bins[bin]++;
	deadline->total_ns += took_ns;
}

static struct mw_finder *create_finder(struct mw_deadline *deadline)
{
	const struct mw_finder_plan plan = {
		.aim = {
			.is_first = is_first,
			.is_last = *deadline->spec.last ? is_last : NULL,
			.out = count,
			.user = deadline,
			.named = !deadline->spec.first.real_time,
			.most_steps = STEPS_MAX,
		},
		.patience_ns = MW_USUAL_PATIENCE_NS,
		.most_pending = PENDING_MAX,
	};

	return mw_finder_create(&plan);
}

/**
 * mw_deadline_take() - follow an act
 * @deadline: which may have a step in it
 * @act: the next
 *
 * Context: May sleep.  Under the watch's mutex.
 */
void mw_deadline_take(struct mw_deadline *deadline, const struct mw_act *act)
{
	deadline->nr_lost += act->kind == MW_ACT_ALL_LOST;
	deadline->finder = deadline->finder ?: create_finder(deadline);
	if (deadline->finder && mw_finder_take(deadline->finder, act))
		return;
	mw_finder_destroy(deadline->finder);
	deadline->finder = NULL;
	deadline->nr_lost++;
}

/**
 * mw_deadline_survey() - count the steps that are late, though they are not over
 * @deadline: whose
 * @now_ns: up to when it has been given all acts
 *
 * Context: May sleep.  Under the watch's mutex.
 */
void mw_deadline_survey(struct mw_deadline *deadline, s64 now_ns)
{
	deadline->now_ns = now_ns;
	if (!deadline->finder)
		return;
	mw_finder_wait(deadline->finder, now_ns);
	mw_finder_survey(deadline->finder, now_ns);
}
