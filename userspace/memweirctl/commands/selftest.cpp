// SPDX-License-Identifier: GPL-2.0-only
#include "board/selftest/selftest.h"

#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "control/settings.h"
#include "measure/climate.h"
#include "measure/load.h"
#include "memweirctl/commands/shared.h"
#include "perf/controller.h"
#include "perf/core.h"

#include <algorithm>
#include <cstdio>
#include <set>
#include <sys/utsname.h>

namespace memweir::cli {
namespace {

using selftest::Check;

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"size,s", "SIZE", "the buffer, 1M or more (default: as for 'load')"},
    {"duration,d", "TIME", "how long each measurement takes, 10ms or more (default: 1s)"},
    {"json", "", "print the report as JSON, and the verdicts on standard error"},
};

Nanoseconds parse_span(std::string_view text)
{
    const Nanoseconds span = parse_duration(text);
    if (span < 10 * millisecond || span > 60 * second) {
        throw UsageError(quote(text) + " is out of range", "give 10ms to 1min");
    }
    return span;
}

std::string as_text(const Check& check)
{
    return fmt::format("{:14} {}, {}: {}\n{}", check.verdict,
                       trim(check.promise + ' ' + check.variant), name_cpus(check.cpus),
                       printable(check.finding), check.cure.empty() ? "" : wrap(check.cure, 4));
}

Json as_json(const Check& check)
{
    Json figures = Json::object();
    for (const auto& [name, value] : check.figures) {
        figures.set(name, value);
    }
    return Json::object()
        .set("promise", check.promise)
        .set("variant", check.variant)
        .set("cpus", check.cpus)
        .set("verdict", check.verdict)
        .set("finding", check.finding)
        .set("cure", check.cure.empty() ? Json() : Json(check.cure))
        .set("figures", figures);
}

// No host name, and not the kernel's build string, which may name a user.
Json machine_json(const CpuList& cpus)
{
    utsname system{};
    uname(&system);
    const Module module;
    const Settings settings = module.loaded() ? read_settings(module) : Settings();
    Json cores = Json::array();
    for (const unsigned cpu : cpus) {
        Json core = Json::object();
        core.set("cpu", cpu)
            .set("id", fmt::format("{:#x}", core_of(cpu).id))
            .set("name", core_of(cpu).name)
            .set("cache_bytes", last_level_cache_size(cpu))
            .set("mode", module.loaded() ? Json(module.read(cpu_file(cpu, "mode"))) : Json());
        for (const Direction& direction : directions()) {
            const auto [event, bytes] = core_event(settings, direction, cpu);
            core.set(direction.name,
                     Json::object().set("event", event).set("bytes_per_event", bytes));
        }
        cores.push(core);
    }
    Json knobs = Json::object();
    for (const auto& [key, setting] : settings.all()) {
        if (setting.knob->is_for(Knob::machine)) {
            knobs.set(setting.knob->file, setting.value);
        }
    }
    std::set<std::string> controllers;
    for (const TrafficSource& source : controller_sources()) {
        controllers.insert(source.pmu);
    }
    const Climate climate = read_climate(cpus);
    return Json::object()
        .set("board", board_name())
        .set("kernel", static_cast<const char*>(system.release))
        .set("architecture", static_cast<const char*>(system.machine))
        .set("preempt_rt", exists("/sys/kernel/realtime"))
        .set("memweirctl", version())
        .set("module", read_value("/sys/module/memweir/version"))
        .set("hold", module.loaded() ? Json(module.read("hold")) : Json())
        .set("settings", knobs)
        .set("governors", climate.governors)
        .set("celsius", climate.celsius)
        .set("controllers", std::vector(controllers.begin(), controllers.end()))
        .set("cpus", cores);
}

int run(const Arguments& arguments)
{
    const selftest::Plan plan{chosen_cpus(arguments).value_or(online_cpus()),
                              arguments.get("size", parse_buffer),
                              arguments.get("duration", parse_span).value_or(second)};
    require_online(plan.cpus);
    require_memory(Pattern::read, plan.size, {plan.cpus.front(), plan.cpus.back()});
    std::FILE* const verdicts = arguments.has("json") ? stderr : stdout;

    catch_interrupts();
    Json checks = Json::array();
    unsigned failed = 0;
    selftest::run(plan, [&](const Check& check) {
        checks.push(as_json(check));
        failed += check.failed() ? 1 : 0;
        std::fputs(as_text(check).c_str(), verdicts);
        std::fflush(verdicts);
    });
    if (arguments.has("json")) {
        print(Json::object()
                  .set("version", 1)
                  .set("ok", failed == 0)
                  .set("machine", machine_json(plan.cpus))
                  .set("checks", checks)
                  .pretty());
    } else {
        print(failed == 0 ? "\nNo check failed.\n" : fmt::format("\nFailed checks: {}.\n", failed));
    }
    return failed == 0 ? exit_done : exit_failed;
}

} // namespace

extern const Command selftest_command{
    "selftest",
    "",
    "try each of memweir's promises on this board",
    "Try overflow interrupts, the events' scale, accuracy for each pattern and scheduling class, a "
    "group, protection, the latency of a bystander, and cost. Each is judged by what its load "
    "measures for itself, and gets a verdict and, if it fails, a cure. The exit status is 1 if one "
    "fails.\n\n"
    "It needs root and an otherwise idle machine. All limits are lifted while it runs, and bind "
    "again however it ends. The JSON names the board and the kernel, but no host, user, task or "
    "path.",
    options,
    "memweirctl selftest\n"
    "memweirctl selftest --json >selftest.json",
    run,
};

} // namespace memweir::cli
