// SPDX-License-Identifier: GPL-2.0-only
// "set" and "clear".
#include "base/format.h"
#include "control/module.h"
#include "control/transaction.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

std::string_view placeholder(Knob::Kind kind)
{
    switch (kind) {
    case Knob::Kind::limit:
        return "RATE";
    case Knob::Kind::event:
        return "EVENT";
    case Knob::Kind::microseconds:
        return "TIME";
    case Knob::Kind::toggle:
        return "on|off";
    case Knob::Kind::sharing:
        return "MODE";
    case Knob::Kind::count:
        break;
    }
    return "N";
}

std::span<const Option> set_options()
{
    static const std::vector<Option> options = [] {
        std::vector<Option> list = {
            {"cpus,cpu,c", "LIST",
             "the CPUs for the options from --read to --monitor: 1-3, 0,2 or all"}};
        for (const Knob& knob : all_knobs()) {
            list.push_back({knob.option, placeholder(knob.kind), knob.help});
        }
        return list;
    }();
    return options;
}

int run_set(const Arguments& arguments)
{
    // Mistakes in the command line come before anything about the machine.
    std::vector<Setting> given;
    bool per_cpu = false;
    for (const Knob& knob : all_knobs()) {
        const auto parse = [&](std::string_view text) { return parse_knob(knob, text); };
        if (const auto value = arguments.get(knob.option, parse)) {
            given.push_back({&knob, 0, *value, {}});
            per_cpu |= knob.per_cpu;
        }
    }
    if (given.empty()) {
        throw UsageError("there is nothing to set",
                         "for example: memweirctl set --cpus 1-3 --read 200MiB/s");
    }
    if (per_cpu != arguments.has("cpus")) {
        const std::string_view option = given.front().knob->option;
        throw per_cpu ? UsageError(fmt::format("--{} needs to know which CPUs", option),
                                   "add --cpus LIST, or --cpus all")
                      : UsageError(fmt::format("--{} is one setting for all CPUs", option),
                                   "leave out --cpus");
    }
    const auto chosen = chosen_cpus(arguments);

    Module module;
    const CpuList cpus = chosen ? *chosen : module.cpus();
    module.require_cpus(cpus);
    Settings changes;
    for (const Setting& setting : given) {
        changes.put(*setting.knob, cpus, setting.value);
    }
    apply_settings(module, changes);
    warn_of_settings(module);
    return exit_done;
}

constexpr Option clear_options[] = {{"cpus,cpu,c", "LIST", "only these CPUs (default: all)"}};

int run_clear(const Arguments& arguments)
{
    const auto chosen = chosen_cpus(arguments);
    Module module;
    const CpuList cpus = chosen ? *chosen : module.cpus();
    Settings changes;
    changes.put_unlimited(cpus);
    changes.put(knob("monitor"), cpus, "0");
    apply_settings(module, changes);
    return exit_done;
}

} // namespace

extern const Command set_command{
    "set",
    "",
    "set limits, events and the period",
    "Change the settings that are named, and leave the rest. The change is all or nothing: if "
    "the module refuses any part, on any CPU, the old settings stay.\n\n"
    "100MB/s is decimal; 100MiB/s and 100M are binary. A number with no unit is refused. "
    "Settings last until the module is unloaded: 'memweirctl save' keeps them.",
    set_options(),
    "memweirctl set --cpus 1-3 --read 200MiB/s --write 50MiB/s\n"
    "memweirctl set --period 500us --reclaim on\n"
    "memweirctl set --cpus all --read-event l2d_cache_refill",
    run_set,
};

extern const Command clear_command{
    "clear",
    "",
    "remove limits",
    "Remove all limits, protected ones too, and stop monitoring, so that the CPUs have no "
    "counter and no timer. Events, the period and the other settings stay.",
    clear_options,
    "memweirctl clear\n"
    "memweirctl clear --cpus 2",
    run_clear,
};

} // namespace memweir::cli
