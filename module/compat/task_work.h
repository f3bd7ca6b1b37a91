/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_COMPAT_TASK_WORK_H
#define MEMWEIR_COMPAT_TASK_WORK_H

#include <linux/sched.h>

bool mw_task_work_proved(void);
void mw_task_work_add(struct callback_head *work);
bool mw_task_work_queued(void (*function)(struct callback_head *));
bool mw_task_work_cancel(struct task_struct *task, struct callback_head *work);

#endif /* MEMWEIR_COMPAT_TASK_WORK_H */
