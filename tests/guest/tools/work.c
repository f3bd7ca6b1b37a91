// SPDX-License-Identifier: GPL-2.0-only
/*
 * work CPU KIB LINES FILLER [RUNS [irqs]]: reads LINES lines of a buffer of KIB, with
 * FILLER turns of an empty loop after each, and prints the nanoseconds that it took.
 * It does so RUNS times, or three, and takes the middle one, which leaves out the
 * kernel's rarer chores.  In exact mode, a nanosecond lost is an instruction lost.
 * With "irqs", it also prints CPU 0's interrupts a second.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kmod/lab.h"
#include "task.h"

#define RUNS_MAX 99

/* All that CPU 0 has taken. */
static unsigned long irq_count(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	unsigned long sum = 0, count;
	char line[1024];

	if (!file)
		err(1, "/proc/interrupts");
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " %*[^:]: %lu", &count) == 1)
			sum += count;
	fclose(file);
	return sum;
}

static void work(volatile char *buffer, size_t size, size_t lines, unsigned int filler)
{
	static size_t offset;
	unsigned int i;

	while (lines--) {
		(void)buffer[offset];
		offset = offset + LAB_LINE < size ? offset + LAB_LINE : 0;
		for (i = 0; i < filler; i++)
			asm volatile("nop; nop; nop; nop; nop; nop; nop; nop");
	}
}

int main(int argc, char **argv)
{
	int runs = argc > 5 ? atoi(argv[5]) : 3;
	uint64_t took_ns[RUNS_MAX], middle_ns;
	size_t size, lines;
	unsigned long taken;
	char *buffer;
	int i;

	if (argc < 5 || runs < 1 || runs > RUNS_MAX)
		errx(2, "usage: work CPU KIB LINES FILLER [RUNS [irqs]]");
	pin(atoi(argv[1]));
	size = atoi(argv[2]) * 1024UL;
	lines = atoi(argv[3]);
	buffer = map(size);

	/* The cache fills, and the module settles into the state that this load keeps. */
	irq_count();
	work(buffer, size, lines / 4, atoi(argv[4]));
	taken = irq_count();
	for (i = 0; i < runs; i++) {
		uint64_t start_ns = now_ns();

		work(buffer, size, lines, atoi(argv[4]));
		took_ns[i] = now_ns() - start_ns;
	}
	taken = irq_count() - taken;
	middle_ns = median(took_ns, runs);
	printf("%llu", (unsigned long long)middle_ns);
	if (argc > 6)
		printf(" %.0f", taken * 1e9 / runs / middle_ns);
	printf("\n");
	return 0;
}
