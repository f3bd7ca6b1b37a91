// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "control/settings.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"
#include "perf/core.h"
#include "perf/pmu.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"list,l", "", "list the events that have names; each NAME is then a word to search for"},
    {"cpus,cpu,c", "LIST", "the CPUs to ask (default: all, or the first for names)"},
    json_option,
};

struct Choice {
    std::string event;
    std::string name; // the PMU's, if it has one
    std::uint64_t bytes = 0;
    bool is_default = true;

    bool operator==(const Choice&) const = default;
};

// CPUs that count alike.
struct Group {
    CpuList cpus;
    Core core;
    std::optional<std::string> pmu;
    std::array<Choice, 2> choices;
};

Group describe(const Module& module, unsigned cpu)
{
    const auto pmu = Pmu::of(cpu);
    Group group{{cpu}, core_of(cpu), pmu ? std::optional(pmu->name()) : std::nullopt, {}};
    const std::vector<NamedEvent> names = pmu ? pmu->events() : std::vector<NamedEvent>();
    for (std::size_t i = 0; i < group.choices.size(); i++) {
        const Direction& direction = directions()[i];
        Choice& choice = group.choices[i];
        choice = {default_event(direction.event, cpu), "", 0, true};
        choice.bytes = group.core.bytes_of(choice.event);
        if (module.loaded()) {
            const std::string event = module.read(cpu_file(cpu, direction.event.file));
            choice = {event, "", module.number(cpu_file(cpu, direction.bytes_per_event.file)),
                      event == choice.event ||
                          event == (i == 0 ? group.core.read_fallback : group.core.write_fallback)};
        }
        const auto named =
            std::ranges::find(names, parse_event_code(choice.event), &NamedEvent::code);
        choice.name = named != names.end() ? named->name : "";
    }
    return group;
}

std::vector<Group> group_cpus(const Module& module, const CpuList& cpus)
{
    std::vector<Group> groups;
    for (const unsigned cpu : cpus) {
        const Group own = describe(module, cpu);
        const auto alike = std::ranges::find_if(groups, [&](const Group& group) {
            return group.core.name == own.core.name && group.pmu == own.pmu &&
                   group.choices == own.choices;
        });
        if (alike != groups.end()) {
            alike->cpus.push_back(cpu);
        } else {
            groups.push_back(own);
        }
    }
    return groups;
}

void show_choices(const CpuList& cpus, bool as_json)
{
    const Module module;
    Json json = Json::array();
    std::vector<std::string> paragraphs;
    for (const Group& group : group_cpus(module, cpus)) {
        Json entry = Json::object();
        entry.set("cpus", group.cpus).set("core", group.core.name).set("pmu", group.pmu);
        std::string text = fmt::format("{}: {}, {}\n", name_cpus(group.cpus), group.core.name,
                                       group.pmu ? "PMU " + *group.pmu : "no PMU named in sysfs");
        for (std::size_t i = 0; i < group.choices.size(); i++) {
            const Choice& choice = group.choices[i];
            entry.set(directions()[i].name,
                      Json::object()
                          .set("event", choice.event)
                          .set("name", choice.name.empty() ? Json() : Json(choice.name))
                          .set("bytes_per_event", choice.bytes)
                          .set("default", choice.is_default));
            text += fmt::format(
                "  {:8}{}{}{}{}\n", directions()[i].name, choice.event,
                choice.name.empty() ? "" : " (" + choice.name + ")",
                choice.event == "none" ? "" : fmt::format(", {} bytes each", choice.bytes),
                choice.is_default ? "" : ", not the default");
        }
        paragraphs.push_back(text + wrap(group.core.caveat, 10).replace(2, 6, "caveat"));
        json.push(entry.set("caveat", group.core.caveat));
    }
    print(as_json
              ? Json::object().set("module_loaded", module.loaded()).set("groups", json).pretty()
              : join(paragraphs, "\n"));
}

void show_events(const std::vector<NamedEvent>& events, bool as_json)
{
    Json json = Json::array();
    Table table{"NAME", "CODE", "SOURCE", "DESCRIPTION"};
    for (const NamedEvent& event : events) {
        table.add({event.name, spell_event(event.code), event.source, event.description});
        json.push(Json::object()
                      .set("name", event.name)
                      .set("code", spell_event(event.code))
                      .set("source", event.source)
                      .set("description", event.description));
    }
    print(as_json ? Json::object().set("events", json).pretty() : table.text());
}

int run(const Arguments& arguments)
{
    const CpuList cpus = chosen_cpus(arguments).value_or(online_cpus());
    const std::vector<std::string>& words = arguments.operands();
    require_online(cpus);
    if (!arguments.has("list") && words.empty()) {
        show_choices(cpus, arguments.has("json"));
        return exit_done;
    }
    std::vector<NamedEvent> events;
    if (arguments.has("list")) {
        events = list_events(cpus.front());
    }
    for (const std::string& word : words) {
        if (arguments.has("list")) {
            std::erase_if(events, [&](const NamedEvent& event) {
                return to_lower(event.name + ' ' + event.description).find(to_lower(word)) ==
                       std::string::npos;
            });
        } else {
            events.push_back(resolve_event(word, cpus.front()));
        }
    }
    show_events(events, arguments.has("json"));
    return exit_done;
}

} // namespace

extern const Command events_command{
    "events",
    "[NAME]...",
    "show what each CPU counts; list and encode event names",
    "Show which events stand for reads and write-backs on each CPU, and the caveat for that kind "
    "of core. Before the module is loaded, these are the defaults that it will pick.\n\n"
    "With a NAME, show its code. Names come from libpfm4 and from the PMU's folder in sysfs; "
    "r17, 0x17, TYPE:CONFIG and event=0x2e,umask=0x41 work too. 'memweirctl set --read-event' "
    "takes the same.",
    options,
    "memweirctl events\n"
    "memweirctl events --list refill\n"
    "memweirctl events --cpus 4 l2d_cache_wb",
    run,
};

} // namespace memweir::cli
