// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/command.h"

namespace memweir::cli {

extern const Command doctor_command, selftest_command, dt_check_command, dt_fix_command,
    events_command;

extern const Command calibrate_command, tune_command, verify_command, load_command;

extern const Command top_command, set_command, clear_command, run_command, protect_command,
    save_command, apply_command, status_command;

extern const Command trace_record_command, trace_report_command, trace_dump_command,
    trace_follow_command, trace_pairs_command, trace_calls_command, trace_locks_command,
    trace_export_command, trace_serve_command;

std::span<const Command* const> all_commands()
{
    // In the order in which a new user needs them.
    // clang-format off
    static const Command* const commands[] = {
        &doctor_command, &selftest_command, &dt_check_command, &dt_fix_command,
        &events_command, &calibrate_command, &top_command, &tune_command,
        &set_command, &clear_command, &run_command, &protect_command,
        &save_command, &apply_command,
        &verify_command, &status_command,
#if MEMWEIR_TRACE
        &trace_record_command, &trace_report_command, &trace_dump_command, &trace_follow_command,
        &trace_pairs_command, &trace_calls_command, &trace_locks_command, &trace_export_command,
        &trace_serve_command,
#endif
        &load_command,
    };
    // clang-format on
    return commands;
}

std::string_view version()
{
    return MEMWEIR_VERSION;
}

} // namespace memweir::cli
