/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_CONTROL_H
#define MEMWEIR_CONTROL_H

#include <linux/types.h>

int mw_control_init(bool exclude_kernel, bool force_poll);
void mw_control_exit(void);

#endif /* MEMWEIR_CONTROL_H */
