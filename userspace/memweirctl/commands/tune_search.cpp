// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/tune_search.h"

#include "base/format.h"
#include "base/text.h"
#include "control/module.h"
#include "control/transaction.h"
#include "memweirctl/commands/live_scopes.h"
#include "memweirctl/commands/shared.h"
#include "output/table.h"
#include "tuning/choice_search.h"
#include "tuning/search.h"

#include <algorithm>

namespace memweir::cli {
namespace {

using Outcome = SearchResult::Outcome;

constexpr std::size_t most_trials = 40;
constexpr std::string_view other_causes =
    "Look for another cause, such as a shared cache, a lock, SMT, heat, or traffic that "
    "'memweirctl calibrate' reports as missed.";

const char* name_of(Outcome outcome)
{
    constexpr const char* names[] = {"found", "not_needed", "too_noisy", "impossible"};
    return names[static_cast<int>(outcome)];
}

// A trial of either kind, as the search and its report need it.
struct Measured {
    bool passed;
    double load;
    Rate rate;
    std::vector<std::string> figures;
    Json json;
};

struct Problem {
    Bench& bench;
    const Settings& present;
    Means means;
    std::vector<std::string> headings; // of the figures
    Measured alone;
    std::vector<Measured> contended;
    std::vector<Protection> protections;
    Nanoseconds shortest_target;
    std::function<Measured(CoRunner, const Choice&)> measure;
};

std::size_t limited_owners(const BenchPlan& plan)
{
    return plan.limited_groups.empty() ? plan.co_runner_cpus.size() : plan.limited_groups.size();
}

Choice no_limits(const Settings& present, Means means)
{
    return {present.number(knob("period")), unlimited,
            means.protection ? std::optional(Protection()) : std::nullopt};
}

// A budget can be spent in one burst, so a limit does most with a period well below the target.
std::vector<std::uint64_t> periods_for(const Problem& problem)
{
    std::vector<std::uint64_t> periods = {problem.present.number(knob("period"))};
    const std::uint64_t fitting = std::clamp<std::uint64_t>(
        problem.shortest_target / 4 / microsecond / 100 * 100, knob("period").least, 1000);
    if (problem.means.period && fitting != periods[0]) {
        Choice choice = no_limits(problem.present, problem.means);
        choice.period_us = fitting;
        try {
            check_settings(problem.bench.module(),
                           settings_for(choice, problem.bench.plan(), problem.present));
            periods.push_back(fitting);
        } catch (const Error& error) {
            warn(fmt::format("a period of {} us is not tried: {}", fitting, error.what()));
        }
    }
    return periods;
}

Json choice_json(const Choice& choice)
{
    constexpr const char* kinds[] = {"none", "sections", "priority", "cgroup"};
    const Protection protection = choice.protection.value_or(Protection());
    return Json::object()
        .set("limit", limit_json(choice.limit))
        .set("period_us", choice.period_us)
        .set("protection", kinds[static_cast<int>(protection.kind)])
        .set("protect_priority", protection.priority)
        .set("yielding_cpus", protection.yielding)
        .set("protected_limit", limit_json(choice.protected_limit));
}

// Searches, unless the outcome is known already.  `json` has the plan and the targets.
Tuned choose(const Problem& problem, std::optional<Outcome> outcome, Json json)
{
    const BenchPlan& plan = problem.bench.plan();
    const auto worst = std::ranges::max_element(
        problem.contended, {}, [](const Measured& m) { return std::pair(!m.passed, m.load); });
    if (!outcome && worst->passed) {
        outcome = Outcome::not_needed;
    }
    std::vector<Measured> trials;
    ChoiceSpace space;
    space.protections =
        problem.means.protection ? std::optional(problem.protections) : std::nullopt;
    space.limits = problem.means.limits;
    space.periods = periods_for(problem);
    space.lowest = [&](std::uint64_t period_us) {
        return lowest_co_runner_limit(period_us, plan, problem.present);
    };
    space.full_share = worst->rate / limited_owners(plan);
    // Only our own hogs are sure to be alike.
    space.highest =
        plan.co_runners[0].kind == CoRunner::Kind::hogs ? space.full_share : worst->rate;
    space.co_runners = plan.co_runners.size();
    space.worst = static_cast<std::size_t>(worst - problem.contended.begin());
    const std::size_t so_far = 2 + problem.contended.size(); // with the first run, and alone
    space.trials = most_trials - so_far;
    space.measure = [&](const Choice& choice, std::size_t co_runner) {
        const Measured& trial =
            trials.emplace_back(problem.measure(plan.co_runners[co_runner], choice));
        const Rate full = std::max<Rate>(problem.contended[co_runner].rate, 1);
        return Score{trial.passed, trial.load, std::min(to_mib(trial.rate) / to_mib(full), 1.0)};
    };
    const Ranking ranking = outcome ? Ranking() : search_choices(space);
    problem.bench.finish();

    Table table{"", "CO-RUNNERS' LIMITS"};
    for (const std::string& heading : problem.headings) {
        table.add_column('>' + heading);
    }
    table.add_column(">THEY MOVE");
    table.add_column(">SHARE");
    const auto add_row = [&](const char* mark, std::string name, const Measured& trial,
                             double share) {
        std::vector<std::string> cells = {mark, std::move(name)};
        cells.insert(cells.end(), trial.figures.begin(), trial.figures.end());
        if (share >= 0) {
            cells.insert(cells.end(), {format_rate(trial.rate), format_percent(share, 0)});
        }
        table.add(cells);
    };
    add_row("alone", "", problem.alone, -1);
    add_row(worst->passed ? "meets" : "fails", "no limit", *worst, 1);
    Json alternatives = Json::array();
    for (const Attempt& other : ranking.alternatives) {
        add_row(other.passed ? "meets" : "fails", describe(other.choice), trials[other.number],
                other.share);
        alternatives.push(choice_json(other.choice)
                              .set("met", other.passed)
                              .set("share", other.share)
                              .set("trial", trials[other.number].json));
    }

    Tuned tuned;
    std::string verdict;
    Json regulated;
    if (ranking.best) {
        const Attempt& best = *ranking.best;
        outcome = Outcome::found;
        tuned.choice = best.choice;
        regulated = trials[best.number].json;
        add_row("best", describe(best.choice), trials[best.number], best.share);
        verdict = fmt::format(
            "With {} held to {}, the target is met, and they keep {} of their rate.",
            printable(plan.company()), describe(best.choice), format_percent(best.share, 0));
    } else if (outcome == Outcome::not_needed) {
        tuned.choice = no_limits(problem.present, problem.means);
        regulated = worst->json;
        verdict = "No limit is needed.";
    } else if (outcome == Outcome::impossible) {
        verdict = "No limit can meet the target, as it is missed even alone. 'memweirctl trace "
                  "report' tells why a step was late.";
    } else if (ranking.out_of_trials) {
        outcome = Outcome::too_noisy;
        verdict =
            fmt::format("No setting could be shown to meet the target in {} trials. Use fewer "
                        "--patterns, a --percentile or a quieter machine.",
                        most_trials);
    } else {
        outcome = Outcome::impossible;
        verdict = fmt::format("No limit can meet the target. {}", other_causes);
    }
    tuned.text = table.text() + '\n' + wrap(verdict, 0);
    tuned.json = json.set("outcome", name_of(outcome.value_or(Outcome::impossible)))
                     .set("limit", limit_json(tuned.choice ? tuned.choice->limit : unlimited))
                     .set("choice", tuned.choice ? choice_json(*tuned.choice) : Json())
                     .set("alternatives", alternatives)
                     .set("trials", so_far + trials.size())
                     .set("alone", problem.alone.json)
                     .set("contended", worst->json)
                     .set("regulated", regulated);
    return tuned;
}

// Before minutes go into trials.
void try_limits(Bench& bench, const Settings& present, Means means)
{
    Choice choice = no_limits(present, means);
    choice.limit = GiB + lowest_co_runner_limit(choice.period_us, bench.plan(), present);
    bench.try_settings(settings_for(choice, bench.plan(), present));
}

void require_means(const Problem& problem)
{
    if (!problem.means.limits && problem.protections.empty()) {
        throw Error("nothing would open a protected section for this program",
                    "put 'memweirctl protect --' before its command, here and in service; or give "
                    "real-time threads a --deadline; or add limit to --means");
    }
}

std::string conclusion(const SearchProblem& problem, const SearchResult& result,
                       const BenchPlan& plan)
{
    const Slowdown slowed = slowdown(result.worst, problem.alone);
    const std::string figure =
        fmt::format("{} (noise {}, target {})", format_percent(slowed.mean),
                    format_percent(slowed.margin), format_percent(problem.target, 6));
    switch (result.outcome) {
    case Outcome::found:
        return fmt::format("A limit of {} on {} brings the worst slowdown from {} to {}.",
                           format_rate(result.limit),
                           plan.limited_groups.empty() ? name_cpus(plan.co_runner_cpus)
                                                       : printable(plan.company()),
                           format_percent(slowdown(slowest(problem.contended), problem.alone).mean),
                           figure);
    case Outcome::not_needed:
        return fmt::format("No limit is needed: the worst slowdown is {}.", figure);
    case Outcome::too_noisy:
        return fmt::format(
            "No limit can be shown to meet the target: at the lowest, {}, the "
            "slowdown is {}. Use more --runs, a longer command or a quieter machine.",
            format_rate(result.limit), figure);
    case Outcome::impossible:
        break;
    }
    return fmt::format(
        "No limit can meet the target: at the lowest, {}, the slowdown is still {}{}. {}",
        format_rate(result.limit), figure,
        result.worst.exit_status != 0 ? " and the command fails" : "", other_causes);
}

// With one limit as the only means, the noise of whole runs can be weighed at each step.
Tuned choose_limit(Bench& bench, const Settings& present, SearchProblem problem, Json json)
{
    const BenchPlan& plan = bench.plan();
    const std::uint64_t period_us = present.number(knob("period"));
    problem.lowest = lowest_co_runner_limit(period_us, plan, present);
    problem.co_runners = plan.co_runners[0].kind == CoRunner::Kind::hogs ? limited_owners(plan) : 1;
    problem.measure = [&](CoRunner co_runner, Rate limit) {
        Trial trial = bench.timed(co_runner, settings_for({period_us, limit}, plan, present));
        show_progress("limit " + format_rate(limit), trial, problem.alone);
        return trial;
    };
    const SearchResult result = search_limit(problem);
    bench.finish();
    const bool met = result.outcome == Outcome::found || result.outcome == Outcome::not_needed;
    return {met ? std::optional(Choice{period_us, result.limit}) : std::nullopt,
            wrap(conclusion(problem, result, plan), 0),
            json.set("outcome", name_of(result.outcome))
                .set("limit", limit_json(result.limit))
                .set("alone", trial_json(problem.alone, problem.alone))
                .set("contended", trial_json(slowest(problem.contended), problem.alone))
                .set("regulated", trial_json(result.worst, problem.alone))};
}

} // namespace

Tuned tune_slowdown(Module& module, const BenchPlan& plan, const Settings& present, double target,
                    Means means)
{
    Bench bench(module, plan);
    try_limits(bench, present, means);
    const std::uint64_t sections = module.number("nr_sections");
    const Trial alone = run_alone(bench);
    const auto judge = [&](const Trial& trial) {
        const Slowdown slowed = slowdown(trial, alone);
        return Measured{trial.exit_status == 0 && safely_within(slowed, target),
                        slowed.mean / target,
                        trial.co_runner_rate,
                        {format_percent(slowed.mean)},
                        trial_json(trial, alone)};
    };
    Problem problem{bench,
                    present,
                    means,
                    {"SLOWDOWN"},
                    judge(alone),
                    {},
                    {},
                    static_cast<Nanoseconds>(alone.mean() * target * second),
                    [&](CoRunner co_runner, const Choice& choice) {
                        const Trial trial =
                            bench.timed(co_runner, settings_for(choice, plan, present));
                        show_progress(describe(choice), trial, alone);
                        return judge(trial);
                    }};
    if (module.number("nr_sections") != sections) {
        problem.protections = {{Protection::Kind::own_sections}};
    }
    require_means(problem);
    const std::vector<Trial> contended = run_contended(bench, alone);
    const Json json = plan_json(plan, {}).set("max_slowdown", target);
    if (!means.period && !means.protection) {
        return choose_limit(bench, present, {target, 0, 0, alone, contended, {}}, json);
    }
    std::ranges::transform(contended, std::back_inserter(problem.contended), judge);
    return choose(problem, std::nullopt, json);
}

Tuned tune_deadlines(Module& module, BenchPlan& plan, const Settings& present,
                     const Targets& targets, Means means)
{
    Bench bench(module, plan);
    StepBench steps(bench, targets, live_scopes());
    const Survey survey = survey_and_place(steps, plan, {0});
    try_limits(bench, present, means);
    bench.try_settings(bench.solitude());
    const std::uint64_t sections = module.number("nr_sections");
    const StepTrial alone = run_alone(steps, plan, targets);
    const Targets tight = targets.tightened(alone);
    const auto judge = [&](const StepTrial& trial) {
        Measured measured{!tight.failure(trial, alone),
                          targets.load(trial),
                          trial.co_runner_rate,
                          {},
                          trial_json(trial, targets)};
        for (std::size_t i = 0; i < targets.deadlines.size(); i++) {
            measured.figures.push_back(format_duration(targets.figure(trial, i)));
        }
        return measured;
    };
    Problem problem{bench,
                    present,
                    means,
                    {},
                    judge(alone),
                    {},
                    {},
                    std::ranges::min(targets.deadlines, {}, &Deadline::time).time,
                    [&](CoRunner co_runner, const Choice& choice) {
                        const StepTrial trial =
                            steps.run(co_runner, settings_for(choice, plan, present), &tight);
                        show_progress(describe(choice), trial, targets);
                        return judge(trial);
                    }};
    for (const Deadline& deadline : targets.deadlines) {
        problem.headings.push_back(targets.figure_name() + ' ' + memweir::name_of(deadline));
    }

    // From the sections that are open least.
    if (module.number("nr_sections") != sections) {
        problem.protections.push_back({Protection::Kind::own_sections});
    }
    if (module.holds_tasks()) {
        CpuList lower = survey.cpus;
        for (const auto& [priority, cpus] : survey.priorities) {
            lower = without(lower, {cpus.begin(), cpus.end()});
            if (priority > 0) {
                const Protection by{Protection::Kind::priority, std::min(priority, 99)};
                problem.protections.push_back(by);
                if (!lower.empty()) {
                    problem.protections.push_back({by.kind, by.priority, lower});
                }
            } else if (plan.group) {
                problem.protections.push_back({Protection::Kind::group});
            }
        }
    }
    require_means(problem);
    std::ranges::transform(run_contended(steps, bench, targets),
                           std::back_inserter(problem.contended), judge);
    // Co-runners that stay may be what makes it late even then.
    const bool hopeless = !problem.alone.passed && !plan.co_runners_stay();
    return choose(problem, hopeless ? std::optional(Outcome::impossible) : std::nullopt,
                  plan_json(plan, targets));
}

} // namespace memweir::cli
