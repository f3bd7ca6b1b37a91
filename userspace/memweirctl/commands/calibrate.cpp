// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/configuration.h"
#include "control/module.h"
#include "control/request.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"
#include "perf/core.h"
#include "tuning/calibration.h"
#include "tuning/conditions.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"read-event", "EVENT", "try this event for reads, instead of the present one"},
    {"write-event", "EVENT", "the same for write-backs"},
    {"size,s", "SIZE", "the buffer, 1M or more (default: as for 'load')"},
    {"duration,d", "TIME", "how long to measure each pattern's bandwidth (default: 1s)"},
    {"output,o", "FILE", "write the present settings and the findings as a configuration"},
    json_option,
};

// One event on CPUs of one kind.
struct Subject {
    CpuList cpus;
    const Direction* direction;
    std::string event;
    std::uint64_t assumed_bytes;
    EventCalibration found;
};

struct Report {
    std::vector<Subject> subjects;
    std::vector<std::pair<Pattern, Rate>> rates;
    Rate bandwidth = unlimited;
    Conditions before;
    Conditions after;
};

Bytes parse_buffer(std::string_view text)
{
    const Bytes size = parse_size(text);
    if (size < MiB) {
        throw UsageError(quote(text) + " would stay in the cache", "give 1M or much more");
    }
    return size;
}

// The events to try: those given, else the module's, else the defaults.
std::vector<Subject> choose_subjects(const Arguments& arguments, Settings& settings,
                                     const CpuList& cpus)
{
    std::vector<Subject> subjects;
    for (const Direction& direction : directions()) {
        if (const auto name = arguments.text(direction.event.option)) {
            settings.put(direction.event, cpus, parse_knob(direction.event, *name));
        }
        for (const unsigned cpu : cpus) {
            const Setting* event = settings.find(direction.event, cpu);
            const Setting* bytes = settings.find(direction.bytes_per_event, cpu);
            const Subject own{
                {cpu},
                &direction,
                event != nullptr && event->value != "default" ? event->value
                                                              : default_event(direction.event, cpu),
                bytes != nullptr ? sysfs_number(bytes->value) : core_of(cpu).line_size,
                {}};
            const auto alike = std::ranges::find_if(subjects, [&](const Subject& other) {
                return other.direction == own.direction && other.event == own.event &&
                       other.assumed_bytes == own.assumed_bytes &&
                       core_of(other.cpus.front()).id == core_of(cpu).id;
            });
            if (alike != subjects.end()) {
                alike->cpus.push_back(cpu);
            } else {
                subjects.push_back(own);
            }
        }
    }
    return subjects;
}

std::vector<std::string> names_of(const std::vector<Pattern>& patterns)
{
    std::vector<std::string> names;
    names.reserve(patterns.size());
    for (const Pattern pattern : patterns) {
        names.emplace_back(name_of(pattern));
    }
    return names;
}

std::string describe(const Subject& subject)
{
    const EventCalibration& found = subject.found;
    const std::string_view name = subject.direction->name;
    std::string text =
        fmt::format("{}, {} event {}: ", name_cpus(subject.cpus), name, subject.event);
    if (subject.event == "none") {
        return text + "this traffic cannot be limited\n";
    }
    if (found.dead) {
        return text + "DEAD\n  it does not count this traffic; try another from 'memweirctl events "
                      "--list'\n";
    }
    std::vector<std::string> shares;
    for (const Coverage& coverage : found.coverage) {
        shares.push_back(fmt::format("{} {:.0f}%", name_of(coverage.pattern), 100 * coverage.seen));
    }
    text += fmt::format("{} bytes an event (measured {:.1f})\n  sees {}\n", found.bytes_per_event,
                        found.measured_bytes, join(shares, ", "));
    if (!found.missed.empty()) {
        text += fmt::format("  MISSES {}: such traffic can pass the {} limit\n",
                            join(names_of(found.missed), ", "), name);
    }
    if (found.counts_hits) {
        text += "  COUNTS CACHE HITS: a limit would hold tasks that make no memory traffic\n";
    }
    if (found.bytes_per_event != subject.assumed_bytes) {
        text += fmt::format("  {} is assumed now: memweirctl set --cpus {} --{} {}\n",
                            subject.assumed_bytes, format_cpu_list(subject.cpus),
                            subject.direction->bytes_per_event.option, found.bytes_per_event);
    }
    return text;
}

std::string as_text(const Report& report, const CpuList& cpus)
{
    std::string text;
    for (const Subject& subject : report.subjects) {
        text += describe(subject);
    }
    Table table{"PATTERN", ">" + name_cpus(cpus) + " TOGETHER"};
    for (const auto& [pattern, rate] : report.rates) {
        table.add({std::string(name_of(pattern)), format_rate(rate)});
    }
    text += fmt::format("\n{}\nSustainable bandwidth: {}, the worst of these\nConditions: {}",
                        table.text(), format_rate(report.bandwidth), report.before.text());
    if (report.after.celsius) {
        text += fmt::format("; {:.0f} C afterwards", *report.after.celsius);
    }
    return text + (report.before.frequency_varies() ? "; the clock may have varied\n" : "\n");
}

std::string as_json(const Report& report)
{
    Json events = Json::array();
    for (const Subject& subject : report.subjects) {
        const EventCalibration& found = subject.found;
        const bool counts = found.bytes_per_event > 0;
        Json seen = Json::object();
        for (const Coverage& coverage : found.coverage) {
            seen.set(name_of(coverage.pattern), coverage.seen);
        }
        events.push(Json::object()
                        .set("cpus", subject.cpus)
                        .set("direction", subject.direction->name)
                        .set("event", subject.event)
                        .set("dead", found.dead)
                        .set("bytes_per_event", counts ? Json(found.bytes_per_event) : Json())
                        .set("measured_bytes", counts ? Json(found.measured_bytes) : Json())
                        .set("seen", seen)
                        .set("missed", names_of(found.missed))
                        .set("counts_cache_hits", found.counts_hits));
    }
    Json rates = Json::object();
    for (const auto& [pattern, rate] : report.rates) {
        rates.set(name_of(pattern), rate);
    }
    return Json::object()
        .set("events", events)
        .set("bytes_per_second", rates)
        .set("bandwidth", report.bandwidth)
        .set("governors", report.before.governors)
        .set("celsius_before", report.before.celsius)
        .set("celsius_after", report.after.celsius)
        .pretty();
}

void measure(Report& report, const CpuList& cpus, std::optional<Bytes> size, Nanoseconds duration)
{
    report.before = read_conditions(cpus);
    for (Subject& subject : report.subjects) {
        if (const auto code = parse_event_code(subject.event)) {
            subject.found = calibrate_event(*code, subject.direction->name == "write",
                                            subject.cpus.front(), size);
        }
    }
    for (const Pattern pattern : saturating_patterns) {
        const Rate rate = measure_bandwidth(pattern, cpus, size, duration);
        report.rates.emplace_back(pattern, rate);
        report.bandwidth = std::min(report.bandwidth, rate - (rate > MiB ? rate % MiB : 0));
    }
    report.after = read_conditions(cpus);
}

// Nothing holds `cpus` or takes their counters.  A group counts on every CPU.
Settings out_of_the_way(const Settings& present, const CpuList& cpus)
{
    Settings changes;
    changes.put_unlimited(cpus);
    changes.put(knob("monitor"), cpus, "0");
    for (const Group& group : present.groups()) {
        changes.put_idle(group);
    }
    return changes;
}

void write_findings(const std::string& path, const Report& report, Settings settings)
{
    for (const Subject& subject : report.subjects) {
        if (subject.found.bytes_per_event > 0) {
            settings.put(subject.direction->bytes_per_event, subject.cpus,
                         std::to_string(subject.found.bytes_per_event));
        }
    }
    Findings findings = findings_in(path);
    findings.bandwidth = report.bandwidth;
    replace_file(path, format_configuration(settings, findings));
}

int run(const Arguments& arguments)
{
    const CpuList cpus = chosen_cpus(arguments).value_or(online_cpus());
    const auto size = arguments.get("size", parse_buffer);
    const auto duration = arguments.get("duration", above_zero<parse_duration>).value_or(second);
    const auto path = arguments.text("output");
    require_online(cpus);
    require_memory(Pattern::read, size, cpus);
    Module module;
    if (path) {
        module.require_loaded();
        check_replaceable(*path);
    }
    Settings settings = module.loaded() ? read_settings(module) : Settings();
    Report report;
    report.subjects = choose_subjects(arguments, settings, cpus);

    catch_interrupts();
    std::optional<Request> experiment;
    if (module.loaded()) {
        experiment.emplace(module, Request::Kind::experiment).ask(out_of_the_way(settings, cpus));
    }
    measure(report, cpus, size, duration);
    experiment.reset();

    print(arguments.has("json") ? as_json(report) : as_text(report, cpus));
    if (std::ranges::any_of(report.subjects, [](const Subject& s) { return s.found.dead; })) {
        if (path) {
            remark(fmt::format("an event is dead, so {} was not written", printable(*path)));
        }
        return exit_failed;
    }
    if (path) {
        write_findings(*path, report, settings);
    }
    return exit_done;
}

} // namespace

extern const Command calibrate_command{
    "calibrate",
    "",
    "measure what the events stand for, and the sustainable bandwidth",
    "Run known traffic on one CPU of each kind, and report how many bytes each event really "
    "stands for and which kinds of traffic it misses. Then load all CPUs at once: the sustainable "
    "bandwidth is the lowest total over the patterns. The exit status is 1 if an event is dead.\n\n"
    "It works without the module. With it, limits are lifted for as long as calibrate lives. "
    "Run it on an otherwise idle machine.",
    options,
    "memweirctl calibrate --output memweir.toml\n"
    "memweirctl calibrate --cpus 4-7 --write-event r29",
    run,
};

} // namespace memweir::cli
