/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_REQUEST_H
#define MEMWEIR_REQUEST_H

#include "settings.h"

#define MW_REQUEST_MAX 65536
/* For every setting of 8192 CPUs, and all groups. */
#define MW_CHANGE_MAX (4 << 20)

struct mw_request *mw_request_parse(char *text, enum mw_request_kind kind, unsigned int *line);
void mw_request_free(struct mw_request *request);

#endif /* MEMWEIR_REQUEST_H */
