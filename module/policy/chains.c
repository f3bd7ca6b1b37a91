// SPDX-License-Identifier: GPL-2.0-only
/* The steps of one aim: who leads each, who takes part, and when the last has done. */
#include "chains.h"
#include "process.h"

/* A member that is seldom called gives up its seat after this long. */
#define LONGEST_WAIT_NS MW_SECOND
#define MEMBERS_MAX 64

/* One leader's steps. */
struct mw_line {
	struct mw_line *next;
	const struct mw_seat *leader;	/* NULL once it is gone */
	struct mw_step *oldest, *newest;
	unsigned int count;
};

static bool counts(const struct mw_aim *aim, const struct mw_who *who, const struct mw_step *step)
{
	if (aim->is_last)
		return aim->is_last(aim->user, who);
	return who->tid == step->leader.who.tid || (who->priority > 0 && !step->alone);
}

/* A member that is still at work may be doing that of the steps since, so it counts for those. */
static void extend(struct mw_step *step, s64 time_ns)
{
	for (; step && step->begin_ns < time_ns; step = step->next) {
		step->end_ns = mw_max(step->end_ns, time_ns);
		mw_give_way();
	}
}

static void leave(struct mw_seat *seat)
{
	struct mw_seat **link;

	if (!seat->step)
		return;
	for (link = &seat->step->seats; *link != seat;)
		link = &(*link)->next;
	*link = seat->next;
	seat->step = NULL;
}

static void sit(struct mw_seat *seat, struct mw_step *step)
{
	leave(seat);
	seat->step = step;
	seat->next = step->seats;
	step->seats = seat;
}

static struct mw_member *find_member(struct mw_step *step, int tid)
{
	struct mw_member *member = &step->leader;

	while (member && member->who.tid != tid)
		member = member->next;
	return member;
}

static void join(struct mw_chains *chains, struct mw_seat *seat, struct mw_step *step,
		 const struct mw_act *act)
{
	struct mw_member *last = &step->leader;
	int count = 1;

	sit(seat, step);
	seat->tid = act->who.tid;
	seat->counts = counts(&chains->aim, &act->who, step);
	seat->active = true;
	seat->by_timer = false;
	seat->doubt = MW_SURE;
	seat->doubtful_end_ns = 0;
	seat->timer_ns = 0;

	for (; last->who.tid != seat->tid && last->next; last = last->next)
		count++;
	if (last->who.tid == seat->tid || (count >= MEMBERS_MAX && !seat->counts))
		return;
	last->next = mw_alloc(sizeof(*last));
	if (!last->next) {
		chains->out_of_memory = true;
		return;
	}
	last->next->who = act->who;
	last->next->caller = act->wake.caller;
	last->next->awaited = seat->counts;
}

static void drop_oldest(struct mw_chains *chains, struct mw_line *line, bool give_out,
			bool finished)
{
	struct mw_step *step = line->oldest;
	const struct mw_span span = { step->end_ns, step->end_ns, finished, true };
	struct mw_member *member;

	while (step->seats)
		leave(step->seats);
	if (give_out && step->end_ns > 0)
		chains->aim.out(chains->aim.user, step, &span);
	while ((member = step->leader.next)) {
		step->leader.next = member->next;
		mw_free(member);
	}
	line->oldest = step->next;
	line->count--;
	mw_free(step);
	mw_give_way();
}

/* Those that are at work stay, or with @all go on to the next step.  Returns whether any is. */
static bool give_up_seats(struct mw_step *step, bool all, s64 now_ns)
{
	struct mw_seat *seat, *next;
	bool busy = false;

	for (seat = step->seats; seat; seat = next) {
		next = seat->next;
		if (!seat->counts || !seat->active) {
			extend(step, seat->doubtful_end_ns);
			leave(seat);
			continue;
		}
		busy = true;
		if (all) {
			step->end_ns = now_ns;
			sit(seat, step->next);
		}
	}
	return busy;
}

static void give_out(struct mw_chains *chains, struct mw_line *line, s64 now_ns)
{
	struct mw_step *step;

	while ((step = line->oldest)) {
		bool full = line->count > chains->aim.most_steps, busy = false;

		if (full || ((step->next || !line->leader) &&
			     now_ns - step->begin_ns > LONGEST_WAIT_NS))
			busy = give_up_seats(step, full, now_ns);
		if (step->seats)
			return;
		drop_oldest(chains, line, !step->void_at_exit, !busy);
	}
}

static struct mw_line *find_line(struct mw_chains *chains, const struct mw_seat *leader)
{
	struct mw_line **link = &chains->lines;

	while (*link && (*link)->leader != leader)
		link = &(*link)->next;
	if (!*link)
		*link = mw_alloc(sizeof(**link));
	if (*link)
		(*link)->leader = leader;
	return *link;
}

static void lead(struct mw_chains *chains, struct mw_seat *seat, const struct mw_act *act,
		 const struct mw_turn *turn)
{
	struct mw_line *line = find_line(chains, seat);
	struct mw_step *step = line ? mw_alloc(sizeof(*step)) : NULL;

	if (!step) {
		chains->out_of_memory = true;
		return;
	}
	*(line->oldest ? &line->newest->next : &line->oldest) = step;
	line->newest = step;
	line->count++;

	step->begin_ns = act->wake.release_ns;
	step->period_ns = turn->period_ns;
	step->leader.who = act->who;
	step->leader.awaited = true;
	step->unclear = turn->unclear;
	step->alone = chains->aim.named && act->wake.caller;
	step->void_at_exit = turn->doubt != MW_SURE;
	join(chains, seat, step, act);
	seat->by_timer = act->wake.source == MW_BY_TIMER;
	give_out(chains, line, act->time_ns);
}

static void go_on(struct mw_chains *chains, struct mw_seat *seat, struct mw_step *callers,
		  const struct mw_act *act, const struct mw_turn *turn)
{
	int leader;

	if (!seat->step) {
		/* A server with a timer passes a request on.  A real-time loop only had a lock. */
		if (callers && !(turn->self_led && act->who.priority > 0))
			join(chains, seat, callers, act);
		return;
	}
	leader = seat->step->leader.who.tid;
	if (!seat->counts && callers && callers != seat->step && leader != act->who.tid &&
	    callers->leader.who.tid == leader) {
		join(chains, seat, callers, act);
		return;
	}
	/* A wait that a sleep follows was not for the end of the program. */
	if (turn->doubt == MW_AFTER_SLEEP && seat->doubt == MW_AFTER_WAIT)
		extend(seat->step, seat->doubtful_end_ns);
	seat->doubt = mw_max(seat->doubt, turn->doubt);
	seat->active = true;
}

/**
 * mw_chains_wake() - follow a wake-up
 * @chains: the aim's
 * @seat: of the thread that wakes
 * @caller: of the thread that woke it, or NULL
 * @act: the wake-up
 * @turn: what the thread's habit says of it
 *
 * Context: May sleep.
 */
void mw_chains_wake(struct mw_chains *chains, struct mw_seat *seat, const struct mw_seat *caller,
		    const struct mw_act *act, const struct mw_turn *turn)
{
	struct mw_step *callers = caller ? caller->step : NULL, *own = seat->step;
	bool led_own = own && own->leader.who.tid == act->who.tid;
	bool may_be_a_lock = turn->many_callers && !callers && act->wake.caller && own && !led_own;
	const struct mw_aim *aim = &chains->aim;
	struct mw_member *member;

	if (!turn->begins || may_be_a_lock ||
	    (callers && callers->leader.who.tid == act->who.tid)) {
		go_on(chains, seat, callers, act, turn);
	} else {
		extend(own, seat->doubtful_end_ns);
		if (led_own)
			own->void_at_exit = false;
		leave(seat);
		if ((!callers || aim->named) && aim->is_first(aim->user, &act->who)) {
			lead(chains, seat, act, turn);
			return;
		}
		if (callers)
			join(chains, seat, callers, act);
	}
	if (!callers || seat->step != callers || !seat->counts)
		return;
	for (member = find_member(callers, act->wake.caller); member && !member->awaited;
	     member = find_member(callers, member->caller))
		member->awaited = true;
}

/**
 * mw_chains_rest() - follow a thread that goes to sleep
 * @seat: the thread's
 * @act: the rest
 *
 * Context: May sleep.
 */
void mw_chains_rest(struct mw_seat *seat, const struct mw_act *act)
{
	seat->active = false;
	seat->timer_ns = act->timer_ns;
	if (seat->counts && seat->doubt == MW_SURE)
		extend(seat->step, act->time_ns);
	else if (seat->counts)
		seat->doubtful_end_ns = act->time_ns;
}

/**
 * mw_chains_give_out() - end the steps that no one can add to any more
 * @chains: the aim's
 * @now_ns: up to when it has been given all acts
 *
 * Context: May sleep.
 */
void mw_chains_give_out(struct mw_chains *chains, s64 now_ns)
{
	struct mw_line *line, **link = &chains->lines;

	while ((line = *link)) {
		give_out(chains, line, now_ns);
		if (line->oldest) {
			link = &line->next;
		} else {
			*link = line->next;
			mw_free(line);
		}
	}
}

/**
 * mw_chains_end() - let go of a thread
 * @chains: the aim's
 * @seat: the thread's, which may be freed afterwards
 *
 * Context: May sleep.
 */
void mw_chains_end(struct mw_chains *chains, struct mw_seat *seat)
{
	struct mw_line *line;

	leave(seat);
	for (line = chains->lines; line; line = line->next)
		if (line->leader == seat)
			line->leader = NULL;
	/* Also those of leaders that have ended before their members. */
	mw_chains_give_out(chains, 0);
}

/**
 * mw_chains_have_leader() - whether a thread leads steps now
 * @chains: the aim's
 *
 * Context: Any.
 */
bool mw_chains_have_leader(const struct mw_chains *chains)
{
	const struct mw_line *line = chains->lines;

	while (line && !line->leader)
		line = line->next;
	return line;
}

/**
 * mw_chains_forget() - drop all steps, and free them
 * @chains: the aim's
 * @give_out: all but each leader's last, which may have gone on unseen, are to go out
 *
 * Context: May sleep.
 */
void mw_chains_forget(struct mw_chains *chains, bool give_out)
{
	struct mw_line *line;

	while ((line = chains->lines)) {
		while (line->oldest)
			drop_oldest(chains, line, give_out && line->oldest->next, true);
		chains->lines = line->next;
		mw_free(line);
	}
}

/* A leader that is not back at its timer when the next period is over has not done either. */
static bool is_stuck(const struct mw_seat *seat, s64 now_ns)
{
	const struct mw_step *step = seat->step;

	return seat->tid == step->leader.who.tid && seat->by_timer && step->period_ns > 0 &&
	       now_ns - mw_max(step->begin_ns + step->period_ns, seat->timer_ns) > step->period_ns;
}

static void add_seats(struct mw_span *span, const struct mw_step *step, s64 now_ns)
{
	const struct mw_seat *seat;

	for (seat = step->seats; seat; seat = seat->next) {
		bool busy = seat->counts && (seat->active || is_stuck(seat, now_ns));

		span->end_ns = mw_max(span->end_ns, busy ? now_ns : seat->doubtful_end_ns);
		if (busy && seat->doubt == MW_SURE)
			span->sure_end_ns = now_ns;
		span->finished &= !busy;
	}
}

/**
 * mw_chains_survey() - show the aim's out() the steps that are not over
 * @chains: the aim's
 * @now_ns: up to when it has been given all acts
 *
 * Context: May sleep.
 */
void mw_chains_survey(const struct mw_chains *chains, s64 now_ns)
{
	const struct mw_line *line;
	struct mw_step *step;

	for (line = chains->lines; line; line = line->next) {
		struct mw_span seats = { .finished = true }, span;

		for (step = line->oldest; step; step = step->next) {
			add_seats(&seats, step, now_ns);
			span = seats;
			span.end_ns = mw_max(span.end_ns, step->end_ns);
			span.sure_end_ns = step->void_at_exit ? 0 :
					   mw_max(span.sure_end_ns, step->end_ns);
			if (span.end_ns > step->begin_ns &&
			    (!step->void_at_exit || (line->leader && line->leader->step)))
				chains->aim.out(chains->aim.user, step, &span);
			mw_give_way();
		}
	}
}
