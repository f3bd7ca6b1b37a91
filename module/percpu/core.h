/* SPDX-License-Identifier: GPL-2.0-only */
/* One core's regulator, for the files that make it up: regulator.c, orders.c and switch.c. */
#ifndef MEMWEIR_CORE_H
#define MEMWEIR_CORE_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/u64_stats_sync.h>

#include "regulator.h"
#include "tenant.h"

struct mw_core {
	struct perf_event *counter[MW_NR_DIRS];
	bool online;
	bool running;
	bool shares;
	bool watches;		/* the switch hook is there, and tells the tenant */
	bool protectable;	/* the core has a protected limit */
	bool groups_protectable;
	bool plain;		/* it has limits, and no other feature */
	unsigned int urgent_priority;
	u64 turn_until_ns;	/* the timer may take the short cut until then */
	u64 timer_ns;		/* when the timer is set to fire; 0 if it is off */
	u64 next_call_ns;	/* the next in the queue is not woken before then */
	const void *admitted;	/* the task that last came out of a hold; only compared */
	u64 section_ns;		/* since when others' sections bind here; 0 if none does */
	u64 hold_start_ns;
	u64 held_until_ns;	/* the hold is in throttled_ns up to here */
	struct u64_stats_sync totals_sync;
	struct mw_core_totals totals;
	struct mw_policy policy;
	struct hrtimer timer;
	struct mw_tenant tenant;
};

DECLARE_PER_CPU_ALIGNED(struct mw_core, mw_cores);

/* For the calling CPU, with interrupts off. */
void mw_core_look(void);
void mw_core_look_at(struct mw_core *core, u64 latest_ns);
void mw_core_stop(struct mw_core *core);
bool mw_core_stop_counters(struct mw_core *core, u32 *counts);
void mw_core_start_counters(struct mw_core *core);
void mw_core_raise(enum mw_alarm alarm);

#endif /* MEMWEIR_CORE_H */
