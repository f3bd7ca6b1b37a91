/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_KICK_H
#define MEMWEIR_KICK_H

void mw_kick_init(void (*look)(void));
void mw_kick_exit(void);

void mw_kick(unsigned int cpu);
void mw_kick_self_later(void);

#endif /* MEMWEIR_KICK_H */
