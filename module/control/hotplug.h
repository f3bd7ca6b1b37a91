/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_HOTPLUG_H
#define MEMWEIR_HOTPLUG_H

int mw_hotplug_init(void);
void mw_hotplug_exit(void);
unsigned int mw_hotplug_core_id(unsigned int cpu, unsigned int guess);

#endif /* MEMWEIR_HOTPLUG_H */
