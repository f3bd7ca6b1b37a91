// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "measure/calibration_report.h"
#include "measure/findings.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"read-event", "EVENT", "try only this event for reads"},
    {"write-event", "EVENT", "the same for write-backs"},
    {"size,s", "SIZE", "the buffer, 1M or more (default: as for 'load')"},
    {"duration,d", "TIME", "how long to measure each pattern's bandwidth (default: 1s)"},
    {"output,o", "FILE",
     "put the findings in this configuration; a new one also gets the present settings"},
    disturb_option,
    json_option,
};

int run(const Arguments& arguments)
{
    CalibrationPlan plan{chosen_cpus(arguments).value_or(online_cpus()),
                         arguments.get("size", parse_buffer),
                         arguments.get("duration", above_zero<parse_duration>).value_or(second),
                         arguments.has("disturb")};
    for (const Direction& direction : directions()) {
        if (const auto name = arguments.text(direction.event.option)) {
            plan.events.emplace_back(&direction.event, parse_knob(direction.event, *name));
        }
    }
    const auto path = arguments.text("output");
    const Module module;
    if (path) {
        module.require_loaded();
        read_for_revision(*path);
    }

    catch_interrupts();
    const Calibration result = calibrate(module, plan, {remark, warn, {}});

    print(arguments.has("json") ? report_json(result).pretty() : report_text(result, plan.cpus));
    if (path && result.dead()) {
        remark(fmt::format("an event is dead, so {} was not written", printable(*path)));
    } else if (path) {
        const auto note = [&](Findings& findings) { findings.bandwidth = result.bandwidth; };
        replace_file(*path, with_findings(*path, module, result.found(), note));
    }
    return result.dead() ? exit_failed : exit_done;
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
    "Run it on an otherwise idle machine: without --disturb, it refuses if protected sections are "
    "being opened.",
    options,
    "memweirctl calibrate --output memweir.toml\n"
    "memweirctl calibrate --cpus 4-7 --write-event r29",
    run,
};

} // namespace memweir::cli
