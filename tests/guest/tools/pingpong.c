// SPDX-License-Identifier: GPL-2.0-only
/*
 * pingpong CGROUP_FOLDER CGROUP_FOLDER: two processes on CPU 0, one in each, yield to
 * each other.  Prints the nanoseconds of one switch, in the quickest of several runs.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>

#include "task.h"

#define RUNS 7
#define ROUNDS 100

int main(int argc, char **argv)
{
	struct sched_param param = { .sched_priority = 10 };
	uint64_t best_ns = UINT64_MAX, start_ns, took_ns;
	pid_t partner;
	int run, i;

	if (argc != 3)
		errx(2, "usage: pingpong CGROUP_FOLDER CGROUP_FOLDER");
	pin(0);
	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
	partner = fork();
	join(argv[partner ? 1 : 2]);
	while (!partner)
		sched_yield();

	/* Until both have repaid what starting cost them. */
	sleep_until(now_ns() + 50000000);
	for (run = 0; run < RUNS; run++) {
		start_ns = now_ns();
		for (i = 0; i < ROUNDS; i++)
			sched_yield();
		took_ns = now_ns() - start_ns;
		best_ns = took_ns < best_ns ? took_ns : best_ns;
	}
	kill(partner, SIGKILL);
	printf("%llu\n", (unsigned long long)best_ns / (2 * ROUNDS));
	return 0;
}
