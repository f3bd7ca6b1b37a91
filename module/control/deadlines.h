/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_DEADLINES_H
#define MEMWEIR_DEADLINES_H

#include "watch.h"

int mw_deadlines_prepare(const struct mw_watches *watches);
void mw_deadlines_finish(const struct mw_watches *watches);
int mw_deadlines_init(void);
void mw_deadlines_exit(void);

#endif /* MEMWEIR_DEADLINES_H */
