/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a thread does, as far as steps go.  wakes.c makes acts of the kernel's events, and
 * finder.c makes steps of acts.  memweirctl reads them from /dev/memweir as they are, so
 * they have the same layout in 32 and 64 bits.
 */
#ifndef MEMWEIR_ACT_H
#define MEMWEIR_ACT_H

#include "types.h"

#define MW_US ((s64)1000)
#define MW_MS (1000 * MW_US)
#define MW_SECOND (1000 * MW_MS)

/* Leaves room to add a few. */
#define MW_LATEST_NS ((s64)1 << 61)

#define MW_NAME_SIZE 16
#define MW_PRIORITY_DEADLINE 100

struct mw_who {
	int tid;
	int priority;		/* its own; 0 for a normal or a kernel thread */
	char name[MW_NAME_SIZE];
};

/* A reply is from a thread that this one has called, directly or not. */
enum mw_source { MW_BY_TIMER, MW_BY_INTERRUPT, MW_BY_CALL, MW_BY_REPLY };

struct mw_wake {
	s64 release_ns;		/* the timer's expiry, the interrupt's entry, or the call */
	s64 asked_ns;		/* the same, on the timer's own clock */
	s64 slept_ns;		/* until the release; -1 if its sleep was not seen */
	int caller;
	unsigned char source;
	bool absolute;		/* a timer that was set for a time, and not for a length */
	bool called_again;	/* by the last caller, which has not slept since */
};

enum mw_act_kind {
	MW_ACT_WAKES,
	MW_ACT_RESTS,		/* being preempted or held, and waiting for I/O, are no rest */
	MW_ACT_GOES,
	MW_ACT_ALL_LOST,	/* no step that has begun can be trusted to end */
	MW_ACT_NOTE,		/* keeps a place in the order for the finder's user */
};

struct mw_act {
	s64 time_ns;
	struct mw_who who;
	union {
		struct mw_wake wake;
		s64 timer_ns;	/* of a rest: the last timer that it set, on that timer's clock */
	};
	u64 kind;
};

#endif /* MEMWEIR_ACT_H */
