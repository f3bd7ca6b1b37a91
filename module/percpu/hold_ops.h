/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_HOLD_OPS_H
#define MEMWEIR_HOLD_OPS_H

#include "policy/policy.h"

/**
 * struct mw_hold_ops - a kind of hold
 * @holds_tasks: it tells tasks apart, as groups and automatic sections need
 * @init: its argument is the hold itself, for a task to run when it owns no lock
 * @exit: once every core has stopped, and every held task is woken for good
 * @set_priority: gives a CPU its throttle_priority; optional
 * @kind_of_current: what can be done about a task that is neither idle nor exempt
 * @hold_task: sends the current task into the hold; only for a NORMAL or URGENT one
 * @hold_core: the core's budget is spent, or no longer; optional
 *
 * The first three calls may sleep.  The others are for the calling CPU, with
 * interrupts off and no run-queue lock.
 */
struct mw_hold_ops {
	bool holds_tasks;
	int (*init)(void (*hold)(void));
	void (*exit)(void);
	int (*set_priority)(unsigned int cpu, unsigned int priority);
	enum mw_runner_kind (*kind_of_current)(unsigned int urgent_priority);
	void (*hold_task)(void);
	void (*hold_core)(bool held);
};

extern const struct mw_hold_ops mw_hold_by_mark, mw_hold_by_thread;

#endif /* MEMWEIR_HOLD_OPS_H */
