// SPDX-License-Identifier: GPL-2.0-only
// "save" and "apply".
#include "control/configuration.h"

#include "base/file.h"
#include "control/advice.h"
#include "control/module.h"
#include "control/transaction.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"

namespace memweir::cli {
namespace {

int run_save(const Arguments& arguments)
{
    const std::string& path = arguments.operands()[0];
    const Module module;
    const Settings settings = read_settings(module);
    const Findings findings = path == "-" ? Findings() : findings_in(path);
    const std::string text = format_configuration(settings, findings);
    if (path == "-") {
        print(text);
    } else {
        replace_file(path, text);
    }
    warn_of_settings(module, findings.bandwidth);
    return exit_done;
}

constexpr Option apply_options[] = {
    {"check", "", "change nothing: check the file, and list what it sets"},
    {"json", "", "with --check, print JSON"},
};

void list_entries(const Configuration& configuration, bool as_json)
{
    Table table{"CPUS", "KEY", "VALUE"};
    Json json = Json::array();
    for (const Configuration::Entry& entry : configuration.entries) {
        const std::string cpus = entry.cpus ? format_cpu_list(*entry.cpus) : "all";
        const std::string value = format_knob(*entry.knob, entry.value);
        table.add({cpus, std::string(entry.knob->key), value});
        json.push(Json::object().set("cpus", cpus).set("key", entry.knob->key).set("value", value));
    }
    print(as_json ? Json::object().set("settings", json).pretty() : table.text());
}

int run_apply(const Arguments& arguments)
{
    if (arguments.has("json") && !arguments.has("check")) {
        throw UsageError("--json needs --check", "'memweirctl status --json' shows the result");
    }
    const std::string& path = arguments.operands()[0];
    const Configuration configuration = read_configuration(path == "-" ? "/dev/stdin" : path);
    const std::optional<Rate> bandwidth = configuration.findings.bandwidth;
    Module module;
    if (!arguments.has("check")) {
        apply_settings(module, settings_of(configuration, module));
        warn_of_settings(module, bandwidth);
        return exit_done;
    }
    if (module.loaded()) {
        const Settings after = check_settings(module, settings_of(configuration, module));
        for (const std::string& warning : advise(after, bandwidth)) {
            warn(warning);
        }
    } else {
        remark("the module is not loaded, so CPUs, events and lowest limits were not checked");
    }
    list_entries(configuration, arguments.has("json"));
    return exit_done;
}

} // namespace

extern const Command save_command{
    "save",
    "FILE",
    "write the settings to a file",
    "Write all of the module's settings to FILE as TOML, or to standard output if FILE is -. "
    "The file is replaced in one step; what calibrate and tune noted in it is kept, but comments "
    "are not.\n\n"
    "memweir.service applies /etc/memweir.toml at boot.",
    {},
    "memweirctl save /etc/memweir.toml",
    run_save,
};

extern const Command apply_command{
    "apply",
    "FILE",
    "take the settings from a file",
    "Give the module the settings in FILE, all or nothing; - is standard input. Limits that the "
    "file does not name are removed, and other settings that it does not name stay.\n\n"
    "Errors give the line and the key. There is a warning if the limits add up to more than the "
    "calibrated bandwidth, or if SMT siblings differ. --check cannot tell whether an event "
    "counts: only the module can, when it is applied.",
    apply_options,
    "memweirctl apply --check memweir.toml\n"
    "memweirctl apply /etc/memweir.toml",
    run_apply,
};

} // namespace memweir::cli
