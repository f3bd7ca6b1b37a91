// SPDX-License-Identifier: GPL-2.0-only
/* Gets into a state that it prints, for gdb.sh to find again.  Runs until GDB sets "done". */
#include <fcntl.h>
#include <memweir/trace.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, inheriting;
static int pipe_ends[2], terminal;
static volatile int done;

static void *wait_as(void *role)
{
	struct pollfd polled = { pipe_ends[0], POLLIN, 0 };
	const char *name = role;
	char byte;

	memweir_thread_name(name);
	if (*name == 'f' || *name == 'i')
		pthread_mutex_lock(*name == 'f' ? &plain : &inheriting);
	else if (*name == 's')
		poll(&polled, 1, -1);
	else if (read(*name == 'p' ? pipe_ends[0] : terminal, &byte, 1) < 0)
		perror(name);
	return NULL;
}

static __attribute__((noinline)) void call_kernel(void)
{
	syscall(SYS_getppid);
	usleep(1000);
}

int main(void)
{
	/* The first reader of a terminal sleeps with a kernel mutex that the second wants. */
	static char roles[][16] = {
		"futex", "inherit", "pipe", "selector", "tty-first", "tty-second"
	};
	pthread_mutexattr_t attributes;
	int master = posix_openpt(O_RDWR);
	pthread_t thread;

	if (memweir_trace_start(NULL) || pipe(pipe_ends) || unlockpt(master))
		return 1;
	terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting, &attributes);
	pthread_mutex_lock(&plain);
	pthread_mutex_lock(&inheriting);
	for (size_t i = 0; i < sizeof(roles) / sizeof(*roles); i++) {
		pthread_create(&thread, NULL, wait_as, roles[i]);
		usleep(50000);
	}
	for (int i = 1; i <= 20000; i++)
		MEMWEIR_INFO("target", "event %d of many", i);
	printf("plain %p\ninheriting %p\n", (void *)&plain, (void *)&inheriting);
	fflush(stdout);
	while (!done)
		call_kernel();
	return 0;
}
