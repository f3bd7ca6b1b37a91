// SPDX-License-Identifier: GPL-2.0-only
/* Programs whose timing is known, for the recorder to measure: trace-known MODE [ARGUMENT] */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define LINE 64
#define MIB (1 << 20)

/* The 32-bit kernel can neither probe Thumb code nor return to it from a probed function. */
#ifdef __arm__
#pragma GCC target("arm")
#endif

#define NAMED __attribute__((noipa))

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static volatile char memory[4 * MIB];

static long long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void compute(long long ns)
{
	long long end = now_ns() + ns;

	while (now_ns() < end)
		;
}

static NAMED long sleep_and_compute(long number)
{
	usleep(10000);
	compute(2 * MS);
	return 2 * number;
}

/* Computes for 1 ms, hands over to the other program, and waits for it to hand back. */
static NAMED long take_turn(void)
{
	char token = 0;

	compute(MS);
	return write(1, &token, 1) + read(0, &token, 1);
}

static NAMED void hot(void)
{
	int i;

	for (i = 0; i < 3 * MIB; i += LINE)
		(void)memory[i];
}

static NAMED void warm(void)
{
	int i;

	for (i = 3 * MIB; i < 4 * MIB; i += LINE)
		(void)memory[i];
}

static NAMED void hog(long passes)
{
	while (passes--) {
		hot();
		warm();
	}
}

static void *lock_both(void *first)
{
	prctl(PR_SET_NAME, first == locks ? "left" : "right");
	pthread_mutex_lock(first);
	usleep(10000);
	pthread_mutex_lock(first == locks ? locks + 1 : locks);
	return NULL;
}

static void deadlock(void)
{
	pthread_t thread;

	printf("%p %p\n", (void *)locks, (void *)(locks + 1));
	pthread_create(&thread, NULL, lock_both, locks);
	pthread_create(&thread, NULL, lock_both, locks + 1);
	usleep(50000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? atol(argv[2]) : 0;
	char token;
	long i;

	if (!strcmp(mode, "call")) {
		prctl(PR_SET_TIMERSLACK, 1);
		for (i = 1; i <= count; i++)
			sleep_and_compute(i);
	} else if (!strcmp(mode, "ping") || !strcmp(mode, "pong")) {
		prctl(PR_SET_NAME, mode);
		if (!strcmp(mode, "pong") && read(0, &token, 1) != 1)
			return 1;
		for (i = 0; i < count; i++)
			take_turn();
	} else if (!strcmp(mode, "hog")) {
		prctl(PR_SET_NAME, mode);
		/* Untouched pages would all be the one page of zeros. */
		for (i = 0; i < 4 * MIB; i += 4096)
			memory[i] = 1;
		hog(count);
	} else if (!strcmp(mode, "leak")) {
		prctl(PR_SET_NAME, mode);
		for (i = 0; i < count; i++) {
			explicit_bzero(malloc(MIB / 2), MIB / 2);
			usleep(100000);
		}
	} else if (!strcmp(mode, "deadlock")) {
		deadlock();
	} else if (!strcmp(mode, "name") && argc > 2) {
		prctl(PR_SET_NAME, argv[2]);
		sleep_and_compute(0);
	} else {
		fputs("trace-known call|ping|pong|hog|leak N | deadlock | name TEXT\n", stderr);
		return 2;
	}
	return 0;
}
