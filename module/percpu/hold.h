/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_THROTTLE_H
#define MEMWEIR_THROTTLE_H

#include <linux/types.h>

int mw_throttle_init(void);
void mw_throttle_exit(void);
int mw_throttle_set_priority(unsigned int cpu, unsigned int priority);

/* For the calling CPU, with interrupts off. */
void mw_throttle_hold(void);
void mw_throttle_release(void);
bool mw_throttle_thread_runs(void);
u64 mw_throttle_wait_until(u64 until_ns);

#endif /* MEMWEIR_THROTTLE_H */
