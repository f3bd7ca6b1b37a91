/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_CHAINS_H
#define MEMWEIR_CHAINS_H

#include "act.h"

/* A wake-up that may be part of a thread's exit, which is so if it never begins again. */
enum mw_doubt { MW_SURE, MW_AFTER_WAIT, MW_AFTER_SLEEP };

/* What a thread's habit says of one of its wake-ups. */
struct mw_turn {
	bool begins;
	bool as_usual;		/* and that habit has shown often enough to be no start-up's */
	bool self_led;		/* its habit is to wait for a timer or an interrupt */
	bool unclear;
	bool many_callers;	/* so that one may only be the owner of a lock */
	enum mw_doubt doubt;
	s64 period_ns;
};

struct mw_member {
	struct mw_member *next;
	struct mw_who who;
	int caller;		/* the member that woke it */
	bool awaited;		/* it counts, or one that does went on from its wake-up */
};

struct mw_step {
	s64 begin_ns;
	s64 end_ns;		/* so far */
	s64 period_ns;		/* the leader's; 0 if it has none */
	struct mw_member leader;	/* and after it the others */
	bool unclear;		/* the leader's sleeps cannot be told from waits in mid-step */
	bool counted, missed;	/* for the user */

	bool alone;		/* a stage, in which no other's work counts */
	bool void_at_exit;
	struct mw_seat *seats;
	struct mw_step *next;	/* of the same leader */
};

/*
 * A thread's part in a step.  It lasts until the thread begins anew, as any sleep of its may turn
 * out to be a wait in mid-step.
 */
struct mw_seat {
	struct mw_step *step;	/* NULL: it has none */
	struct mw_seat *next;
	int tid;
	bool counts;
	bool active;
	bool by_timer;
	enum mw_doubt doubt;
	s64 doubtful_end_ns;
	s64 timer_ns;
};

/* How a step stands. */
struct mw_span {
	s64 end_ns;
	s64 sure_end_ns;	/* without what may yet turn out to be the program's exit */
	bool finished;
	bool over;		/* this is the last of it */
};

/* Which steps are wanted, and where they go. */
struct mw_aim {
	bool (*is_first)(void *user, const struct mw_who *who);
	/* With it, only their work counts.  Else the first's does, and real-time members'. */
	bool (*is_last)(void *user, const struct mw_who *who);
	void (*out)(void *user, struct mw_step *step, const struct mw_span *span);
	void *user;
	/* A first thread that another wakes has a step of its own, and no part in the other's. */
	bool named;
	/* Of one leader's steps, past which the oldest goes out as it stands.  Not 0. */
	unsigned int most_steps;
};

/* All zero at first, but for the aim. */
struct mw_chains {
	struct mw_aim aim;
	struct mw_line *lines;	/* one for each leader */
	bool out_of_memory;
};

void mw_chains_wake(struct mw_chains *chains, struct mw_seat *seat, const struct mw_seat *caller,
		    const struct mw_act *act, const struct mw_turn *turn);
void mw_chains_rest(struct mw_seat *seat, const struct mw_act *act);
void mw_chains_end(struct mw_chains *chains, struct mw_seat *seat);
void mw_chains_give_out(struct mw_chains *chains, s64 now_ns);
bool mw_chains_have_leader(const struct mw_chains *chains);
void mw_chains_forget(struct mw_chains *chains, bool give_out);
void mw_chains_survey(const struct mw_chains *chains, s64 now_ns);

#endif /* MEMWEIR_CHAINS_H */
