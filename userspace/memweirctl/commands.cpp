// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/command.h"

namespace memweir::cli {

extern const Command doctor_command;
extern const Command dt_check_command;
extern const Command dt_fix_command;
extern const Command events_command;
extern const Command calibrate_command;
extern const Command top_command;
extern const Command tune_command;
extern const Command set_command;
extern const Command clear_command;
extern const Command protect_command;
extern const Command save_command;
extern const Command apply_command;
extern const Command verify_command;
extern const Command status_command;
extern const Command trace_record_command;
extern const Command trace_report_command;
extern const Command trace_dump_command;
extern const Command trace_follow_command;
extern const Command trace_pairs_command;
extern const Command trace_calls_command;
extern const Command trace_locks_command;
extern const Command trace_export_command;
extern const Command trace_serve_command;
extern const Command load_command;

std::span<const Command* const> all_commands()
{
    // In the order in which a new user needs them.
    static const Command* const commands[] = {
        &doctor_command,      &dt_check_command,     &dt_fix_command,       &events_command,
        &calibrate_command,   &top_command,          &tune_command,         &set_command,
        &clear_command,       &protect_command,      &save_command,         &apply_command,
        &verify_command,      &status_command,       &trace_record_command, &trace_report_command,
        &trace_dump_command,  &trace_follow_command, &trace_pairs_command,  &trace_calls_command,
        &trace_locks_command, &trace_export_command, &trace_serve_command,  &load_command,
    };
    return commands;
}

std::string_view version()
{
    return MEMWEIR_VERSION;
}

} // namespace memweir::cli
