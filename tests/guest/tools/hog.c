// SPDX-License-Identifier: GPL-2.0-only
/*
 * A load that judges the module: it makes traffic, and times that traffic itself.
 *
 *   hog [-c CPU] [-p read|write|kernel|fault] [-s FIFO_PRIORITY|deadline]
 *       [-t SPAN_MS] [-n SPANS] [-w WINDOW_US] [-k LINES_PER_CLOCK_READ]
 *       [-a START_MS] [-z] [-g CGROUP_FOLDER]
 *
 * -a is on the monotonic clock, which "hog now" prints.  With -z it sleeps until
 * then.  It joins the cgroup once it has its memory.  Each span gives a line of
 * shell assignments:
 *
 *   rate    KiB/s                      peak   KiB/s in the worst 10 ms
 *   first   bytes in the first window  second in the second
 *   stall   us to the first stall of 30 us
 *   calm    percentage of windows in which it ran only in the first half
 *   worst   bytes in the worst such window
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kmod/lab.h"
#include "task.h"

#define BUFFER (4 << 20)
#define PAGE 4096
#define BIN_NS 100000
#define BINS_PER_PEAK 100
#define STALL_NS 30000
#define LEAD_NS 10000000

struct window {
	uint32_t bytes;
	uint32_t ran_late;
};

static uint64_t start_ns, end_ns, last_ns, stall_ns, window_ns = 1000000;
static struct window *windows;
static uint32_t *bins;
static volatile char *buffer;

static void note(uint64_t at_ns, uint32_t bytes)
{
	uint64_t offset_ns = at_ns - start_ns;

	if (at_ns >= start_ns && at_ns < end_ns) {
		bins[offset_ns / BIN_NS] += bytes;
		windows[offset_ns / window_ns].bytes += bytes;
		windows[offset_ns / window_ns].ran_late = offset_ns % window_ns > window_ns / 2;
		if (!stall_ns && last_ns > start_ns && at_ns - last_ns > STALL_NS)
			stall_ns = last_ns - start_ns;
	}
	last_ns = at_ns;
}

/* @lines is a power of two. */
static void sweep(char pattern, size_t lines)
{
	static size_t offset;
	volatile char *line = buffer + offset, *end = line + lines * LAB_LINE;

	if (pattern == 'w')
		for (; line < end; line += LAB_LINE)
			*line = 1;
	else
		for (; line < end; line += LAB_LINE)
			(void)*line;
	offset = (offset + lines * LAB_LINE) % BUFFER;
	note(now_ns(), lines * LAB_LINE);
}

static void fault(void)
{
	static size_t offset;

	if (!offset)
		madvise((void *)buffer, BUFFER / 16, MADV_DONTNEED);
	(void)buffer[offset];
	offset = (offset + PAGE) % (BUFFER / 16);
	note(now_ns(), PAGE);
}

static void sweep_in_kernel(void)
{
	static int fd = -1;
	uint64_t times[LAB_STEPS];
	int i;

	if (fd < 0)
		fd = open("/sys/kernel/debug/lab/traffic", O_RDONLY);
	if (read(fd, times, sizeof(times)) != sizeof(times))
		err(1, "lab.ko's traffic file");
	for (i = 0; i < LAB_STEPS; i++)
		note(times[i], LAB_STEP_BYTES);
}

static void set_class(const char *class)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { sizeof(attr), SCHED_FIFO, 0, 0, atoi(class), 0, 0, 0 };

	if (!attr.priority) {
		attr.policy = SCHED_DEADLINE;
		/* Enough for any span, and two fit on a CPU. */
		attr.runtime_ns = 400000000;
		attr.deadline_ns = 1000000000;
	}
	if (syscall(SYS_sched_setattr, 0, &attr, 0))
		err(1, "scheduling class %s", class);
}

static void report(const struct window *window, size_t nr_windows, const uint32_t *bin)
{
	uint64_t span_ns = nr_windows * window_ns, total = 0, recent = 0, peak = 0;
	uint32_t worst = 0;
	size_t i, calm = 0;

	for (i = 0; i < nr_windows; i++) {
		total += window[i].bytes;
		calm += !window[i].ran_late;
		if (!window[i].ran_late && window[i].bytes > worst)
			worst = window[i].bytes;
	}
	for (i = 0; i < span_ns / BIN_NS; i++) {
		recent += bin[i];
		recent -= i >= BINS_PER_PEAK ? bin[i - BINS_PER_PEAK] : 0;
		if (recent > peak)
			peak = recent;
	}
	printf("rate=%.0f peak=%.0f first=%u second=%u stall=%.0f calm=%zu worst=%u\n",
	       total / 1024.0 / (span_ns / 1e9), peak / 1024.0 * 100, window[0].bytes,
	       nr_windows > 1 ? window[1].bytes : 0, stall_ns / 1e3,
	       calm * 100 / nr_windows, worst);
}

int main(int argc, char **argv)
{
	size_t span_ms = 500, spans = 1, lines = 8, nr_windows, i;
	const char *class = NULL, *cgroup = NULL;
	int option, sleeps = 0;
	uint64_t lead_ns;
	char pattern = 'r';

	if (argc == 2 && !strcmp(argv[1], "now"))
		return printf("%llu\n", (unsigned long long)now_ns() / 1000000) < 0;
	while ((option = getopt(argc, argv, "c:p:s:t:n:w:k:a:zg:")) != -1) {
		if (option == 'c')
			pin(atoi(optarg));
		else if (option == 'p')
			pattern = optarg[0];
		else if (option == 's')
			class = optarg;
		else if (option == 't')
			span_ms = atoi(optarg);
		else if (option == 'n')
			spans = atoi(optarg);
		else if (option == 'w')
			window_ns = atoi(optarg) * 1000ULL;
		else if (option == 'k')
			lines = atoi(optarg);
		else if (option == 'a')
			start_ns = atoi(optarg) * 1000000ULL;
		else if (option == 'z')
			sleeps = 1;
		else if (option == 'g')
			cgroup = optarg;
		else
			return 2;
	}

	/* Whole windows, since the traffic comes in a burst at the start of each. */
	nr_windows = span_ms * 1000000ULL / window_ns;
	windows = map(spans * nr_windows * sizeof(*windows));
	bins = map((spans * span_ms * 1000000ULL / BIN_NS + 1) * sizeof(*bins));
	buffer = map(BUFFER);
	/* Write-backs lag by a cache-full, so fill the cache before the clock starts. */
	if (pattern == 'w')
		sweep(pattern, BUFFER / LAB_LINE / 2);
	if (class)
		set_class(class);
	if (cgroup)
		join(cgroup);

	if (start_ns && start_ns < now_ns())
		errx(1, "the start time has passed");
	/* A new hog overdraws one window before it is found out, and repays that in the next. */
	lead_ns = 2 * window_ns > LEAD_NS && !start_ns ? 2 * window_ns : LEAD_NS;
	if (!start_ns)
		start_ns = ((now_ns() + lead_ns) / window_ns + 1) * window_ns;
	end_ns = start_ns + spans * nr_windows * window_ns;
	sleep_until(start_ns - (sleeps ? 0 : lead_ns));

	while (last_ns < end_ns) {
		if (pattern == 'k')
			sweep_in_kernel();
		else if (pattern == 'f')
			fault();
		else
			sweep(pattern, lines);
	}
	for (i = 0; i < spans; i++)
		report(windows + i * nr_windows, nr_windows,
		       bins + i * nr_windows * window_ns / BIN_NS);
	return 0;
}
