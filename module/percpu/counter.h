/* SPDX-License-Identifier: GPL-2.0-only */
/* This file, counter.c and compat/perf.h are all that uses perf_event. */
#ifndef MEMWEIR_COUNTER_H
#define MEMWEIR_COUNTER_H

#include "compat/perf.h"

struct irq_work;

/* Where the last overflow on this CPU struck. */
struct mw_overflow {
	unsigned long ip;
	bool user;
};

enum mw_counter_use {
	MW_COUNT_ALL,
	MW_COUNT_USER,		/* where the PMU can filter; else all */
	MW_COUNT_PROBE,		/* an overflow is only noted */
};

int mw_counter_init(void (*overflowed)(struct irq_work *work));
void mw_counter_exit(void);

struct perf_event *mw_counter_create(unsigned int cpu, u64 event, enum mw_counter_use use);
void mw_counter_release(struct perf_event *counter);

/* These run on the counter's own CPU, with interrupts off. */
bool mw_counter_take_overflow(struct mw_overflow *overflow);
bool mw_counter_take_probe_overflow(void);

#endif /* MEMWEIR_COUNTER_H */
