/* SPDX-License-Identifier: GPL-2.0-only */
/* The little that the pure files need, from the kernel or from a host's libc. */
#ifndef MEMWEIR_TYPES_H
#define MEMWEIR_TYPES_H

#ifdef __KERNEL__
#include <linux/math64.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>

typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT64_TYPE__ s64;
#endif

enum mw_dir { MW_READ, MW_WRITE, MW_NR_DIRS };

/* Every 64-bit division goes through here: 32-bit kernels have no operator for it. */
static inline u64 mw_div(u64 dividend, u64 divisor)
{
#ifdef __KERNEL__
	return div64_u64(dividend, divisor);
#else
	return dividend / divisor;
#endif
}

static inline s64 mw_min(s64 a, s64 b)
{
	return a < b ? a : b;
}

static inline s64 mw_max(s64 a, s64 b)
{
	return a > b ? a : b;
}

static inline s64 mw_clamp(s64 value, s64 low, s64 high)
{
	return mw_max(low, mw_min(value, high));
}

#endif /* MEMWEIR_TYPES_H */
