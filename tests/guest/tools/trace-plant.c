// SPDX-License-Identifier: GPL-2.0-only
/*
 * A control loop with planted misses, for four CPUs: trace-plant SEED SCRIPT
 *
 * Each letter of SCRIPT is a step; see enum kind.  It prints the time of the
 * first, and then for each planted miss: step,cause,culprit,inner scope.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <memweir/trace.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define US 1000LL
#define PERIOD (10000 * US)
#define DEADLINE (1000 * US)
#define LINE 64
#define BUFFER (2 << 20)
#define MOST_STEPS 1000

enum kind {
	ON_TIME = '.',
	ANY = '?',		/* one of RANDOM_KINDS */
	HELD = 'h',
	PREEMPTED = 'p',
	LOCK_HERE = 'l',	/* the owner is on the loop's core */
	LOCK_THERE = 'L',
	INTERFERENCE = 'm',
	SLOW = 's',
	SLOW_IN_TRAFFIC = 'S',	/* slow code, while other cores are busy too */
	OWNER_HELD = 'o',
	HUNG = 'x',		/* the step never ends */
	STARVED = 'z',		/* the loop never runs again */
};

#define RANDOM_KINDS "hplLmmsS"

/* Every role has two actors, so that naming the culprit takes more than the cause. */
static const char *const rivals[] = { "can-rx", "audio" };
static const char *const owners[] = { "logger", "planner" };
static const char *const hogs[] = { "video", "backup" };

static struct step {
	enum kind kind;
	int actor;
	long long extra_ns;
} steps[MOST_STEPS];

static int step_count, steps_done;
static long long start_ns;
static pthread_mutex_t locks[2];	/* one with priority inheritance, one without */
static volatile char map[BUFFER], frames[BUFFER];

static long long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 * US + time.tv_nsec;
}

static void wait_for(int step, long long offset_ns)
{
	long long ns = start_ns + step * PERIOD + offset_ns;
	struct timespec time = { ns / (1000000 * US), ns % (1000000 * US) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void become(const char *name, int cpu, int priority)
{
	struct sched_param param = { priority };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	memweir_thread_name(name);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || sched_setscheduler(0, SCHED_FIFO, &param))
		abort();
}

/* A fixed amount of work: the lab runs an instruction a nanosecond. */
static void compute(long long ns)
{
	for (ns /= 2; ns > 0; ns--)
		__asm__ volatile("");
}

static void scan(int lines)
{
	static __thread int at;

	for (; lines; lines--, at = (at + LINE) % BUFFER)
		(void)map[at];
}

static void set_limit(int cpu, const char *limit)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/memweir/cpu%d/read/limit", cpu);
	fd = open(path, O_WRONLY);
	if (write(fd, limit, strlen(limit)) < 0)
		abort();
	close(fd);
}

static void *administer(void *unused)
{
	become("admin", 2, 5);
	for (int i = 0; i < step_count; i++) {
		if (steps[i].kind != HELD && steps[i].kind != OWNER_HELD)
			continue;
		wait_for(i, -3000 * US);
		set_limit(steps[i].kind == OWNER_HELD, "300M");
		wait_for(i, 6000 * US);
		set_limit(steps[i].kind == OWNER_HELD, "max");
	}
	return unused;
}

static void *preempt(void *number)
{
	int actor = (long)number;

	become(rivals[actor], 0, 80);
	for (int i = 0; i < step_count; i++) {
		if (steps[i].actor != actor)
			continue;
		if (steps[i].kind == PREEMPTED) {
			wait_for(i, 200 * US);
			compute(steps[i].extra_ns);
		} else if (steps[i].kind == STARVED) {
			wait_for(i, -100 * US);
			compute((step_count - i + 1) * PERIOD);
		}
	}
	return NULL;
}

static void *own(void *number)
{
	int actor = (long)number % 2, cpu = (long)number / 2;

	become(owners[actor], cpu, 10);
	for (int i = 0; i < step_count; i++) {
		enum kind kind = steps[i].kind;

		if (steps[i].actor != actor ||
		    !(cpu ? kind == LOCK_THERE || kind == OWNER_HELD || kind == HUNG :
			    kind == LOCK_HERE))
			continue;
		wait_for(i, -200 * US);
		pthread_mutex_lock(&locks[actor]);
		if (kind == HUNG)
			pause();
		if (kind == OWNER_HELD)
			scan(16000);
		else
			compute(200 * US + steps[i].extra_ns);
		pthread_mutex_unlock(&locks[actor]);
	}
	return NULL;
}

static void *hog(void *number)
{
	int actor = (long)number % 2, at = 0;

	become(hogs[actor], 1 + (long)number / 2, 10);
	for (int i = 0; i < step_count; i++) {
		if (steps[i].actor != actor ||
		    (steps[i].kind != INTERFERENCE && steps[i].kind != SLOW_IN_TRAFFIC))
			continue;
		wait_for(i, -1000 * US);
		while (__atomic_load_n(&steps_done, __ATOMIC_RELAXED) <= i) {
			frames[at] = 1;
			at = (at + LINE) % BUFFER;
		}
	}
	return NULL;
}

static void look_up(void)
{
	MEMWEIR_SCOPE("lookup");

	for (int i = 0; i < 2; i++) {
		pthread_mutex_lock(&locks[i]);
		pthread_mutex_unlock(&locks[i]);
	}
}

static void sense(void)
{
	MEMWEIR_SCOPE("sense");

	scan(16000);
}

static void plan(long long ns)
{
	MEMWEIR_SCOPE("plan");

	compute(ns);
}

static void run_step(const struct step *step)
{
	MEMWEIR_SCOPE_DEADLINE("step", DEADLINE);

	look_up();
	sense();
	plan(100 * US + (step->kind == SLOW || step->kind == SLOW_IN_TRAFFIC ? step->extra_ns : 0));
}

static void *control(void *unused)
{
	become("control", 0, 50);
	for (int i = 0; i < step_count; i++) {
		wait_for(i, 0);
		run_step(&steps[i]);
		__atomic_store_n(&steps_done, i + 1, __ATOMIC_RELAXED);
	}
	return unused;
}

static void announce(int number, const struct step *step)
{
	switch (step->kind) {
	case HELD:
		printf("%d,held by memweir,the read limit of CPU 0,sense\n", number);
		break;
	case PREEMPTED:
	case STARVED:
		printf("%d,preempted,%s,sense\n", number, rivals[step->actor]);
		break;
	case LOCK_HERE:
	case LOCK_THERE:
	case OWNER_HELD:
	case HUNG:
		printf("%d,lock,%s,lookup\n", number, owners[step->actor]);
		break;
	case INTERFERENCE:
		printf("%d,memory interference,%s,sense\n", number, hogs[step->actor]);
		break;
	case SLOW:
	case SLOW_IN_TRAFFIC:
		printf("%d,running,control,plan\n", number);
		break;
	default:
		break;
	}
}

static void spawn(void *(*role)(void *), long count)
{
	pthread_t thread;

	for (long i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, role, (void *)i))
			abort();
}

int main(int argc, char **argv)
{
	const struct memweir_trace_options options = { .rings = 16, .ring_kib = 32 };
	pthread_mutexattr_t inheriting;
	unsigned int seed;

	if (argc != 3 || strlen(argv[2]) > MOST_STEPS) {
		fputs("trace-plant SEED SCRIPT\n", stderr);
		return 2;
	}
	seed = atoi(argv[1]);
	pthread_mutexattr_init(&inheriting);
	pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&locks[0], &inheriting);
	pthread_mutex_init(&locks[1], NULL);
	for (int at = 0; at < BUFFER; at += 4096) {
		map[at] = 1;
		frames[at] = 1;
	}
	memweir_trace_start(&options);

	start_ns = now_ns() + 3 * PERIOD;
	printf("%lld\n", start_ns);
	for (; argv[2][step_count]; step_count++) {
		struct step *step = &steps[step_count];

		step->kind = argv[2][step_count];
		if (step->kind == ANY)
			step->kind = RANDOM_KINDS[rand_r(&seed) % strlen(RANDOM_KINDS)];
		step->actor = rand_r(&seed) % 2;
		step->extra_ns = (600 + rand_r(&seed) % 1400) * US;
		announce(step_count, step);
	}
	spawn(administer, 1);
	spawn(preempt, 2);
	spawn(own, 4);
	spawn(hog, 6);
	spawn(control, 1);
	wait_for(step_count, 0);
	return 0;
}
