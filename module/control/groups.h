/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_GROUPS_H
#define MEMWEIR_GROUPS_H

int mw_groups_init(void);
void mw_groups_exit(void);

int mw_groups_get(const char *path, unsigned int most);
void mw_groups_put(unsigned int number);
void mw_groups_sweep(void);

#endif /* MEMWEIR_GROUPS_H */
