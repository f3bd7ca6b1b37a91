// SPDX-License-Identifier: GPL-2.0-only
/* Programs whose timing is known, for the recorder to measure: trace-known MODE [ARGUMENT] */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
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

static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphores[2];

static void *keep_locks(void *unused)
{
	prctl(PR_SET_NAME, "keeper");
	for (int i = 0; i < 2; i++) {
		pthread_rwlock_wrlock(&shared);
		usleep(10000);
		pthread_rwlock_unlock(&shared);
		usleep(10000);
	}
	sem_wait(semaphores + 1);
	return unused;
}

/* Waits to read, waits to write, and then each thread waits for the other to post. */
static void other_locks(void)
{
	pthread_t thread;

	dprintf(1, "%p %p\n", (void *)&shared, (void *)semaphores);
	sem_init(semaphores, 0, 0);
	sem_init(semaphores + 1, 0, 0);
	pthread_create(&thread, NULL, keep_locks, NULL);
	usleep(5000);
	pthread_rwlock_rdlock(&shared);
	pthread_rwlock_unlock(&shared);
	usleep(15000);
	pthread_rwlock_wrlock(&shared);
	alarm(1);
	sem_wait(semaphores);
}

static void *nap(void *unused)
{
	prctl(PR_SET_NAME, "victim");
	usleep(11000);
	return unused;
}

/* On one CPU, the other thread wakes behind this one and stays there. */
static void starve(long ms)
{
	const struct sched_param param = { 50 };
	pthread_t thread;

	pthread_create(&thread, NULL, nap, NULL);
	usleep(10000);
	sched_setscheduler(0, SCHED_FIFO, &param);
	compute(ms * MS);
}

static NAMED int twice(int number)
{
	return 2 * number + memory[0];
}

static const int line_in_twice = __LINE__ - 3;

#ifdef __arm__
__attribute__((target("thumb")))
#endif
static NAMED int call_from_thumb(void)
{
	return twice(21) + 1;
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
	} else if (!strcmp(mode, "locks")) {
		other_locks();
	} else if (!strcmp(mode, "starve")) {
		starve(count);
	} else if (!strcmp(mode, "line")) {
		printf("%d\n", line_in_twice);
		return call_from_thumb() + twice(1) != 45;
	} else if (!strcmp(mode, "name") && argc > 2) {
		prctl(PR_SET_NAME, argv[2]);
		sleep_and_compute(0);
	} else {
		fputs("trace-known call|ping|pong|hog|leak|starve N | name TEXT\n"
		      "trace-known deadlock|locks|line\n", stderr);
		return 2;
	}
	return 0;
}
