// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/frame_report.h"
#include "control/module.h"
#include "control/monitor.h"
#include "memweirctl/commands/shared.h"
#include "memweirctl/top_screen.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"interval,i", "TIME", "time between reports, 10ms or more (default: 1s)"},
    {"count,n", "N", "end after N reports"},
    {"processes", "N",
     "the most processes or cgroups in a report (default: 10, or what fits the screen)"},
    {"cgroups", "", "rank cgroups instead of processes, whether they have a limit or not"},
    {"plain", "", "print tables, as it does when the output is not a terminal"},
    {"json", "", "print one line of JSON for each report"},
    csv_option,
};

Nanoseconds parse_interval(std::string_view text)
{
    const Nanoseconds interval = parse_duration(text);
    if (interval < 10 * millisecond || interval > 86400 * second) {
        throw UsageError(quote(text) + " is out of range", "give 10ms to 24h");
    }
    return interval;
}

// False if the user has had enough.
bool collect_until(Nanoseconds end, Monitor& monitor, std::optional<TopScreen>& screen)
{
    for (Nanoseconds time = now(); time < end && pending_interrupt() == 0; time = now()) {
        const Nanoseconds step = std::min(end - time, Monitor::collect_interval);
        if (!screen) {
            sleep_until(time + step);
        } else if (!screen->wait(step)) {
            return false;
        }
        monitor.collect();
    }
    return pending_interrupt() == 0;
}

int run(const Arguments& arguments)
{
    const Form form = form_of(arguments);
    const Nanoseconds interval = arguments.get("interval", parse_interval).value_or(second);
    const std::uint64_t count = arguments.get("count", count_in<1, INT32_MAX>).value_or(UINT64_MAX);
    const auto most_processes = arguments.get("processes", count_in<1, INT32_MAX>);
    const CpuList cpus = chosen_cpus(arguments).value_or(online_cpus());
    const bool stream = arguments.has("plain") || form != Form::text ||
                        isatty(STDOUT_FILENO) == 0 || isatty(STDIN_FILENO) == 0;

    catch_interrupts();
    const Module module;
    Monitor monitor(module, cpus);
    monitor.rank_cgroups(arguments.has("cgroups"));
    std::optional<TopScreen> screen;
    try {
        if (!stream) {
            screen.emplace(monitor.gaps(), arguments.has("cgroups"));
        }
    } catch (const Error& error) {
        remark(fmt::format("{}, so here are tables; Ctrl-C ends them", error.what()));
    }
    for (const std::string& gap : screen ? std::vector<std::string>() : monitor.gaps()) {
        warn(gap);
    }

    Nanoseconds due = now();
    for (std::uint64_t done = 0; done < count && std::ferror(stdout) == 0; done++) {
        // After a stall, such as Ctrl-Z, go on from now instead of catching up.
        due = std::max(due + interval, now() + interval / 2);
        if (!collect_until(due, monitor, screen)) {
            break;
        }
        Frame frame = monitor.next_frame();
        const auto most = static_cast<std::size_t>(most_processes.value_or(screen ? 200 : 10));
        frame.processes.resize(std::min(frame.processes.size(), most));
        frame.cgroups.resize(std::min(frame.cgroups.size(), most));
        if (screen) {
            monitor.rank_cgroups(screen->wants_cgroups());
            screen->show(frame);
        } else {
            print(render(frame, form, done == 0));
        }
    }
    return exit_done;
}

} // namespace

extern const Command top_command{
    "top",
    "",
    "show live bandwidth by core, group and process",
    "Show each core's read and write bandwidth against its limits, the part of the time that it "
    "was held, and its worst window since the module was loaded. Below are the deadlines, as in "
    "status, the groups, with how "
    "many of their tasks were held on average, and then the processes or cgroups that use the "
    "most, from the module's overflow samples. Where the kernel has a DDR controller's counters, "
    "it also shows their total, and the part of it that no core accounts for.\n\n"
    "It needs no limit: it has the module count for as long as it runs. A bar is full at the "
    "limit or, with none, at the highest rate seen. c changes between processes and cgroups, and q "
    "quits.",
    options,
    "memweirctl top\n"
    "memweirctl top --cgroups\n"
    "memweirctl top --cpus 1-3 --interval 200ms --count 50 --csv >usage.csv",
    run,
};

} // namespace memweir::cli
