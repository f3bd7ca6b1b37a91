/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_LOG_H
#define MEMWEIR_LOG_H

#include <linux/types.h>

void memweir_log(u32 id, s64 a, s64 b);

#endif /* MEMWEIR_LOG_H */
