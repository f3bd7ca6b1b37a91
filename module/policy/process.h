/* SPDX-License-Identifier: GPL-2.0-only */
/* What the pure files that run in process context need, from the kernel or from a host's libc. */
#ifndef MEMWEIR_PROCESS_H
#define MEMWEIR_PROCESS_H

#ifdef __KERNEL__
#include <linux/sched.h>
#include <linux/slab.h>

#define mw_alloc(size) kzalloc(size, GFP_KERNEL | __GFP_NOWARN)
#define mw_free kfree
/* Without preemption, a step on this CPU would wait for a whole loop. */
#define mw_give_way() cond_resched()
#else
#include <stdlib.h>

#define mw_alloc(size) calloc(1, size)
#define mw_free free
#define mw_give_way() ((void)0)
#endif

#endif /* MEMWEIR_PROCESS_H */
