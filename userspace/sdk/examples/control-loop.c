// SPDX-License-Identifier: MIT
/*
 * A periodic control loop.  Each step scans a fresh sensor frame in a protected
 * section and steers towards it, and has a deadline.  To see where its time goes:
 *
 *	memweirctl trace record -o loop.trace -- control-loop
 *	memweirctl trace report loop.trace
 */
#include <errno.h>
#include <inttypes.h>
#include <memweir/protect.h>
#include <memweir/trace.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PERIOD_NS 10000000
#define DEADLINE_NS 2000000
#define FRAME_BYTES (256 * 1024)
#define FRAMES 64	/* together too large for a cache, as frames from a camera would be */
#define LINE_BYTES 64

static unsigned char frames[FRAMES][FRAME_BYTES];
static volatile sig_atomic_t stopping;

static void stop(int signal_number)
{
	stopping = signal_number;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void sleep_until(int64_t ns)
{
	const struct timespec then = { ns / 1000000000, ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL);
}

static double sense(const unsigned char *frame)
{
	MEMWEIR_SCOPE("sense");
	unsigned int sum = 0;

	for (int i = 0; i < FRAME_BYTES; i += LINE_BYTES)
		sum += frame[i];
	return (double)sum * LINE_BYTES / FRAME_BYTES;
}

static void steer(double target)
{
	MEMWEIR_SCOPE("steer");
	static double position;

	MEMWEIR_COUNTER("error", target - position);
	position += (target - position) / 4;
	MEMWEIR_COUNTER("position", position);
}

/* Returns how long it took. */
static int64_t step(long number, int protection)
{
	MEMWEIR_SCOPE_DEADLINE("step", DEADLINE_NS);
	int64_t start = now_ns();

	if (protection >= 0)
		memweir_protect_enter(protection);
	steer(sense(frames[number % FRAMES]));
	if (protection >= 0)
		memweir_protect_leave(protection);
	return now_ns() - start;
}

static void loop(long steps, int protection)
{
	int64_t next = now_ns(), worst = 0, took;
	long number, misses = 0;

	for (number = 0; number < steps && !stopping; number++) {
		/* After an overrun, skip the periods that have passed. */
		next += ((now_ns() - next) / PERIOD_NS + 1) * PERIOD_NS;
		sleep_until(next);
		took = step(number, protection);
		worst = took > worst ? took : worst;
		if (took > DEADLINE_NS) {
			MEMWEIR_WARN("loop", "step %ld took %" PRId64 " us", number, took / 1000);
			misses++;
		}
	}
	printf("%ld of %ld steps missed the deadline of %d us; the worst took %" PRId64 " us\n",
	       misses, number, DEADLINE_NS / 1000, worst / 1000);
}

int main(int argc, char **argv)
{
	const struct memweir_trace_options options = { .rings = 2, .flags = MEMWEIR_TRACE_IN_CORE };
	char *end = "";
	long steps = argc > 1 ? strtol(argv[1], &end, 10) : 200;
	int protection;

	if (argc > 2 || *end || steps <= 0) {
		fputs("Usage: control-loop [STEPS]\nRun STEPS steps (200), 10 ms apart.\n", stderr);
		return 2;
	}
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	if (memweir_trace_start(&options))
		perror("control-loop: running without a trace");
	memweir_thread_name("control-loop");

	protection = memweir_protect_open();
	if (protection < 0)
		MEMWEIR_WARN("loop", "unprotected: " MEMWEIR_DEVICE ": %s", strerror(errno));
	for (int frame = 0; frame < FRAMES; frame++)
		memset(frames[frame], frame < FRAMES / 2 ? 40 : 200, FRAME_BYTES);
	MEMWEIR_INFO("loop", "%ld steps, every %d us", steps, PERIOD_NS / 1000);
	loop(steps, protection);
	return 0;
}
