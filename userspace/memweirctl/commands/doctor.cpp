// SPDX-License-Identifier: GPL-2.0-only
#include "board/doctor/doctor.h"

#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/advice.h"
#include "control/module.h"
#include "memweirctl/command.h"
#include "output/json.h"
#include "output/table.h"
#include "perf/core.h"

#include <algorithm>

namespace memweir::cli {
namespace {

using doctor::CpuReport;
using doctor::Diagnosis;
using doctor::Tally;
using doctor::Verdict;

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "examine only these CPUs (default: all that are online)"},
    {"read-event", "EVENT", "a name, a code or 'none' (default: the one that the module uses)"},
    {"write-event", "EVENT", "likewise"},
    json_option,
};

std::optional<EventCode> event_for(const Arguments& arguments, unsigned cpu, bool write)
{
    const std::string direction = write ? "write" : "read";
    const auto resolve = [cpu](std::string_view text) {
        return to_lower(trim(text)) == "none" ? std::nullopt
                                              : std::optional(resolve_event(text, cpu).code);
    };
    if (const auto given = arguments.get(direction + "-event", resolve)) {
        return *given;
    }
    if (const Module module; module.loaded()) {
        return resolve(module.read(cpu_file(cpu, direction + "/event")));
    }
    return resolve(write ? core_of(cpu).write_event : core_of(cpu).read_event);
}

Json to_json(const Diagnosis& diagnosis, Json object)
{
    const bool ok = diagnosis.verdict == Verdict::ok;
    return object.set("verdict", name_of(diagnosis.verdict))
        .set("finding", ok ? Json() : Json(diagnosis.finding))
        .set("cure", ok ? Json() : Json(diagnosis.cure));
}

Json to_json(const std::optional<Tally>& tally)
{
    return !tally ? Json()
                  : Json::object()
                        .set("event", spell_event(tally->event))
                        .set("lines", tally->lines)
                        .set("events", tally->events);
}

// Only the module can tell.
std::optional<bool> holds_tasks()
{
    const Module module;
    return module.loaded() ? std::optional(module.holds_tasks()) : std::nullopt;
}

std::string as_json(bool ok, const std::vector<Diagnosis>& kernel,
                    const std::vector<CpuReport>& reports)
{
    Json faults = Json::array();
    for (const Diagnosis& diagnosis : kernel) {
        faults.push(to_json(diagnosis, Json::object()));
    }
    Json cpus = Json::array();
    for (const CpuReport& report : reports) {
        cpus.push(to_json(report.diagnosis, Json::object().set("cpu", report.cpu))
                      .set("read", to_json(report.read))
                      .set("write", to_json(report.write))
                      .set("overflows", report.overflows));
    }
    const auto tasks = holds_tasks();
    return Json::object()
        .set("ok", ok)
        .set("kernel", faults)
        .set("cpus", cpus)
        .set("hold", tasks ? Json(*tasks ? "task" : "thread") : Json())
        .pretty();
}

std::string as_cell(const std::optional<Tally>& tally)
{
    return !tally ? "-"
                  : fmt::format("{}: {} in {} lines", spell_event(tally->event), tally->events,
                                tally->lines);
}

std::string as_paragraph(const std::string& who, const Diagnosis& diagnosis)
{
    return "\n" + wrap(fmt::format("{}: {}.", who, diagnosis.finding), 0) +
           wrap(printable(diagnosis.cure), 2);
}

std::string as_text(const std::vector<Diagnosis>& kernel, const std::vector<CpuReport>& reports)
{
    Table table{"CPU", "READ EVENTS", "WRITE EVENTS", ">OVERFLOWS", "VERDICT"};
    std::vector<std::pair<Diagnosis, CpuList>> faults;
    for (const CpuReport& report : reports) {
        table.add({std::to_string(report.cpu), as_cell(report.read), as_cell(report.write),
                   report.overflows ? std::to_string(*report.overflows) : "-",
                   std::string(name_of(report.diagnosis.verdict))});
        const auto same = std::ranges::find(faults, report.diagnosis.finding,
                                            [](const auto& fault) { return fault.first.finding; });
        if (same != faults.end()) {
            same->second.push_back(report.cpu);
        } else if (report.diagnosis.verdict != Verdict::ok &&
                   std::ranges::count(kernel, report.diagnosis.finding, &Diagnosis::finding) == 0) {
            faults.push_back({report.diagnosis, {report.cpu}});
        }
    }

    std::string text = table.text();
    for (const Diagnosis& diagnosis : kernel) {
        text += as_paragraph(fmt::format("Kernel ({})", name_of(diagnosis.verdict)), diagnosis);
    }
    for (const auto& [diagnosis, cpus] : faults) {
        text += as_paragraph(name_cpus(cpus), diagnosis);
    }
    if (!holds_tasks().value_or(true)) {
        text += '\n' + wrap(cost_of_thread_holds, 0);
    }
    return text;
}

int run(const Arguments& arguments)
{
    const CpuList cpus = arguments.get("cpus", parse_cpu_list).value_or(online_cpus());
    require_online(cpus);
    std::vector<std::pair<std::optional<EventCode>, std::optional<EventCode>>> events;
    for (const unsigned cpu : cpus) {
        events.emplace_back(event_for(arguments, cpu, false), event_for(arguments, cpu, true));
    }

    const std::vector<Diagnosis> kernel = doctor::examine_kernel();
    doctor::Examiner examiner;
    std::vector<CpuReport> reports;
    bool ok = kernel.empty();
    for (std::size_t i = 0; i < cpus.size(); i++) {
        reports.push_back(examiner.examine(cpus[i], events[i].first, events[i].second));
        ok = ok && reports.back().diagnosis.verdict == Verdict::ok;
    }

    if (arguments.has("json")) {
        print(as_json(ok, kernel, reports));
    } else {
        print(as_text(kernel, reports));
        if (ok) {
            print(fmt::format("\nAll is well on {}.\n", name_cpus(cpus)));
        }
    }
    return ok ? exit_done : exit_failed;
}

} // namespace

extern const Command doctor_command{
    "doctor",
    "",
    "prove that each CPU counts and interrupts",
    "Run a known load on each CPU, and prove that its events count and that an overflow interrupt "
    "arrives on that same CPU. It needs root, but not the module, and exits 1 unless all is "
    "well.\n\n"
    "The verdicts are ok, option-off, no-pmu, counters-taken, dead-event, no-interrupt, "
    "never-fires and wrong-core. Each fault is printed with its cure.",
    options,
    "memweirctl doctor\n"
    "memweirctl doctor --cpus 2 --read-event 0x19 --write-event none",
    run,
};

} // namespace memweir::cli
