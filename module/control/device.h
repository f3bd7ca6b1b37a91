/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_DEVICE_H
#define MEMWEIR_DEVICE_H

int mw_device_init(void);
void mw_device_exit(void);

#endif /* MEMWEIR_DEVICE_H */
