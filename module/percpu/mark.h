/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_MARK_H
#define MEMWEIR_MARK_H

#include <linux/types.h>

int mw_mark_init(void (*hold)(void));
void mw_mark_exit(void);

/* Of the current task, with interrupts off and no run-queue lock. */
bool mw_can_mark(void);
void mw_mark(void);

#endif /* MEMWEIR_MARK_H */
