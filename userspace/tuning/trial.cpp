// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/trial.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace memweir {
namespace {

// Student's t, one-sided at 95%.  Past the table its last value errs on the safe side.
double t_quantile(std::size_t degrees_of_freedom)
{
    constexpr double table[] = {6.314, 2.920, 2.353, 2.132, 2.015, 1.943, 1.895,
                                1.860, 1.833, 1.812, 1.796, 1.782, 1.771, 1.761};
    return table[std::clamp<std::size_t>(degrees_of_freedom, 1, std::size(table)) - 1];
}

double relative_error(const Trial& trial)
{
    return trial.deviation() / trial.mean() / std::sqrt(static_cast<double>(trial.seconds.size()));
}

} // namespace

std::string_view name_of(const CoRunner& co_runner)
{
    return co_runner.kind == CoRunner::Kind::hogs     ? name_of(co_runner.pattern)
           : co_runner.kind == CoRunner::Kind::beside ? "beside"
                                                      : "running";
}

double Trial::mean() const
{
    return std::accumulate(seconds.begin(), seconds.end(), 0.0) /
           static_cast<double>(seconds.size());
}

double Trial::deviation() const
{
    const double centre = mean();
    double squares = 0;
    for (const double time : seconds) {
        squares += (time - centre) * (time - centre);
    }
    return std::sqrt(squares / static_cast<double>(seconds.size() - 1));
}

double Trial::longest() const
{
    return *std::ranges::max_element(seconds);
}

Slowdown slowdown(const Trial& trial, const Trial& alone)
{
    const double ratio = trial.mean() / alone.mean();
    const double error = ratio * std::hypot(relative_error(trial), relative_error(alone));
    // The repeat has the same error again, hence the root of 2.
    const std::size_t runs = std::min(trial.seconds.size(), alone.seconds.size());
    return {ratio - 1, t_quantile(runs - 1) * std::sqrt(2.0) * error};
}

const Trial& slowest(const std::vector<Trial>& trials)
{
    return *std::ranges::max_element(trials, {}, &Trial::mean);
}

} // namespace memweir
