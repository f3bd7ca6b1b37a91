// SPDX-License-Identifier: GPL-2.0-only
/* The tracepoints, and the way for other kernel code to log events without defining one. */
#include <linux/export.h>

#include "log.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/**
 * memweir_log() - log a numbered, timestamped event
 * @id: the caller's number for this kind of event
 * @a: a value
 * @b: another
 *
 * Context: any in which a tracepoint may fire, interrupts included.  Does
 * nothing unless a recording is being made.
 */
void memweir_log(u32 id, s64 a, s64 b)
{
	trace_memweir_log(id, a, b);
}
EXPORT_SYMBOL_GPL(memweir_log);
