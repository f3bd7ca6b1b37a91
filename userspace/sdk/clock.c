// SPDX-License-Identifier: MIT
/*
 * Events carry CLOCK_MONOTONIC, which costs over twice as much to read as the
 * CPU's counter.  So a writer reads it at most once a window and counts ticks
 * in between.  The window is so short that neither NTP's slewing nor a rough
 * calibration moves an event by as much as a microsecond.
 */
#include "internal.h"

#include <stdio.h>
#include <string.h>

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define WINDOW_NS 100000
#define CALIBRATION_NS 2000000

struct memweir_clock memweir_clock;

/* The kernel has checked that the counter is steady, and alike on all CPUs. */
static bool kernel_trusts_ticks(void)
{
	FILE *file = fopen(CLOCK_SOURCE, "re");
	char name[32];
	bool trusted;

	if (!file)
		return false;
	trusted = fgets(name, sizeof(name), file) &&
		  (!strcmp(name, "tsc\n") || !strcmp(name, "arch_sys_counter\n"));
	fclose(file);
	return trusted;
}

/* Of several tries, the one that was disturbed least. */
static void read_both(uint64_t *ticks, uint64_t *ns)
{
	uint64_t best = UINT64_MAX;

	for (int try = 0; try < 8; try++) {
		uint64_t before = memweir_ticks_();
		uint64_t now = read_ns();
		uint64_t took = memweir_ticks_() - before;

		if (took <= best) {
			best = took;
			*ticks = before + took / 2;
			*ns = now;
		}
	}
}

void memweir_calibrate(void)
{
	const struct timespec pause = { .tv_nsec = CALIBRATION_NS };
	uint64_t ticks[2] = { 0 }, ns[2] = { 0 };
	double ns_a_tick;

	if (!kernel_trusts_ticks())
		return;
	read_both(&ticks[0], &ns[0]);
	do {
		nanosleep(&pause, NULL);
		read_both(&ticks[1], &ns[1]);
	} while (ns[1] - ns[0] < CALIBRATION_NS);
	if (ticks[1] <= ticks[0])
		return;

	ns_a_tick = (double)(ns[1] - ns[0]) / (double)(ticks[1] - ticks[0]);
	memweir_clock.scale = ns_a_tick * (1ULL << MW_TICK_SHIFT_);
	memweir_clock.window = WINDOW_NS / ns_a_tick;
}
