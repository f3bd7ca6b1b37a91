// SPDX-License-Identifier: GPL-2.0-only
/* Pins every counter of CPU 0's PMU, prints how many, and waits to be killed. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
	};
	uint64_t count;
	int taken, fd;

	/* A pinned event that got no counter reads as an empty file. */
	for (taken = 0;; taken++) {
		fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0UL);
		if (fd < 0)
			err(1, "perf_event_open");
		if (read(fd, &count, sizeof(count)) <= 0)
			break;
	}
	printf("%d\n", taken);
	fflush(stdout);
	pause();
	return 0;
}
