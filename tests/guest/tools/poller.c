// SPDX-License-Identifier: GPL-2.0-only
/*
 * poller STEPS DEADLINE_US: a normal thread on CPU 0 that never sleeps.  Each millisecond it reads
 * 128 KiB in a deadline scope.  It prints steps, misses and worst, in ns.
 */
#define _GNU_SOURCE
#include <memweir/trace.h>

#include "cast.h"

int main(int argc, char **argv)
{
	const struct memweir_trace_options options = { .rings = 1, .ring_kib = 16 };
	uint64_t deadline_ns, next_ns, worst_ns = 0;
	struct sweep sweep = { map(SWEEP), 0 };
	unsigned int steps, misses = 0;

	if (argc != 3)
		errx(2, "usage: poller STEPS DEADLINE_US");
	steps = atoi(argv[1]);
	deadline_ns = atoi(argv[2]) * US;
	pin(0);
	if (memweir_trace_start(&options))
		err(1, "memweir_trace_start");
	memweir_thread_name("poller");
	next_ns = now_ns();
	for (unsigned int step = 0; step < steps; step++) {
		next_ns += 1013 * US;
		spin_until(next_ns);
		{
			MEMWEIR_SCOPE_DEADLINE("burst", deadline_ns);

			read_lines(&sweep, 128 * KIB);
			keep_worst(&worst_ns, next_ns);
			misses += now_ns() - next_ns > deadline_ns;
		}
	}
	printf("steps=%u misses=%u worst=%llu\n", steps, misses, (unsigned long long)worst_ns);
	return 0;
}
