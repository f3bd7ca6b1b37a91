/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which events count memory traffic on which core.  The module and memweirctl
 * both compile this table, so it is plain C that is also C++.
 *
 * The codes follow the kernel's tools/perf/pmu-events.  The choice among them
 * is a judgement that no hardware has confirmed.
 */
#ifndef MEMWEIR_EVENT_TABLE_H
#define MEMWEIR_EVENT_TABLE_H

/* A core's identity, as one number.  0 is a core that we know nothing of. */
#define MEMWEIR_ID_ARM(implementer, part) (0x1000000U | (implementer) << 12 | (part))
/* The E-cores of a hybrid part have another PMU: give them identity 0. */
#define MEMWEIR_ID_INTEL(family, model) (0x2000000U | (family) << 8 | (model))
#define MEMWEIR_ID_AMD(family, model) (0x3000000U | (family) << 8 | (model))
#define MEMWEIR_ID_RISCV(mvendorid) (0x4000000U | (mvendorid))

/* In place of a raw code: no event at all, or perf's generic cache-misses. */
#define MEMWEIR_CODE_NONE (-1)
#define MEMWEIR_CODE_GENERIC (-2)

struct memweir_core_events {
	const char *name;
	int read;
	int write;
	unsigned int bytes;	/* 0: the CPU's cache line size */
	const char *caveat;
	unsigned int ids[36];	/* ends at the first 0 */
	unsigned int id_mask;	/* bits of an identity that do not matter */
};

#define MW_ARM(part) MEMWEIR_ID_ARM(0x41, part)
#define MW_INTEL(model) MEMWEIR_ID_INTEL(6, model)

static const struct memweir_core_events memweir_event_table[] = {
	{ "Cortex-A7/A15/A53/A57/A72", 0x17, 0x18, 64,
	  "streaming stores and prefetches may escape; cross-check with 0x19, 0x60 and 0x61",
	  { MW_ARM(0xc07), MW_ARM(0xc0f), MW_ARM(0xd03), MW_ARM(0xd07), MW_ARM(0xd08) }, 0 },
	{ "Cortex-A9", 0x03, 0x65, 32,
	  "L1 events, so an upper bound: the shared L2 has no count for each core",
	  { MW_ARM(0xc09) }, 0 },
	{ "Cortex-A55/A76/A78/A78AE", 0x2a, 0x61, 64,
	  "no true DRAM write event: 0x61 counts bus writes, and 0x29 is the alternative",
	  { MW_ARM(0xd05), MW_ARM(0xd0b), MW_ARM(0xd41), MW_ARM(0xd42) }, 0 },
	{ "Neoverse N1", 0x17, 0x18, 64,
	  "includes hits in the system cache; 0x37 leaves them out if firmware sets EXTLLC",
	  { MW_ARM(0xd0c) }, 0 },
	{ "NVIDIA Carmel", MEMWEIR_CODE_NONE, MEMWEIR_CODE_NONE, 64,
	  "its L2 and L3 events are uncore, so no core's own traffic can be counted",
	  { MEMWEIR_ID_ARM(0x4e, 0x004) }, 0 },
	{ "Intel Nehalem to Tiger Lake", 0x412e, 0x40f0, 64,
	  "the write event is an L2 proxy; SMT siblings share a core",
	  { MW_INTEL(0x1a), MW_INTEL(0x1e), MW_INTEL(0x1f), MW_INTEL(0x2e), MW_INTEL(0x25),
	    MW_INTEL(0x2c), MW_INTEL(0x2f), MW_INTEL(0x2a), MW_INTEL(0x2d), MW_INTEL(0x3a),
	    MW_INTEL(0x3e), MW_INTEL(0x3c), MW_INTEL(0x3f), MW_INTEL(0x45), MW_INTEL(0x46),
	    MW_INTEL(0x3d), MW_INTEL(0x47), MW_INTEL(0x4f), MW_INTEL(0x56), MW_INTEL(0x4e),
	    MW_INTEL(0x5e), MW_INTEL(0x55), MW_INTEL(0x8e), MW_INTEL(0x9e), MW_INTEL(0xa5),
	    MW_INTEL(0xa6), MW_INTEL(0x6a), MW_INTEL(0x6c), MW_INTEL(0x7d), MW_INTEL(0x7e),
	    MW_INTEL(0xa7), MW_INTEL(0x8c), MW_INTEL(0x8d) }, 0 },
	{ "Intel Alder Lake P-core, Sapphire Rapids", 0x412e, 0x4023, 64,
	  "the write event is an L2 proxy; SMT siblings share a core",
	  { MW_INTEL(0x97), MW_INTEL(0x9a), MW_INTEL(0xb7), MW_INTEL(0xba), MW_INTEL(0xbf),
	    MW_INTEL(0x8f), MW_INTEL(0xcf) }, 0 },
	{ "AMD Zen 2", 0x4843, MEMWEIR_CODE_NONE, 64,
	  "demand fills only: prefetches are 0x485a and 0xff72",
	  { MEMWEIR_ID_AMD(0x17, 0x30), MEMWEIR_ID_AMD(0x17, 0x40), MEMWEIR_ID_AMD(0x17, 0x60),
	    MEMWEIR_ID_AMD(0x17, 0x70), MEMWEIR_ID_AMD(0x17, 0x80), MEMWEIR_ID_AMD(0x17, 0x90),
	    MEMWEIR_ID_AMD(0x17, 0xa0) }, 0x0f },
	{ "AMD Zen 3, Zen 4", 0x4844, MEMWEIR_CODE_NONE, 64,
	  "L2 prefetches escape: they are 0xff72",
	  { MEMWEIR_ID_AMD(0x19, 0) }, 0xff },
	{ "T-Head C9xx", 0x11, 0x13, 64,
	  "polled, unless the core has an overflow interrupt extension",
	  { MEMWEIR_ID_RISCV(0x5b7) }, 0 },
	{ "unknown core", MEMWEIR_CODE_GENERIC, MEMWEIR_CODE_NONE, 0,
	  "perf's generic cache-misses; on Arm that is L1 refills, far more than reaches DRAM",
	  { 0 }, 0 },
};

#undef MW_ARM
#undef MW_INTEL

/* Never NULL: the last row takes every core that no other names. */
static inline const struct memweir_core_events *memweir_events_of(unsigned int core_id)
{
	const struct memweir_core_events *row;
	const unsigned int *id;

	for (row = memweir_event_table; row->ids[0]; row++)
		for (id = row->ids; *id; id++)
			if (*id == (core_id & ~row->id_mask))
				return row;
	return row;
}

#endif /* MEMWEIR_EVENT_TABLE_H */
