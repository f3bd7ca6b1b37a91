/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_LIFE_H
#define MEMWEIR_LIFE_H

#include <linux/types.h>

struct task_struct;

/* How long a section has bound others. */
struct mw_life {
	u64 born_ns;
	pid_t pid;
	bool overdue;		/* it has outlived protect_max, and binds no one */
	unsigned long naps;	/* of an automatic one's task, when it was born */
};

/* All under the sections' lock. */
void mw_life_begin(struct mw_life *life, struct task_struct *task, u64 now_ns);
void mw_life_suspend(const struct mw_life *life);
void mw_life_resume(struct mw_life *life, struct task_struct *task, u64 now_ns);

#endif /* MEMWEIR_LIFE_H */
