/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_PROBE_H
#define MEMWEIR_PROBE_H

#include <linux/types.h>

#include "types.h"

void mw_probe_init(void (*meanwhile)(unsigned int cpu));
int mw_probe_event(unsigned int cpu, enum mw_dir dir, u64 event, u64 limit);
bool mw_probe_interrupt(unsigned int cpu, bool presumed);

#endif /* MEMWEIR_PROBE_H */
