// SPDX-License-Identifier: GPL-2.0-only
// What the trace commands that capture have in common.
#pragma once

#include "memweirctl/commands/trace_shared.h"
#include "trace/record/kernel.h"

namespace memweir::cli {

inline constexpr Option events_option{
    "events,e", "LIST", "record these instead of samples,holds,sched,irq,timers,futex,counts,app"};
inline constexpr Option add_option{"add,a", "LIST",
                                   "record these too: syscalls, locks, memory or SYSTEM:EVENT"};
inline constexpr Option probe_option{
    "probe,p", "LIST",
    "record calls of these: FUNCTION in the kernel, or PROGRAM:FUNCTION; or the hits of "
    "FUNCTION+OFFSET or PROGRAM:FILE:LINE"};
inline constexpr Option args_option{"args", "N", "arguments to collect of each call (default 3)"};
inline constexpr Option buffer_option{"buffer", "SIZE",
                                      "the kernel's buffer for each CPU (default 4M)"};
inline constexpr Option duration_option{"duration,d", "TIME", "stop after this long"};

trace::KernelChoice kernel_choice(const Arguments& arguments);
bool wants_applications(const Arguments& arguments);
trace::Plan make_plan(const Arguments& arguments);

// From now on that signal is counted, and does nothing else.
void count_signals(int number);
int signals_counted();

} // namespace memweir::cli
