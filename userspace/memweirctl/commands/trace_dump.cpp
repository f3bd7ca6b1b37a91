// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option dump_options[] = {
    from_option,
    to_option,
    task_option,
    miss_option,
    deadline_option,
    elf_option,
    {"events,e", "LIST", "only these events"},
    {"where", "CONDITIONS", "leave out events whose fields say otherwise, as in 'id=7,a>0'"},
    csv_option,
};

int run_dump(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    DumpChoice choice{
        {}, filter_of(arguments), arguments.has("csv"), view_of(arguments, *reader, false)};
    for (const std::string& name : items_of(arguments, "events")) {
        const auto types = reader->types_named(name);
        choice.types.insert(choice.types.end(), types.begin(), types.end());
    }
    choice.where.check(choice.types.empty() ? reader->types() : choice.types);
    Output output("-");
    dump(*reader, choice, output);
    output.flush();
    show_warnings(*reader, arguments.text("task"));
    return exit_done;
}

} // namespace

extern const Command trace_dump_command{
    "trace dump",
    "FILE",
    "print a recording's events in order",
    "Print each event with its time, the time since the one printed before, its CPU and task, its "
    "id, its instance number (1 for the first of its kind) and its values.\n\n"
    "With --csv and a single event in --events, each field gets a column.",
    dump_options,
    "memweirctl trace dump memweir.trace\n"
    "memweirctl trace dump memweir.trace --from 150ms --to 160ms --task control\n"
    "memweirctl trace dump memweir.trace --events memweir_log --where id=7 --csv",
    run_dump,
};

} // namespace memweir::cli
