// SPDX-License-Identifier: GPL-2.0-only
#include "base/machine.h"
#include "base/process.h"
#include "control/enclosure.h"
#include "control/module.h"
#include "memweirctl/commands/settings_options.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

std::span<const Option> options()
{
    static const Option all[] = {
        option_for(knob("read")),
        option_for(knob("write")),
        option_for(knob("protected_read")),
        option_for(knob("protected_write")),
        {"cpus,cpu,c", "LIST", "also confine the command to these CPUs"},
    };
    return all;
}

void warn_of_idle_limits(const KnobValues& given)
{
    for (const auto& [knob, value] : given) {
        for (const auto& [other, limit] : given) {
            const Direction* direction = direction_of(*knob);
            if (knob == &direction->protected_limit && other == &direction->limit &&
                value != "max" && sysfs_number(value) >= sysfs_number(limit)) {
                warn("--" + knob->option + " never binds, as it is not below --" + other->option);
            }
        }
    }
}

int run(const Arguments& arguments)
{
    const KnobValues limits = given_knobs(arguments);
    if (limits.empty()) {
        throw UsageError("no limit is given",
                         "for example: memweirctl run --read 100M -- make -j8");
    }
    if (const auto cpus = chosen_cpus(arguments)) {
        require_online(*cpus);
        pin_to(*cpus);
    }
    const auto descriptors = enclose(Module(), limits);
    warn_of_idle_limits(limits);
    execute(arguments.operands());
}

} // namespace

extern const Command run_command{
    "run",
    "-- COMMAND [ARGUMENT]...",
    "run a command under limits of its own",
    "Run COMMAND in a new cgroup below the present one. It and all that it starts share one "
    "budget, on all cores together. The exit status is COMMAND's.\n\n"
    "The limits last until the last of those processes has ended, however it ends. Then they and "
    "the cgroup are gone. They are not settings: 'save' and 'clear' leave them alone. It needs "
    "root, and COMMAND runs as root too.",
    options(),
    "memweirctl run --read 100M -- make -j8\n"
    "memweirctl run --protected-read 5M -- runuser -u build -- ./index-maps",
    run,
};

} // namespace memweir::cli
