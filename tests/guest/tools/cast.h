/* SPDX-License-Identifier: GPL-2.0-only */
/* Traffic, scheduling classes and locks, for the programs that play scenes around holds. */
#ifndef CAST_H
#define CAST_H

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "kmod/lab.h"
#include "task.h"

#define US 1000ULL
#define MS 1000000ULL
#define KIB 1024
#define PAGE 4096
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Twice the cache, so that every line of a sweep misses. */
#define SWEEP (2 << 20)
#define LINES_PER_PAUSE 8

struct sweep {
	char *buffer;
	size_t offset;
};

static uint64_t random_state __attribute__((unused));

static inline void seed_draws(const char *seed)
{
	random_state = strtoull(seed, NULL, 0) * 0x9e3779b97f4a7c15ULL;
}

/* Its own generator, so that a seed means the same with any C library. */
static inline unsigned int draw(unsigned int least, unsigned int most)
{
	random_state = 6364136223846793005ULL * random_state + 1442695040888963407ULL;
	return least + (random_state >> 33) % (most - least + 1);
}

/* In the lab this takes 250 ns, and costs the host far less than as many instructions. */
static inline void relax(void)
{
#if defined(__aarch64__) || defined(__arm__)
	__asm__ volatile("yield");
#endif
}

static inline void spin_until(uint64_t until_ns)
{
	while (now_ns() < until_ns)
		for (int i = 0; i < 8; i++)
			relax();
}

/* The next @bytes, which are not in the cache. */
static inline char *cold(struct sweep *sweep, size_t bytes)
{
	if (sweep->offset + bytes > SWEEP)
		sweep->offset = 0;
	sweep->offset += bytes;
	return sweep->buffer + sweep->offset - bytes;
}

/* At about 1700 MiB/s. */
static inline void read_lines(struct sweep *sweep, size_t bytes)
{
	volatile char *line = cold(sweep, bytes), *end = line + bytes;

	while (line < end) {
		for (int i = 0; i < LINES_PER_PAUSE; i++, line += LAB_LINE)
			(void)*line;
		relax();
	}
}

/* A file in tmpfs, as large as a sweep. */
static inline int new_file(struct sweep *sweep)
{
	int fd = open("/tmp", O_TMPFILE | O_RDWR, 0600);

	if (fd < 0 || write(fd, sweep->buffer, SWEEP) != SWEEP)
		err(1, "a file in /tmp");
	return fd;
}

/* normal, nice:N, batch, idle, fifo:N, rr:N or deadline, which is 1.5 ms of every 2. */
static inline void set_class(const char *class)
{
	/* By the kernel's numbers. */
	static const char * const policies[] = { "n", "fifo", "rr", "batch", "?", "idle", "dead" };
	const char *colon = strchr(class, ':');
	int level = colon ? atoi(colon + 1) : 0;
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { .size = sizeof(attr) };

	while (strncmp(class, policies[attr.policy], strlen(policies[attr.policy])))
		if (++attr.policy == COUNT_OF(policies))
			errx(2, "no class \"%s\"", class);
	if (attr.policy == SCHED_FIFO || attr.policy == SCHED_RR) {
		attr.priority = level;
	} else if (attr.policy == SCHED_DEADLINE) {
		attr.runtime_ns = 1500 * US;
		attr.deadline_ns = 2 * MS;
	} else {
		attr.nice = level;
	}
	if (syscall(SYS_sched_setattr, 0, &attr, 0))
		err(1, "class %s", class);
	prctl(PR_SET_TIMERSLACK, 1);
}

static inline void init_mutex(pthread_mutex_t *mutex, int protocol)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setprotocol(&attr, protocol);
	pthread_mutex_init(mutex, &attr);
}

static inline void take_spinlock(pthread_spinlock_t *lock)
{
	while (pthread_spin_trylock(lock))
		relax();
}

/* With a small stack, as there may be thousands. */
static inline void start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 * KIB);
	pthread_attr_setguardsize(&attr, 0);
	if (pthread_create(&thread, &attr, run, argument))
		errx(1, "no thread");
}

static inline void keep_worst(uint64_t *worst_ns, uint64_t since_ns)
{
	uint64_t took_ns = now_ns() - since_ns;

	if (took_ns > *worst_ns)
		*worst_ns = took_ns;
}

/* The next release that has not passed. */
static inline uint64_t next_release(uint64_t last_ns, uint64_t period_ns)
{
	return last_ns + ((now_ns() - last_ns) / period_ns + 1) * period_ns;
}

#endif /* CAST_H */
