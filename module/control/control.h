/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_CONTROL_H
#define MEMWEIR_CONTROL_H

#include "settings.h"

/* All take the control mutex. */
int mw_control_set(const struct mw_address *address, u64 value);
int mw_control_change(const struct mw_request *request, unsigned int *line);
int mw_control_request(struct mw_request *old, struct mw_request *next);
int mw_control_add_group(unsigned int number, const char *path);
void mw_control_own_group(unsigned int number, bool owned);
bool mw_control_drop_group(unsigned int number);

/* Under it. */
u64 mw_control_nr_changes(void);

#endif /* MEMWEIR_CONTROL_H */
