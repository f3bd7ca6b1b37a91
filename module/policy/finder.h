/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_FINDER_H
#define MEMWEIR_FINDER_H

#include "chains.h"

#define MW_USUAL_PATIENCE_NS (500 * MW_MS)

struct mw_finder;

struct mw_finder_plan {
	struct mw_aim aim;
	/* A thread's first wake-ups wait until its habit is known, but no longer than this. */
	s64 patience_ns;
	unsigned int most_pending;	/* acts, past which they do not wait either */
	/* If it is set, it gets each act in its turn.  The second is for a wake-up. */
	void (*judged)(void *user, const struct mw_act *act, const struct mw_turn *turn);
};

struct mw_finder *mw_finder_create(const struct mw_finder_plan *plan);
void mw_finder_destroy(struct mw_finder *finder);
bool mw_finder_take(struct mw_finder *finder, const struct mw_act *act);
void mw_finder_judge(struct mw_finder *finder, s64 until_ns);
void mw_finder_wait(struct mw_finder *finder, s64 now_ns);
void mw_finder_survey(const struct mw_finder *finder, s64 now_ns);
bool mw_finder_has_leader(const struct mw_finder *finder);

#endif /* MEMWEIR_FINDER_H */
