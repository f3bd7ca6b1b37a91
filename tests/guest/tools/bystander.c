// SPDX-License-Identifier: GPL-2.0-only
/*
 * bystander WHAT CPU PRIORITY MS [OTHER_CPU]: a task with next to no traffic of its
 * own, which times what a hog, or the holding of one, does to it.  PRIORITY is for
 * SCHED_FIFO, or 0.  It prints shell assignments: mean and worst in ns, or share.
 *
 *   wake     how late it wakes, about once a millisecond
 *   dense    the same, so often that it misses no stretch without preemption
 *   spin     its share of the CPU, in tenths of a percent
 *   mutex    its wait for a priority-inheritance mutex of a hog on OTHER_CPU
 *   section  the same, from inside a protected section
 *   kworker  its wait for a work item on OTHER_CPU; needs lab.ko
 *   inode    its wait to write a byte to /tmp/inode
 *   filler   not a bystander: the hog that writes that file
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <memweir/protect.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "kmod/lab.h"
#include "task.h"

#define BUFFER (4 << 20)
#define CHUNK (256 << 10)
#define LOCKED_LINES 64

/* No multiple of a period, so that it meets every phase of a window. */
#define GAP_NS 1037000
#define DENSE_GAP_NS 11000
#define WARM_UP_ROUNDS 3

static pthread_mutex_t mutex;
static volatile char *buffer;
static const char *other_cpu;
static int fd = -1;

static void *hog(void *unused)
{
	size_t offset = 0;
	int i;

	pin(atoi(other_cpu));
	for (;;) {
		pthread_mutex_lock(&mutex);
		for (i = 0; i < LOCKED_LINES; i++, offset = (offset + LAB_LINE) % BUFFER)
			(void)buffer[offset];
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void start_hog(void)
{
	pthread_mutexattr_t attr;
	pthread_t thread;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutex, &attr);
	buffer = map(BUFFER);
	if (pthread_create(&thread, NULL, hog, NULL))
		errx(1, "no thread");
	sleep_until(now_ns() + 20000000);
}

static uint64_t wait_once(const char *what, uint64_t due_ns)
{
	uint64_t start_ns, end_ns;

	sleep_until(due_ns);
	if (!strcmp(what, "section") && (memweir_protect_enter(fd) || usleep(50)))
		err(1, "enter");
	start_ns = strstr("wake dense", what) ? due_ns : now_ns();
	if (buffer)
		pthread_mutex_lock(&mutex);
	else if (fd >= 0 && pwrite(fd, other_cpu, 1, 0) != 1)
		err(1, "%s", what);
	end_ns = now_ns();
	if (buffer)
		pthread_mutex_unlock(&mutex);
	if (!strcmp(what, "section"))
		memweir_protect_leave(fd);
	return end_ns - start_ns;
}

static void time_waits(const char *what, uint64_t span_ns)
{
	uint64_t due_ns = now_ns(), total_ns = 0, worst_ns = 0, took_ns;
	uint64_t gap_ns = !strcmp(what, "dense") ? DENSE_GAP_NS : GAP_NS;
	int i, rounds = span_ns / gap_ns;

	for (i = -WARM_UP_ROUNDS; i < rounds; i++) {
		do
			due_ns += gap_ns;
		while (due_ns < now_ns());
		took_ns = wait_once(what, due_ns);
		total_ns += i < 0 ? 0 : took_ns;
		if (i >= 0 && took_ns > worst_ns)
			worst_ns = took_ns;
	}
	printf("mean=%.0f worst=%.0f\n", (double)total_ns / rounds, (double)worst_ns);
}

/* A gap between two readings of the clock is time that it did not get. */
static void spin(uint64_t span_ns)
{
	uint64_t last_ns = now_ns(), end_ns = last_ns + span_ns, own_ns = 0, at_ns;
	volatile int i;

	for (; (at_ns = now_ns()) < end_ns; last_ns = at_ns) {
		own_ns += at_ns - last_ns < 1000 ? at_ns - last_ns : 0;
		for (i = 0; i < 50; i++)
			;
	}
	printf("share=%.0f\n", own_ns * 1000.0 / span_ns);
}

static void fill(uint64_t span_ns)
{
	const char *chunk = map(CHUNK);
	uint64_t end_ns = now_ns() + span_ns;
	off_t offset;

	for (offset = 0; now_ns() < end_ns; offset = (offset + CHUNK) % BUFFER)
		if (pwrite(fd, chunk, CHUNK, offset) != CHUNK)
			err(1, "write");
}

int main(int argc, char **argv)
{
	struct sched_param param = { 0 };
	const char *what = argv[1];
	uint64_t span_ns;

	if (argc < 5)
		errx(2, "usage: bystander WHAT CPU PRIORITY MS [OTHER_CPU]");
	other_cpu = argc > 5 ? argv[5] : "0";
	span_ns = atoi(argv[4]) * 1000000ULL;
	pin(atoi(argv[2]));
	prctl(PR_SET_TIMERSLACK, 1);

	if (!strcmp(what, "mutex") || !strcmp(what, "section"))
		start_hog();
	if (!strcmp(what, "section"))
		fd = memweir_protect_open();
	else if (!strcmp(what, "kworker"))
		fd = open("/sys/kernel/debug/lab/work_on", O_WRONLY);
	else if (!strcmp(what, "inode") || !strcmp(what, "filler"))
		fd = open("/tmp/inode", O_WRONLY | O_CREAT, 0600);
	if (fd < 0 && !strstr("wake dense spin mutex", what))
		err(1, "%s", what);

	param.sched_priority = atoi(argv[3]);
	if (param.sched_priority && sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
	/* A priority is protected from the next wake-up. */
	usleep(50);
	if (!strcmp(what, "spin"))
		spin(span_ns);
	else if (!strcmp(what, "filler"))
		fill(span_ns);
	else
		time_waits(what, span_ns);
	return 0;
}
