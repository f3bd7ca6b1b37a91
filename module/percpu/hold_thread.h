/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_HOLD_THREAD_H
#define MEMWEIR_HOLD_THREAD_H

#include <linux/types.h>

int mw_hold_thread_init(void);
void mw_hold_thread_exit(void);
int mw_hold_thread_set_priority(unsigned int cpu, unsigned int priority);

/* For the calling CPU, with interrupts off. */
void mw_hold_thread_set(bool wanted);
bool mw_hold_thread_runs(void);

#endif /* MEMWEIR_HOLD_THREAD_H */
