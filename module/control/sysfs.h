/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_SYSFS_H
#define MEMWEIR_SYSFS_H

int mw_sysfs_init(void);
void mw_sysfs_exit(void);

#endif /* MEMWEIR_SYSFS_H */
