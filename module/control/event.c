// SPDX-License-Identifier: GPL-2.0-only
/* The default events of a core, from its own identity: big.LITTLE cores differ. */
#include <linux/cache.h>
#include <linux/perf_event.h>

#include "event.h"
#include "event_table.h"

#if defined(CONFIG_ARM) || defined(CONFIG_ARM64)
#include <asm/cputype.h>

/**
 * mw_this_core_id() - the calling CPU's identity, as event_table.h has it
 *
 * Context: Not preemptible.
 */
unsigned int mw_this_core_id(void)
{
	u32 midr = read_cpuid_id();

	return MEMWEIR_ID_ARM(midr >> 24, (midr >> 4) & 0xfff);
}

#elif defined(CONFIG_X86)
#include <linux/processor.h>
#include "compat/cpuid.h"

#define HYBRID_LEAF 0x1a
#define HYBRID_TYPE_ATOM 0x20

static bool is_e_core(void)
{
	return boot_cpu_data.cpuid_level >= HYBRID_LEAF &&
	       cpuid_eax(HYBRID_LEAF) >> 24 == HYBRID_TYPE_ATOM;
}

unsigned int mw_this_core_id(void)
{
	const struct cpuinfo_x86 *info = &boot_cpu_data;

	if (info->x86_vendor == X86_VENDOR_AMD)
		return MEMWEIR_ID_AMD(info->x86, info->x86_model);
	if (info->x86_vendor == X86_VENDOR_INTEL && !is_e_core())
		return MEMWEIR_ID_INTEL(info->x86, info->x86_model);
	return 0;
}

#elif defined(CONFIG_RISCV_SBI)
#include <asm/sbi.h>

unsigned int mw_this_core_id(void)
{
	return MEMWEIR_ID_RISCV(sbi_get_mvendorid() & 0xffffff);
}

#else

unsigned int mw_this_core_id(void)
{
	return 0;
}

#endif

/**
 * mw_default_event() - the event that counts a core's traffic
 * @core_id: from mw_this_core_id()
 * @dir: reads or writes
 *
 * Context: Any.
 * Return: the event, or MW_EVENT_NONE.
 */
u64 mw_default_event(unsigned int core_id, enum mw_dir dir)
{
	long long code = memweir_events_of(core_id)->events[dir].code;

	if (code == MEMWEIR_CODE_NONE)
		return MW_EVENT_NONE;
	if (code == MEMWEIR_CODE_GENERIC)
		return MW_EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
	return MW_EVENT(PERF_TYPE_RAW, code);
}

/**
 * mw_fallback_event() - the event for a part that lacks the default one's cache
 * @core_id: from mw_this_core_id()
 * @dir: reads or writes
 *
 * Context: Any.
 * Return: the event, or MW_EVENT_NONE.
 */
u64 mw_fallback_event(unsigned int core_id, enum mw_dir dir)
{
	long long code = memweir_events_of(core_id)->fallbacks[dir];

	return code ? MW_EVENT(PERF_TYPE_RAW, code) : MW_EVENT_NONE;
}

/**
 * mw_default_bytes_per_event() - the bytes that an event stands for on a core
 * @core_id: from mw_this_core_id()
 * @event: as MW_EVENT() makes it
 *
 * Context: Any.
 */
u32 mw_default_bytes_per_event(unsigned int core_id, u64 event)
{
	long long code = MEMWEIR_CODE_GENERIC;

	if (mw_event_type(event) == PERF_TYPE_RAW)
		code = mw_event_config(event);
	return memweir_bytes_of(memweir_events_of(core_id), code) ?: cache_line_size();
}
