/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_LEDGER_H
#define MEMWEIR_LEDGER_H

#include "bucket.h"

#define MW_TABS 64

/* What one task has lately made on one core.  All in bytes. */
struct mw_tab {
	u32 id;
	u32 streak;		/* windows in which it was refused, since it last blocked */
	u32 calm;		/* windows since the last of those */
	bool overran;		/* it has made debt of its own in that time */
	unsigned long naps;	/* rises when it blocks */
	u64 end_ns;		/* of the window that "now" is for */
	struct {
		s64 now;	/* in this window */
		s64 last;
		s64 lately[2];	/* fading sums: of all, and of what fell in others' sections */
	} dir[MW_NR_DIRS];
};

struct mw_ledger {
	struct mw_window window;
	unsigned int half_life_shift;
	u32 patience;		/* the streak that makes a hog */
	struct mw_tab tabs[MW_TABS];
};

/* A task's case for going on although a budget is spent. */
struct mw_claim {
	struct mw_tab *tab;	/* NULL: it has none */
	enum mw_rank rank;
	u32 rivals;		/* tasks that are held on its core */
	const struct mw_ledger *ledger;
	bool hog;		/* out: a refusal was for more than one window's haste */
};

/* Why a task's group refuses it. */
enum mw_bar { MW_BAR_NONE, MW_BAR_LIMIT, MW_BAR_SECTION };

void mw_ledger_start(struct mw_ledger *ledger, u32 period_us, u64 now_ns);
struct mw_tab *mw_ledger_find(struct mw_ledger *ledger, u32 id, unsigned long naps);
s64 mw_claim_allowance(struct mw_claim *claim, const struct mw_bucket *spent, enum mw_dir dir,
		       bool section, u32 rivals);

static inline void mw_ledger_advance(struct mw_ledger *ledger, u64 now_ns)
{
	mw_window_advance(&ledger->window, now_ns);
}

/* A task has kept @tab during a hold, which is no nap. */
static inline void mw_ledger_restore(struct mw_ledger *ledger, struct mw_tab *tab,
				     unsigned long naps)
{
	tab->naps = naps;
	ledger->tabs[tab->id % MW_TABS] = *tab;
}

static inline void mw_tab_charge(struct mw_tab *tab, enum mw_dir dir, s64 bytes, bool section)
{
	tab->dir[dir].now += bytes;
	tab->dir[dir].lately[0] += bytes;
	tab->dir[dir].lately[1] += section ? bytes : 0;
}

static inline void mw_tab_refuse(struct mw_tab *tab)
{
	tab->streak += !tab->streak || tab->calm;
	tab->calm = 0;
}

#endif /* MEMWEIR_LEDGER_H */
