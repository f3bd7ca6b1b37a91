// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"

namespace memweir::cli {
namespace {

using namespace trace;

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
    Study study(*reader);
    study.add(
        analyse_pairs(*reader, operands[1], operands[2], arguments.text("by").value_or("task")));
    return present(arguments, study.read());
}

} // namespace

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

} // namespace memweir::cli
