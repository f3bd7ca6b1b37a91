// SPDX-License-Identifier: GPL-2.0-only
/* Lets other kernel code put its own events in a recording, without defining a tracepoint. */
#include <linux/export.h>

#include "log.h"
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
