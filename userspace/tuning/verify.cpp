// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/verify.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/transaction.h"

#include <algorithm>

namespace memweir {
namespace {

// Of any kind, for a CPU or a group.
template <typename Owner>
bool is_limited(const Settings& settings, const Owner& owner)
{
    return std::ranges::any_of(directions(), [&](const Direction& direction) {
        return settings.number(direction.limit, owner) != unlimited ||
               settings.number(direction.protected_limit, owner) != unlimited;
    });
}

// Returns where a command runs by default.  Settings that limit only cgroups are about those.
CpuList follow_settings(BenchPlan& plan, const Settings& settings)
{
    CpuList limited = settings.cpus();
    std::erase_if(limited, [&](unsigned cpu) { return !is_limited(settings, cpu); });
    CpuList free = without(online_cpus(), limited);
    if (free != online_cpus() && !free.empty()) {
        return free;
    }
    if (!free.empty() && plan.limited_groups.empty() && !plan.hogs_chosen) {
        plan.limited_groups = settings.groups();
        std::erase_if(plan.limited_groups,
                      [&](const Group& group) { return !is_limited(settings, group); });
        if (!plan.limited_groups.empty() && plan.beside_hogs()) {
            plan.co_runners = {CoRunner(CoRunner::Kind::running)};
        }
    }
    if (free.empty() || !plan.limited_groups.empty()) {
        return {0};
    }
    if (plan.critical_cpus.empty() && plan.co_runner_cpus.empty()) {
        throw Error("no CPU has a limit, so there is nothing to verify",
                    "set limits first, or give --config FILE or --critical-cpus LIST");
    }
    return free;
}

} // namespace

Verification verify(Bench& bench, const std::optional<Configuration>& configuration)
{
    BenchPlan& plan = bench.plan;
    const Settings changes = configuration ? settings_of(*configuration, bench.module) : Settings();
    const Settings settings = check_settings(bench.module, changes);
    // What tune found needs no limit is still worth a proof.
    if (configuration && plan.critical_cpus.empty()) {
        plan.critical_cpus =
            without(configuration->findings.critical_cpus.value_or(CpuList()), plan.co_runner_cpus);
    }
    bench.place(follow_settings(plan, settings), changes);

    Verification result{plan, settings, bench.run_alone(), bench.run_contended()};
    DramMeter dram(settings);
    for (const CoRunner& co_runner : plan.co_runners) {
        result.regulated.push_back(bench.run("with the limits", co_runner, changes));
    }
    result.dram = dram.take();
    result.climate = read_climate(online_cpus());
    bench.finish();
    return result;
}

Slowdown Verification::worst(const std::vector<Trial>& trials) const
{
    return slowdown(*std::ranges::max_element(trials, {}, &Trial::mean), alone);
}

std::pair<std::size_t, std::size_t> Verification::tally(const std::vector<Trial>& trials) const
{
    std::pair<std::size_t, std::size_t> total;
    for (const Trial& trial : trials) {
        for (std::size_t i = 0; i < trial.steps.size(); i++) {
            total.first += trial.steps[i].lengths.size();
            total.second += trial.steps[i].longer_than(plan.target.deadlines[i].time);
        }
    }
    return total;
}

std::uint64_t Verification::overdue() const
{
    std::uint64_t total = 0;
    for (const Trial& trial : regulated) {
        total += trial.overdue;
    }
    return total;
}

std::optional<Nanoseconds> Verification::light_hold() const
{
    std::optional<Nanoseconds> longest;
    for (const Trial& trial : regulated) {
        longest = std::max(longest, trial.light_hold);
    }
    return longest;
}

bool Verification::met() const
{
    return std::ranges::none_of(regulated, [&](const Trial& trial) {
        return plan.target.failure(trial, alone).has_value();
    });
}

std::string Verification::verdict() const
{
    const Target& target = plan.target;
    for (const Trial& trial : regulated) {
        const auto failure = target.failure(trial, alone);
        if (failure && trial.co_runner && (target.by_steps() || trial.exit_status != 0)) {
            return fmt::format("Target missed: with the limits, beside the co-runners '{}', {}.",
                               name_of(*trial.co_runner), printable(*failure));
        }
    }
    if (!target.by_steps()) {
        const auto [mean, noise] = worst(regulated);
        const bool close =
            mean - noise <= target.max_slowdown && target.max_slowdown < mean + noise;
        return fmt::format(
            "Target {}: the worst slowdown is {} with the limits and {} without; {} is allowed.{}",
            met() ? "met" : "missed", format_percent(mean), format_percent(worst(contended).mean),
            format_percent(target.max_slowdown, 6),
            close ? " That is within the noise: more runs would settle it." : "");
    }
    const auto [steps, late] = tally(regulated);
    const auto [free_steps, free_late] = tally(contended);
    return fmt::format(
        "Target met: {} of {} steps were late with the limits, and {} of {} without{}.", late,
        steps, free_late, free_steps,
        target.percentile < 1 ? "; " + format_percent(1 - target.percentile, 6) + " may be" : "");
}

} // namespace memweir
