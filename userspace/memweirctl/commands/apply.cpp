// SPDX-License-Identifier: GPL-2.0-only
#include "control/advice.h"
#include "control/configuration.h"
#include "control/deadline_status.h"
#include "control/module.h"
#include "control/transaction.h"
#include "memweirctl/commands/shared.h"
#include "output/sheet.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"check", "", "change nothing: check the file, and list what it sets"},
    {"json", "", "with --check, print JSON"},
};

void list_entries(const Configuration& configuration, bool as_json)
{
    Sheet of_cpus(":CPUS, :KEY, :VALUE");
    Sheet of_groups(":GROUP, :KEY, :VALUE");
    Json json = Json::array();
    for (const auto& [knob, subject, sysfs_value, origin] : configuration.entries) {
        const std::string group = subject.cgroup + subject.unit;
        const std::string whose = !group.empty() ? group
                                  : subject.cpus ? format_cpu_list(*subject.cpus)
                                                 : "all";
        const std::string value = format_knob(*knob, sysfs_value);
        (group.empty() ? of_cpus : of_groups).add({whose, knob->key, value});
        const char* kind = group.empty() ? "cpus" : subject.unit.empty() ? "cgroup" : "unit";
        json.push(Json::object().set(kind, whose).set("key", knob->key).set("value", value));
    }
    print(as_json ? Json::object().set("settings", json).pretty()
                  : of_cpus.text() + (of_groups.empty() ? "" : '\n' + of_groups.text()));
}

int run(const Arguments& arguments)
{
    if (arguments.has("json") && !arguments.has("check")) {
        throw UsageError("--json needs --check", "'memweirctl status --json' shows the result");
    }
    const std::string& path = arguments.operands()[0];
    const Configuration configuration = read_configuration(path == "-" ? "/dev/stdin" : path);
    const std::optional<Rate> bandwidth = configuration.findings.bandwidth;
    Module module;
    std::vector<std::string> warnings;
    std::vector<std::string> unwatched;
    const Watches watches = watches_of(configuration.findings, &unwatched);
    if (!arguments.has("check")) {
        module.begin_changes();
        const Settings settings = settings_of(configuration, module, &warnings);
        apply_settings(module, settings, OtherGroups::go, watches);
        std::ranges::for_each(warnings, warn);
        std::ranges::for_each(unwatched, remark);
        for (const DeadlineStatus& deadline : read_deadlines(module)) {
            if (deadline.state == "fault") {
                warn(lapse_of(deadline).value_or(""));
            }
        }
        std::ranges::for_each(waiting_groups(module, settings.groups()), remark);
        warn_of_settings(module, bandwidth);
        return exit_done;
    }
    if (module.loaded()) {
        const Settings after =
            check_settings(module, settings_of(configuration, module, &warnings));
        std::ranges::for_each(warnings, warn);
        std::ranges::for_each(advise(after, bandwidth), warn);
    } else {
        remark("the module is not loaded, so CPUs, events and lowest limits were not checked");
    }
    std::ranges::for_each(unwatched, remark);
    list_entries(configuration, arguments.has("json"));
    return exit_done;
}

} // namespace

extern const Command apply_command{
    "apply",
    "FILE",
    "take the settings from a file",
    "Give the module the settings in FILE, all or nothing; - is standard input. Limits and "
    "groups that the file does not name are removed. Sharing, reclaim and protect_max go back to "
    "their defaults or module parameters unless it names them, and other settings that it does not "
    "name stay.\n\n"
    "The module watches the file's deadlines that name a thread, present or to come: 'status' "
    "shows their steps and misses. A deadline that it has already keeps its counts, and its misses "
    "so far are acknowledged.\n\n"
    "Errors give the line and the key. There is a warning if the limits add up to more than the "
    "calibrated bandwidth, or if SMT siblings differ. --check cannot tell whether an event "
    "counts: only the module can, when it is applied.",
    options,
    "memweirctl apply --check memweir.toml\n"
    "memweirctl apply /etc/memweir.toml",
    run,
};

} // namespace memweir::cli
