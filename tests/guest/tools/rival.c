// SPDX-License-Identifier: GPL-2.0-only
/*
 * Another user of CPU 0's PMU.
 *
 *   rival stat   opens, reads and closes more counters than there are, as perf
 *                stat does, until it is killed
 *   rival evict  opens pinned counters, and enables them on SIGUSR1: being
 *                older, they then push out any that were made in between
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNTERS 12

static void open_counters(int *fds, int pinned)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = 0x17,
		.pinned = pinned,
		.disabled = pinned,
	};
	int i;

	for (i = 0; i < COUNTERS; i++) {
		fds[i] = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0UL);
		if (fds[i] < 0)
			err(1, "perf_event_open");
	}
}

int main(int argc, char **argv)
{
	int fds[COUNTERS], i;
	sigset_t signals;
	uint64_t count;

	while (argc == 2 && !strcmp(argv[1], "stat")) {
		open_counters(fds, 0);
		usleep(30000);
		for (i = 0; i < COUNTERS; i++)
			if (read(fds[i], &count, sizeof(count)) != sizeof(count) || close(fds[i]))
				err(1, "read");
	}

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	open_counters(fds, 1);
	sigwait(&signals, &i);
	for (i = 0; i < COUNTERS; i++)
		ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	return pause();
}
