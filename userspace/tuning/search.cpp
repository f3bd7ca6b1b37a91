// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/search.h"

#include <algorithm>
#include <cmath>

namespace memweir {
namespace {

using Outcome = SearchResult::Outcome;

constexpr double resolution = 1.05;

class Search {
public:
    explicit Search(const SearchProblem& problem) : problem_(problem) {}

    [[nodiscard]] bool passes(const Trial& trial) const
    {
        return trial.exit_status == 0 &&
               safely_within(slowdown(trial, problem_.alone), problem_.target);
    }

    // The verdict when `trial`, at the lowest limit, does not pass.
    [[nodiscard]] SearchResult floor_fails(const Trial& trial) const
    {
        const Slowdown found = slowdown(trial, problem_.alone);
        const bool noise_decides =
            found.mean - found.margin <= problem_.target && found.margin > problem_.target / 10;
        return {noise_decides ? Outcome::too_noisy : Outcome::impossible, problem_.lowest, trial};
    }

    // `failing` is a limit at which `co_runner` is too slow.  Goes down from it by a growing
    // factor, `step` at first, until a limit passes.
    [[nodiscard]] SearchResult below(Rate failing, CoRunner co_runner, double step) const
    {
        for (;;) {
            const Rate limit = std::max(problem_.lowest, round_rate(to_mib(failing) / step));
            const Trial trial = problem_.measure(co_runner, limit);
            if (passes(trial)) {
                return bisect({Outcome::found, limit, trial}, failing, co_runner);
            }
            if (limit == problem_.lowest) {
                return floor_fails(trial);
            }
            failing = limit;
            step *= step;
        }
    }

private:
    [[nodiscard]] SearchResult bisect(SearchResult best, Rate failing, CoRunner co_runner) const
    {
        while (to_mib(failing) > to_mib(best.limit) * resolution) {
            const Rate limit = round_rate(std::sqrt(to_mib(best.limit) * to_mib(failing)));
            const Trial trial = problem_.measure(co_runner, limit);
            if (passes(trial)) {
                best = {Outcome::found, limit, trial};
            } else {
                failing = limit;
            }
        }
        return best;
    }

    const SearchProblem& problem_;
};

} // namespace

Rate round_rate(double mib)
{
    const auto rate = static_cast<Rate>(mib * MiB);
    return rate - rate % (rate >= 100 * MiB ? MiB : rate >= MiB ? 8 * KiB : 1);
}

bool safely_within(const Slowdown& slowdown, double target)
{
    return slowdown.mean + slowdown.margin <= 0.9 * target;
}

SearchResult search_limit(const SearchProblem& problem)
{
    const Search search(problem);
    const auto passes = [&](const Trial& trial) { return search.passes(trial); };
    const Trial& worst = slowest(problem.contended);
    if (std::ranges::all_of(problem.contended, passes)) {
        return {Outcome::not_needed, unlimited, worst};
    }
    Rate fastest = problem.lowest;
    for (const Trial& trial : problem.contended) {
        fastest = std::max(fastest, trial.co_runner_rate / problem.co_runners);
    }

    // The worst co-runner with no limit need not be the worst under one, and the last step of a
    // bisection may have been lucky.  So try all afresh, and search on with any that fails.
    // The first trial is at the lowest limit, to learn early if none can help.
    SearchResult result = search.below(2 * fastest, *worst.co_runner, INFINITY);
    while (result.outcome == Outcome::found) {
        std::vector<Trial> trials;
        for (const Trial& contended : problem.contended) {
            trials.push_back(problem.measure(*contended.co_runner, result.limit));
        }
        const auto failed = std::ranges::find_if_not(trials, passes);
        if (failed == trials.end()) {
            result.worst = slowest(trials);
            break;
        }
        if (result.limit == problem.lowest) {
            return search.floor_fails(*failed);
        }
        result = search.below(result.limit, *failed->co_runner, 1.04);
    }
    return result;
}

} // namespace memweir
