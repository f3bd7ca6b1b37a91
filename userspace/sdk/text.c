// SPDX-License-Identifier: MIT
/* MEMWEIR_TRACE_TEXT: a line on stderr for each event.  Not for signal handlers. */
#include "internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

int memweir_text_start_(const struct memweir_trace_options *options)
{
	int level = memweir_parse_level();

	(void)options;
	if (level < 0)
		return -1;
	memweir_enable(level);
	return 0;
}

/* Returns errno, for end_line() to restore. */
static int begin_line(const char *kind)
{
	uint64_t now = read_ns();
	int saved_errno = errno;
	char thread[16] = "";

	prctl(PR_GET_NAME, thread);
	flockfile(stderr);
	fprintf(stderr, "%" PRIu64 ".%09" PRIu64 " %s %s ", now / 1000000000, now % 1000000000,
		thread, kind);
	errno = saved_errno;
	return saved_errno;
}

static void end_line(int saved_errno)
{
	fputc('\n', stderr);
	funlockfile(stderr);
	errno = saved_errno;
}

static void print_number(uint32_t type, const void *bytes, size_t size)
{
	union { uint64_t word; double wide; float narrow; } number = { 0 };
	unsigned int unused_bits = 64 - 8 * size;

	memcpy(&number, bytes, size);
	if (type == MEMWEIR_TYPE_REAL)
		fprintf(stderr, " %g", size == sizeof(float) ? number.narrow : number.wide);
	else if (type == MEMWEIR_TYPE_SIGNED)
		fprintf(stderr, " %" PRId64, (int64_t)(number.word << unused_bits) >> unused_bits);
	else if (type == MEMWEIR_TYPE_POINTER)
		fprintf(stderr, " 0x%" PRIx64, number.word);
	else
		fprintf(stderr, " %" PRIu64, number.word);
}

static void print_arg(const struct memweir_arg_ *arg)
{
	size_t size = arg->word >> 40 & 0xff;
	const char *items = arg->data;

	if (arg->type == MEMWEIR_TYPE_STRING)
		fprintf(stderr, " %s", items);
	else if (arg->type != MEMWEIR_TYPE_ARRAY)
		print_number(arg->type, &arg->word, sizeof(arg->word));
	else
		for (uint32_t i = 0; i < (uint32_t)arg->word; i++)
			print_number(arg->word >> 32 & 0xff, items + i * size, size);
}

void memweir_text_(const char *kind, const char *name, const struct memweir_arg_ *args,
		   unsigned int count)
{
	static const char letters[] = "SEICVFGH";
	static const char * const kinds[] = { "begin", "end", "instant", "counter", "value",
					      "flow-begin", "flow-step", "flow-end" };
	int saved_errno = begin_line(kinds[strchr(letters, *kind) - letters]);

	fputs(name, stderr);
	for (unsigned int i = 0; i < count; i++)
		print_arg(&args[i]);
	end_line(saved_errno);
}

void memweir_text_log_(int level, const char *tag, const char *format, ...)
{
	static const char * const levels[] = { "debug", "info", "warn", "error" };
	int saved_errno = begin_line(levels[level]);
	va_list args;

	fprintf(stderr, "%s: ", tag);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	end_line(saved_errno);
}
