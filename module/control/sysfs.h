/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_SYSFS_H
#define MEMWEIR_SYSFS_H

#include <linux/list.h>

struct kobject;

int mw_sysfs_init(void);
void mw_sysfs_exit(void);

struct kobject *mw_sysfs_groups(void);
int mw_sysfs_add_group(struct list_head *folders, unsigned int number);
void mw_sysfs_remove(struct list_head *folders);

#endif /* MEMWEIR_SYSFS_H */
