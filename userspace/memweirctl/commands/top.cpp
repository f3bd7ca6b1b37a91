// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "control/monitor.h"
#include "memweirctl/commands/shared.h"
#include "memweirctl/commands/top_screen.h"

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

std::uint64_t parse_positive(std::string_view text)
{
    return parse_count(text, 1, INT32_MAX);
}

std::string as_text(const Frame& frame)
{
    Table table{">CPU",   "STATE",  ">READ",  ">LIMIT", ">WORST",
                ">WRITE", ">LIMIT", ">WORST", ">HELD"};
    for (const CoreUsage& core : frame.cores) {
        table.add({std::to_string(core.cpu), core.state, format_rate(core.rate[0]),
                   format_rate(core.limit[0]), format_size(core.worst_window[0]),
                   format_rate(core.rate[1]), format_rate(core.limit[1]),
                   format_size(core.worst_window[1]), fmt::format("{:.1f}%", 100 * core.held)});
    }
    return fmt::format("at {:.2f} s{}\n{}\n{}", to_seconds(frame.time),
                       frame.lost_samples > 0 ? fmt::format(", {} samples lost", frame.lost_samples)
                                              : "",
                       table.text() + (frame.dram ? frame.dram->text() + '\n' : ""),
                       (frame.groups.empty() ? "" : group_table(frame).text() + '\n') +
                           (frame.processes.empty() ? "" : ranking_table(frame).text() + '\n'));
}

std::string as_csv(const Frame& frame, bool first)
{
    Table table{"seconds",
                "kind",
                "cpus",
                "read_bytes_per_second",
                "write_bytes_per_second",
                "pid",
                "command",
                "share",
                "state",
                "held",
                "read_limit",
                "write_limit",
                "read_worst_window_bytes",
                "write_worst_window_bytes",
                "cgroup",
                "total_bytes_per_second"};
    const std::string time = fmt::format("{:.3f}", to_seconds(frame.time));
    const auto limit = [](Rate rate) { return rate == unlimited ? "" : std::to_string(rate); };
    for (const CoreUsage& core : frame.cores) {
        table.add({time, "cpu", std::to_string(core.cpu), std::to_string(core.rate[0]),
                   std::to_string(core.rate[1]), "", "", "", core.state,
                   fmt::format("{:.4f}", core.held), limit(core.limit[0]), limit(core.limit[1]),
                   std::to_string(core.worst_window[0]), std::to_string(core.worst_window[1])});
    }
    for (const GroupUsage& group : frame.groups) {
        table.add({time, "group", "", std::to_string(group.rate[0]), std::to_string(group.rate[1]),
                   "", "", "", group.state, fmt::format("{:.4f}", group.held),
                   limit(group.limit[0]), limit(group.limit[1]), "", "", group.path});
    }
    for (const CgroupUsage& cgroup : frame.cgroups) {
        table.add({time, "cgroup", "", std::to_string(cgroup.rate[0]),
                   std::to_string(cgroup.rate[1]), "", "", fmt::format("{:.4f}", cgroup.share), "",
                   "", "", "", "", "", cgroup.path});
    }
    for (const ProcessUsage& process : frame.processes) {
        table.add({time, "process", format_cpu_list(process.cpus), std::to_string(process.rate[0]),
                   std::to_string(process.rate[1]), std::to_string(process.pid), process.command,
                   fmt::format("{:.4f}", process.share)});
    }
    if (const auto& dram = frame.dram) {
        for (const auto& [kind, rate] :
             {std::pair("dram", dram->total), std::pair("unaccounted", dram->unaccounted)}) {
            table.add({time, kind, "", "", "", "", "", "", "", "", "", "", "", "", "",
                       std::to_string(rate)});
        }
    }
    return table.csv(first);
}

Json groups_json(const Frame& frame)
{
    Json groups = Json::array();
    for (const GroupUsage& group : frame.groups) {
        Json entry = Json::object();
        entry.set("path", group.path).set("state", group.state).set("held", group.held);
        for (std::size_t i = 0; i < group.rate.size(); i++) {
            entry.set(directions()[i].name, Json::object()
                                                .set("bytes_per_second", group.rate[i])
                                                .set("limit", limit_json(group.limit[i])));
        }
        groups.push(entry);
    }
    return groups;
}

Json cgroups_json(const Frame& frame)
{
    Json cgroups = Json::array();
    for (const CgroupUsage& cgroup : frame.cgroups) {
        cgroups.push(Json::object()
                         .set("path", cgroup.path.empty() ? Json() : Json(cgroup.path))
                         .set("processes", cgroup.processes)
                         .set("read_bytes_per_second", cgroup.rate[0])
                         .set("write_bytes_per_second", cgroup.rate[1])
                         .set("share", cgroup.share));
    }
    return cgroups;
}

std::string as_json(const Frame& frame)
{
    Json cores = Json::array();
    for (const CoreUsage& core : frame.cores) {
        Json entry = Json::object();
        entry.set("cpu", core.cpu).set("state", core.state).set("held", core.held);
        for (std::size_t i = 0; i < core.rate.size(); i++) {
            entry.set(directions()[i].name, Json::object()
                                                .set("bytes_per_second", core.rate[i])
                                                .set("limit", limit_json(core.limit[i]))
                                                .set("worst_window_bytes", core.worst_window[i]));
        }
        cores.push(entry);
    }
    Json processes = Json::array();
    for (const ProcessUsage& process : frame.processes) {
        processes.push(Json::object()
                           .set("pid", process.pid)
                           .set("command", process.command)
                           .set("cpus", process.cpus)
                           .set("read_bytes_per_second", process.rate[0])
                           .set("write_bytes_per_second", process.rate[1])
                           .set("share", process.share));
    }
    return Json::object()
        .set("seconds", to_seconds(frame.time))
        .set("period_us", frame.period_us)
        .set("cpus", cores)
        .set("groups", groups_json(frame))
        .set("processes", processes)
        .set("cgroups", cgroups_json(frame))
        .set("dram", dram_json(frame.dram))
        .set("lost_samples", frame.lost_samples)
        .line();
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
    arguments.at_most_one_of({"plain", "json", "csv"});
    const Nanoseconds interval = arguments.get("interval", parse_interval).value_or(second);
    const std::uint64_t count = arguments.get("count", parse_positive).value_or(UINT64_MAX);
    const auto most_processes = arguments.get("processes", parse_positive);
    const CpuList cpus = chosen_cpus(arguments).value_or(online_cpus());
    const bool stream = arguments.has("plain") || arguments.has("json") || arguments.has("csv") ||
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
        } else if (arguments.has("json")) {
            print(as_json(frame));
        } else {
            print(arguments.has("csv") ? as_csv(frame, done == 0) : as_text(frame));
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
    "was held, and its worst window since the module was loaded. Below are the groups, with how "
    "many of their tasks were held on average, and then the processes or cgroups that use the "
    "most, from the module's overflow samples. Where the kernel has a DDR controller's counters, "
    "it "
    "also shows their total, and the part of it that no core accounts for.\n\n"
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
