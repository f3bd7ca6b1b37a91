// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"

namespace memweir::cli {

extern const Command load_command;

std::span<const Command* const> all_commands()
{
    // In the order in which a new user needs them.
    static const Command* const commands[] = {
        &load_command,
    };
    return commands;
}

std::string_view version()
{
    return MEMWEIR_VERSION;
}

} // namespace memweir::cli
