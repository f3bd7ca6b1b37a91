// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "memweirctl/commands/trace_capture.h"

#include <algorithm>
#include <csignal>

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option calls_options[] = {
    {"sort,s", "KEY", "rank by wall (default), cpu, held or calls, or by wall-per-call and so on"},
    {"where", "CONDITIONS", "count only such calls, as in 'arg3>=4096,ret>0'"},
    top_option,
    duration_option,
    args_option,
    buffer_option,
    only_option,
    json_option,
    csv_option,
};

// Ctrl-C reports and goes on; a second one within two seconds ends it.
int follow_calls(const Arguments& arguments, const CallQuery& query)
{
    KernelChoice choice = kernel_choice(arguments);
    choice.events = {"holds", "sched"};
    choice.probes = {arguments.operands()[0]};
    Plan plan;
    plan.duration = arguments.get("duration", parse_length);
    catch_interrupts();
    count_signals(SIGINT);
    plan.sources.push_back(capture_kernel(choice));

    Reader reader;
    Study study(reader, query.top);
    // The probe's events are known only once the recording has started.
    const auto started = [&]() -> Study& {
        return study.empty() ? study.add(analyse_calls(reader, query)) : study;
    };
    int signals_seen = 0;
    Nanoseconds reported = -latest_time;
    plan.go_on = [&](Nanoseconds complete) {
        const bool first = study.empty();
        started().read(complete);
        if (first) {
            remark("tracing; Ctrl-C reports, and twice ends");
        }
        const int signals = signals_counted();
        const int fresh = signals - std::exchange(signals_seen, signals);
        if (fresh > 1 || (fresh == 1 && now() - reported < 2 * second)) {
            return false;
        }
        if (fresh == 1) {
            present(arguments, study);
            reported = now();
        }
        return true;
    };
    record(plan, reader);
    return present(arguments, started().read());
}

int run_calls(const Arguments& arguments)
{
    const CallQuery query{probe_name(arguments.operands()[0]), filter_of(arguments),
                          to_lower(arguments.text("sort").value_or("wall")), top_of(arguments)};
    const auto keys = split("calls wall cpu held wall-per-call cpu-per-call held-per-call", ' ');
    if (std::count(keys.begin(), keys.end(), query.sort) == 0) {
        throw UsageError(
            "--sort: there is no key " + quote(query.sort),
            "choose calls, wall, cpu, held, wall-per-call, cpu-per-call or held-per-call");
    }
    if (arguments.operands().size() == 1) {
        return follow_calls(arguments, query);
    }
    if (arguments.has("duration") || arguments.has("args") || arguments.has("buffer")) {
        throw UsageError("--duration, --args and --buffer are for tracing live, without FILE");
    }
    const auto reader = open_recording(arguments, arguments.operands()[1]);
    Study study(*reader, query.top);
    return present(arguments, study.add(analyse_calls(*reader, query)).read());
}

} // namespace

extern const Command trace_calls_command{
    "trace calls",
    "FUNCTION [FILE]",
    "time the calls of a function, for each program",
    "For each program, count the calls of FUNCTION and split their wall time into time on the CPU "
    "and time held by memweir; then list the longest single calls with their arguments and "
    "results. FUNCTION is the kernel's, or PROGRAM:FUNCTION.\n\n"
    "FILE is a recording made with --probe. Without it the calls are traced live, which needs "
    "root: Ctrl-C prints a report and goes on, and a second one within two seconds ends it.",
    calls_options,
    "memweirctl trace calls vfs_read --where 'arg3>=4096' --sort held\n"
    "memweirctl trace calls ./control-loop:step --duration 10s\n"
    "memweirctl trace calls step memweir.trace",
    run_calls,
};

} // namespace memweir::cli
