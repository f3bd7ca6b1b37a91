// SPDX-License-Identifier: GPL-2.0-only
/*
 * holder STEP...: drives /dev/memweir as a script.  The steps are "enter",
 * "leave", "cpu N", "at US" on the monotonic clock, "fork" (a child keeps the
 * descriptor open), "kill" (itself), "pause", "cost" (prints ns each way), "lock",
 * "experiment", "administer", "fd N" (goes on with that descriptor), "ask TEXT"
 * (a request) and "say" (prints a line).
 */
#define _GNU_SOURCE
#include <memweir/protect.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "task.h"

#define ROUNDS 100

static void cost(int fd)
{
	uint64_t enter_ns[ROUNDS], leave_ns[ROUNDS], start_ns;
	int i;

	for (i = 0; i < ROUNDS; i++) {
		start_ns = now_ns();
		memweir_protect_enter(fd);
		enter_ns[i] = now_ns() - start_ns;
		usleep(100);
		start_ns = now_ns();
		memweir_protect_leave(fd);
		leave_ns[i] = now_ns() - start_ns;
		usleep(100);
	}
	printf("enter=%u leave=%u\n", (unsigned int)median(enter_ns, ROUNDS),
	       (unsigned int)median(leave_ns, ROUNDS));
}

int main(int argc, char **argv)
{
	int fd = memweir_protect_open(), i;

	if (fd < 0)
		err(1, MEMWEIR_DEVICE);
	prctl(PR_SET_TIMERSLACK, 1);
	for (i = 1; i < argc; i++) {
		const char *step = argv[i];
		int failed = 0;

		if (!strcmp(step, "enter"))
			failed = memweir_protect_enter(fd);
		else if (!strcmp(step, "leave"))
			failed = memweir_protect_leave(fd);
		else if (!strcmp(step, "cpu") && i + 1 < argc)
			pin(atoi(argv[++i]));
		else if (!strcmp(step, "at") && i + 1 < argc)
			sleep_until(atoll(argv[++i]) * 1000);
		else if (!strcmp(step, "fork"))
			failed = !fork() && pause();
		else if (!strcmp(step, "kill"))
			raise(SIGKILL);
		else if (!strcmp(step, "pause"))
			pause();
		else if (!strcmp(step, "lock"))
			failed = ioctl(fd, MEMWEIR_IOC_LOCK);
		else if (!strcmp(step, "experiment"))
			failed = ioctl(fd, MEMWEIR_IOC_EXPERIMENT);
		else if (!strcmp(step, "administer"))
			failed = ioctl(fd, MEMWEIR_IOC_ADMINISTER);
		else if (!strcmp(step, "fd") && i + 1 < argc)
			fd = atoi(argv[++i]);
		else if (!strcmp(step, "ask") && i + 1 < argc)
			failed = dprintf(fd, "%s\n", argv[++i]) < 0;
		else if (!strcmp(step, "say"))
			failed = dprintf(1, "done\n") < 0;
		else if (!strcmp(step, "cost"))
			cost(fd);
		else
			errx(2, "no step \"%s\"", step);
		if (failed)
			err(1, "%s", step);
	}
	return 0;
}
