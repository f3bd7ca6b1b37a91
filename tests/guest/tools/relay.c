// SPDX-License-Identifier: GPL-2.0-only
/*
 * relay SEED DEADLINE_US [nothing|nap|reply|pool]
 *
 * A periodic program that is drawn from SEED, and times itself.  With a third word it has one
 * stage, on CPU 0, that waits for that on CPU 1.
 *
 * A timer releases "first", which hands each item on through up to two more threads.  Any of
 * them may wait in mid-step: for a moment, a server's reply, a pool thread or a lock.  One step
 * may be so long that the next ones queue.  Each also wakes a logger on CPU 2, for which none
 * waits.  It starts 100 ms from now, says what it is on standard error, and prints
 *
 *   steps, misses, worst   from each release to the end of its last stage; ns
 *   least                  the shortest of them
 */
#define _GNU_SOURCE
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "cast.h"

#define STEPS 40
#define MOST_STAGES 3
#define LEAD_NS (100 * MS)
#define HELPERS_BYTES (64 * KIB)

enum timer { ABSOLUTE, WALL_CLOCK, TIMER_FD, POSIX_TIMER, RELATIVE };
enum link { SEMAPHORE, EVENT_FD, CONDITION };
enum pause { NO_PAUSE, NAP, POLL, REPLY, POOL, MUTEX, PI_MUTEX };

static const char * const timer_names[] = { "absolute", "wall clock", "timerfd", "POSIX timer",
					    "relative" };
static const char * const link_names[] = { "semaphore", "eventfd", "condition" };
static const char * const pause_names[] = { "nothing", "nap", "poll", "reply", "pool", "mutex",
					    "PI mutex" };

static struct stage {
	char class[16];
	unsigned int cpu, posted, pooled;
	enum link link;
	enum pause pause;
	uint64_t work_ns[STEPS];
	int event, ask[2], answer[2];
	sem_t semaphore;
	pthread_cond_t condition;
	pthread_mutex_t guard, shared;
} stages[MOST_STAGES];

static uint64_t start_ns, period_ns, deadline_ns, worst_ns, releases_ns[STEPS];
static uint64_t least_ns = UINT64_MAX;
static unsigned int nr_stages, misses;
static enum timer timer;
static sem_t finished, lines;

static void draw_program(const char *seed, const char *only)
{
	unsigned int heavy;

	seed_draws(seed);
	timer = draw(ABSOLUTE, RELATIVE);
	period_ns = draw(900, 1500) * US;
	nr_stages = only ? 1 : draw(1, MOST_STAGES);
	heavy = only ? 1 : draw(0, nr_stages);
	fprintf(stderr, "# %s, each %u us\n", timer_names[timer], (unsigned int)(period_ns / US));
	for (unsigned int i = 0; i < nr_stages; i++) {
		struct stage *stage = &stages[i];
		unsigned int burst = draw(5, STEPS - 10);

		sprintf(stage->class, "fifo:%u", draw(50, 80));
		if (i && i + 1 < nr_stages && draw(0, 1))
			strcpy(stage->class, "normal");
		stage->cpu = only ? 0 : draw(0, 1);
		stage->link = draw(SEMAPHORE, CONDITION);
		stage->pause = draw(NO_PAUSE, PI_MUTEX);
		while (only && strcmp(only, pause_names[stage->pause]))
			stage->pause = draw(NO_PAUSE, PI_MUTEX);
		/* Two that spin for each other's CPU would never end. */
		if (stage->pause == POOL && i)
			stage->pause = REPLY;
		for (unsigned int step = 0; step < STEPS; step++)
			stage->work_ns[step] = draw(10000, 60000);
		if (i == heavy)
			stage->work_ns[burst] = draw(300, 3000) * US;
		fprintf(stderr, "# %s on CPU %u, by %s, waits for %s%s\n", stage->class, stage->cpu,
			i ? link_names[stage->link] : "that", pause_names[stage->pause],
			i == heavy ? "; one step is long" : "");
	}
}

static void pass_byte(int to, int from)
{
	char byte = 0;

	if ((to >= 0 && write(to, &byte, 1) != 1) || (from >= 0 && read(from, &byte, 1) != 1))
		err(1, "a pipe");
}

static void *log_lines(void *unused)
{
	struct sweep sweep = { map(SWEEP), 0 };

	prctl(PR_SET_NAME, "logger");
	pin(2);
	while (!sem_wait(&lines))
		read_lines(&sweep, HELPERS_BYTES);
	return unused;
}

/* A stage's server or pool, or the rival for its lock. */
static void *assist(void *argument)
{
	struct stage *stage = argument;
	struct sweep sweep = { stage->pause == POOL ? map(SWEEP) : NULL, 0 };

	prctl(PR_SET_NAME, "helper");
	pin(!stage->cpu);
	while (stage->pause == POOL) {
		pass_byte(-1, stage->ask[0]);
		read_lines(&sweep, HELPERS_BYTES);
		__atomic_fetch_add(&stage->pooled, 1, __ATOMIC_RELAXED);
	}
	while (stage->pause == REPLY) {
		pass_byte(-1, stage->ask[0]);
		spin_until(now_ns() + 30 * US);
		pass_byte(stage->answer[1], -1);
	}
	for (uint64_t due_ns = start_ns; stage->pause >= MUTEX; due_ns += 3717 * US) {
		sleep_until(due_ns);
		pthread_mutex_lock(&stage->shared);
		spin_until(now_ns() + 500 * US);
		pthread_mutex_unlock(&stage->shared);
	}
	return NULL;
}

static void do_stage(struct stage *stage, unsigned int step)
{
	const struct timespec moment = { 0, 40 * US };
	struct stage *next = stage + 1;
	uint64_t took_ns;

	spin_until(now_ns() + stage->work_ns[step]);
	if (stage->pause == NAP)
		nanosleep(&moment, NULL);
	for (unsigned int i = 0; stage->pause == POLL && i <= step % 3; i++)
		ppoll(NULL, 0, &moment, NULL);
	if (stage->pause == REPLY)
		pass_byte(stage->ask[1], stage->answer[0]);
	if (stage->pause == POOL) {
		pass_byte(stage->ask[1], -1);
		while (__atomic_load_n(&stage->pooled, __ATOMIC_RELAXED) <= step)
			relax();
	}
	if (stage->pause >= MUTEX) {
		pthread_mutex_lock(&stage->shared);
		pthread_mutex_unlock(&stage->shared);
	}
	spin_until(now_ns() + 10 * US);

	if (next == stages + nr_stages) {
		took_ns = now_ns() - releases_ns[step];
		worst_ns = took_ns > worst_ns ? took_ns : worst_ns;
		least_ns = took_ns < least_ns ? took_ns : least_ns;
		misses += took_ns > deadline_ns;
	} else if (next->link == SEMAPHORE) {
		sem_post(&next->semaphore);
	} else if (next->link == EVENT_FD) {
		eventfd_write(next->event, 1);
	} else {
		pthread_mutex_lock(&next->guard);
		next->posted++;
		pthread_cond_signal(&next->condition);
		pthread_mutex_unlock(&next->guard);
	}
}

static void take_item(struct stage *stage, unsigned int step)
{
	eventfd_t one;

	if (stage->link == SEMAPHORE) {
		sem_wait(&stage->semaphore);
	} else if (stage->link == EVENT_FD) {
		eventfd_read(stage->event, &one);
	} else {
		pthread_mutex_lock(&stage->guard);
		while (stage->posted <= step)
			pthread_cond_wait(&stage->condition, &stage->guard);
		pthread_mutex_unlock(&stage->guard);
	}
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ ns / (1000 * MS), ns % (1000 * MS) };
}

static uint64_t wall_clock_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void lead(struct stage *stage)
{
	const struct itimerspec beat = { timespec_of(period_ns), timespec_of(start_ns) };
	struct sigevent by_signal = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM };
	uint64_t next_ns = start_ns, skew_ns = wall_clock_ns(), ticks;
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	struct timespec until;
	timer_t posix_timer;
	sigset_t alarm;
	siginfo_t info;

	skew_ns -= now_ns();
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	timer_create(CLOCK_MONOTONIC, &by_signal, &posix_timer);
	if (timer == TIMER_FD)
		timerfd_settime(fd, TFD_TIMER_ABSTIME, &beat, NULL);
	if (timer == POSIX_TIMER)
		timer_settime(posix_timer, TIMER_ABSTIME, &beat, NULL);

	/* Only absolute sleeps catch up.  The others skip the releases that have passed. */
	for (unsigned int step = 0; step < STEPS; step++, next_ns += ticks * period_ns) {
		ticks = 1;
		if (timer == ABSOLUTE) {
			sleep_until(next_ns);
		} else if (timer == WALL_CLOCK) {
			until = timespec_of(next_ns + skew_ns);
			clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
		} else if (timer == TIMER_FD && read(fd, &ticks, sizeof(ticks)) < 0) {
			err(1, "timerfd");
		} else if (timer == POSIX_TIMER) {
			sigwaitinfo(&alarm, &info);
			ticks += info.si_overrun;
		} else if (timer == RELATIVE) {
			while (next_ns < now_ns() + 10 * US)
				next_ns += period_ns;
			until = timespec_of(next_ns - now_ns());
			nanosleep(&until, NULL);
		}
		releases_ns[step] = next_ns;
		sem_post(&lines);
		do_stage(stage, step);
	}
	close(fd);
	timer_delete(posix_timer);
}

static void *play(void *argument)
{
	struct stage *stage = argument;

	prctl(PR_SET_NAME, stage == stages ? "first" : "next");
	pin(stage->cpu);
	set_class(stage->class);
	if (stage == stages)
		lead(stage);
	for (unsigned int step = 0; stage != stages && step < STEPS; step++) {
		take_item(stage, step);
		do_stage(stage, step);
	}
	usleep(5000);
	sem_post(&finished);
	return NULL;
}

int main(int argc, char **argv)
{
	sigset_t alarm;

	if (argc < 3)
		errx(2, "usage: relay SEED DEADLINE_US [nothing|nap|reply|pool]");
	draw_program(argv[1], argv[3]);
	deadline_ns = atoi(argv[2]) * US;
	start_ns = now_ns() + LEAD_NS;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	start_thread(log_lines, NULL);
	/* So that the timers are set under the eyes of whoever watches. */
	sleep_until(start_ns - 20 * MS);
	for (struct stage *stage = stages + nr_stages; stage-- > stages;) {
		stage->event = eventfd(0, EFD_SEMAPHORE);
		if (pipe(stage->ask) || pipe(stage->answer))
			err(1, "pipe");
		init_mutex(&stage->shared,
			   stage->pause == PI_MUTEX ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
		start_thread(assist, stage);
		start_thread(play, stage);
	}
	for (unsigned int i = 0; i < nr_stages; i++)
		sem_wait(&finished);
	printf("steps=%u misses=%u worst=%llu least=%llu\n", STEPS, misses,
	       (unsigned long long)worst_ns, (unsigned long long)least_ns);
	return 0;
}
