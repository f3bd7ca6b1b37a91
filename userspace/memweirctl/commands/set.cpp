// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "control/advice.h"
#include "control/module.h"
#include "control/transaction.h"
#include "control/unit.h"
#include "memweirctl/commands/settings_options.h"
#include "memweirctl/commands/shared.h"

#include <algorithm>

namespace memweir::cli {
namespace {

std::span<const Option> options()
{
    static const std::vector<Option> all = [] {
        std::vector<Option> list = {
            {"cpus,cpu,c", "LIST",
             "the CPUs for the options from --read to --monitor: 1-3, 0,2 or all"},
            cgroup_option,
            unit_option};
        for (const Knob& knob : all_knobs()) {
            list.push_back(option_for(knob));
        }
        return list;
    }();
    return all;
}

void check_owner(const Arguments& arguments, const KnobValues& given)
{
    arguments.at_most_one_of({"cpus", "cgroup", "unit"});
    const std::string_view subject = arguments.has("cpus")     ? "cpus"
                                     : arguments.has("cgroup") ? "cgroup"
                                     : arguments.has("unit")   ? "unit"
                                                               : "";
    const Knob::Owner owner = subject == "cpus" ? Knob::cpu : Knob::group;
    bool owned = false;
    for (const auto& [knob, value] : given) {
        if (knob->is_for(Knob::machine)) {
            continue;
        }
        owned = true;
        if (!knob->is_for(Knob::cpu) && (subject.empty() || owner == Knob::cpu)) {
            throw UsageError(fmt::format("--{} is for a group", knob->option),
                             "use --cgroup PATH or --unit NAME, with no --cpus");
        }
        if (subject.empty()) {
            throw UsageError(fmt::format("--{} needs to know which CPUs{}", knob->option,
                                         knob->is_for(Knob::group) ? ", or which group" : ""),
                             fmt::format("add --cpus LIST, or --cpus all{}",
                                         knob->is_for(Knob::group) ? ", or --cgroup PATH" : ""));
        }
        if (!knob->is_for(owner)) {
            throw UsageError(fmt::format("--{} is for CPUs, not for a group", knob->option),
                             "set it in a command of its own, with --cpus");
        }
    }
    if (!owned && !subject.empty()) {
        throw UsageError(fmt::format("--{} is one setting for all CPUs", given[0].first->option),
                         fmt::format("leave out --{}", subject));
    }
}

int run(const Arguments& arguments)
{
    // Mistakes in the command line come before anything about the machine.
    const KnobValues given = given_knobs(arguments);
    if (given.empty()) {
        throw UsageError("there is nothing to set",
                         "for example: memweirctl set --cpus 1-3 --read 200MiB/s");
    }
    check_owner(arguments, given);
    const auto chosen = chosen_cpus(arguments);
    const auto path = arguments.get("cgroup", parse_cgroup_path);
    const auto name = arguments.get("unit", parse_unit_name);

    Module module;
    module.begin_changes();
    const auto unit = name ? std::optional(locate_unit(*name)) : std::nullopt;
    const auto group = unit   ? unit->group
                       : path ? std::optional(cgroup_named(*path))
                              : std::nullopt;
    const CpuList cpus = chosen ? *chosen : module.cpus();
    module.require_cpus(cpus);
    Settings changes;
    for (const auto& [knob, value] : given) {
        if (group && knob->is_for(Knob::group)) {
            changes.put(*knob, *group, value);
        } else {
            changes.put(*knob, cpus, value);
        }
    }
    const auto warnings = leave_out_uncounted_writes(module, changes);
    apply_settings(module, changes);

    std::ranges::for_each(warnings, warn);
    if (name && unit && !unit->known) {
        warn(unknown_unit(*name, unit->group));
    } else if (group) {
        std::ranges::for_each(waiting_groups(module, {*group}), remark);
    }
    warn_of_settings(module);
    return exit_done;
}

} // namespace

extern const Command set_command{
    "set",
    "",
    "set limits of CPUs or groups, events and the period",
    "Change the settings that are named, and leave the rest. The change is all or nothing: if "
    "the module refuses any part, on any CPU, the old settings stay.\n\n"
    "With --cgroup or --unit, the limits, --monitor and --protect are a group's: one budget for "
    "all its tasks and descendants, on all cores together. The cgroup need not exist yet.\n\n"
    "100MB/s is decimal; 100MiB/s and 100M are binary. A number with no unit is refused. "
    "Settings last until the module is unloaded: 'memweirctl save' keeps them.",
    options(),
    "memweirctl set --cpus 1-3 --read 200MiB/s --write 50MiB/s\n"
    "memweirctl set --unit mapper.service --read 100M\n"
    "memweirctl set --cgroup /batch --protected-read 5M --protect-priority 80\n"
    "memweirctl set --period 500us --reclaim on\n"
    "memweirctl set --cpus all --read-event l2d_cache_refill",
    run,
};

} // namespace memweir::cli
