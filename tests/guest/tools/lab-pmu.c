// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the lab's PMU with perf_event_open alone, without the module.
 *
 *   lab-pmu EVENT PERIOD read|write KIB PASSES
 *
 * Sweeps a warm buffer while it samples the raw EVENT (or "cycles") in user
 * mode, and prints the count, the number of overflow interrupts, the most
 * events by which one of them came late, and the microseconds that it took.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, RING_PAGES = 64, STRIDE = 32 };

struct sample {
	struct perf_event_header header;
	uint64_t count;
};

static void sweep(volatile char *buffer, size_t size, bool store, long passes)
{
	while (passes-- > 0) {
		for (size_t at = 0; at < size; at += STRIDE) {
			if (store)
				buffer[at] = 1;
			else
				(void)buffer[at];
		}
	}
}

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static int open_event(const char *name, uint64_t period)
{
	bool cycles = !strcmp(name, "cycles");
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_RAW,
		.config = cycles ? PERF_COUNT_HW_CPU_CYCLES : strtoull(name, NULL, 0),
		.sample_period = period,
		.sample_type = PERF_SAMPLE_READ,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return (int)fd;
}

static void report(const struct perf_event_mmap_page *ring, uint64_t period, uint64_t count)
{
	const char *data = (const char *)ring + PAGE;
	unsigned long long overflows = 0, latest = 0;

	for (size_t at = 0; at < ring->data_head;) {
		const struct sample *sample = (const void *)(data + at);

		if (sample->header.type == PERF_RECORD_SAMPLE) {
			overflows++;
			if (sample->count - overflows * period > latest)
				latest = sample->count - overflows * period;
		}
		at += sample->header.size;
	}
	printf("%llu %llu %llu ", (unsigned long long)count, overflows, latest);
}

int main(int argc, char **argv)
{
	uint64_t period, count;
	long long time_us;
	char *buffer;
	size_t size;
	void *ring;
	bool store;
	int fd;

	if (argc != 6)
		errx(2, "usage: lab-pmu EVENT PERIOD read|write KIB PASSES");
	period = strtoull(argv[2], NULL, 0);
	store = !strcmp(argv[3], "write");
	size = strtoul(argv[4], NULL, 0) * 1024;

	fd = open_event(argv[1], period);
	ring = mmap(NULL, (size_t)(RING_PAGES + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	buffer = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (ring == MAP_FAILED || buffer == MAP_FAILED)
		err(1, "mmap");

	sweep(buffer, size, store, 2);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	time_us = -now_us();
	sweep(buffer, size, store, strtol(argv[5], NULL, 0));
	time_us += now_us();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	report(ring, period, count);
	printf("%lld\n", time_us);
	return 0;
}
