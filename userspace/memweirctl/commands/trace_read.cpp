// SPDX-License-Identifier: GPL-2.0-only
// The trace commands that only read a recording.
#include "base/text.h"
#include "memweirctl/commands/trace_shared.h"
#include "trace/export/export.h"
#include "trace/record/recording.h"

#include <sys/stat.h>
#include <unistd.h>

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option report_options[] = {elf_option, top_option, only_option, json_option, csv_option};

int run_report(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    Timeline timeline;
    Analyses analyses;
    analyses.push_back(analyse_bandwidth(*reader));
    analyses.push_back(analyse_timing(*reader, timeline, top_of(arguments)));
    analyses.push_back(app::analyse_deadlines(*reader));
    analyses.push_back(analyse_memory(*reader));
    analyses.push_back(count_events(*reader));
    analyse(*reader, timeline, analyses);
    present(arguments, *reader, timeline, analyses);
    return exit_done;
}

constexpr Option dump_options[] = {
    elf_option,
    {"events,e", "LIST", "only these events"},
    {"where", "CONDITIONS", "leave out events whose fields say otherwise, as in 'id=7,a>0'"},
    csv_option,
};

int run_dump(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    DumpChoice choice{{}, conditions_of(arguments), arguments.has("csv")};
    for (const std::string& name : items_of(arguments, "events")) {
        const auto types = reader->types_named(name);
        choice.types.insert(choice.types.end(), types.begin(), types.end());
    }
    choice.where.check(choice.types.empty() ? reader->types() : choice.types);
    Output output("-");
    dump(*reader, choice, output);
    output.flush();
    show_warnings(*reader);
    return exit_done;
}

constexpr Option pairs_options[] = {
    elf_option,
    {"by", "KEY", "what a begin and its end share: task (default), cpu, none or a field"},
    only_option,
    json_option,
    csv_option,
};

int run_pairs(const Arguments& arguments)
{
    const auto& operands = arguments.operands();
    const auto reader = open_recording(arguments, operands[0]);
    Timeline timeline;
    Analyses analyses;
    analyses.push_back(
        analyse_pairs(*reader, operands[1], operands[2], arguments.text("by").value_or("task")));
    analyse(*reader, timeline, analyses);
    present(arguments, *reader, timeline, analyses);
    return exit_done;
}

constexpr Option locks_options[] = {
    {"lock", "ADDRESS", "print the history of this lock"},
    top_option,
    only_option,
    json_option,
    csv_option,
};

std::uint64_t parse_address(std::string_view text)
{
    const auto address = to_code(text);
    if (!address) {
        throw UsageError(quote(text) + " is not an address", "copy it from the list, with its 0x");
    }
    return *address;
}

int run_locks(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    Timeline timeline;
    Analyses analyses;
    analyses.push_back(analyse_locks(*reader, arguments.get("lock", parse_address)));
    analyse(*reader, timeline, analyses);
    present(arguments, *reader, timeline, analyses);
    return exit_done;
}

constexpr Option export_options[] = {
    elf_option,
    {"format,f", "FORMAT", "perfetto (default), chrome, gdb or trace-cmd"},
    {"output,o", "FILE", "write there instead of to standard output"},
};

bool same_file(const std::string& one, const std::string& other)
{
    struct stat first {};
    struct stat second {};
    return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int run_export(const Arguments& arguments)
{
    const std::string format = to_lower(arguments.text("format").value_or("perfetto"));
    const auto write = format == "perfetto"    ? export_perfetto
                       : format == "chrome"    ? export_chrome
                       : format == "gdb"       ? export_gdb
                       : format == "trace-cmd" ? export_trace_cmd
                                               : nullptr;
    const std::string path = arguments.text("output").value_or("-");
    if (write == nullptr) {
        throw UsageError("--format: there is no format " + quote(format),
                         "choose perfetto, chrome, gdb or trace-cmd");
    }
    if (path == "-" && format != "chrome" && isatty(STDOUT_FILENO) != 0) {
        throw UsageError("this format is binary, and standard output is a terminal", "use -o FILE");
    }
    if (same_file(path, arguments.operands()[0])) {
        throw UsageError("the output would overwrite the recording");
    }
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    if (format == "gdb" && !reader->has(Kind::call)) {
        throw Error("the recording has no probes for GDB to walk", "record with --probe");
    }
    Output output(path);
    write(*reader, output);
    output.commit();
    show_warnings(*reader);
    return exit_done;
}

} // namespace

extern const Command trace_report_command{
    "trace report",
    "FILE",
    "say who used the bandwidth, who was held, and why tasks were late",
    "Summarise a recording: bandwidth by process and by function, time held for each task, where "
    "each CPU's time went, the cost of interrupts and the scheduler, latency from interrupt to "
    "task, the worst latencies with their causes, missed deadlines, memory that keeps growing, and "
    "the processes.\n\n"
    "Tables with no rows are left out. --csv prints the first table, or that of --only. In all "
    "commands that read a recording, FILE may be - for standard input.",
    report_options,
    "memweirctl trace report memweir.trace\n"
    "memweirctl trace report memweir.trace --only worst --top 50",
    run_report,
};

extern const Command trace_dump_command{
    "trace dump",
    "FILE",
    "print a recording's events in order",
    "Print each event with its time, the time since the one printed before, its CPU and task, its "
    "id, its instance number (1 for the first of its kind) and its values.\n\n"
    "With --csv and a single event in --events, each field gets a column.",
    dump_options,
    "memweirctl trace dump memweir.trace\n"
    "memweirctl trace dump memweir.trace --events memweir_log --where id=7 --csv",
    run_dump,
};

extern const Command trace_pairs_command{
    "trace pairs",
    "FILE BEGIN END",
    "measure the time from one event to another",
    "Match each END event with the latest open BEGIN, and print the count, minimum, mean, "
    "percentiles and maximum of the time between them, its share of the recording and of a CPU, "
    "and a histogram.\n\n"
    "Conditions on an event's fields follow its name after a comma. With the same event for both, "
    "it measures the period.",
    pairs_options,
    "memweirctl trace pairs memweir.trace memweir_hold memweir_release --by cpu\n"
    "memweirctl trace pairs memweir.trace memweir_log,id=1 memweir_log,id=2",
    run_pairs,
};

extern const Command trace_locks_command{
    "trace locks",
    "FILE",
    "say who waited for which lock and on whom, and find deadlocks",
    "List the waits for pthread mutexes and for the kernel's locks in a recording made with "
    "--add locks, and each cycle of threads that wait for each other's mutexes. Only contended "
    "locks are seen.",
    locks_options,
    "memweirctl trace record --add locks --duration 5s -- ./server\n"
    "memweirctl trace locks memweir.trace\n"
    "memweirctl trace locks memweir.trace --lock 0x4a2f10",
    run_locks,
};

extern const Command trace_export_command{
    "trace export",
    "FILE",
    "convert a recording for Perfetto, Chrome, GDB or trace-cmd",
    "perfetto and chrome show what ran on each core, holds, interrupts, probed calls and "
    "bandwidth. "
    "gdb is for 'target tfile', with a frame for each hit of a probe. trace-cmd is a trace.dat of "
    "the kernel's events, which KernelShark opens too.",
    export_options,
    "memweirctl trace export memweir.trace -o memweir.pftrace\n"
    "memweirctl trace export memweir.trace --format gdb -o probes.tf",
    run_export,
};

} // namespace memweir::cli
