/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_ACTS_H
#define MEMWEIR_ACTS_H

#include "policy/act.h"

/* The caller keeps these apart.  They may sleep. */
int mw_acts_reserve(void);
void mw_acts_release(void);
unsigned long mw_acts_head(void);
int mw_acts_read(unsigned long *cursor, struct mw_act *act);

void mw_acts_write(void *unused, const struct mw_act *act);

#endif /* MEMWEIR_ACTS_H */
