/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_REQUEST_H
#define MEMWEIR_REQUEST_H

#include "settings.h"

#define MW_REQUEST_MAX 65536

struct mw_request *mw_request_parse(char *text, bool experiment);
void mw_request_free(struct mw_request *request);

#endif /* MEMWEIR_REQUEST_H */
