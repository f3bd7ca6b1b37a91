/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_PROTECT_H
#define MEMWEIR_PROTECT_H

#include <linux/types.h>

int mw_protect_init(void);
void mw_protect_exit(void);
unsigned int mw_protect_holders(void);

/* For the calling CPU, with interrupts off. */
void mw_protect_subscribe(bool subscribe);
bool mw_protect_binds(void);

#endif /* MEMWEIR_PROTECT_H */
