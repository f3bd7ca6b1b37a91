// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/deadlines.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>

namespace memweir {
namespace {

std::size_t beyond(double fraction, std::size_t count)
{
    // 1 - 0.999 is not quite a thousandth.
    const auto late = static_cast<std::size_t>((1 - fraction) * static_cast<double>(count) + 1e-6);
    return count == 0 ? 0 : std::min(late, count - 1);
}

} // namespace

void StepTimes::add(Nanoseconds begin, Nanoseconds length)
{
    if (lengths.size() == most_steps) {
        throw Error(fmt::format("a trial has more than {} steps", most_steps),
                    "give a shorter --duration");
    }
    lengths.push_back(length);
    if (begins.size() < most_begins) {
        begins.push_back(begin);
    }
}

std::size_t StepTimes::longer_than(Nanoseconds time) const
{
    return static_cast<std::size_t>(
        std::ranges::count_if(lengths, [&](Nanoseconds length) { return length > time; }));
}

Nanoseconds StepTimes::quantile(double fraction) const
{
    if (lengths.empty()) {
        return 0;
    }
    std::vector<Nanoseconds> copy = lengths;
    const auto place = copy.end() - 1 - static_cast<std::ptrdiff_t>(beyond(fraction, copy.size()));
    std::nth_element(copy.begin(), place, copy.end());
    return *place;
}

double StepTimes::phase_gap(std::uint64_t period_us) const
{
    if (begins.empty()) {
        return 1;
    }
    const Nanoseconds period = static_cast<Nanoseconds>(period_us) * microsecond;
    std::vector<Nanoseconds> phases = begins;
    for (Nanoseconds& phase : phases) {
        phase %= period;
    }
    std::sort(phases.begin(), phases.end());
    Nanoseconds gap = phases.front() + period - phases.back();
    for (std::size_t i = 1; i < phases.size(); i++) {
        gap = std::max(gap, phases[i] - phases[i - 1]);
    }
    return to_seconds(gap) / to_seconds(period);
}

std::string Targets::figure_name() const
{
    return percentile < 1 ? fmt::format("p{:.8g}", 100 * percentile) : "worst";
}

Nanoseconds Targets::figure(const StepTrial& trial, std::size_t target) const
{
    return trial.steps[target].quantile(percentile);
}

std::size_t Targets::allowance(std::size_t count) const
{
    return beyond(percentile, count);
}

double Targets::load(const StepTrial& trial) const
{
    double most = 0;
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        most = std::max(most, to_seconds(figure(trial, i)) / to_seconds(deadlines[i].time));
    }
    return most;
}

std::optional<std::string> Targets::failure(const StepTrial& trial, const StepTrial& alone) const
{
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const StepTimes& steps = trial.steps[i];
        if (figure(trial, i) > deadlines[i].time) {
            return fmt::format(
                "{} of {} {} missed {}, the worst taking {}", steps.longer_than(deadlines[i].time),
                steps.lengths.size(),
                deadlines[i].name.empty() ? "steps" : "steps of " + deadlines[i].name,
                format_duration(deadlines[i].time), format_duration(steps.quantile(1)));
        }
    }
    if (trial.exit_status != 0) {
        return fmt::format("the command ended with exit status {}", trial.exit_status);
    }
    // A thread that never gets as far as its next wait has no late step.
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        const std::size_t count = trial.steps[i].lengths.size();
        if (count == 0 || 2 * count < alone.steps[i].lengths.size()) {
            return fmt::format("{} made {} steps, and {} alone", name_of(deadlines[i]), count,
                               alone.steps[i].lengths.size());
        }
    }
    return trial.cut_short ? std::optional<std::string>("it was cut short") : std::nullopt;
}

Targets Targets::tightened(const StepTrial& alone) const
{
    Targets tight = *this;
    for (std::size_t i = 0; i < deadlines.size(); i++) {
        tight.deadlines[i].time -=
            std::max<Nanoseconds>(deadlines[i].time - figure(alone, i), 0) / 10;
    }
    return tight;
}

std::string name_of(const Deadline& deadline)
{
    return deadline.name.empty() ? "real-time" : deadline.name;
}

std::uint64_t sweeping_period(std::uint64_t period_us, const StepTrial& trial)
{
    constexpr double fine_enough = 0.02;
    const std::uint64_t stride = std::max<std::uint64_t>(period_us / 1000, 1);
    const std::uint64_t longest = std::min(period_us + period_us * 3 / 100, knob("period").most);
    std::vector<double> gaps;
    for (std::uint64_t period = period_us; period <= longest; period += stride) {
        double product = 1;
        for (const StepTimes& steps : trial.steps) {
            product *= std::max(steps.phase_gap(period), fine_enough);
        }
        gaps.push_back(product);
    }
    const double best = std::ranges::min(gaps);
    const auto first = std::ranges::find_if(gaps, [&](double gap) { return gap <= 2 * best; });
    return period_us + stride * static_cast<std::uint64_t>(first - gaps.begin());
}

} // namespace memweir
