// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/text.h"
#include "control/module.h"
#include "control/transaction.h"
#include "control/unit.h"
#include "memweirctl/commands/settings_options.h"
#include "memweirctl/commands/shared.h"

#include <set>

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

// Many cores have no write event.  The read limit that comes with a write limit is still of use.
void leave_out_uncounted_writes(const Settings& present, Settings& changes)
{
    const Direction& read = directions()[0];
    const Direction& write = directions()[1];
    CpuList uncounted = present.cpus();
    std::erase_if(uncounted, [&](unsigned cpu) {
        return present.value(write.event, cpu) != "none" ||
               changes.find(write.event, cpu) != nullptr;
    });
    Settings kept;
    std::set<std::string> owners;
    for (auto [key, setting] : changes.all()) {
        const bool is_group = !setting.group.empty();
        const Knob* sibling = setting.knob == &write.limit             ? &read.limit
                              : setting.knob == &write.protected_limit ? &read.protected_limit
                                                                       : nullptr;
        const auto given = changes.all().find({setting.group, setting.cpu, sibling});
        if (given != changes.all().end() && given->second.value != "max" &&
            setting.value != "max" &&
            (is_group ? !uncounted.empty() : contains(uncounted, setting.cpu))) {
            setting.value = "max";
            owners.insert(setting.owner());
        }
        kept.put(setting);
    }
    changes = kept;
    if (!owners.empty()) {
        warn(fmt::format("{}: no write limit is set, as there is no write event on {}. The read "
                         "limit also slows most writers, which fetch their lines",
                         join({owners.begin(), owners.end()}, ", "), name_cpus(uncounted)));
    }
}

// A misspelt name would otherwise look like a limit.
void tell_if_waiting(const Module& module, const Group& chosen)
{
    module.for_each_group([&](const Group& group, const std::string& folder) {
        if (group == chosen && module.read(folder + "state") == "waiting") {
            remark(fmt::format("there is no cgroup {} now: the settings wait for it",
                               printable(group.path)));
        }
    });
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
    leave_out_uncounted_writes(read_settings(module), changes);
    apply_settings(module, changes);

    if (name && unit && !unit->known) {
        warn(unknown_unit(*name, unit->group));
    } else if (group) {
        tell_if_waiting(module, *group);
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
