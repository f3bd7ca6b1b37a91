/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_EVENT_H
#define MEMWEIR_EVENT_H

#include "types.h"

/* An event is one number: perf's type above 48 bits of perf's config. */
#define MW_EVENT_CONFIG_BITS 48
#define MW_EVENT_CONFIG_MAX ((1ULL << MW_EVENT_CONFIG_BITS) - 1)
#define MW_EVENT_TYPE_MAX 0xfffe
#define MW_EVENT(type, config) ((u64)(type) << MW_EVENT_CONFIG_BITS | (config))

#define MW_EVENT_NONE MW_EVENT(MW_EVENT_TYPE_MAX + 1, 0)
#define MW_EVENT_DEFAULT MW_EVENT(MW_EVENT_TYPE_MAX + 1, 1)

static inline u32 mw_event_type(u64 event)
{
	return event >> MW_EVENT_CONFIG_BITS;
}

static inline u64 mw_event_config(u64 event)
{
	return event & MW_EVENT_CONFIG_MAX;
}

unsigned int mw_this_core_id(void);
u64 mw_default_event(unsigned int core_id, enum mw_dir dir);
u64 mw_fallback_event(unsigned int core_id, enum mw_dir dir);
u32 mw_default_bytes_per_event(unsigned int core_id, u64 event);

#endif /* MEMWEIR_EVENT_H */
