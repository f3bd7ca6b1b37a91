/* SPDX-License-Identifier: MIT */
#ifndef MEMWEIR_INTERNAL_H
#define MEMWEIR_INTERNAL_H

/* The library has no sites of its own to announce. */
#define MEMWEIR_TRACE_TEXT
#include <memweir/trace.h>
#undef memweir_trace_start

#include <stdbool.h>
#include <time.h>

#define load(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define store_release(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* How to turn the CPU's counter into nanoseconds. */
struct memweir_clock {
	uint64_t scale;		/* ns a tick, shifted left by MW_TICK_SHIFT_ */
	uint64_t window;	/* ticks for which a reading of the real clock is used; 0: none */
};

struct memweir_shape {
	uint32_t rings;
	uint32_t blocks;
};

extern struct memweir_clock memweir_clock __attribute__((visibility("hidden")));
extern struct memweir_shape memweir_shape;

/* NULL until the rings exist.  The GDB commands look for this name. */
extern struct memweir_header *memweir_rings;

void memweir_calibrate(void);
void memweir_forget_writers(void);
void memweir_enable(int level);
int memweir_parse_level(void);
void memweir_publish_objects(struct memweir_header *header);
void memweir_start_protection(void);
void memweir_open_device(void);
void memweir_forget_device(void);
void memweir_lock(void);
void memweir_unlock(void);

static inline uint64_t read_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif /* MEMWEIR_INTERNAL_H */
