// SPDX-License-Identifier: GPL-2.0-only
/*
 * work CPU KIB LINES FILLER: reads LINES lines of a buffer of KIB, with FILLER
 * turns of an empty loop after each, and prints the nanoseconds that it took.
 * In exact mode, any more than without the module is instructions lost to it.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kmod/lab.h"
#include "task.h"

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
	size_t size, lines;
	uint64_t start_ns;
	char *buffer;

	if (argc != 5)
		errx(2, "usage: work CPU KIB LINES FILLER");
	pin(atoi(argv[1]));
	size = atoi(argv[2]) * 1024UL;
	lines = atoi(argv[3]);
	buffer = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (buffer == MAP_FAILED)
		err(1, "mmap");

	/* The cache fills, and the module settles into the state that this load keeps. */
	work(buffer, size, lines / 8, atoi(argv[4]));
	start_ns = now_ns();
	work(buffer, size, lines, atoi(argv[4]));
	printf("%llu\n", (unsigned long long)(now_ns() - start_ns));
	return 0;
}
