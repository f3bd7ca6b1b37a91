/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_KEYS_H
#define MEMWEIR_KEYS_H

#include "memweir.h"

/* The longest text of a value that is accepted. */
#define MW_TEXT_MAX 63

extern const char *const mw_dir_names[MW_NR_DIRS];

const char *mw_key_name(enum memweir_key key);
bool mw_key_writable(enum memweir_key key);
int mw_key_check(enum memweir_key key, u64 value);
int mw_key_parse(enum memweir_key key, const char *text, size_t length, u64 *value);
int mw_key_format(enum memweir_key key, u64 value, char *text, size_t size);
const char *mw_reason(int err);

#endif /* MEMWEIR_KEYS_H */
