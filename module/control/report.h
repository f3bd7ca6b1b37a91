/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_REPORT_H
#define MEMWEIR_REPORT_H

#include "keys.h"

int mw_report(const struct mw_address *address, char *text, size_t size);

#endif /* MEMWEIR_REPORT_H */
