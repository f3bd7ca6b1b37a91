// SPDX-License-Identifier: GPL-2.0-only
#include "control/frame_report.h"

#include "base/format.h"

namespace memweir {
namespace {

// In CSV, rows of all kinds share these.
constexpr std::string_view csv_columns =
    "seconds, kind, cpus, read_bytes_per_second, write_bytes_per_second, pid, command, share, "
    "state, held, read_limit, write_limit, read_worst_window_bytes, write_worst_window_bytes, "
    "cgroup, total_bytes_per_second";

Sheet& start_row(Sheet& sheet, const Frame& frame, const char* kind)
{
    return sheet.row()
        .put("~seconds", fmt::format("{:.3f}", to_seconds(frame.time)))
        .put("~kind", kind);
}

Cell fraction(double part, std::string shown)
{
    return Cell(part).as(std::move(shown), fmt::format("{:.4f}", part));
}

// So that columns do not jump from one frame to the next.
Cell steady(Rate rate)
{
    return Cell(rate).as(fmt::format("{:>12}", format_rate(rate)));
}

void put_share(Sheet& sheet, const std::array<Rate, 2>& rate, double share)
{
    sheet.put("read_bytes_per_second", steady(rate[0]))
        .put("write_bytes_per_second", steady(rate[1]))
        .put("share", fraction(share, fmt::format("{:5.1f}%", 100 * share)));
}

Sheet core_sheet(const Frame& frame)
{
    Sheet sheet;
    for (const CoreUsage& core : frame.cores) {
        start_row(sheet, frame, "cpu")
            .put("cpu", core.cpu)
            .put("~cpus", core.cpu)
            .put("state", core.state)
            .put("held", fraction(core.held, fmt::format("{:.1f}%", 100 * core.held)));
        for (std::size_t i = 0; i < core.rate.size(); i++) {
            sheet.part(directions()[i].name)
                .put("bytes_per_second", rate_cell(core.rate[i]))
                .put("limit", rate_cell(core.limit[i]))
                .put("worst_window_bytes", size_cell(core.worst_window[i]));
        }
    }
    return sheet;
}

Sheet group_sheet(const Frame& frame)
{
    Sheet sheet;
    for (const GroupUsage& group : frame.groups) {
        start_row(sheet, frame, "group")
            .put("path", group.path)
            .put("~cgroup", group.path)
            .put("state", group.state)
            .put("held", fraction(group.held, fmt::format("{:5.2f}", group.held)));
        for (std::size_t i = 0; i < group.rate.size(); i++) {
            sheet.part(directions()[i].name)
                .put("bytes_per_second", steady(group.rate[i]))
                .put("limit", rate_cell(group.limit[i]));
        }
    }
    return sheet;
}

Sheet cgroup_sheet(const Frame& frame)
{
    Sheet sheet;
    for (const CgroupUsage& cgroup : frame.cgroups) {
        start_row(sheet, frame, "cgroup")
            .put("path", cgroup.path.empty() ? Cell().as("(unknown)") : cgroup.path)
            .put("~cgroup", cgroup.path)
            .put("processes", cgroup.processes);
        put_share(sheet, cgroup.rate, cgroup.share);
    }
    return sheet;
}

Sheet process_sheet(const Frame& frame)
{
    Sheet sheet;
    for (const ProcessUsage& process : frame.processes) {
        const std::string cpus = format_cpu_list(process.cpus);
        start_row(sheet, frame, "process")
            .put("pid", Cell(process.pid).as(fmt::format("{:7}", process.pid)))
            .put("command", process.command)
            .put("cpus", Cell(Json(process.cpus)).as(cpus, cpus));
        put_share(sheet, process.rate, process.share);
    }
    return sheet;
}

std::string as_csv(const Frame& frame, bool first)
{
    Sheet dram;
    if (frame.dram) {
        start_row(dram, frame, "dram").put("total_bytes_per_second", frame.dram->total);
        start_row(dram, frame, "unaccounted")
            .put("total_bytes_per_second", frame.dram->unaccounted);
    }
    std::string csv = first ? Sheet(csv_columns).csv() : "";
    for (const Sheet& sheet :
         {core_sheet(frame), group_sheet(frame), cgroup_sheet(frame), process_sheet(frame), dram}) {
        csv += sheet.select(csv_columns).csv(false);
    }
    return csv;
}

std::string as_text(const Frame& frame)
{
    const Sheet cores = core_sheet(frame).select(
        "cpu:>CPU, state:STATE, read_bytes_per_second:>READ, read_limit:>LIMIT, "
        "read_worst_window_bytes:>WORST, write_bytes_per_second:>WRITE, write_limit:>LIMIT, "
        "write_worst_window_bytes:>WORST, held:>HELD");
    return fmt::format(
        "at {:.2f} s{}\n{}\n{}", to_seconds(frame.time),
        frame.lost_samples > 0 ? fmt::format(", {} samples lost", frame.lost_samples) : "",
        cores.text() + (frame.dram ? frame.dram->text() + '\n' : ""),
        (frame.deadlines.empty() ? "" : deadline_table(frame.deadlines).text() + '\n') +
            (frame.groups.empty() ? "" : group_table(frame).text() + '\n') +
            (frame.processes.empty() ? "" : ranking_table(frame).text() + '\n'));
}

} // namespace

Sheet group_table(const Frame& frame)
{
    return group_sheet(frame).select(
        "read_bytes_per_second:>READ, read_limit:>LIMIT, write_bytes_per_second:>WRITE, "
        "write_limit:>LIMIT, held:>HELD, state:STATE, path:GROUP");
}

Sheet ranking_table(const Frame& frame)
{
    const std::string use =
        "share:>SHARE, read_bytes_per_second:>READ, write_bytes_per_second:>WRITE";
    return frame.cgroups.empty()
               ? process_sheet(frame).select("pid:>PID, " + use + ", cpus:CPUS, command:COMMAND")
               : cgroup_sheet(frame).select("processes:>PROCESSES, " + use + ", path:CGROUP");
}

std::string render(const Frame& frame, Form form, bool first)
{
    if (form != Form::json) {
        return form == Form::csv ? as_csv(frame, first) : as_text(frame);
    }
    return Json::object()
        .set("seconds", to_seconds(frame.time))
        .set("period_us", frame.period_us)
        .set("cpus", core_sheet(frame).json())
        .set("groups", group_sheet(frame).json())
        .set("deadlines", deadline_sheet(frame.deadlines).json())
        .set("processes", process_sheet(frame).json())
        .set("cgroups", cgroup_sheet(frame).json())
        .set("dram", frame.dram ? frame.dram->sheet().object() : Json())
        .set("lost_samples", frame.lost_samples)
        .line();
}

} // namespace memweir
