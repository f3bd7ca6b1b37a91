/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_KEYS_H
#define MEMWEIR_KEYS_H

#include "memweir.h"

/* The longest text of a value that is accepted. */
#define MW_TEXT_MAX 63

/* The kinds of folder in sysfs. */
enum mw_place { MW_MODULE, MW_CPU, MW_CPU_DIR, MW_GROUP, MW_GROUP_DIR };

/* One file.  What its place does not have is 0. */
struct mw_address {
	enum memweir_key key;
	enum mw_place place;
	unsigned int number;
	enum mw_dir dir;
};

static inline bool mw_is_group(const struct mw_address *address)
{
	return address->place >= MW_GROUP;
}

static inline bool mw_is_cpu(const struct mw_address *address)
{
	return address->place == MW_CPU || address->place == MW_CPU_DIR;
}

extern const char *const mw_dir_names[MW_NR_DIRS];

const char *mw_key_name(enum memweir_key key);
bool mw_key_in(enum memweir_key key, enum mw_place place);
u64 mw_key_default(enum memweir_key key);
bool mw_key_writable(enum memweir_key key);
int mw_key_check(enum memweir_key key, u64 value);
int mw_key_parse(enum memweir_key key, const char *text, size_t length, u64 *value);
int mw_key_format(enum memweir_key key, u64 value, char *text, size_t size);
int mw_address_of(enum memweir_key key, unsigned int cpu, enum mw_dir dir,
		  struct mw_address *address);
int mw_address_parse(const char *name, struct mw_address *address);
const char *mw_reason(int err);

#endif /* MEMWEIR_KEYS_H */
