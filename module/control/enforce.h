/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_ENFORCE_H
#define MEMWEIR_ENFORCE_H

#include <linux/mutex.h>

#include "settings.h"

/* Covers the settings, the groups' coming and going, and every struct mw_cpu. */
extern struct mutex mw_control_mutex;

/* How a change is to be put in force. */
struct mw_manner {
	bool may_refuse;	/* otherwise a CPU that cannot follow gets a fault */
	bool all_cpus;		/* even those whose settings are the same */
	/* What was written.  A CPU with a fault tries again if it is named. */
	const struct mw_item *items;
	unsigned int nr_items;
};

int mw_enforce_init(bool exclude_kernel, bool force_poll, bool hold_thread);
void mw_enforce_exit(void);

/* Under the mutex. */
int mw_enforce(const struct mw_manner *manner, struct mw_cpu **refuser);
void mw_enforce_anyway(bool all_cpus);
struct mw_cpu *mw_cpu_up_to_date(unsigned int number);
bool mw_cpu_is_steady(const struct mw_cpu *cpu);
const struct mw_module_settings *mw_in_force(void);

#endif /* MEMWEIR_ENFORCE_H */
