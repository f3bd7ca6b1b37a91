// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/configuration.h"
#include "control/module.h"
#include "control/request.h"
#include "measure/climate.h"
#include "measure/event_choice.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"read-event", "EVENT", "try only this event for reads"},
    {"write-event", "EVENT", "the same for write-backs"},
    {"size,s", "SIZE", "the buffer, 1M or more (default: as for 'load')"},
    {"duration,d", "TIME", "how long to measure each pattern's bandwidth (default: 1s)"},
    {"output,o", "FILE", "write the present settings and the findings as a configuration"},
    json_option,
};

struct Load {
    std::optional<Pattern> pattern; // nothing: idle
    Rate rate = 0;
    std::optional<DramUsage> dram;
};

struct Report {
    std::vector<EventSubject> subjects;
    std::vector<Load> loads;
    Rate bandwidth = unlimited;
    Climate before;
    Climate after;
};

// An event that is given is the only one tried.  Its size is still to be found.
std::vector<EventSubject> choose_subjects(const Arguments& arguments, Settings& settings,
                                          const CpuList& cpus)
{
    for (const Direction& direction : directions()) {
        if (const auto name = arguments.text(direction.event.option)) {
            settings.put(direction.event, cpus, parse_knob(direction.event, *name));
        }
    }
    std::vector<EventSubject> subjects = event_subjects(settings, cpus);
    for (EventSubject& subject : subjects) {
        if (arguments.has(subject.direction->event.option)) {
            subject.candidates.resize(1);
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

std::string describe(const EventSubject& subject, const Candidate& candidate)
{
    const EventCalibration& found = candidate.found;
    const std::string_view name = subject.direction->name;
    std::string text =
        fmt::format("{}, {} event {}: ", name_cpus(subject.cpus), name, candidate.event);
    if (candidate.event == "none") {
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
    return text;
}

std::string describe(const EventSubject& subject)
{
    const Candidate& best = subject.best();
    std::string text = describe(subject, best);
    std::vector<std::string> others;
    for (const Candidate& other : subject.candidates) {
        if (&other != &best && other.event != "none") {
            others.push_back(other.found.dead ? other.event + " nothing"
                                              : fmt::format("{} {:.0f}%", other.event,
                                                            100 * other.found.worst().seen));
        }
    }
    if (!others.empty()) {
        text += fmt::format("  other events see, at their worst: {}\n", join(others, ", "));
    }
    if (const std::string command = subject.correction(); !command.empty()) {
        text += fmt::format("  {} of {} bytes is assumed now: {}\n", subject.assumed.name,
                            subject.assumed.bytes, command);
    }
    return text;
}

std::string as_text(const Report& report, const CpuList& cpus)
{
    std::string text;
    for (const EventSubject& subject : report.subjects) {
        text += describe(subject);
    }
    Table table{"PATTERN", ">" + name_cpus(cpus) + " TOGETHER"};
    if (report.loads.front().dram) {
        table.add_column(">DRAM");
        table.add_column(">UNACCOUNTED");
    }
    for (const auto& [pattern, rate, dram] : report.loads) {
        std::vector<std::string> cells = {std::string(pattern ? name_of(*pattern) : "idle"),
                                          pattern ? format_rate(rate) : "-"};
        if (dram) {
            cells.insert(cells.end(), {format_rate(dram->total), format_rate(dram->unaccounted)});
        }
        table.add(cells);
    }
    text += fmt::format("\n{}\nSustainable bandwidth: {}, the worst of these\nConditions: {}",
                        table.text(), format_rate(report.bandwidth), report.before.text());
    if (report.after.celsius) {
        text += fmt::format("; {:.0f} C afterwards", *report.after.celsius);
    }
    return text + (report.before.frequency_varies() ? "; the clock may have varied\n" : "\n");
}

Json as_json(const Candidate& candidate)
{
    const EventCalibration& found = candidate.found;
    const bool counts = found.bytes_per_event > 0;
    Json seen = Json::object();
    for (const Coverage& coverage : found.coverage) {
        seen.set(name_of(coverage.pattern), coverage.seen);
    }
    return Json::object()
        .set("event", candidate.event)
        .set("dead", found.dead)
        .set("bytes_per_event", counts ? Json(found.bytes_per_event) : Json())
        .set("measured_bytes", counts ? Json(found.measured_bytes) : Json())
        .set("seen", seen)
        .set("missed", names_of(found.missed))
        .set("counts_cache_hits", found.counts_hits);
}

std::string as_json(const Report& report)
{
    Json events = Json::array();
    for (const EventSubject& subject : report.subjects) {
        Json tried = Json::array();
        for (const Candidate& candidate : subject.candidates) {
            tried.push(as_json(candidate));
        }
        events.push(as_json(subject.best())
                        .set("cpus", subject.cpus)
                        .set("direction", subject.direction->name)
                        .set("candidates", tried));
    }
    Json rates = Json::object();
    Json drams = Json::object();
    for (const auto& [pattern, rate, dram] : report.loads) {
        if (pattern) {
            rates.set(name_of(*pattern), rate);
        }
        drams.set(pattern ? name_of(*pattern) : "idle", dram_json(dram));
    }
    return Json::object()
        .set("events", events)
        .set("bytes_per_second", rates)
        .set("dram", report.loads.front().dram ? drams : Json())
        .set("bandwidth", report.bandwidth)
        .set("governors", report.before.governors)
        .set("celsius_before", report.before.celsius)
        .set("celsius_after", report.after.celsius)
        .pretty();
}

// Puts the events that it finds in `settings`.
void measure(Report& report, Settings& settings, const CpuList& cpus, std::optional<Bytes> size,
             Nanoseconds duration)
{
    report.before = read_climate(cpus);
    for (EventSubject& subject : report.subjects) {
        subject.measure(size);
        subject.put_best(settings);
    }
    DramMeter meter(settings);
    if (meter.works()) {
        pause_for(duration);
        report.loads.push_back({std::nullopt, 0, meter.take()});
    } else if (!meter.gap().empty()) {
        warn(meter.gap());
    }
    for (const Pattern pattern : saturating_patterns) {
        const Bandwidth found = measure_bandwidth(pattern, cpus, size, duration, meter);
        report.loads.push_back({pattern, found.rate, found.dram});
        report.bandwidth =
            std::min(report.bandwidth, found.rate - (found.rate > MiB ? found.rate % MiB : 0));
    }
    report.after = read_climate(cpus);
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

void write_findings(const std::string& path, const Report& report, const Settings& settings)
{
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
    measure(report, settings, cpus, size, duration);
    experiment.reset();

    print(arguments.has("json") ? as_json(report) : as_text(report, cpus));
    if (std::ranges::any_of(report.subjects,
                            [](const EventSubject& s) { return s.best().found.dead; })) {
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
    "choose the events, and measure their sizes and the bandwidth",
    "Run known traffic on one CPU of each kind, under each event that could count it. Choose those "
    "from which least escapes, and report how many bytes they stand for and what they miss. Then "
    "load all CPUs at once: the sustainable bandwidth is the lowest total over the patterns. A "
    "DDR controller's counters, if there are any, show what the chosen events leave out. The exit "
    "status is 1 if a chosen event is dead.\n\n"
    "It works without the module. With it, limits are lifted for as long as calibrate lives. "
    "Run it on an otherwise idle machine.",
    options,
    "memweirctl calibrate --output memweir.toml\n"
    "memweirctl calibrate --cpus 4-7 --write-event r29",
    run,
};

} // namespace memweir::cli
