// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"
#include "trace/format/applications.h"

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option report_options[] = {
    deadline_option, {"task", "NAME", "explain only the misses of this thread, by name or id"},
    elf_option,      top_option,
    only_option,     json_option,
    csv_option};

int run_report(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    Study study(*reader, top_of(arguments));
    const StepChoice choice = step_choice(arguments, reader.get());
    const auto ahead = reader->reopen();
    app::attach(*ahead, items_of(arguments, "elf"));
    study.add_overview(choice, find_steps(*ahead, choice));
    return present(arguments, study.read());
}

} // namespace

extern const Command trace_report_command{
    "trace report",
    "FILE",
    "say why steps missed their deadlines, who used the bandwidth, and who was held",
    "Summarise a recording: bandwidth by process and by function, time held for each task, where "
    "each CPU's time went, the cost of interrupts and the scheduler, latency from interrupt to "
    "task, the worst latencies with their causes, memory that keeps growing, and the processes.\n\n"
    "Last come the missed deadlines, each with its cause, its culprit and the inner scope that "
    "overran, and then the commands that would cure them.\n\n"
    "Tables with no rows are left out. --csv prints the first table, or that of --only. In all "
    "commands that read a recording, FILE may be - for standard input.",
    report_options,
    "memweirctl trace report memweir.trace\n"
    "memweirctl trace report memweir.trace --deadline 2ms --task control\n"
    "memweirctl trace report memweir.trace --only worst --top 50",
    run_report,
};

} // namespace memweir::cli
