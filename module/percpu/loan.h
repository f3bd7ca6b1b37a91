/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_LOAN_H
#define MEMWEIR_LOAN_H

#include "policy/act.h"
#include "roster.h"
#include "watch_ranges.h"

struct mw_helpers {
	unsigned int count;
	char names[MW_HELPERS_MAX][MW_NAME_SIZE];
};

extern struct mw_roster mw_loans;

void mw_loans_set_helpers(const struct mw_helpers *list);
bool mw_is_helper(const struct task_struct *task);
bool mw_loan_waking(struct task_struct *task, bool by_protected);
void mw_loan_switch(unsigned int state);

#endif /* MEMWEIR_LOAN_H */
