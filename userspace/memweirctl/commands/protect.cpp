// SPDX-License-Identifier: GPL-2.0-only
#include "base/machine.h"
#include "base/process.h"
#include "control/module.h"
#include "control/protection.h"
#include "control/settings.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {{"cpus,cpu,c", "LIST", "also confine the command to these CPUs"}};

bool protection_has_effect(const Settings& settings)
{
    bool effect = false;
    for (const unsigned cpu : settings.cpus()) {
        for (const Direction& direction : directions()) {
            effect |= settings.number(direction.protected_limit, cpu) <
                      settings.number(direction.limit, cpu);
        }
    }
    return effect;
}

int run(const Arguments& arguments)
{
    if (const auto cpus = chosen_cpus(arguments)) {
        require_online(*cpus);
        pin_to(*cpus);
    }
    const bool effect = protection_has_effect(read_settings(Module()));
    const UniqueFd section = protect_family();
    if (!effect) {
        warn("no CPU has a protected limit below its normal one, so this protects nothing; see "
             "--protected-read in 'memweirctl set --help'");
    }
    execute(arguments.operands());
}

} // namespace

extern const Command protect_command{
    "protect",
    "-- COMMAND [ARGUMENT]...",
    "run a command while the other cores drop to their protected limits",
    "Run COMMAND in a protected section. Until it ends, the cores on which neither it nor one of "
    "its children runs are held to their protected limits. The exit status is COMMAND's.\n\n"
    "The section is a descriptor that COMMAND inherits, so it ends however COMMAND dies, once its "
    "children are gone too, and early if COMMAND closes all its descriptors. It needs access to "
    "/dev/memweir. To protect only a part of a program, use <memweir/protect.h>.",
    options,
    "memweirctl set --cpus all --protected-read 50M --protected-write 20M\n"
    "memweirctl protect --cpus 0 -- ./control-loop --hz 1000",
    run,
};

} // namespace memweir::cli
